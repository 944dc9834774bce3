"""What a distance between states provides, and Eq. 3."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from temporal_vendi.episodes import Episodes, StateError


class Distance(ABC):
    """Subclass this and write `between`, or pass a plain function `f(a, b)` as the distance."""

    symmetric: bool = False  # True skips Eq. 3
    sigma: float | None = None  # a bandwidth saved with the distance, used when none is given

    def encode(self, states: np.ndarray) -> np.ndarray:
        """Map (n,) ids or (n, d) states to the n codes that `between` takes."""
        return states

    @abstractmethod
    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """(len(a), len(b)) distances from the codes `a` to the codes `b`; inf is unreachable."""

    def pairwise(self, a: ArrayLike, b: ArrayLike) -> np.ndarray:
        """(len(a), len(b)) distances from the states `a` to the states `b`."""
        return self.between(self.encode(np.asarray(a)), self.encode(np.asarray(b)))

    def warnings(self, episodes: Episodes) -> list[str]:
        """What a user should know about this distance on these episodes."""
        return []


class FunctionDistance(Distance):
    def __init__(self, function: Callable[[np.ndarray, np.ndarray], ArrayLike]) -> None:
        self._function = function

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.asarray(self._function(a, b))


def encode_episodes(episodes: Episodes, distance: Distance) -> Episodes:
    try:
        return episodes.with_states(distance.encode(episodes.states))
    except StateError as error:
        raise ValueError(f"{episodes.locate(error.position)}: {error}") from None


def symmetrised(distance: Distance, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Eq. 3 between two sets of codes, as a new float64 (len(a), len(b)) array."""
    there = np.array(_checked(distance, a, b), np.float64, order="C")
    if not distance.symmetric:
        there += _checked(distance, b, a).T
        there /= 2
    return there


def _checked(distance: Distance, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    values = np.asarray(distance.between(a, b))
    if values.shape != (len(a), len(b)):
        raise ValueError(
            f"the distance returned shape {values.shape} for {len(a)} and {len(b)} states; "
            f"it must return every pair, with shape {(len(a), len(b))}"
        )
    if not values.min() >= 0:
        raise ValueError("the distance returned NaN or a negative value")
    return values


def check_width(states: np.ndarray, width: int, owner: str) -> np.ndarray:
    """The states as (n, width), or an error that names both widths."""
    states = states.reshape(len(states), -1)
    if states.shape[1] != width:
        raise ValueError(f"{owner} takes states of width {width}, not {states.shape[1]}")
    return states


def as_ids(states: np.ndarray, count: int, owner: str) -> np.ndarray:
    """(n,) integer ids below `count`."""
    if states.size != len(states):
        raise ValueError(
            f"{owner} takes episodes of integer state ids, not states of width {states.shape[1]}"
        )
    ids = states.reshape(-1)
    wrong = (ids < 0) | (ids >= count)
    if ids.dtype.kind == "f":
        wrong |= ids != np.round(ids)
    if wrong.any():
        position = int(wrong.argmax())
        raise StateError(
            position, f"state id {ids[position]} is outside {owner}, whose ids are 0 to {count - 1}"
        )
    return ids.astype(np.int64, copy=False)
