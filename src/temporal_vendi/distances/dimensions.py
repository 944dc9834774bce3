"""What each dimension of (T, d) states is: an angle, a velocity, an offset or noise."""

import math

import numpy as np

from temporal_vendi.analysis.modes.curves import SLOW_SHARE
from temporal_vendi.core.episodes import Episodes

_STILL = 0.05  # the share of its variance that a mere offset has within episodes
_MOST_MAGNIFIED = 30
_LOST = 0.1  # a dimension with less than this of the usual weight gets a warning
_LAGS = 4
_PROFILE = 16
_STEP_SIZES = 12
_RATE_SAMPLE = 4096
_RATES_PER_EPISODE = 50
_FEWEST_RATES = 32
_MOST_FOR_RATES = 1024  # dimensions, as every pair of them is tried


def are_positions(ids: Episodes) -> bool:
    """Whether (T,) whole numbers measure something: they glide, by steps of many sizes.

    Ids laid out by row and column step by a few sizes, and arbitrary ids do not glide.
    """
    values, starts = ids.states.astype(np.float64), ids.step_starts()
    moves = np.abs(values[starts + 1] - values[starts])
    counts = np.unique(moves[moves > 0], return_counts=True)[1]
    if len(counts) < _STEP_SIZES or 3 * counts.max() > counts.sum():
        return False
    return bool(
        np.quantile(moves[moves > 0], 0.9) < np.subtract(*np.quantile(values, [0.9, 0.1])) / 4
    )


def turn_periods(episodes: Episodes) -> np.ndarray:
    """(d,) a full turn, in radians or degrees, for each angle that wraps, and otherwise 0.

    Such an angle stays within one turn, and moves by little or else by nearly the whole turn.
    """
    states, starts = episodes.states, episodes.step_starts()
    moves, periods = np.abs(states[starts + 1] - states[starts]), np.zeros(states.shape[1])
    whole = (states % 1 == 0).all(axis=0)
    for period, possible in ((2 * math.pi, ~whole), (360.0, True)):
        wraps = (moves > 0.75 * period).sum(axis=0)
        leaps = (moves > 0.25 * period).sum(axis=0) - wraps
        glides = ((moves > 0) & (moves <= 0.25 * period)).sum(axis=0)
        within = np.ptp(states, axis=0) <= 1.01 * period
        periods[possible & within & (wraps > 4 * leaps) & (glides > wraps)] = period
    return periods


def velocities(episodes: Episodes) -> np.ndarray:
    """(d,) bool: the dimensions that follow another's rate, or that of a cosine and sine."""
    states = episodes.states
    # Rates over a share of the episode survive rounding and a high sampling rate.
    lag = max(1, int(np.median(episodes.lengths)) // _RATES_PER_EPISODE)
    ends = np.repeat(episodes.offsets[1:], episodes.lengths)
    starts = np.flatnonzero(np.arange(len(states)) + 2 * lag < ends)
    starts = starts[:: 1 + len(starts) // _RATE_SAMPLE]
    if len(starts) < _FEWEST_RATES or states.shape[1] > _MOST_FOR_RATES:
        return np.zeros(states.shape[1], bool)
    before, now, after = states[starts], states[starts + lag], states[starts + 2 * lag]
    cosines, sines = np.nonzero(_correlations(now**2, now**2) < -0.99)
    cosines, sines = cosines[: states.shape[1]], sines[: states.shape[1]]

    def rates(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.hstack([b - a, a[:, cosines] * b[:, sines] - a[:, sines] * b[:, cosines]])

    first, second = rates(before, now), rates(now, after)
    # Their changes must agree too: on a smooth route, a position can follow a rate by chance.
    follows = _correlations(before + now, first) > 0.9
    follows &= _correlations(after - before, second - first) > 0.5
    np.fill_diagonal(follows, False)
    found = np.count_nonzero(follows, axis=1) > 0
    return found & ~found.all()


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(a, b) between the columns of (n, a) and (n, b) arrays; 0 for a column that is constant."""

    def unit(columns: np.ndarray) -> np.ndarray:
        columns = columns / np.maximum(np.abs(columns).max(axis=0), np.finfo(float).tiny)
        columns -= columns.mean(axis=0)
        return columns / (np.linalg.norm(columns, axis=0) + 1e-9)

    return unit(first).T @ unit(second)


def travelling(episodes: Episodes, among: np.ndarray) -> np.ndarray:
    """(d,) bool: where a gait carries the body along, the few dimensions that say where it goes.

    They are picked from `among`, (d,) bool, and only if oscillation outweighs them there.
    """
    shares, variances = _slow_shares(episodes), episodes.states.var(axis=0) * among
    if shares @ variances >= SLOW_SHARE * variances.sum():
        return np.zeros(len(among), bool)
    return among & (shares > 2 * SLOW_SHARE)


def _slow_shares(episodes: Episodes) -> np.ndarray:
    """(d,) the share of the variance within episodes that the means of their quarters keep."""
    slow, whole = np.zeros((2, episodes.states[0].size))
    for episode in episodes:
        moved = (episode - episode.mean(axis=0)).reshape(len(episode), -1)
        quarters = np.array_split(moved, min(4, len(moved)))
        slow += np.mean([np.square(quarter.mean(axis=0)) for quarter in quarters], axis=0)
        whole += np.square(moved).mean(axis=0)
    return np.divide(slow, whole, out=np.zeros(len(slow)), where=whole > 0)


def dimension_weights(centred: Episodes, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(e,) one over each dimension's spread, within limits, and the dimensions made faint.

    Being free of units would magnify a negligible dimension like any other. So one that only
    holds an offset is never magnified, and a tiny one that only drifts fades out.
    """
    states = centred.states
    total = np.square(states).mean(axis=0)
    means = np.add.reduceat(states, centred.offsets[:-1]) / centred.lengths[:, None]
    within = total - centred.lengths @ np.square(means) / len(states)
    persistence = _persistence(centred, total)
    sines = np.arange(len(total) - len(angles), len(total))
    for values in (total, within):
        values[angles] = values[sines] = values[angles] + values[sines]
    spread = np.sqrt(total)
    if not spread.any():
        return np.ones(len(spread)), np.empty(0, np.int64)
    large = np.quantile(spread[spread > 0], 0.75, method="higher")
    still = within <= _STILL * total
    floor = np.where(still, large, large / _MOST_MAGNIFIED)
    for dimension in np.flatnonzero(~still & (spread < floor)):
        values = centred.with_states(states[:, dimension] / spread[dimension])
        if _slow_shares(values)[0] < SLOW_SHARE or _repeats_a_curve(values):
            floor[dimension] = 0
    scale = np.maximum(spread, floor)
    fading = np.where(still, 1, spread / scale)
    return persistence * fading / scale, np.flatnonzero(fading**2 < _LOST)


def _persistence(centred: Episodes, total: np.ndarray) -> np.ndarray:
    """(e,) near 0 for pure noise: the strongest autocorrelation, against the best dimension's."""
    states, best = centred.states, np.zeros(len(total))
    ends = np.repeat(centred.offsets[1:], centred.lengths)
    for lag in range(1, _LAGS + 1):
        inside = (np.arange(lag, len(states)) < ends[:-lag]).astype(np.float64)
        products = np.einsum("t,tj,tj->j", inside, states[:-lag], states[lag:])
        best = np.maximum(best, np.abs(products) / max(1, inside.sum()))
    best = np.divide(best, total, out=np.zeros(len(total)), where=total > 0)
    best = np.clip(best - 3 / math.sqrt(len(states)), 0, 1)  # what chance alone can give
    # Half is enough: a fast gait is no less behaviour than a slow one.
    shares = np.minimum(1, 2 * best / best.max()) if best.any() else np.ones(len(total))
    return np.where(total > 0, shares, 1)


def _repeats_a_curve(values: Episodes) -> bool:
    """Whether most episodes of one dimension run as all the others do, or bend as another does."""
    from scipy.spatial.distance import cdist

    times = np.linspace(0, 1, _PROFILE)
    curves = np.array([np.interp(times, np.linspace(0, 1, len(v)), v) for v in values])
    if curves.var(axis=0).mean() < 0.1:
        return True
    slopes, levels = np.polyfit(times, curves.T, 1)
    bends = curves - np.outer(slopes, times) - levels[:, None]
    gaps = cdist(bends, bends, "sqeuclidean") + np.diag(np.full(len(bends), np.inf))
    size = np.median(np.square(bends).sum(axis=1))
    return bool(size > 1e-3 * _PROFILE and np.median(gaps.min(axis=1)) < 0.1 * size)
