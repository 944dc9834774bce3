"""The record of what gave a score, with which it can be cited and computed again."""

from hashlib import sha256
from typing import Any

import numpy as np

from temporal_vendi.core.names import name_of
from temporal_vendi.core.tables import for_json
from temporal_vendi.distances.base import Distance
from temporal_vendi.distances.files import distance_arrays
from temporal_vendi.metric.problem import Problem
from temporal_vendi.version import __version__


def recipe_of(problem: Problem, sigma: float, method: str) -> dict[str, Any]:
    """Plain values. Those that `score` takes have the names of its arguments."""
    options, is_named = problem.options, bool(problem.fitted_on)
    return {
        "distance": options.distance if is_named else name_of(type(problem.distance)),
        "sigma": sigma,
        "band": None if options.band is None else float(options.band),
        "q": float(options.q),
        "timing": options.effective_timing,
        "seed": int(options.seed),
        "method": method,
        "groups": problem.scored.grouped_by,
        "runs": problem.scored.runs,
        "weights": problem.scored.weighted_by,
        "successes_only": bool(options.successes_only),
        "min_return": None if options.min_return is None else float(options.min_return),
        "include": options.included,
        "encoder": None if options.encoder is None else name_of(options.encoder),
        "fitted_on_sets": len(problem.fitted_on) or None,
        "distance_sha256": None if is_named else _digest(problem.distance),
        "version": __version__,
    }


def json_recipe(recipe: dict[str, Any]) -> dict[str, Any]:
    """For strict JSON, in which an unbounded order must not read as one that is missing."""
    return for_json(recipe) | ({"q": "inf"} if recipe["q"] == np.inf else {})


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
