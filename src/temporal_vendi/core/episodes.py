"""Episodes of unequal length, checked once and packed into one array."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from temporal_vendi.core import limits


class StateError(ValueError):
    """A state that a distance cannot take; `position` indexes the array that it was given."""

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(cause)
        self.position = position


@dataclass(frozen=True, eq=False)
class Episodes:
    """`states` is (total,) ids or (total, d) vectors; episode k is `offsets[k]:offsets[k + 1]`."""

    states: np.ndarray
    offsets: np.ndarray

    @classmethod
    def pack(cls, episodes: Sequence[np.ndarray]) -> Episodes:
        return cls(np.concatenate(episodes), np.cumsum([0, *map(len, episodes)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return self.states[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[index] for index in range(len(self)))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def take(self, indices: Iterable[int]) -> Episodes:
        return Episodes.pack([self[index] for index in indices])

    def span(self, span: slice) -> Episodes:
        """Consecutive episodes, without a copy of their states."""
        offsets = self.offsets[span.start : span.stop + 1]
        return Episodes(self.states[offsets[0] : offsets[-1]], offsets - offsets[0])

    def with_states(self, states: np.ndarray) -> Episodes:
        return Episodes(states, self.offsets)

    def heads(self) -> Episodes:
        """Each episode cut to its first state."""
        return Episodes(self.states[self.offsets[:-1]], np.arange(len(self) + 1))

    def step_starts(self) -> np.ndarray:
        """Positions p such that `states[p] -> states[p + 1]` is a step within an episode."""
        inside = np.ones(len(self.states), bool)
        inside[self.offsets[1:] - 1] = False
        return np.flatnonzero(inside)

    def locate(self, position: int) -> str:
        episode = int(np.searchsorted(self.offsets, position, side="right")) - 1
        return f"episode {episode}, step {position - self.offsets[episode]}"

    def fixed_order(self) -> np.ndarray:
        """(N,) an order of the episodes that does not depend on the order that they came in."""
        sums = np.add.reduceat(self.states.reshape(self.offsets[-1], -1)[:, :4], self.offsets[:-1])
        return np.lexsort((*sums.T, self.lengths))

    def picks(self, count: int, seed: int) -> np.ndarray:
        """The indices of up to `count` episodes, the same ones whatever order they came in."""
        return self.fixed_order()[
            np.sort(np.random.default_rng(seed).permutation(len(self))[:count])
        ]

    def sample(self, count: int, seed: int) -> Episodes:
        return self.take(self.picks(count, seed))

    def distinct(self) -> tuple[Episodes, np.ndarray]:
        """The different episodes, shortest first, and each episode's (N,) index among them."""
        seen: dict[bytes, int] = {}
        first_copy = np.array([seen.setdefault(e.tobytes(), k) for k, e in enumerate(self)])
        kept = np.array(list(seen.values()))
        kept = kept[np.argsort(self.lengths[kept], kind="stable")]
        rank = np.empty(len(self), np.int64)
        rank[kept] = np.arange(len(kept))
        return self.take(kept), rank[first_copy]


Trajectories = Iterable[Any]


def as_episodes(trajectories: Trajectories) -> Episodes:
    """Check a user's episodes. (T,) integers are state ids; (T,) floats become (T, 1) states."""
    if isinstance(trajectories, Episodes):
        return trajectories
    if isinstance(trajectories, str | bytes | Mapping) or not isinstance(trajectories, Iterable):
        raise ValueError(
            f"trajectories must be a sequence of episodes, not a {type(trajectories).__name__}"
        )
    arrays = [_as_array(episode, index) for index, episode in enumerate(trajectories)]
    if not arrays:
        raise ValueError("there are no episodes to score")
    limits.check_episode_count(len(arrays))
    for index, array in enumerate(arrays):
        if array.shape[1:] != arrays[0].shape[1:]:
            raise ValueError(
                f"episodes have different state widths: episode 0 has shape {arrays[0].shape} "
                f"and episode {index} has shape {array.shape}"
            )
    episodes = Episodes.pack(arrays)
    states = episodes.states
    if states.dtype.kind != "f":
        return episodes.with_states(states.astype(np.int64, copy=False))
    states = states.astype(np.float32 if states.itemsize <= 4 else np.float64, copy=False)
    states = states.reshape(len(states), -1)
    states += 0.0  # turns -0.0 into 0.0, so that equal states have equal bytes
    if not np.isfinite(states).all():
        position = int(np.isfinite(states).all(axis=1).argmin())
        cause = "NaN" if np.isnan(states[position]).any() else "an infinite value"
        raise ValueError(f"{episodes.locate(position)} holds {cause}")
    if max(float(states.max()), -float(states.min())) > limits.MAX_MAGNITUDE:
        position = int(np.abs(states).max(axis=1).argmax())
        raise ValueError(f"{episodes.locate(position)} holds a value too large to square")
    return episodes.with_states(states)


def _as_array(episode: Any, index: int) -> np.ndarray:
    if np.ma.is_masked(episode):
        raise ValueError(f"episode {index} has masked values: pass only its real steps")
    try:
        array = np.asarray(episode)
    except ValueError as error:
        raise ValueError(f"episode {index} has states of different widths") from error
    if array.dtype.kind not in "biuf":
        raise ValueError(f"episode {index} is not numeric: it holds {array.dtype} values")
    if array.ndim == 0:
        raise ValueError(
            f"episode {index} is a single number: pass a sequence of episodes, such as [episode]"
        )
    if array.size == 0:
        raise ValueError(f"episode {index} is empty")
    if array.ndim > 2:
        raise ValueError(
            f"episode {index} has shape {array.shape}: reshape it to (T,) ids or (T, d) states"
        )
    limits.check_length(index, len(array))
    return array


def distinct_states(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different states of an (n,) or (n, d) array, and each state's (n,) index among them."""
    if states.ndim == 1:
        if states.dtype.kind == "i" and states.min() >= 0 and states.max() < 4 * len(states):
            present = np.bincount(states) > 0
            return np.flatnonzero(present), (np.cumsum(present) - 1)[states]
        return np.unique(states, return_inverse=True)
    rows = np.ascontiguousarray(states)
    # Sorting hashes is many times faster than sorting rows; a collision is caught below.
    words = rows.view(np.uint32)
    factors = np.random.default_rng(0).integers(2**64, size=words.shape[1], dtype=np.uint64)
    parts = [slice(start, start + 65_536) for start in range(0, len(rows), 65_536)]
    hashes = np.concatenate([words[part] @ factors for part in parts])
    _, first, index = np.unique(hashes, return_index=True, return_inverse=True)
    distinct = rows[first]
    if all(np.array_equal(distinct[index[part]], rows[part]) for part in parts):
        return distinct, index
    return np.unique(rows, axis=0, return_inverse=True)
