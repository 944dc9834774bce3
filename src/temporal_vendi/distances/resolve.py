"""From what a user passes as `distance` to a Distance."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from temporal_vendi.core.checks import check_choice
from temporal_vendi.core.episodes import Episodes, Symbols
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.base import Distance, FunctionDistance
from temporal_vendi.distances.default.distance import AutoDistance, covering
from temporal_vendi.distances.euclidean import EuclideanDistance
from temporal_vendi.distances.graph import GraphDistance
from temporal_vendi.distances.quasimetric import Quasimetric
from temporal_vendi.distances.strings import StringDistance
from temporal_vendi.distances.table import TableDistance
from temporal_vendi.distances.transitions import is_discrete

DistanceLike = str | Distance | Callable[[np.ndarray, np.ndarray], ArrayLike] | ArrayLike
NAMED_DISTANCES = ("auto", "paper", "graph", "euclidean", "quasimetric")


def resolve_distance(
    distance: DistanceLike, episodes: Episodes, seed: int, runtime: Runtime = Runtime()
) -> Distance:
    if isinstance(distance, StringDistance):
        distance = distance.given
    are_strings = isinstance(episodes, Symbols)
    if isinstance(distance, AutoDistance) and are_strings != (distance.ground is None):
        kinds = ("numbers", "strings")[:: 1 if are_strings else -1]
        raise ValueError("this distance was fitted on {}, and the episodes hold {}".format(*kinds))
    if isinstance(episodes, Symbols) and not isinstance(distance, AutoDistance | GraphDistance):
        is_ours = type(distance).__module__.startswith("temporal_vendi.")
        if (callable(distance) or isinstance(distance, Distance)) and not is_ours:
            return StringDistance(distance, episodes)
        if not (isinstance(distance, str) and distance in ("auto", "paper", "graph")):
            raise ValueError(
                'strings take the distance "auto", "paper" or "graph", or a function of two strings'
            )
    if isinstance(distance, AutoDistance):
        return covering(distance, episodes)
    if isinstance(distance, Distance):
        return distance
    if isinstance(distance, str):
        check_choice("a named distance", distance, NAMED_DISTANCES)
        if distance == "auto":
            return AutoDistance.fit(episodes, seed)
        is_paper = distance == "paper"
        if distance == "graph" or (is_paper and is_discrete(episodes)):
            return GraphDistance.fit(episodes, seed=seed)
        if distance == "quasimetric" or is_paper:  # the paper takes no step backwards
            return Quasimetric.fit(
                episodes,
                reversible=not is_paper,
                seed=seed,
                device=runtime.device,
                progress=runtime.progress,
            )
        return EuclideanDistance()
    if callable(distance):
        return FunctionDistance(distance)
    return TableDistance(distance)
