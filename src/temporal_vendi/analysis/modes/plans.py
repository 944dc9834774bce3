"""Episodes of strings as plans: what is done in which order, however often it is retried."""

from functools import partial

import numpy as np

from temporal_vendi.analysis.modes.views import Description, View, all_gaps
from temporal_vendi.core.compiling import compiled

_LONGEST_LOOP = 8  # calls that are retried together
_LONGEST_PLAN = 256
_FEATURES = 251  # a prime
# In edits: adding a call is 1, and swapping one for another 2.
_SAME_PLAN = 1.75
_RECALL = 0.25  # adding a call that was made one or two calls ago
_NOISE = 0.5  # between any two episodes, or a few exact copies would look infinitely tight


def without_retries(calls: np.ndarray) -> np.ndarray:
    """(T,) ids without each run of calls that repeats the run before it."""
    kept: list[int] = []
    for call in calls.tolist():
        kept.append(call)
        for size in range(1, min(_LONGEST_LOOP, len(kept) // 2) + 1):
            if kept[-1 - size] == call and kept[-size:] == kept[-2 * size : -size]:
                del kept[-size:]
                break
    return np.array(kept, np.int64)


def plan_features(plans: list[np.ndarray]) -> np.ndarray:
    """(N, _FEATURES) which calls, and which pairs of calls in a row, each plan has."""
    features = np.zeros((len(plans), _FEATURES), np.float32)
    for row, plan in zip(features, plans, strict=True):
        row[plan % _FEATURES] = row[(31 * plan[:-1] + plan[1:] + 7) % _FEATURES] = 1
    return features


def describe_plans(episodes: list[np.ndarray], table: np.ndarray | None) -> Description:
    """Each episode is (T,) ids. table: (S, S) distances by id, or None if all differ alike."""
    plans = list(map(without_retries, episodes))
    features = plan_features(plans)
    plans = [plan[:: 1 + (len(plan) - 1) // _LONGEST_PLAN] for plan in plans]
    offsets = np.cumsum([0, *map(len, plans)])
    measure = partial(_edit_gaps, np.concatenate(plans), offsets, _swap_costs(table))

    def views(sample: np.ndarray) -> list[View]:
        least = np.full(len(sample), np.sqrt(_SAME_PLAN + _NOISE))
        blind = np.zeros(len(sample), bool)
        return [View(all_gaps(measure, sample), least, least, blind, False, features, measure)]

    return Description([features], np.zeros(len(plans), bool), views)


def _swap_costs(table: np.ndarray | None) -> np.ndarray:
    """Strings that are the usual distance apart, or more, are wholly different."""
    if table is None:
        return np.empty((0, 0))
    apart = table[(table > 0) & np.isfinite(table)]
    return 2 * np.minimum(1, table / (np.median(apart) if len(apart) else 1))


@compiled(nogil=True)
def _swap(costs: np.ndarray, a: int, b: int) -> float:
    return costs[a, b] if len(costs) else 2.0 * (a != b)


@compiled(nogil=True)
def _edit_gaps(
    calls: np.ndarray, offsets: np.ndarray, costs: np.ndarray, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """(n,) roots of the edit distances of n pairs of plans, which then act as straight lines do."""
    adding = np.ones(len(calls))
    for plan in range(len(offsets) - 1):
        for t in range(offsets[plan], offsets[plan + 1]):
            for earlier in range(max(offsets[plan], t - 2), t):
                adding[t] = min(adding[t], _RECALL + _swap(costs, calls[t], calls[earlier]) / 2)
    gaps, row = np.empty(len(first)), np.empty(_LONGEST_PLAN + 1)
    for pair in range(len(first)):
        start, count = offsets[second[pair]], offsets[second[pair] + 1] - offsets[second[pair]]
        row[0] = 0
        for k in range(count):
            row[k + 1] = row[k] + adding[start + k]
        for t in range(offsets[first[pair]], offsets[first[pair] + 1]):
            corner, row[0] = row[0], row[0] + adding[t]
            for k in range(count):
                best = min(row[k + 1] + adding[t], row[k] + adding[start + k])
                best = min(best, corner + _swap(costs, calls[t], calls[start + k]))
                corner, row[k + 1] = row[k + 1], best
        gaps[pair] = np.sqrt(row[count] + _NOISE)
    return gaps
