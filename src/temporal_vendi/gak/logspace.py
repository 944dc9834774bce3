"""Eq. 2 in log space: slow, and exact where products of kernel values underflow."""

import math

import numpy as np

from temporal_vendi.core.compiling import compiled

_NEGLIGIBLE = -40.0  # exp of this is lost when added to 1


@compiled(nogil=True)
def log_gak_pair(costs: np.ndarray, row: np.ndarray, column: np.ndarray, width: int) -> float:
    """log GAK of (T,) and (T',) ids into `costs`, (A, B) values of d / sigma; |T - T'| <= width."""
    front = np.full(len(column) + 1, -math.inf)
    front[0] = 0.0
    for i in range(len(row)):
        first = max(0, i - width)
        corner, left = front[first], -math.inf
        front[first] = left
        for j in range(first, min(len(column), i + width + 1)):
            above = front[j + 1]
            left = _log_sum(corner, above, left) - costs[row[i], column[j]]
            front[j + 1], corner = left, above
    return front[-1]


@compiled(nogil=True)
def _log_sum(a: float, b: float, c: float) -> float:
    high, low = max(a, b), min(a, b)
    high, middle = max(high, c), min(high, c)
    if high == -math.inf:
        return high
    rest = 0.0
    if middle - high > _NEGLIGIBLE:
        rest += math.exp(middle - high)
    if low - high > _NEGLIGIBLE:
        rest += math.exp(low - high)
    return high + math.log1p(rest) if rest else high
