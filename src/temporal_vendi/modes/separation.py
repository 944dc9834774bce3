"""Whether two groups of episodes are really apart, judged from the gaps between episodes."""

import numpy as np
from numba import njit

FEWEST = 4  # episodes in two groups together, for their spread to be measured
_CHANCE = 30  # how much less likely than in a continuum a small sample's gap has to be
_EXCESS = 2  # over its size: the share by which a group's gaps across must exceed those within
_RARE_EXCESS = 3  # the same for a group too small to have a spread of its own
_MOAT = 3  # the empty ground round a tight group, in its own mean gaps
_TINY = 1e-12


@njit(nogil=True, cache=True)
def separation(
    gaps: np.ndarray, small: np.ndarray, large: np.ndarray, floor: float, deviations: float
) -> float:
    """At least 1 if the groups are apart.

    gaps: (n, n). small, large: indices into it, with len(small) <= len(large).
    floor: the least gap that matters. deviations: how many standard deviations large groups must
    lie apart, along the line between them. The halves of an even continuum lie 3.5 apart.
    """
    a, b = len(small), len(large)
    nearest, across = np.full(a, np.inf), 0.0
    for i in range(a):
        for k in large:
            nearest[i] = min(nearest[i], gaps[small[i], k])
            across += gaps[small[i], k] / (a * b)
    near = _median(nearest)
    if a + b < FEWEST or near <= floor:
        return 0.0
    within_small, within_large = _mean_gap(gaps, small), _mean_gap(gaps, large)

    # In many dimensions any few episodes are linearly separable, so they must also be far away.
    if a < FEWEST:
        within = (within_small * (a - 1) + within_large * (b - 1)) / (a + b - 2)
        distance = near / within / (1 + _RARE_EXCESS / a)
    else:
        distance = (2 * across / (within_small + within_large) - 1) / (_EXCESS / a)
    lead_small, spread_small = _along_axis(gaps, small, large)
    lead_large, spread_large = _along_axis(gaps, large, small)
    spread = (spread_small + spread_large) / 2 if a > 2 else spread_large
    needed = deviations * _CHANCE ** (1 / (a + b - 2))
    found = min(distance, (lead_small + lead_large) / (spread + _TINY**2) / needed)

    # A tight group stands apart from a loose one, such as failed episodes, that lies all round it.
    if a > 2 and nearest.min() > floor:
        for size, within in ((a, within_small), (b, within_large)):
            found = max(found, nearest.min() / within / (_MOAT * _CHANCE ** (1 / (size - 1))))
    return found


@njit(nogil=True, cache=True)
def _median(values: np.ndarray) -> float:
    ordered = np.sort(values)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


@njit(nogil=True, cache=True)
def _mean_gap(gaps: np.ndarray, group: np.ndarray) -> float:
    total = 0.0
    for i in group:
        for k in group:
            total += gaps[i, k]
    return total / max(1, len(group) * (len(group) - 1)) + _TINY


@njit(nogil=True, cache=True)
def _along_axis(gaps: np.ndarray, own: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """The median and spread of how much nearer an episode is to its group's centre, squared.

    Each episode is left out of its own centre, or noise alone would seem to separate the groups.
    """
    a, b = len(own), len(other)
    to_own, leads, among_other = np.zeros(a), np.zeros(a), 0.0
    for i in range(a):
        for k in own:
            to_own[i] += gaps[own[i], k] ** 2
        for k in other:
            leads[i] += gaps[own[i], k] ** 2 / b
    for i in other:
        for k in other:
            among_other += gaps[i, k] ** 2 / 2
    among_own = to_own.sum() / 2
    for i in range(a):
        leads[i] -= among_other / max(1, b * (b - 1)) + to_own[i] / max(1, a - 1)
        leads[i] += (among_own - to_own[i]) / max(1, (a - 1) * (a - 2))
    middle, deviation = _median(leads), 0.0
    for lead in leads:
        deviation += abs(lead - middle) / max(1, a - 1)
    return middle, deviation * np.sqrt(np.pi / 2)  # a normal sample's standard deviation
