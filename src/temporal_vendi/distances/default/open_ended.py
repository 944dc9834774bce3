"""Room in the default's coordinates for episodes that move where the fitted ones do not.

A score is fitted on all that it will see, and an archive is not. On one straight route the sideways
dimension is constant, noise or a slight drift. Its range then says nothing of how far a second
route would go: with no weight that route is missed, and with a full one any slip counts as new.
"""

import numpy as np
from scipy.spatial.distance import pdist

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.distances.default.windows import TICKS

_ROOM = 20  # a unit is so many times the noise, which then adds under 0.01 to a squared distance
_MOST_ROOM = 200  # so that a dimension still counts if the widest one has far smaller units
_ROUNDING = 1e-6  # of the widest range: a smaller one is float32's rounding of a constant


def open_weights(sample: Episodes, ranges: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(d,) for dimensions with these usual ranges and shares of signal.

    A dimension in which episodes repeat each other keeps its range as its unit. Any other moves
    towards the unit of the widest dimension, as far as its scatter allows.
    """
    borrowed = ranges.max() / 2 or 1.0
    is_constant = ranges <= _ROUNDING * borrowed
    ranges = np.where(is_constant, borrowed, ranges)
    scatter = _scatter(sample) if len(sample) > 1 else ranges
    units = np.maximum(ranges, np.minimum(_ROOM * scatter, borrowed))
    noise_units = np.clip(borrowed, _ROOM * ranges, _MOST_ROOM * ranges)
    return np.where(is_constant, 1 / borrowed, np.maximum(shares / units, 1 / noise_units))


def _scatter(sample: Episodes) -> np.ndarray:
    """(d,) the gap between two episodes' mean states in each tenth, which a quarter stay within."""
    tenths = [np.array_split(np.repeat(e, 1 + TICKS // len(e), axis=0), TICKS) for e in sample]
    means = np.array([[part.mean(axis=0) for part in parts] for parts in tenths])
    return np.array([np.quantile(pdist(paths.T), 0.25) for paths in means.T]) / np.sqrt(TICKS)


def open_axes(axes: np.ndarray) -> np.ndarray:
    """(m, k) principal axes, onto which the directions that they leave out are projected too.

    That projection is random, so a move in any direction keeps about its length.
    """
    if len(axes) == axes.shape[1]:
        return axes
    mixing = np.random.default_rng(0).normal(size=axes.shape) / np.sqrt(axes.shape[1])
    return axes + mixing - axes @ (axes.T @ mixing)
