"""The record of what gave a score, with which it can be cited and computed again."""

from hashlib import sha256
from typing import Any

import numpy as np

from temporal_vendi import __version__
from temporal_vendi.distances.base import Distance
from temporal_vendi.distances.files import distance_arrays
from temporal_vendi.metric.problem import Problem
from temporal_vendi.metric.subject import name_of


def recipe_of(problem: Problem, q: float, method: str) -> dict[str, Any]:
    """Plain values. Those that `score` takes have the names of its arguments."""
    return {
        "distance": problem.name or name_of(type(problem.distance)),
        "sigma": problem.sigma,
        "band": None if problem.band is None else float(problem.band),
        "q": q,
        "timing": problem.timing,
        "seed": int(problem.seed),
        "method": method,
        **problem.subject.options,
        "fitted_on_sets": problem.name and 1 + problem.partners,
        "distance_sha256": None if problem.name else _digest(problem.distance),
        "version": __version__,
    }


def _digest(distance: Distance) -> str | None:
    """Of the arrays that `save_distance` writes. A user's own function has none."""
    try:
        arrays = distance_arrays(distance)
    except ValueError:
        return None
    digest = sha256()
    for name, value in sorted(arrays.items()):
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(value).data)
    return digest.hexdigest()
