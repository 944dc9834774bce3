"""Smaller steps of the metric, for studies of the metric itself such as the paper's Fig. 8."""

import numpy as np

from temporal_vendi.core.episodes import Trajectories, as_episodes, distinct_states
from temporal_vendi.core.limits import check_matrix_side
from temporal_vendi.distances.coarse import round_states
from temporal_vendi.gak.band import half_widths, lost_share
from temporal_vendi.metric.spectrum import effective_number, eigenvalues

__all__ = [
    "distinct_episodes",
    "effective_number",
    "eigenvalues",
    "half_widths",
    "lost_share",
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
