"""Ward's clustering, which leaves two groups unjoined when they are clearly apart.

The constants were chosen on the development sets that docs/counting.md names. It also gives what
each of them earns.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

FEWEST = 4  # episodes in two groups together, for their spread to be measured
# Each of these adds to the logarithm of the separation that is needed.
_FEW = 3.6  # over the degrees of freedom, as a few episodes fall into clumps by chance
_SMALL = 0.8  # over the size of the smaller group
_ON_A_LINE = 0.7  # where all the spread is along the gap, as in the two halves of an even fan
_MINOR = -0.7  # for a small part of the set, where a wrong split costs the count little
_SIDEWAYS = 0.03  # of the whole spread counts too, as in many dimensions any few points part
_LONE = 4  # for fewer than FEWEST episodes, times the usual gap between neighbours
_NEAREST = 1.5  # the most members of a group that are tested, for each of the other's


class Test(NamedTuple):
    """deviations: how far apart large groups must lie. floor: the least standard deviation.

    fewest: in a smaller set, the gaps between neighbours say nothing of a behaviour's spread.
    """

    deviations: float
    floor: float
    fewest: int = FEWEST


def cluster(views: Sequence[np.ndarray], test: Test) -> np.ndarray:
    """(n,) labels from (n, n) squared gaps. The first view orders the joins, and any can part."""
    count = len(views[0])
    labels, sizes = np.arange(count), np.ones(count)
    costs = views[0] + np.diag(np.full(count, np.inf))
    untried = costs.copy()
    usual = [np.median(np.sort(gaps)[:, 1]) if count >= test.fewest else 0.0 for gaps in views]
    while np.isfinite(untried.flat[nearest := int(untried.argmin())]):
        i, k = divmod(nearest, count)
        first, second = np.flatnonzero(labels == i), np.flatnonzero(labels == k)
        if any(are_apart(*view, first, second, test) for view in zip(views, usual, strict=True)):
            untried[i, k] = untried[k, i] = np.inf
            continue
        # The Lance-Williams update of Ward's costs.
        joined = (sizes[i] + sizes) * costs[i] + (sizes[k] + sizes) * costs[k] - sizes * costs[i, k]
        joined /= sizes[i] + sizes[k] + sizes
        labels[second], sizes[i] = i, sizes[i] + sizes[k]
        for table in (costs, untried):
            table[i] = table[:, i] = joined
            table[k] = table[:, k] = np.inf
    return np.unique(labels, return_inverse=True)[1]


def are_apart(
    gaps: np.ndarray, usual: float, first: np.ndarray, second: np.ndarray, test: Test
) -> bool:
    """Whether two groups' centres lie enough standard deviations apart, along the line between.

    usual: the median squared gap from an episode to its nearest.
    """
    share = (len(first) + len(second)) / len(gaps)
    first, second = _facing(gaps, first, second), _facing(gaps, second, first)
    a, b = len(first), len(second)
    across = gaps[first[:, None], second]
    if a + b < FEWEST:
        return bool(across.min() > (_LONE * test.deviations) ** 2 * (usual + test.floor**2))
    variance_a, scatter_a = _spread(gaps[first[:, None], first], across)
    variance_b, scatter_b = _spread(gaps[second[:, None], second], across.T)
    variance = (variance_a + variance_b) / ((a > 1) + (b > 1))
    between = across.mean() - 2 * variance  # the squared gap of the centres, without bias
    if between <= 0:
        return False
    along = ((scatter_a + scatter_b) / (a + b - 2) / 2) ** 2 / between
    spread = along + _SIDEWAYS * variance + test.floor**2
    needed = _FEW / (a + b - 2) + _SMALL / min(a, b) + _MINOR * (1 - share) ** 2
    needed += _ON_A_LINE * math.sqrt(min(1.0, along / variance)) if variance else 0
    return bool(math.sqrt(between / spread) > test.deviations * math.exp(needed))


def _facing(gaps: np.ndarray, group: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The members nearest to the other group, or a wide group would swallow all its neighbours."""
    most = max(FEWEST, int(_NEAREST * len(other)))
    if len(group) <= most:
        return group
    return group[np.argsort(gaps[group[:, None], other].sum(axis=1), kind="stable")[:most]]


def _spread(within: np.ndarray, across: np.ndarray) -> tuple[float, float]:
    """A group's variance, and the summed deviations of how much nearer a member is to its centre.

    Each member is left out of its own centre, or noise alone would seem to part the groups.
    """
    count, sums = len(within), within.sum(axis=1)
    total = sums.sum() / 2
    to_centre = sums / max(1, count - 1) - (total - sums) / max(1, (count - 1) * (count - 2))
    leads = np.sort(across.mean(axis=1) - to_centre)
    deviations = leads[(count + 1) // 2 :].sum() - leads[: count // 2].sum()  # from their median
    return total / max(1, count * (count - 1)), deviations * math.sqrt(math.pi / 2)
