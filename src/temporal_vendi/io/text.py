"""A text file's characters, whatever it was encoded and compressed with."""

import io
import lzma
import re
import zipfile
from pathlib import Path
from typing import IO, Any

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
    fits = charset_normalizer.from_bytes(sample[:end], cp_isolation=_ENCODINGS, threshold=9)
    # Among digits, one rare character can look likelier as three of Windows' letters.
    best = min(fits, key=lambda fit: ("\0" in str(fit), fit.encoding != "utf_8"), default=None)
    if best is None or "\0" in str(best):
        raise ValueError("it is not a text file: save it as UTF-8")
    return "utf_8_sig" if best.encoding in ("utf_8", "ascii") else best.encoding


def open_text(path: Path, encoding: str) -> IO[str]:
    return io.TextIOWrapper(_open_bytes(path), encoding, errors="replace")


def open_utf8(path: Path, encoding: str) -> IO[bytes]:
    """The same as UTF-8 bytes, with lines that end in a line feed. Most files need no change."""
    with _open_bytes(path) as file:
        start = file.read(_SAMPLE)
    if encoding == "utf_8_sig" and b"\n" in start and not re.search(rb"\r[^\n]", start):
        return io.BufferedReader(_open_bytes(path))  # type: ignore[type-var]
    return io.BufferedReader(_Encoded(open_text(path, encoding)))


class _Encoded(io.RawIOBase):
    def __init__(self, text: IO[str]) -> None:
        self._text = text

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._text.read(len(buffer) // 4).encode()  # a character has at most 4 bytes
        buffer[: len(content)] = content
        return len(content)

    def close(self) -> None:
        self._text.close()
        super().close()
