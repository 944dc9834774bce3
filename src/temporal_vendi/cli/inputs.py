"""From the command's arguments to episodes and the library's options."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from temporal_vendi.distances.files import load_distance
from temporal_vendi.distances.resolve import NAMED_DISTANCES, DistanceLike
from temporal_vendi.io.load import load
from temporal_vendi.io.request import listed
from temporal_vendi.io.rollouts import Rollouts

_READING = (
    "key",
    "columns",
    "dims",
    "episode_column",
    "step_column",
    "tracks",
    "time_axis",
    "decimal",
)


def one_set(arguments: Namespace) -> dict[str, Rollouts]:
    """Several paths, as a shell makes of a pattern, are one set."""
    return {listed(arguments.paths, 2): _loaded(arguments.paths, arguments)}


def episode_sets(arguments: Namespace) -> dict[str, Rollouts]:
    sets: dict[str, Rollouts] = {}
    for path in arguments.paths:
        sets[f"{path} ({len(sets) + 1})" if path in sets else path] = _loaded(path, arguments)
    return sets


def _loaded(source: str | list[str], arguments: Namespace) -> Rollouts:
    episodes = load(source, **_options(arguments, *_READING))
    if getattr(arguments, "by_position", False):
        episodes.columns = []
    return episodes


def scoring_options(arguments: Namespace) -> dict[str, Any]:
    names = "sigma", "band", "q", "timing", "method", "seed", "device", "threads"
    distance = _distance(arguments.distance)
    return {"distance": distance, "progress": True, **_options(arguments, *names)}


def _options(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in names}


def _distance(name: str) -> DistanceLike:
    if name in NAMED_DISTANCES:
        return name
    if not Path(name).is_file():
        raise ValueError(f"--distance takes {', '.join(NAMED_DISTANCES)} or a file, not {name!r}")
    if Path(name).suffix != ".npy":
        return load_distance(name)
    try:
        return np.load(name, allow_pickle=False)
    except Exception as error:  # numpy's parser has many
        raise ValueError(f"{name} is not a plain array of distances") from error
