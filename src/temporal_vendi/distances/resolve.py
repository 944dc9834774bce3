"""From what a user passes as `distance` to a Distance."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from temporal_vendi.core.checks import check_choice
from temporal_vendi.core.episodes import Episodes
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.auto import AutoDistance
from temporal_vendi.distances.base import Distance, FunctionDistance
from temporal_vendi.distances.euclidean import EuclideanDistance
from temporal_vendi.distances.graph import GraphDistance
from temporal_vendi.distances.quasimetric import Quasimetric
from temporal_vendi.distances.table import TableDistance

DistanceLike = str | Distance | Callable[[np.ndarray, np.ndarray], ArrayLike] | ArrayLike
NAMED_DISTANCES = ("auto", "graph", "euclidean", "quasimetric")


def resolve_distance(
    distance: DistanceLike, episodes: Episodes, seed: int, runtime: Runtime = Runtime()
) -> Distance:
    if isinstance(distance, Distance):
        return distance
    if isinstance(distance, str):
        check_choice("a named distance", distance, NAMED_DISTANCES)
        if distance == "auto":
            return AutoDistance.fit(episodes, seed)
        if distance == "graph":
            return GraphDistance.fit(episodes, seed=seed)
        if distance == "quasimetric":
            return Quasimetric.fit(
                episodes, seed=seed, device=runtime.device, progress=runtime.progress
            )
        return EuclideanDistance()
    if callable(distance):
        return FunctionDistance(distance)
    return TableDistance(distance)
