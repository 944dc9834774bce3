"""All episodes' states in one array, beside flags, lengths, starts, ends or episode numbers."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from temporal_vendi.core import limits
from temporal_vendi.core.episodes import Episodes
from temporal_vendi.core.names import plain
from temporal_vendi.io.layout.boundaries import Cut, Rows, as_flags, cut_tracks, last_rows
from temporal_vendi.io.layout.entries import Arrays, blocks, read_states
from temporal_vendi.io.layout.facts import at_rows, one_each, small_array
from temporal_vendi.io.layout.keys import MARK_ROLES
from temporal_vendi.io.layout.steps import Layout
from temporal_vendi.io.names import FLAG_ROLES, Role, next_names, role
from temporal_vendi.io.request import Request
from temporal_vendi.io.table import MemoryTable

_OF_EPISODES = r"((episodes?|eps?|traj(ectory)?|seq(uence)?|path|demo)_?)?"
LENGTHS = re.compile(rf"{_OF_EPISODES}(len|lens|lengths?|sizes)|(n|num)_(steps|timesteps)")
_POSITIONS = re.compile(
    rf"{_OF_EPISODES}((starts?|ends?|stops?)(_(idxs?|index|indices))?|offsets|boundaries)|indices"
)

# Episodes, the width of each part of the state, and how another array divides among them.
Read = tuple[list[np.ndarray], dict[str, int], Callable[[Any, str], Episodes | None]]


def marks_episodes(path: str) -> bool:
    name = plain(path.rpartition("/")[2])
    is_numbers = role(name) is Role.EPISODE and not re.fullmatch("traj(ectory)?|rollout", name)
    return bool(LENGTHS.fullmatch(name) or _POSITIONS.fullmatch(name) or is_numbers)


def shapes_of(arrays: Arrays, names: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """Of those that are arrays of numbers."""
    opened = ((name, arrays[name]) for name in names)
    return {
        name: tuple(array.shape)
        for name, array in opened
        if getattr(array, "shape", None) and array.dtype.kind in "biuf"
    }


def small(array: object) -> np.ndarray:
    """A whole array of flags or lengths."""
    limits.check_states(math.prod(array.shape), 1)  # type: ignore[attr-defined]
    return np.concatenate(list(blocks(array)))


def from_flat(arrays: Arrays, names: list[str], beside: Arrays, request: Request) -> Read:
    count = arrays[names[0]].shape[0]
    limits.check_states(count, 1)
    if not count:
        raise ValueError("there are no episodes in it")
    following = next_names(names, list(arrays))
    following = (
        following if shapes_of(arrays, following[:1]) and _alike(arrays, names, following) else []
    )

    def read() -> tuple[Rows, dict[str, int]]:
        states, widths = read_states(arrays, names, request)
        after = read_states(arrays, following, request)[0] if following else None
        return Rows(states, after, last_rows([count])), widths

    marks = _row_marks(beside, count, request)
    lengths = None if request.episode_columns else stated_lengths(beside, count, request, marks)
    if lengths is not None:
        limits.check_episode_count(len(lengths))
        limits.check_length(int(lengths.argmax()), int(lengths.max()))
        rows, widths = read()
        rows.last = last_rows(lengths)
        cut = cut_tracks(rows, request)
        return cut.episodes, widths, partial(_divided, cut, count)
    if not (following or request.whole or request.episode_columns or _can_split(marks)):
        raise ValueError(
            f"{names[0]} has shape {tuple(arrays[names[0]].shape)} and no end flags, which is "
            "ambiguous: save it as (episodes, steps, dimensions) or beside `terminals` or "
            "`lengths`, or give --time-axis 1 if its first axis counts episodes"
        )
    if not following and len(marks) == 1 and role(name := next(iter(marks))) in FLAG_ROLES:
        gaps = np.diff(np.flatnonzero(marks[name]), prepend=-1)
        if len(gaps) and not request.tracks:
            limits.check_length(int(gaps.argmax()), int(gaps.max()))
    table = MemoryTable({name: pa.array(values) for name, values in marks.items()}, request, count)
    rows, widths = read()
    cut = Layout(table, request, open_ended=bool(following)).episodes(rows)
    return cut.episodes, widths, partial(_divided, cut, count)


def _divided(cut: Cut, count: int, array: Any, kind: str) -> Episodes | None:
    """An array with a value for each of `count` states, each step between two, or each episode."""
    if (values := small_array(array, kind)) is None:
        return None
    if len(values) == count:
        return at_rows(values, cut.rows)
    if not np.array_equal(cut.rows.states, np.arange(count)):
        return None
    if len(values) == count - len(cut.rows):
        return Episodes(values, cut.rows.offsets - np.arange(len(cut.rows) + 1))
    if len(cut.rows) == 1 and kind == "labels":
        return one_each(values[None])
    return one_each(values) if len(values) == len(cut.rows) else None


def _alike(arrays: Arrays, names: list[str], following: list[str]) -> bool:
    return all(arrays[a].shape == arrays[b].shape for a, b in zip(names, following, strict=True))


def _can_split(marks: dict[str, np.ndarray]) -> bool:
    return any(role(name) in (*FLAG_ROLES, Role.EPISODE, Role.STEP) for name in marks)


def _row_marks(beside: Arrays, count: int, request: Request) -> dict[str, np.ndarray]:
    """The flags and keys that have a value for each state."""
    given = [*request.episode_columns, request.step_column]
    wanted = [name for name in beside if role(name) in MARK_ROLES or name in (*given, "valids")]
    shapes = shapes_of(beside, wanted)
    marks = {
        n: small(beside[n]).ravel() for n, shape in shapes.items() if math.prod(shape) == count
    }
    marks = {n: m for n, m in marks.items() if role(n) is not Role.CLOCK or n in given}
    if "valids" in marks:  # OGBench's compact form marks each final state as invalid
        return {"timeouts": ~as_flags("valids", marks["valids"], count)}
    return marks


def stated_lengths(
    beside: Arrays, count: int, request: Request, marks: dict[str, np.ndarray]
) -> np.ndarray | None:
    """Each episode's number of states, from an array that does not have a value for each state."""
    named = [n for n in beside if LENGTHS.fullmatch(plain(n)) or _POSITIONS.fullmatch(plain(n))]
    flags = [name for name in beside if role(name) in (Role.END, Role.TIMEOUT)]
    shapes = shapes_of(beside, named + flags)
    named = [name for name in named if name in shapes and name not in marks]
    for name in named:
        if (lengths := _lengths(plain(name), small(beside[name]).ravel(), count)) is not None:
            request.reasons.append(f"{name} says where the episodes end")
            return lengths
    if _can_split(marks):
        return None
    if flags := [name for name in flags if name in shapes]:
        size = math.prod(shapes[flags[0]])
        ends = np.any([as_flags(name, small(beside[name]), size) for name in flags], axis=0)
        lengths = np.diff(np.flatnonzero(ends), prepend=-1) + 1
        if lengths.sum() == count:
            request.reasons.append(f"{flags[0]} marks the ends, with one more state than steps")
            return lengths
        if request.whole and size in (1, count - 1) and not named:
            return np.array([count])
    if unfit := named or flags:
        raise ValueError(
            f"{unfit[0]} does not fit the {count:,} states: it must divide them exactly"
        )
    return None


def _lengths(name: str, values: np.ndarray, count: int) -> np.ndarray | None:
    if not (np.isfinite(values).all() and (values % 1 == 0).all() and (abs(values) <= count).all()):
        return None
    if len(values) == count and np.isin(values, (0, 1)).all() and not LENGTHS.fullmatch(name):
        values = np.flatnonzero(values) + ("start" not in name)
    values = values.astype(np.int64)
    if LENGTHS.fullmatch(name):
        readings = [values, values + 1]
    elif name == "indices":  # imitation counts actions, and keeps one more state an episode
        readings = [np.diff(values + np.arange(1, len(values) + 1), prepend=0, append=count)]
    elif len(values) and values[0] == 0:
        readings = [np.diff(values), np.diff(values, append=count)]
    else:
        ends = np.diff(values, prepend=0)
        readings = [ends, np.diff(values + 1, prepend=0), ends + 1] if "start" not in name else []
    fitting = (lengths for lengths in readings if lengths.sum() == count and lengths.min() > 0)
    return next(fitting, None)
