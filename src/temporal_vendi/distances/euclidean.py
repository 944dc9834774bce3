"""The straight-line distance, and its square."""

import numpy as np

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.distances.base import Distance

_WIDE = 16  # from this width on, a matrix product is faster than differences


class EuclideanDistance(Distance):
    symmetric = True

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.sqrt(squares := squared_gaps(a, b), out=squares)

    def warnings(self, episodes: Episodes) -> list[str]:
        if episodes.states.ndim > 1:
            return []
        return [
            "the episodes are integer state ids, and the Euclidean distance reads them as points "
            "on a line; if they are, pass them with shape (T, 1)"
        ]


class SquaredDistance(Distance):
    symmetric = True

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return squared_gaps(a, b)


def squared_gaps(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import cdist

    a, b = (states.reshape(len(states), -1).astype(np.float64) for states in (a, b))
    if a.shape[1] < _WIDE:
        return cdist(a, b, "sqeuclidean")
    b -= a[0]
    a -= a[0]
    a_norms, b_norms = (a * a).sum(axis=1), (b * b).sum(axis=1)
    squares = (-2 * a) @ b.T
    squares += a_norms[:, None]
    squares += b_norms
    # The expansion cancels for near states, so their rows are done again by differences.
    limit = 1e-6 * a_norms
    for i in np.flatnonzero(squares.min(axis=1) <= limit):
        near = squares[i] <= limit[i]
        squares[i, near] = ((b[near] - a[i]) ** 2).sum(axis=1)
    return squares
