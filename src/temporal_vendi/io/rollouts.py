"""What every reader takes and returns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from temporal_vendi.core.episodes import Episodes


class Rollouts(list[np.ndarray]):
    """What `load` and `collect` return: a list of episodes, with how they were made.

    Args:
        episodes: The (T,) or (T, d) arrays that the list holds.

    Attributes:
        state: What was taken as state, in words.
        warnings: Doubts from reading the episodes, which `score` passes on.
        returns: Each episode's total reward, for episodes that were collected live.
        columns: The state's columns, for episodes from a table.
    """

    def __init__(self, episodes: Iterable[np.ndarray], state: str, warnings: Iterable[str] = ()):
        super().__init__(episodes)
        self.state, self.warnings = state, list(warnings)
        self.returns: list[float] = []
        self.columns: list[str] = []


@dataclass(frozen=True)
class Selection:
    key: str | None = None
    columns: Sequence[str] | None = None
    episode_column: str | None = None
    step_column: str | None = None


STATE_KEYS = ("observations", "observation", "obs", "states", "state")
END_FLAGS = ("terminals", "terminal", "terminations", "terminated", "dones", "done", "is_last")
TIMEOUT_FLAGS = ("timeouts", "timeout", "truncations", "truncated")


def natural_key(name: str) -> list[tuple[int, str]]:
    """Sorts episode_2 before episode_10."""
    return [(int(p), "") if p.isdecimal() else (-1, p) for p in re.split(r"(\d+)", name)]


def state_names(names: Sequence[str], key: str | None) -> list[str]:
    """Which arrays, named by "/"-joined paths, make up the state."""

    def under(root: str) -> list[str]:
        found = [name for name in names if name == root or name.startswith(f"{root}/")]
        return sorted(found, key=natural_key)

    if key is not None:
        candidates = [*(f"{root}/{key}" for root in STATE_KEYS), key]
    else:  # of a goal environment's dict, the goal is not state
        candidates = [path for root in STATE_KEYS for path in (f"{root}/observation", root)]
    for candidate in candidates:
        if found := under(candidate):
            return found
    wanted = "no observations" if key is None else f"no key {key!r}"
    raise ValueError(f"there is {wanted}: choose the key among {', '.join(names[:20])}")


def side_by_side(arrays: dict[str, np.ndarray]) -> np.ndarray:
    """(T, ...) arrays as one (T, d) array."""
    for name, array in arrays.items():
        is_jpeg = array.dtype == np.uint8 and array.ravel()[:3].tolist() == [255, 216, 255]
        if array.dtype.kind not in "biuf" or not array.ndim or (is_jpeg and array.ndim == 2):
            raise ValueError(f"{name} does not hold numeric states: choose another key")
    if len({len(array) for array in arrays.values()}) > 1:
        raise ValueError(f"{', '.join(arrays)} have different lengths")
    return np.hstack([a.reshape(len(a), int(np.prod(a.shape[1:]))) for a in arrays.values()])


def flatten(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        nested = isinstance(value, Mapping)
        flat |= flatten(value, f"{prefix}{name}/") if nested else {f"{prefix}{name}": value}
    return flat


def keep_dims(episodes: Episodes, dims: Sequence[int] | None, state: str) -> tuple[Episodes, str]:
    """The chosen dimensions, and their description. One whole number a step is a state id."""
    states = episodes.states.reshape(len(episodes.states), -1)
    if dims is not None:
        width = states.shape[1]
        if not len(dims) or not all(dim in range(-width, width) for dim in dims):
            raise ValueError(f"dims must be among 0 to {width - 1}, not {list(dims)}")
        states, state = states[:, list(dims)], f"{state}, dimensions {list(dims)}"
    if states.shape[1] == 1 and (states % 1 == 0).all() and np.abs(states).max() < 2**62:
        states, state = states[:, 0].astype(np.int64), f"{state}, as state ids"
    return episodes.with_states(states), state
