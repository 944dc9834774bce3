"""Minari data sets, in each of their three storage formats."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import takewhile
from numbers import Integral
from pathlib import Path
from typing import Any

from temporal_vendi.core import limits
from temporal_vendi.core.rollouts import RESET, Rollouts
from temporal_vendi.io.formats.arrow import ArrowFile, Parquet
from temporal_vendi.io.formats.containers import open_hdf5, read_hdf5
from temporal_vendi.io.layout.entries import Arrays
from temporal_vendi.io.layout.groups import Lazy, from_groups
from temporal_vendi.io.names import natural_key
from temporal_vendi.io.request import Request
from temporal_vendi.io.table import Joined


def data_folder(folder: Path) -> Path | None:
    """The folder that holds a data set's episodes, if it is one."""
    data = folder / "data" if (folder / "data").is_dir() else folder
    is_arrow = any(next(first.glob("part-*"), None) for first in _episode_folders(data)[:1])
    return data if is_arrow or (data / "main_data.hdf5").exists() else None


def _episode_folders(data: Path) -> list[Path]:
    folders = [folder for folder in data.iterdir() if folder.name.isdecimal()]
    return sorted(folders, key=lambda folder: int(folder.name))


def read_minari(data: Path, request: Request, chosen: Sequence[int] | None = None) -> Rollouts:
    """`chosen` are the ids of the episodes that a filtered `MinariDataset` has kept."""
    request.reasons.append("it is a Minari data set")
    if (data / "main_data.hdf5").exists():
        groups = None if chosen is None else [f"episode_{number}" for number in chosen]
        rollouts = read_hdf5(data / "main_data.hdf5", request, groups)
        return _seeded(rollouts, _hdf5_seeds(data / "main_data.hdf5", groups))
    folders = _episode_folders(data) if chosen is None else [data / str(k) for k in chosen]
    limits.check_episode_count(len(folders))
    if request.columns:
        raise ValueError("it has no columns: choose the state with --key and --dims")
    rollouts = from_groups((_episode(folder, request) for folder in folders), request)
    return _seeded(rollouts, map(_folder_seed, folders))


def _seeded(rollouts: Rollouts, seeds: Iterable[Any]) -> Rollouts:
    known = [int(seed) for seed in takewhile(lambda seed: isinstance(seed, Integral), seeds)]
    if len(known) == len(rollouts):
        rollouts.labels[RESET] = known
    return rollouts


def _hdf5_seeds(path: Path, groups: list[str] | None) -> Iterator[Any]:
    with open_hdf5(path) as file:
        for name in sorted(set(groups or file), key=natural_key):
            yield file[name].attrs.get("seed")


def _folder_seed(folder: Path) -> Any:
    with suppress(OSError, ValueError, AttributeError):
        return json.loads((folder / "metadata.json").read_bytes()).get("seed")
    return None


def _episode(folder: Path, request: Request) -> Arrays:
    files = sorted([*folder.glob("*.arrow"), *folder.glob("*.parquet")])
    if not files:
        raise ValueError(f"episode folder {folder.name} has no Arrow or Parquet file")
    silent = replace(request, reasons=[], warnings=[])
    kinds = {".arrow": ArrowFile, ".parquet": Parquet}
    table = Joined({f"{folder.name}/{f.name}": kinds[f.suffix](f, silent) for f in files}, silent)

    @cache
    def opened(name: str) -> Any:
        column = table.column(name)
        if table.kind(name) not in ("number", "list"):
            return None
        values = table.numbers(name)
        return values.astype("uint8") if "uint8" in str(column.type) else values

    return Lazy({name.replace(".", "/"): name for name in table.names}, opened)
