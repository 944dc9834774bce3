"""From the command's arguments to episodes and the library's options."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from temporal_vendi.core.storage import DAMAGE
from temporal_vendi.distances.files import load_distance
from temporal_vendi.distances.resolve import NAMED_DISTANCES, DistanceLike
from temporal_vendi.io.load import load
from temporal_vendi.io.rollouts import Rollouts


def episode_sets(arguments: Namespace) -> dict[str, Rollouts]:
    reading = _options(arguments, "key", "columns", "dims", "episode_column", "step_column")
    sets: dict[str, Rollouts] = {}
    for path in arguments.paths:
        sets[f"{path} ({len(sets) + 1})" if path in sets else path] = load(path, **reading)
    return sets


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
    except DAMAGE as error:
        raise ValueError(f"{name} is not a plain array of distances") from error
