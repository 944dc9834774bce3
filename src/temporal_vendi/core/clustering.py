"""k-means cells, and the nearest of a set of centres."""

import warnings

import numpy as np

from temporal_vendi.core.episodes import Episodes

_FEWEST_CENTRES = 4  # however fine they are already


def sample_states(episodes: Episodes, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` of the states, the same whatever order the episodes come in."""
    order = episodes.fixed_order()
    ends = np.cumsum(episodes.lengths[order])
    picks = np.sort(rng.choice(ends[-1], min(count, ends[-1]), replace=False))
    episode = np.searchsorted(ends, picks, side="right")
    return episodes.states[episodes.offsets[order[episode] + 1] - (ends[episode] - picks)]


def kmeans(
    points: np.ndarray, count: int, rng: np.random.Generator, fine_enough: float = 0.0
) -> np.ndarray:
    """Centres of (n, d) points: `count`, or fewer once the mean squared gap is `fine_enough`."""
    from scipy.cluster.vq import kmeans2

    mean = points.mean(axis=0, dtype=np.float64)
    points = points - mean
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        seeds = _spread_seeds(points, count, rng, fine_enough)
        centres, labels = kmeans2(points, seeds, 10, minit="matrix")
    return centres[np.unique(labels)] + mean


def _spread_seeds(
    points: np.ndarray, count: int, rng: np.random.Generator, fine_enough: float
) -> np.ndarray:
    """k-means++ seeds. SciPy's own take time quadratic in `count`, and fail on repeated points."""
    norms = (points * points).sum(axis=1)
    gaps = np.full(len(points), np.inf)
    chosen = [int(rng.integers(len(points)))]
    while len(chosen) < count:
        latest = chosen[-1]
        gaps = np.minimum(gaps, norms - 2 * (points @ points[latest]) + norms[latest])
        gaps[gaps <= 1e-12 * norms] = 0
        if not gaps.any() or (gaps.mean() <= fine_enough and len(chosen) >= _FEWEST_CENTRES):
            break
        cumulative = np.cumsum(gaps)
        chosen.append(int(np.searchsorted(cumulative, rng.random() * cumulative[-1], "right")))
    return points[chosen]


def nearest(points: np.ndarray, centres: np.ndarray, scale: np.ndarray | float = 1.0) -> np.ndarray:
    """(n,) index of the centre nearest to each point, with dimensions in units of `scale`."""
    mean = centres.mean(axis=0)
    centres = (centres - mean) / scale
    half_norms = (centres * centres).sum(axis=1) / 2
    chunk = max(256, 2**17 // len(centres))

    def assign(start: int) -> np.ndarray:
        closeness = ((points[start : start + chunk] - mean) / scale) @ centres.T
        closeness -= half_norms
        return closeness.argmax(axis=1)

    return np.concatenate([assign(start) for start in range(0, len(points), chunk)])
