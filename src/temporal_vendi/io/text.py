"""A text file's characters, whatever it was encoded and compressed with."""

import io
import lzma
import zipfile
from pathlib import Path
from typing import IO

import charset_normalizer
import pyarrow as pa

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
COMPRESSED = (*_CODECS, ".xz", ".zip")
_SAMPLE = 2**16
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def _open_bytes(path: Path) -> IO[bytes]:
    if path.suffix.lower() == ".xz":
        return lzma.open(path)
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
            if len(names) != 1:
                raise ValueError(f"it holds {len(names)} files: unpack it, and name the folder")
            return archive.open(names[0])
    return pa.input_stream(pa.OSFile(str(path)), _CODECS.get(path.suffix.lower()))


def encoding_of(path: Path) -> str:
    with _open_bytes(path) as file:
        sample = file.read(_SAMPLE + 1)
    # A sample that ends inside a character would fit no encoding.
    end = next((k for k in range(_SAMPLE, 0, -4) if sample[k : k + 1] < b"\x80"), 0)
    best = charset_normalizer.from_bytes(sample[:end], cp_isolation=_ENCODINGS, threshold=9).best()
    if best is None or "\0" in str(best):
        raise ValueError("it is not a text file: save it as UTF-8")
    return "utf_8_sig" if best.encoding == "utf_8" else best.encoding


def open_text(path: Path, encoding: str) -> IO[str]:
    return io.TextIOWrapper(_open_bytes(path), encoding, errors="replace")
