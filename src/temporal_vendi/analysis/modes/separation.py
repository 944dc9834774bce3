"""Whether two groups of episodes are really apart, judged from the gaps between episodes."""

import numpy as np

from temporal_vendi.core.compiling import compiled

FEWEST = 4  # episodes in two groups together, for their spread to be measured
# How many standard deviations large groups must lie apart, along the line between them. The halves
# of an even continuum lie 3.2 apart, and chance leaves the widest gaps when it is all on that line.
_DEVIATIONS, _DEVIATIONS_ON_A_LINE = 3.3, 5.0
# n episodes of a continuum fall into clumps w times as tight with a chance of about w^-(n - 2).
_CHANCE, _MOAT_CHANCE = 200, 30
_EXCESS = 2  # over its size: the share by which a group's gaps across must exceed those within
_RARE_EXCESS = 3  # the same for a group too small to have a spread of its own
_MOAT = 3  # the empty ground round a tight group, in its own mean gaps
_TINY = 1e-12


@compiled(nogil=True)
def apart(
    gaps: np.ndarray,
    floors: np.ndarray,
    blind: np.ndarray,
    needs_peers: bool,
    small: np.ndarray,
    large: np.ndarray,
    strictness: float,
) -> bool:
    """Whether two groups, of at least FEWEST episodes together, are apart in a `View`."""
    a, b = len(small), len(large)
    if _mean(blind, large) > 0.5 and (_mean(blind, small) > 0.5 or (needs_peers and a < FEWEST)):
        return False
    floor = max(_mean(floors, small), _mean(floors, large))
    found = _separation(gaps, small, large, floor)
    if 0 < found < strictness and a > 2 and 2 * b >= 3 * a:
        # Two behaviours that could not be told apart must not swallow a third by their width.
        across = np.empty(b)
        for k in range(b):
            across[k] = _mean(gaps[large[k]], small)
        limit = _ranked(across, max(a, b // 2) - 1)
        found = _separation(gaps, small, large[across <= limit], floor)
    return found >= strictness


@compiled(nogil=True)
def _separation(gaps: np.ndarray, small: np.ndarray, large: np.ndarray, floor: float) -> float:
    """At least 1 if the groups are apart.

    gaps: (n, n). small, large: indices into it, with len(small) <= len(large).
    floor: the least gap that matters.
    """
    a, b = len(small), len(large)
    nearest, across = np.full(a, np.inf), 0.0
    for i in range(a):
        for k in large:
            nearest[i] = min(nearest[i], gaps[small[i], k])
            across += gaps[small[i], k] / (a * b)
    near = _median(nearest)
    if near <= floor:
        return 0.0
    within_small, within_large = _mean_gap(gaps, small), _mean_gap(gaps, large)

    # In many dimensions any few episodes are linearly separable, so they must also be far away.
    rare = a < FEWEST and 2 * a < b  # such a group may be several, so its own spread says nothing
    if a < FEWEST:
        pooled = (within_small * (a - 1) + within_large * (b - 1)) / (a + b - 2)
        within = within_large if rare else pooled
        distance = near / within / (1 + _RARE_EXCESS / a)
    else:
        distance = (2 * across / (within_small + within_large) - 1) / (_EXCESS / a)
    lead_small, spread_small = _along_axis(gaps, small, large)
    lead_large, spread_large = _along_axis(gaps, large, small)
    spread = (spread_small + spread_large) / 2 if a > 2 and not rare else spread_large
    leads = max(lead_small + lead_large, _TINY**2)
    on_the_line = min(1.0, spread**2 / leads / ((within_small + within_large) / 2) ** 2)
    needed = _DEVIATIONS + (_DEVIATIONS_ON_A_LINE - _DEVIATIONS) * on_the_line
    needed *= _CHANCE ** (1 / (a + b - 2))
    found = min(distance, leads / (spread + _TINY**2) / needed)

    # A tight group stands apart from a loose one, such as failed episodes, that lies all round it.
    if a > 1 and nearest.min() > floor:
        for size, within in ((a, within_small), (b, within_large)):
            found = max(found, nearest.min() / within / (_MOAT * _MOAT_CHANCE ** (1 / (size - 1))))
    return found


@compiled(nogil=True)
def _median(values: np.ndarray) -> float:
    return (_ranked(values, len(values) // 2) + _ranked(values, (len(values) - 1) // 2)) / 2


@compiled(nogil=True)
def _ranked(values: np.ndarray, rank: int) -> float:
    """The value at `rank` in ascending order. numba takes seconds to compile a sort."""
    found = np.inf
    for value in values:
        at_most = 0
        for k in range(len(values)):
            at_most += values[k] <= value
        if at_most > rank:
            found = min(found, value)
    return found


@compiled(nogil=True)
def _mean(values: np.ndarray, group: np.ndarray) -> float:
    total = 0.0
    for i in group:
        total += values[i]
    return total / len(group)


@compiled(nogil=True)
def _mean_gap(gaps: np.ndarray, group: np.ndarray) -> float:
    total = 0.0
    for i in group:
        for k in group:
            total += gaps[i, k]
    return total / max(1, len(group) * (len(group) - 1)) + _TINY


@compiled(nogil=True)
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
