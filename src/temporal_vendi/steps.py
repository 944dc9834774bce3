"""Smaller steps of the metric, for studies of the metric itself such as the paper's Fig. 8."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from temporal_vendi.core.episodes import Trajectories, as_episodes, distinct_states
from temporal_vendi.core.limits import check_matrix_side
from temporal_vendi.distances.coarse import round_states
from temporal_vendi.distances.resolve import DistanceLike
from temporal_vendi.gak.band import half_widths, lost_share
from temporal_vendi.metric.options import Options
from temporal_vendi.metric.problem import on_one_scale
from temporal_vendi.metric.sets import episode_sets
from temporal_vendi.metric.spectrum import effective_number, eigenvalues

__all__ = [
    "distinct_episodes",
    "effective_number",
    "eigenvalues",
    "half_widths",
    "lost_share",
    "prepared_kernel",
    "round_states",
    "visited_cells",
]


def distinct_episodes(trajectories: Trajectories) -> tuple[list[np.ndarray], np.ndarray]:
    """Leave out exact copies of an episode.

    Args:
        trajectories: N episodes.

    Returns:
        The different episodes, shortest first, and each episode's (N,) index among them.
    """
    distinct, index = as_episodes(trajectories).distinct()
    return list(distinct), index


def prepared_kernel(
    trajectories: Trajectories,
    distance: DistanceLike,
    sigma: float,
    band: float | None = 0.2,
    *,
    threads: int | None = None,
) -> Callable[[ArrayLike], np.ndarray]:
    """Do once what all pairs of episodes share, such as the table of weights, and align none yet.

    The arguments that are not listed are those of `score`.

    Args:
        trajectories: N episodes.

    Returns:
        A function from (n,) positions among the episodes to their (n, n) similarities.
    """
    options = Options.among(locals())
    sets = episode_sets({"": trajectories}, options, keep_diverged=True)
    kernel = on_one_scale(sets, options)[0].similarities(sigma)

    def similarities(positions: ArrayLike) -> np.ndarray:
        distinct, index = np.unique(kernel.gak.index[np.asarray(positions)], return_inverse=True)
        check_matrix_side(len(index), "episodes for a matrix", "pass a sample")
        return kernel.among(distinct)[np.ix_(index, index)]

    return similarities


def visited_cells(trajectories: Trajectories, resolution: float) -> np.ndarray:
    """The points of a grid that the episodes visit, for a table of distances between them.

    Args:
        trajectories: Episodes of (T, d) states.
        resolution: The grid's spacing.

    Returns:
        (S, d) points. More than a table can hold are refused.
    """
    cells = distinct_states(round_states(as_episodes(trajectories).states, resolution))[0]
    check_matrix_side(len(cells), "visited cells", "raise the resolution, for a coarser grid")
    return cells
