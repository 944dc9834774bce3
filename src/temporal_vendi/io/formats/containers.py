"""npy, npz, HDF5 and zarr, as named arrays that are read only when they are used."""

import math
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from temporal_vendi.core.extras import require
from temporal_vendi.core.rollouts import Rollouts
from temporal_vendi.io.formats.saved import from_npz
from temporal_vendi.io.layout.arrays import from_arrays
from temporal_vendi.io.layout.groups import Lazy
from temporal_vendi.io.request import Request

ZARR_MARKS = (".zgroup", ".zarray", "zarr.json")
_DEEPEST = 64  # groups within groups
_HDF5_CACHE = 2**21  # bytes


class NpyArray:
    """An array in an npy file, or in an npz member. Only its header is read at first."""

    def __init__(self, path: Path | zipfile.Path) -> None:
        self._path = path
        with path.open("rb") as file:
            self.shape, self._by_column, self.dtype = _header(file)

    def read_rows(self, count: int) -> Iterator[np.ndarray]:
        if self.dtype.hasobject:
            raise ValueError("it is not plain arrays, and pickle is never loaded")
        rows, *rest = self.shape or (1,)
        count = rows if self._by_column else count
        with self._path.open("rb") as file:
            _header(file)
            for first in range(0, max(rows, 1), max(count, 1)):
                shape = min(count, rows - first), *rest
                content = file.read(size := math.prod(shape) * self.dtype.itemsize)
                if len(content) < size:
                    raise ValueError("it is damaged: an array is cut short")
                yield np.frombuffer(content, self.dtype).reshape(
                    shape, order="F" if self._by_column else "C"
                )

    def __getitem__(self, _: tuple[()]) -> Any:
        """The value of an array with no axes."""
        return next(self.read_rows(1))[0]


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    is_first = npy.read_magic(file) == (1, 0)
    return (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)


def read_npy(path: Path, request: Request) -> Rollouts:
    return from_arrays({"array": NpyArray(path)}, request)


def read_npy_files(files: dict[str, Path], request: Request) -> Rollouts:
    """Files that are named as the members of an npz file would be."""
    return from_npz(Lazy({name: name for name in files}, lambda n: NpyArray(files[n])), request)


def read_zip(path: Path, request: Request) -> Rollouts:
    """An npz file, or a zipped zarr store."""
    with zipfile.ZipFile(path) as archive:
        members = archive.namelist()
        if any(Path(member).name in ZARR_MARKS for member in members):
            with closing(require("zarr.storage", "formats").ZipStore(path, mode="r")) as store:
                return _read_zarr(store, members, request)
        root = zipfile.Path(archive)
        paths = {name.removesuffix(".npy"): name for name in members if name.endswith(".npy")}
        return from_npz(Lazy(paths, lambda name: NpyArray(root / name)), request)


def read_zarr(folder: Path, request: Request) -> Rollouts:
    marks = [file for mark in ZARR_MARKS for file in folder.rglob(mark)]
    return _read_zarr(str(folder), [file.relative_to(folder).as_posix() for file in marks], request)


def _read_zarr(store: Any, files: list[str], request: Request) -> Rollouts:
    """zarr's own listing opens every array, and fails on a camera's codec that is not installed."""
    zarr = require("zarr", "formats")

    def opened(name: str) -> Any:
        try:
            return zarr.open_array(store, path=name, mode="r")
        except (ValueError, KeyError) as error:
            request.reasons.append(f"{name} cannot be opened: {error}")
            return None

    nodes = [file.rpartition("/")[0] for file in files if Path(file).name in ZARR_MARKS]
    return from_arrays(Lazy({name or "array": name for name in _leaves(nodes)}, opened), request)


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    with require("h5py", "formats").File(path, "r") as file:
        cache = file.id.get_mdc_config()  # of what was opened: it takes ten times its stated size
        cache.set_initial_size, cache.initial_size = True, _HDF5_CACHE
        cache.min_size = cache.max_size = _HDF5_CACHE
        file.id.set_mdc_config(cache)
        yield file


def read_hdf5(path: Path, request: Request, groups: list[str] | None = None) -> Rollouts:
    """An open data set costs tens of kilobytes, so none is kept. `groups` chooses among them."""
    with open_hdf5(path) as file:
        links: list[bytes] = []

        def is_too_deep(link: bytes) -> bool:
            links.append(link)
            return link.count(b"/") > _DEEPEST  # stops HDF5, whose recursion would crash

        if file.id.links.visit(lambda link: is_too_deep(link) or None):
            raise ValueError("it is nested too deeply")
        names = _leaves([link.decode(errors="surrogateescape") for link in links])
        if groups is not None:
            chosen = set(groups)
            names = [name for name in names if name.partition("/")[0] in chosen]
        return from_arrays(Lazy({name: name for name in names}, file.get), request)


def _leaves(paths: list[str]) -> list[str]:
    parents = {path.rpartition("/")[0] for path in paths if path}
    return sorted(set(paths) - parents)
