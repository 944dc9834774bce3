"""A user's own distance between strings."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from temporal_vendi.core import limits
from temporal_vendi.core.episodes import Symbols
from temporal_vendi.distances.base import Distance, FunctionDistance, symmetrised


class StringDistance(Distance):
    """`given` between the strings of some episodes, each pair of which is measured once."""

    symmetric = True

    def __init__(self, given: Distance | Callable[[Any, Any], Any], episodes: Symbols) -> None:
        limits.check_matrix_side(len(episodes.names), "different strings", "shorten them")
        self.given, self._ids = given, np.array(sorted(episodes.names))
        strings = np.array([episodes.names[number] for number in self._ids.tolist()], object)
        inner = given if isinstance(given, Distance) else _as_distance(given, strings)
        self.sigma, codes = inner.sigma, inner.encode(strings)
        self._table = symmetrised(inner, codes, codes)

    def encode(self, states: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._ids, states)

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self._table[a[:, None], b]

    def pairwise(self, a: Any, b: Any) -> np.ndarray:
        first, second = np.array(a, object), np.array(b, object)
        given = self.given
        return (given if isinstance(given, Distance) else _as_distance(given, first)).pairwise(
            first, second
        )


def _as_distance(function: Callable[[Any, Any], Any], strings: np.ndarray) -> Distance:
    """A function of two strings gives one number. Any other takes two arrays, as for states."""
    try:
        is_for_one_pair = np.ndim(function(strings[0], strings[-1])) == 0
    except (TypeError, AttributeError, IndexError, KeyError, ValueError):
        is_for_one_pair = False
    if not is_for_one_pair:
        return FunctionDistance(function)
    return FunctionDistance(
        lambda a, b: np.array([function(*pair) for pair in product(a, b)], float).reshape(
            len(a), -1
        )
    )
