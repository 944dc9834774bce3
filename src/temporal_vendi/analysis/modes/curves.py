"""Compiled measurements of one episode, or of a few, as curves of (T, d) points."""

import numpy as np

from temporal_vendi.core.compiling import compiled

POINTS = 32  # of a resampled path
_WARP = POINTS // 4
_PAIRS = 64
_SAME_GROUND = 0.25  # of a path's extent
_IDLE_RADIUS = 0.1  # of the farthest that an episode gets from its last state
_IDLE_KEPT = 0.25  # of the time before it
SLOW_SHARE = 0.35  # a sine wave has less in its quarters' means from a little over two periods
_RETURN = 0.35  # going out and back once gives 0.5


@compiled(nogil=True)
def window_means(points: np.ndarray, count: int) -> np.ndarray:
    """(count, d) the means over `count` equal stretches of time."""
    means, width = np.zeros((count, points.shape[1])), len(points) / count
    for k in range(count):
        start, stop = k * width, (k + 1) * width
        for t in range(int(start), min(len(points), int(stop) + 1)):
            weight = (min(stop, t + 1) - max(start, t)) / width
            for j in range(points.shape[1]):
                means[k, j] += weight * points[t, j]
    return means


@compiled(nogil=True, fastmath=True)
def _square(a: np.ndarray, i: int, b: np.ndarray, k: int) -> float:
    total = 0.0
    for j in range(a.shape[1]):
        total += (a[i, j] - b[k, j]) ** 2
    return total


@compiled(nogil=True)
def variance(points: np.ndarray) -> float:
    """The mean squared distance from the mean."""
    total = 0.0
    for j in range(points.shape[1]):
        mean = 0.0
        for t in range(len(points)):
            mean += np.float64(points[t, j])
        for t in range(len(points)):
            total += (points[t, j] - mean / len(points)) ** 2
    return total / len(points)


@compiled(nogil=True, fastmath=True)
def covariance(points: np.ndarray, lag: int) -> np.ndarray:
    """(2d, 2d) of the middles of steps of `lag`, followed by those steps."""
    lag, width = min(lag, len(points) // 2), points.shape[1]
    both, count = np.empty((2 * width, len(points) - lag)), len(points) - lag
    for j in range(width):
        for t in range(count):
            both[j, t] = (points[t + lag, j] + points[t, j]) / 2
            both[width + j, t] = points[t + lag, j] - points[t, j]
    moments = np.empty((2 * width, 2 * width))
    for i in range(2 * width):
        mean = 0.0
        for t in range(count):
            mean += both[i, t] / count
        for t in range(count):
            both[i, t] -= mean
        for j in range(i + 1):
            total = 0.0
            for t in range(count):
                total += both[i, t] * both[j, t]
            moments[i, j] = moments[j, i] = total / count
    return moments


@compiled(nogil=True)
def active_part(points: np.ndarray) -> np.ndarray:
    """The episode, less most of a long final stay in one place."""
    last, farthest = len(points) - 1, 0.0
    for t in range(last):
        farthest = max(farthest, _square(points, t, points, last))
    arrival = last
    while arrival > 0 and _square(points, arrival - 1, points, last) <= _IDLE_RADIUS**2 * farthest:
        arrival -= 1
    return points[: int((arrival + 1) * (1 + _IDLE_KEPT))]


@compiled(nogil=True)
def even_path(points: np.ndarray) -> tuple[np.ndarray, float]:
    """(POINTS, d) evenly spaced along the way, and the way's length.

    Averaging over time comes first, because jitter adds length without covering ground.
    """
    smooth = window_means(points, min(POINTS, len(points)))
    covered = np.zeros(len(smooth))
    for t in range(1, len(smooth)):
        covered[t] = covered[t - 1] + np.sqrt(_square(smooth, t, smooth, t - 1))
    fine, t = np.empty((4 * POINTS, points.shape[1])), 0
    for k in range(len(fine)):
        target = covered[-1] * (k + 0.5) / len(fine)
        while t < len(smooth) - 2 and covered[t + 1] < target:
            t += 1
        ahead = min(t + 1, len(smooth) - 1)
        gap = covered[ahead] - covered[t]
        share = (target - covered[t]) / gap if gap > 0 else 0.0
        for j in range(points.shape[1]):
            fine[k, j] = smooth[t, j] + share * (smooth[ahead, j] - smooth[t, j])
    return window_means(fine, POINTS), covered[-1]


@compiled(nogil=True)
def is_cyclic(points: np.ndarray) -> bool:
    """Whether the episode keeps going over the same ground, as a gait does.

    Either its quarters have much the same mean, or it comes back to where it was one period ago.
    """
    if variance(window_means(points, 4)) < SLOW_SHARE * variance(points):
        return True
    smooth, highest = window_means(points, min(2 * POINTS, len(points))), 0.0
    for lag in range(1, 2 * len(smooth) // 3):
        moved = 0.0
        for t in range(lag, len(smooth)):
            moved += _square(smooth, t, smooth, t - lag) / (len(smooth) - lag)
        if moved < _RETURN * highest:
            return True
        highest = max(highest, moved)
    return False


@compiled(nogil=True)
def loops_out_of_step(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether two (POINTS, d) paths cover the same ground from different starts."""
    start, to_nearest, extent = _square(a, 0, b, 0), 0.0, variance(a)
    for i in range(POINTS):
        nearest = np.inf
        for k in range(POINTS):
            nearest = min(nearest, _square(a, i, b, k))
        to_nearest += nearest / POINTS
    return start > extent and to_nearest < _SAME_GROUND**2 * extent


@compiled(nogil=True, fastmath={"nnan", "nsz", "contract"})
def warped_gaps(paths: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n,) root-mean-square distances, by banded DTW, between n pairs of (POINTS, d) paths.

    Pairs sit side by side in the last axis, so that the compiler can run them in SIMD lanes.
    """
    gaps, width = np.empty(len(first)), paths.shape[2]
    a = np.zeros((POINTS, width, _PAIRS), np.float32)
    b = np.zeros((POINTS, width, _PAIRS), np.float32)
    costs = np.full((POINTS + 1, POINTS + 1, _PAIRS), np.inf, np.float32)
    costs[0, 0] = 0
    for start in range(0, len(first), _PAIRS):
        count = min(_PAIRS, len(first) - start)
        for pair in range(count):
            for i in range(POINTS):
                for j in range(width):
                    a[i, j, pair] = paths[first[start + pair], i, j]
                    b[i, j, pair] = paths[second[start + pair], i, j]
        for i in range(POINTS):
            for k in range(max(0, i - _WARP), min(POINTS, i + _WARP + 1)):
                cell, corner = costs[i + 1, k + 1], costs[i, k]
                above, left = costs[i, k + 1], costs[i + 1, k]
                for pair in range(count):
                    cell[pair] = min(corner[pair], above[pair], left[pair])
                for j in range(width):
                    here, there = a[i, j], b[k, j]
                    for pair in range(count):
                        cell[pair] += (here[pair] - there[pair]) * (here[pair] - there[pair])
        for pair in range(count):
            gaps[start + pair] = np.sqrt(costs[POINTS, POINTS, pair] / POINTS)
    return gaps
