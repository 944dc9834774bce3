"""Episodes of strings as plans: what is done in which order, however often it is retried."""

import numpy as np

from temporal_vendi.core.compiling import compiled
from temporal_vendi.core.episodes import Episodes
from temporal_vendi.modes.views import Views

_LONGEST_PLAN = 256  # calls; a longer plan is thinned, as the cost is quadratic
_FEATURES = 251  # a prime


def of_plans(plans: Episodes, table: np.ndarray | None) -> Views:
    """Each plan is (T,) ids. table: (S, S) distances by id, or None if all strings differ alike.

    The one view is the edit distance, in which adding a call is 1 and swapping one for another 2.
    """
    features = np.zeros((len(plans), _FEATURES), np.float32)
    for row, plan in zip(features, plans, strict=True):  # its calls, and its pairs of calls
        row[plan % _FEATURES] = row[(31 * plan[:-1] + plan[1:] + 7) % _FEATURES] = 1

    def gaps(sample: np.ndarray) -> list[np.ndarray]:
        chosen = Episodes.pack(
            [p[:: 1 + (len(p) - 1) // _LONGEST_PLAN] for p in plans.take(sample)]
        )
        return [_edit_distances(chosen.states, chosen.offsets, _swap_costs(table))]

    return Views(features, gaps, np.zeros(len(plans)))


def _swap_costs(table: np.ndarray | None) -> np.ndarray:
    """Strings that are the usual distance apart, or more, are wholly different."""
    if table is None:
        return np.empty((0, 0))
    apart = table[(table > 0) & np.isfinite(table)]
    return 2 * np.minimum(1, table / (np.median(apart) if len(apart) else 1))


@compiled(nogil=True)
def _edit_distances(calls: np.ndarray, offsets: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """(n, n) between n packed plans."""
    gaps, row = np.zeros((len(offsets) - 1, len(offsets) - 1)), np.empty(_LONGEST_PLAN + 1)
    for first in range(len(gaps)):
        for second in range(first):
            other = calls[offsets[second] : offsets[second + 1]]
            for k in range(len(other) + 1):
                row[k] = k
            for call in calls[offsets[first] : offsets[first + 1]]:
                corner, row[0] = row[0], row[0] + 1
                for k in range(len(other)):
                    swap = costs[call, other[k]] if len(costs) else 2.0 * (call != other[k])
                    corner, row[k + 1] = row[k + 1], min(row[k + 1] + 1, row[k] + 1, corner + swap)
            gaps[first, second] = gaps[second, first] = row[len(other)]
    return gaps
