"""Choose a reader for a file, a folder or several files."""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from temporal_vendi.core.matching import in_order
from temporal_vendi.core.names import listed
from temporal_vendi.core.rollouts import Rollouts, concatenated
from temporal_vendi.io.formats import containers, minari
from temporal_vendi.io.formats.arrow import ArrowFile, Parquet
from temporal_vendi.io.formats.delimited import Delimited
from temporal_vendi.io.formats.json_records import Records
from temporal_vendi.io.layout.tabular import from_table
from temporal_vendi.io.names import Role, natural_key, role
from temporal_vendi.io.paths import expanded
from temporal_vendi.io.request import Request, reading
from temporal_vendi.io.table import Joined, Table
from temporal_vendi.io.text import COMPRESSED

Opener = Callable[[Path, Request], Table]

_TEXT: dict[str, Opener] = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), Delimited),
    **dict.fromkeys((".jsonl", ".ndjson"), Records),
    ".json": partial(Records, by_line=False),
}
_TABLES: dict[str, Opener] = {
    **_TEXT,
    ".parquet": Parquet,
    ".arrow": ArrowFile,
    ".feather": ArrowFile,
}
_ARRAYS: dict[str, Callable[[Path, Request], Rollouts]] = {
    ".npy": containers.read_npy,
    **dict.fromkeys((".npz", ".zip"), containers.read_zip),
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), containers.read_hdf5),
}
_PICKLES = (".pkl", ".pickle", ".pt", ".pth")
_NOTES = (".json", ".txt")  # beside other files, these are settings or notes
_NOT_EPISODES = re.compile(
    r".*\b(config|meta(data)?|monitor|params|progress|readme|stats|summary)\b.*"
)


def read_paths(paths: Sequence[Path], request: Request) -> Rollouts:
    """One file or folder, or several that are one set of episodes."""
    found = list(dict.fromkeys(match for path in paths for match in expanded(path)))
    inside = (path.rglob("*") if path.is_dir() else [path] for path in found)
    request.sources += [file.absolute() for files in inside for file in files if file.is_file()]
    if len(found) == 1 and found[0].is_dir():
        return _read_folder(found[0], request)
    if len(found) == 1:
        return _read_file(found[0], request)
    files = [f for path in found for f in (_files_in(path, request) if path.is_dir() else [path])]
    return _read_files({str(file): file for file in dict.fromkeys(files)}, request)


def _kind(path: Path) -> str:
    inner, outer = Path(path.stem).suffix.lower(), path.suffix.lower()
    return inner if outer in COMPRESSED and inner in _TEXT else outer


def _read_file(path: Path, request: Request) -> Rollouts:
    if (kind := _kind(path)) in _TABLES:
        return from_table(_TABLES[kind](path, request), request)
    if kind in _ARRAYS:
        return _ARRAYS[kind](path, request)
    if kind in _PICKLES:
        raise ValueError(
            "a pickle can run code, so it is never loaded: if you trust it, load it yourself and "
            "pass the object to temporal_vendi.load"
        )
    raise ValueError(
        f"its format is not known; the formats are {', '.join([*_ARRAYS, *_TABLES])} and folders"
    )


def _read_folder(folder: Path, request: Request) -> Rollouts:
    if any((folder / mark).exists() for mark in containers.ZARR_MARKS):
        return containers.read_zarr(folder, request)
    if data := minari.data_folder(folder):
        return minari.read_minari(data, request)
    if (folder / "meta/info.json").exists():
        return _read_lerobot(folder, request)
    stores = [store for store in folder.glob("*.zarr") if store.is_dir()]
    files = stores if len(stores) == 1 else _files_in(folder, request)
    if files == stores and stores:
        return _read_folder(stores[0], request)
    return _read_files({file.relative_to(folder).as_posix(): file for file in files}, request)


def _read_lerobot(folder: Path, request: Request) -> Rollouts:
    """Version 2 has a file for each episode, and version 3 has many episodes in a file."""
    request.reasons.append("it is a LeRobot data set")
    files = sorted(folder.glob("data/**/*.parquet"), key=lambda file: natural_key(str(file)))
    if not files:
        raise ValueError("this LeRobot folder has no Parquet files under data/")
    request.episode_columns = request.episode_columns or ["episode_index"]
    request.step_column = request.step_column or "frame_index"
    rollouts = _read_files({file.relative_to(folder).as_posix(): file for file in files}, request)
    total = json.loads((folder / "meta/info.json").read_bytes()).get("total_episodes")
    if total not in (None, len(rollouts)):
        request.warnings.append(
            f"meta/info.json counts {total} episodes, and data/ holds {len(rollouts):,}: check "
            "that the download is whole"
        )
    return rollouts


def _files_in(folder: Path, request: Request) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob("*"), key=lambda file: natural_key(str(file)))
        if (_kind(file) in _TABLES or _kind(file) in _ARRAYS) and file.is_file()
        if not any(part.startswith((".", "__MACOSX")) for part in file.relative_to(folder).parts)
    ]
    kept = [
        file for file in files if not _NOT_EPISODES.fullmatch(file.stem.lower().replace("_", " "))
    ]
    kept = [file for file in kept if _kind(file) not in _NOTES] or kept
    request.left_out(
        [file.name for file in files if file not in set(kept)], "it is not named as episodes"
    )
    if not kept:
        raise ValueError("this folder holds no files of episodes, in any of the known formats")
    return kept


def _read_files(files: dict[str, Path], request: Request) -> Rollouts:
    kinds = sorted({_kind(file) for file in files.values()})
    if len(kinds) > 1:
        patterns = " or ".join(f"'FOLDER/**/*{kind}'" for kind in kinds)
        raise ValueError(
            f"it holds files of several kinds: choose with a pattern, as in {patterns}"
        )
    request.reasons.append(f"its {len(files):,} files are one set: {listed(list(files), 3)}")
    if kinds == [".npy"] and any(role(file.stem) is Role.OBSERVED for file in files.values()):
        common = os.path.commonpath([file.absolute().parent for file in files.values()])
        stems = {
            file.absolute().relative_to(common).as_posix()[:-4]: file for file in files.values()
        }
        return containers.read_npy_files(stems, request)
    others = (Role.ACTION, Role.REWARD)
    files = {name: file for name, file in files.items() if role(file.stem) not in others} or files
    request.whole = True

    if kinds[0] in _TABLES:
        tables = {}
        for name, file in files.items():
            with reading(name):
                tables[name] = _TABLES[kinds[0]](file, request)
        return from_table(Joined(tables, request), request)
    parts: list[Rollouts] = []
    for name, file in files.items():
        with reading(name):  # only the first gives its reasons
            part = _read_file(file, replace(request, reasons=[]) if parts else request)
        parts.append(in_order(part, parts[0].columns, name, next(iter(files))) if parts else part)
    return concatenated(parts)
