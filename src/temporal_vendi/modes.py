"""Behavioural modes: average-linkage groups of episodes."""

from dataclasses import dataclass, field

import numpy as np

# Eq. 7 gives two random walks this similarity, so groups less alike count as different.
_ALIKE = 0.5


@dataclass(frozen=True, eq=False)
class Mode:
    share: float
    representative: int  # the episode most like the others in the mode
    episodes: np.ndarray = field(repr=False)


def find_modes(similarity: np.ndarray, index: np.ndarray) -> list[Mode]:
    """similarity: (M, M) between distinct episodes. index: (N,) each episode's row in it."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    labels = np.ones(1, int)
    if len(similarity) > 1:
        tree = linkage(1 - squareform(similarity, checks=False), "average")
        labels = fcluster(tree, 1 - _ALIKE, "distance")
    counts = np.bincount(index)
    modes = []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        centre = rows[(similarity[np.ix_(rows, rows)] @ counts[rows]).argmax()]
        members = np.flatnonzero(labels[index] == label)
        modes.append(Mode(len(members) / len(index), int((index == centre).argmax()), members))
    return sorted(modes, key=lambda mode: (-mode.share, mode.episodes[0]))
