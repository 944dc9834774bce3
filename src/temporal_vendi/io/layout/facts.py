"""What a source says happened beside the states: actions, rewards, success and labels.

None of it is needed for a score, so what cannot be read is left out, with the reason.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.core.names import STATE_KEYS, plain
from temporal_vendi.core.rollouts import Rollouts, hashable
from temporal_vendi.io.layout.entries import blocks
from temporal_vendi.io.names import Role, natural_key, role
from temporal_vendi.io.request import Request, cause_of

# Gives a name's values episode by episode, step by step or one each. None if it has no such values.
Reader = Callable[[str], Episodes | None]

_WHOLE_ACTION = re.compile(r"actions?|acts?")
_NAMES = {
    "actions": r"(actions?|acts?|ctrl|cmd|command)(\d+|_(?!.*(prob|logp|logit|mask|dist|space|mean"
    r"|std|pad|cost|noise|entropy|value|time)).*)?",
    "rewards": r"(next_|steps?_)?(rewards?|rews?)",
    "returns": r"(episode|episodic|ep|total)_(returns?|rewards?)|returns?",
    "success": r"(next_|infos?_|episode_|ep_)?(is_)?(success(es|ful)?|succeeded|solved|resolved)",
}
_LABELS = Role.LABEL, Role.RUN, Role.AGENT, Role.GOAL, Role.UNKNOWN
_PLACE = re.compile(rf"^({'|'.join(STATE_KEYS)}|infos?|meta(data)?)[/.]")
WIDEST_LABEL = 16  # numbers
_WIDEST_ACTION = 4096  # numbers; a wider array is not loaded


def kinds_of(names: Iterable[str], roles: Mapping[str, Role] | None = None) -> dict[str, str]:
    """Those names that may hold one of `FACTS`, or "labels". A table's `roles` know `a` and `r`."""
    kinds = {}
    for name in names:
        given_role, text = (roles or {}).get(name), plain(name)
        found = [kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, text)]
        if given_role is Role.ACTION and re.fullmatch(r"a_?\d*", text):
            found = ["actions"]
        elif given_role is Role.REWARD and text == "r":
            found = ["rewards"]
        elif not found and role(_PLACE.sub("", name)) in _LABELS:
            found = ["labels"]
        if found:
            kinds[name] = found[0]
    if any(_WHOLE_ACTION.fullmatch(plain(name)) for name in kinds):  # and not `actions_abs` too
        return {
            n: k for n, k in kinds.items() if k != "actions" or _WHOLE_ACTION.fullmatch(plain(n))
        }
    return kinds


def small_array(array: Any, kind: str, lead: int = 1) -> np.ndarray | None:
    """An array's values, unless they are not plain or a step of them is too wide for its kind."""
    shape, dtype = getattr(array, "shape", None), getattr(array, "dtype", None)
    widest = _WIDEST_ACTION if kind == "actions" else WIDEST_LABEL
    if shape is None or dtype is None or math.prod(shape[lead:]) > widest:
        return None
    if dtype.kind == "O" and hasattr(array, "asstr"):  # HDF5's strings
        return np.atleast_1d(np.array(array.asstr()[()], str))
    if dtype.kind not in "biufUS":
        return None
    values = np.concatenate(list(blocks(array))) if shape else np.atleast_1d(array[()])
    return np.char.decode(values, errors="replace") if dtype.kind == "S" else values


def at_rows(values: np.ndarray | None, rows: Episodes) -> Episodes | None:
    return None if values is None else rows.with_states(values[rows.states])


def one_each(values: np.ndarray) -> Episodes:
    return Episodes(values, np.arange(len(values) + 1))


def with_facts(
    rollouts: Rollouts, kinds: dict[str, str], read: Reader, request: Request
) -> Rollouts:
    """The episodes, with all that `read` gives under the names of `kinds`."""
    for kind in ("actions", "returns", "rewards", "success"):
        names = sorted((name for name in kinds if kinds[name] == kind), key=natural_key)
        try:
            parts = [part for part in map(read, names) if part is not None]
            if parts:
                _KEEPERS[kind](rollouts, parts)
        except ValueError as error:
            request.reasons.append(f"the {kind} could not be read: {cause_of(error)}")
    for name in (name for name in kinds if kinds[name] == "labels"):
        try:
            values = read(name)
        except ValueError:
            continue
        if values is not None and (firsts := _constant(values)) is not None:
            rollouts.labels[_PLACE.sub("", name)] = list(hashable(firsts))
    return rollouts


def _missing(values: Episodes) -> np.ndarray:
    """(n,) the steps whose cell was empty."""
    flat = values.states.reshape(len(values.states), -1)
    return (flat == "" if flat.dtype.kind == "U" else flat != flat).any(axis=1)


def _present(values: Episodes) -> Episodes:
    kept = ~_missing(values)
    return Episodes(values.states[kept], np.append(0, np.cumsum(kept))[values.offsets])


def _constant(values: Episodes) -> np.ndarray | None:
    """(N, ...) each episode's one value, which may stand on some of its rows only."""
    values = _present(values)
    if not values.lengths.all():
        return None
    firsts = values.states[values.offsets[:-1]]
    if (values.states != firsts.repeat(values.lengths, axis=0)).any():
        return None
    firsts = firsts.reshape(len(firsts), -1)
    return _whole(firsts[:, 0] if firsts.shape[1] == 1 else firsts)


def _whole(values: np.ndarray) -> np.ndarray:
    """Text formats do not tell 3 from 3.0."""
    is_whole = (
        values.dtype == np.float64 and (np.abs(values) < 2**53).all() and not (values % 1).any()
    )
    return values.astype(np.int64) if is_whole else values


def _numbers(parts: list[Episodes]) -> Episodes:
    """The one column that a kind must have, as (n,) floats."""
    values = parts[0].states
    if values.dtype.kind == "U" or values.size != len(values) or np.isinf(values).any():
        raise ValueError("they are not one finite number a step")
    return parts[0].with_states(values.astype(np.float64).ravel())


def _keep_actions(rollouts: Rollouts, parts: list[Episodes]) -> None:
    if any(not np.array_equal(part.offsets, parts[0].offsets) for part in parts):
        raise ValueError("their parts differ in length")
    columns = [part.states.reshape(len(part.states), -1) for part in parts]
    given = parts[0].with_states(np.hstack(columns))
    actions = _present(given)
    # A log with a row for each state has no action on an episode's first or last row.
    if (np.abs(actions.lengths - np.array(list(map(len, rollouts)))) > 1).any():
        raise ValueError("some episode has more or fewer of them than it has steps")
    values = actions.states
    if values.shape[1] == 1 and (values := _whole(values)).dtype.kind != "f":
        values = values[:, 0]
    rollouts.actions = list(actions.with_states(values))


def _keep_rewards(rollouts: Rollouts, parts: list[Episodes]) -> None:
    rewards = _numbers(parts)
    if _missing(rewards).all():
        raise ValueError("they are all empty")
    rewards = rewards.with_states(np.nan_to_num(rewards.states))
    rollouts.returns = _totals(rewards).tolist()
    if (rewards.lengths >= np.array(list(map(len, rollouts))) - 1).all():
        rollouts.rewards = list(rewards)


def _keep_returns(rollouts: Rollouts, parts: list[Episodes]) -> None:
    if (returns := _constant(_numbers(parts))) is None:
        raise ValueError("they change within an episode")
    rollouts.returns = returns.astype(float).tolist()


def _keep_success(rollouts: Rollouts, parts: list[Episodes]) -> None:
    flags = _present(_numbers(parts))
    if not np.isin(flags.states, (0, 1)).all():
        raise ValueError("it is not true or false")
    rollouts.success = (_totals(flags) > 0).tolist()


def _totals(values: Episodes) -> np.ndarray:
    return np.bincount(
        np.repeat(np.arange(len(values)), values.lengths), values.states, len(values)
    )


_KEEPERS = {
    "actions": _keep_actions,
    "rewards": _keep_rewards,
    "returns": _keep_returns,
    "success": _keep_success,
}


class GroupFacts:
    """Keeps the facts of episodes that come one by one, each as a group of arrays."""

    def __init__(self, names: Iterable[str]) -> None:
        self.kinds = kinds_of(names)
        self._parts: dict[str, list[np.ndarray]] = {name: [] for name in self.kinds}

    def add(self, group: Mapping[str, Any]) -> None:
        for name, parts in list(self._parts.items()):
            kind = self.kinds[name]
            try:
                values = small_array(group[name], kind) if name in group else None
            except (ValueError, OSError):
                values = None
            if values is not None and kind == "labels" and len(values):
                is_fixed = (values == values[:1]).all() and (
                    len(values) > WIDEST_LABEL or values.ndim > 1
                )
                values = values[:1] if is_fixed else values if len(values) <= WIDEST_LABEL else None
            if values is None:
                del self._parts[name]
            else:
                parts.append(values)

    def added_to(self, rollouts: Rollouts, request: Request) -> Rollouts:
        def read(name: str) -> Episodes | None:
            if not (parts := self._parts.get(name)):
                return None
            steps = np.array([len(episode) for episode in rollouts])
            sizes = np.array([len(part) for part in parts])
            is_vector = not np.ptp(sizes) and (np.abs(steps - sizes) > 1).any()
            if self.kinds[name] == "labels" and is_vector:  # such as one goal of two numbers
                return one_each(np.array(parts))
            return Episodes.pack(parts)

        return with_facts(rollouts, self.kinds, read, request)
