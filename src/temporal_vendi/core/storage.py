"""Versioned npz files, written whole or not at all, and read without pickle."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

import numpy as np

FORMAT_VERSION = 1
PathLike = str | os.PathLike[str]


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that is written whole or not at all, in a `with` statement.

    Args:
        path: The file, whose old content stays until the new one is complete.

    Yields:
        A binary file to write to.
    """
    target = Path(path)
    if target.exists() and not target.is_file() and not target.is_dir():
        with target.open("wb") as stream:  # a pipe or a device must not be replaced
            yield stream
        return
    partial = target.with_name(f".{uuid4().hex}.partial")  # two containers can share a process id
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {target}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def write_arrays(path: PathLike, kind: str, arrays: Mapping[str, Any]) -> None:
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, format_version=FORMAT_VERSION, kind=kind, **arrays)


def read_arrays(path: PathLike) -> tuple[str, dict[str, np.ndarray]]:
    """The kind and the arrays that `write_arrays` stored."""
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
            arrays = dict(stored)
    except (FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib and numpy's parser each have their own
        raise ValueError(f"{path} is damaged, or is not an npz file: {error}") from error
    if "format_version" not in arrays or "kind" not in arrays:
        raise ValueError(f"{path} was not written by temporal-vendi")
    version = arrays.pop("format_version")
    if version.shape or version.dtype.kind not in "iu":
        raise ValueError(f"{path} is damaged: its format version is not a whole number")
    check_version(path, int(version))
    return str(arrays.pop("kind")), arrays


def check_version(path: PathLike, version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}: upgrade temporal-vendi"
        )
