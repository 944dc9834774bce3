"""The score of any order, without the whole similarity matrix.

Nystrom's method gives the leading eigenvalues from each episode's similarity to a few landmarks.
It misses the spectrum's long tail, which matters below q = 2. So its shortfall is measured
exactly on m / 4, m / 2 and m episodes, and that trend is continued up to N.
"""

import math

import numpy as np

from temporal_vendi.gak.matrices import Similarities
from temporal_vendi.metric.intervals import Overlap, matrix_overlap
from temporal_vendi.metric.spectrum import effective_number, eigenvalues, rough_eigenvalues

_MEASURED = 6144  # m
_LANDMARKS = 64  # more would barely lower the error, which comes from the tail
_ROWS = 16_384  # episodes that are compared with the landmarks, at most
_SLICES = 16  # of the rows, to measure chance
_TAIL = 1000  # the eigenvalues among which the unexplained trace is spread, before correction
_FEWEST_EPISODES = 64  # for each slice to hold a few


def approximate(
    similarities: Similarities, q: float, rng: np.random.Generator
) -> tuple[float, float, Overlap]:
    """The score, its likely error, and the overlap of the m episodes."""
    index = similarities.gak.index
    n = len(index)
    if n < _FEWEST_EPISODES:
        raise ValueError(f'method "nystrom" needs at least {_FEWEST_EPISODES} episodes, not {n}')
    m = min(_MEASURED, n // 2) // 4 * 4
    drawn = index[rng.permutation(n)][:_ROWS]
    measured, position = np.unique(drawn[:m], return_inverse=True)
    matrix = similarities.among(measured)

    features = _features(similarities, drawn)

    spectrum = rough_eigenvalues if q >= 1 and m > 1024 else eigenvalues

    def shortfall(members: np.ndarray) -> float:
        rows, repeats = np.unique(position[members], return_counts=True)
        exact = effective_number(spectrum(matrix[np.ix_(rows, rows)], repeats), q)
        return math.log(exact) - _log_score(features[members], q)

    whole, halves, quarters = (
        float(np.mean([shortfall(part) for part in np.split(np.arange(m), parts)]))
        for parts in (1, 2, 4)
    )
    gain, earlier_gain = whole - halves, halves - quarters
    decay = min(0.99, max(0.5, gain / earlier_gain)) if earlier_gain > 0 else 0.5
    growth = gain * decay * (1 - decay ** math.log2(n / m)) / (1 - decay)
    value = math.exp(_log_score(features, q) + whole + growth)

    slices = [_log_score(part, q) for part in np.array_split(features, _SLICES)]
    chance = 2 * float(np.std(slices, ddof=1)) / math.sqrt(_SLICES)
    return (
        value,
        value * math.expm1(math.hypot(chance, growth / 2)),
        matrix_overlap(matrix, position),
    )


def _features(similarities: Similarities, drawn: np.ndarray) -> np.ndarray:
    """(len(drawn), rank) coordinates whose inner products approximate the similarities."""
    landmarks = np.unique(drawn[-_LANDMARKS:])
    rows, position = np.unique(drawn, return_inverse=True)
    cross = similarities.between(rows, landmarks)
    values, vectors = np.linalg.eigh(cross[np.searchsorted(rows, landmarks)])
    # Directions no stronger than the most negative one are noise, which inverting would magnify.
    kept = values >= min(values[-1], max(1e-6 * values[-1], -2 * values[0]))
    return (cross @ (vectors[:, kept] / np.sqrt(values[kept])))[position]


def _log_score(features: np.ndarray, q: float) -> float:
    values = np.linalg.eigvalsh(features.T @ features / len(features)).clip(0)
    rest = np.full(_TAIL, max(0.0, 1 - values.sum()) / _TAIL)
    return math.log(effective_number(np.append(values / max(1.0, values.sum()), rest), q))
