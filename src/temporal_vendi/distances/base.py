"""What a distance between states provides, and Eq. 3."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from temporal_vendi.core.episodes import Episodes, StateError
from temporal_vendi.core.matching import columns_of
from temporal_vendi.core.rollouts import sources_of


class Distance(ABC):
    """A distance between states. To write your own, subclass this and write `between`.

    Attributes:
        symmetric: True skips the averaging of the two directions (Eq. 3).
        sigma: A bandwidth saved with the distance, which `score` uses when it is given none.
        columns: The names of the dimensions that it was fitted on, if they had any. Episodes from
            `load` are matched to them by name.
        sources: Where the episodes that it was fitted on were read from. It is never saved there.
    """

    symmetric: bool = False
    sigma: float | None = None
    columns: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()

    def encode(self, states: np.ndarray) -> np.ndarray:
        """Prepare states once, so that `between` is cheap. By default they stay as they are.

        Args:
            states: (n,) ids or (n, d) states.

        Returns:
            The n codes that `between` takes.
        """
        return states

    @abstractmethod
    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Measure from each of some codes to each of others.

        Args:
            a: The codes to start from.
            b: The codes to reach.

        Returns:
            (len(a), len(b)) distances, in which inf means unreachable.
        """

    def pairwise(self, a: ArrayLike, b: ArrayLike) -> np.ndarray:
        """Measure from each of some states to each of others.

        Args:
            a: The states to start from.
            b: The states to reach.

        Returns:
            (len(a), len(b)) distances, in which inf means unreachable.
        """
        return self.between(self.encode(np.asarray(a)), self.encode(np.asarray(b)))

    def warnings(self, episodes: Episodes) -> list[str]:
        """Say what a user should know about this distance on these episodes.

        Args:
            episodes: The scored episodes, which can be indexed and iterated over.

        Returns:
            Sentences for `Result.warnings`.
        """
        return []


class FunctionDistance(Distance):
    def __init__(self, function: Callable[[np.ndarray, np.ndarray], ArrayLike]) -> None:
        self._function = function

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.asarray(self._function(a, b))


Fitted = TypeVar("Fitted", bound=Distance)


def fitted_on(distance: Fitted, *sets: object) -> Fitted:
    """The distance, with the column names and sources of the sets that it was fitted on."""
    distance.columns = tuple(next(filter(None, map(columns_of, sets)), ()))
    distance.sources = tuple(sources_of(*sets))
    return distance


def fitted_columns(distance: object) -> tuple[str, ...]:
    return distance.columns if isinstance(distance, Distance) else ()


def encode_episodes(episodes: Episodes, distance: Distance) -> Episodes:
    try:
        return episodes.with_states(distance.encode(episodes.states))
    except StateError as error:
        raise ValueError(f"{episodes.locate(error.position)}: {error}") from None


def covers(distance: Distance, episodes: Episodes) -> bool:
    """A graph of discrete states knows only those that it was fitted on."""
    try:
        distance.encode(episodes.states)
    except StateError:
        return False
    return True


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
