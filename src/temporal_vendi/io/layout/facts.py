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
from temporal_vendi.io.names import STATE_ROLES, Role, natural_key, role, roles_of, words
from temporal_vendi.io.request import Request, cause_of
from temporal_vendi.io.views import small

# Gives a name's values episode by episode, step by step or one each. None if it has no such values.
Reader = Callable[[str], Episodes | None]

_NAMES = {
    "actions": r"(actions?|acts?|ctrl|cmd|command|a)(\d+|_.*)?",
    "rewards": r"(next_|steps?_)?(rewards?|rews?)|r",
    "returns": r"(episode|episodic|ep|total)_(returns?|rewards?)|returns?",
    "success": r"(next_|infos?_|episode_|ep_)?(is_)?(success(es|ful)?|succeeded|solved|resolved)",
}
_ABOUT_ACTIONS = re.compile("probs?|logp|logits|mask|dist|space|mean|std|pad|cost|noise|value")
_LABELS = Role.LABEL, Role.RUN, Role.AGENT, Role.GOAL, Role.UNKNOWN, Role.UNCLEAR
_PLACE = re.compile(rf"^({'|'.join(STATE_KEYS)}|infos?|meta(data)?)[/.]")
WIDEST_LABEL = 16  # numbers
_WIDEST_ACTION = 4096  # numbers; a wider array is not loaded


def kinds_of(names: Iterable[str], roles: Mapping[str, Role] | None = None) -> dict[str, str]:
    """Those names that may hold one of `FACTS`, or "labels"."""
    names, kinds = list(names), {}
    roles = roles or roles_of(names)
    for name in names:
        found = [kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, plain(name))]
        if found == ["actions"] and any(map(_ABOUT_ACTIONS.fullmatch, words(name))):
            continue
        if found and (found[0] in ("success", "returns") or roles[name] not in STATE_ROLES):
            kinds[name] = found[0]
        elif role(_PLACE.sub("", name)) in _LABELS:
            kinds[name] = "labels"
    whole = [name for name in kinds if re.fullmatch("actions?|acts?", plain(name))]
    # Beside `actions`, `actions_abs` is no part of them.
    return {n: k for n, k in kinds.items() if k != "actions" or not whole or n in whole}


def small_array(array: Any, kind: str) -> np.ndarray | None:
    """An array's values, unless they are not plain or a step of them is too wide for its kind."""
    shape, dtype = getattr(array, "shape", None), getattr(array, "dtype", None)
    widest = _WIDEST_ACTION if kind == "actions" else WIDEST_LABEL
    if shape is None or dtype is None or not 0 < math.prod(shape[1:]) <= widest:
        return None
    if dtype.kind == "O" and hasattr(array, "asstr"):  # HDF5's strings
        return np.atleast_1d(np.array(array.asstr()[()], str))
    if dtype.kind not in "biufUS":
        return None
    values = small(array)
    if not shape and dtype.kind == "i" and values[0] >= 0:  # beside seeds of 2**63 and more
        return values.astype(np.uint64)
    return np.char.decode(values, errors="replace") if dtype.kind == "S" else values


def one_each(values: np.ndarray) -> Episodes:
    return Episodes(values, np.arange(len(values) + 1))


def with_facts(
    rollouts: Rollouts, kinds: dict[str, str], read: Reader, request: Request
) -> Rollouts:
    """The episodes, with all that `read` gives under the names of `kinds`."""
    for kind in ("actions", "returns", "rewards", "success"):
        names = sorted((name for name in kinds if kinds[name] == kind), key=natural_key)
        names.sort(key=lambda name: not name.startswith("next"))  # which TorchRL has after a step
        try:
            if parts := [part for part in map(read, names) if part is not None]:
                _keep(rollouts, kind, parts)
        except ValueError as error:
            request.reasons.append(f"the {kind} could not be read: {cause_of(error)}")
    for name in (name for name in kinds if kinds[name] == "labels"):
        try:
            if (values := read(name)) is not None:
                rollouts.labels[_PLACE.sub("", name)] = list(hashable(_constant(values)))
        except ValueError as error:
            request.reasons.append(f"the values of {name} are no label: {cause_of(error)}")
    return rollouts


def _present(values: Episodes) -> Episodes:
    """Without the steps whose cell was empty."""
    flat = values.states.reshape(len(values.states), -1)
    kept = (flat != "" if flat.dtype.kind == "U" else flat == flat).all(axis=1)
    return Episodes(values.states[kept], np.append(0, np.cumsum(kept))[values.offsets])


def _constant(values: Episodes) -> np.ndarray:
    """(N, ...) each episode's one value, which may stand on some of its rows only."""
    if not (values := _present(values)).lengths.all():
        raise ValueError("some episode has none")
    firsts = values.heads().states
    if (values.states != firsts.repeat(values.lengths, axis=0)).any():
        raise ValueError("they change within an episode")
    return _whole(firsts.reshape(len(firsts), -1) if firsts[0].size > 1 else firsts.ravel())


def _whole(values: np.ndarray) -> np.ndarray:
    """Text formats do not tell 3 from 3.0."""
    is_whole = values.dtype == np.float64 and ((np.abs(values) < 2**53) & (values % 1 == 0)).all()
    return values.astype(np.int64) if is_whole else values


def _keep_actions(rollouts: Rollouts, parts: list[Episodes]) -> None:
    if any(not np.array_equal(part.offsets, parts[0].offsets) for part in parts):
        raise ValueError("their parts differ in length")
    columns = [part.states.reshape(len(part.states), -1) for part in parts]
    actions = _present(parts[0].with_states(np.hstack(columns)))
    # A log with a row for each state has no action on an episode's first or last row.
    if (np.abs(actions.lengths - np.array(list(map(len, rollouts)))) > 1).any():
        raise ValueError("some episode has more or fewer of them than it has steps")
    values = actions.states
    if values.shape[1] == 1 and (values := _whole(values)).dtype.kind != "f":
        values = values[:, 0]
    rollouts.actions = list(actions.with_states(values))


def _keep(rollouts: Rollouts, kind: str, parts: list[Episodes]) -> None:
    if kind == "actions":
        return _keep_actions(rollouts, parts)
    given, values = parts[0], parts[0].states
    if values.dtype.kind == "U" or values.size != len(values) or np.isinf(values).any():
        raise ValueError("they are not one finite number a step")
    if np.isnan(values := values.astype(np.float64).ravel()).all():
        raise ValueError("they are all empty")
    steps = given.with_states(np.nan_to_num(values))
    totals = np.bincount(np.repeat(np.arange(len(steps)), steps.lengths), steps.states, len(steps))
    if kind == "returns":
        rollouts.returns = _constant(given.with_states(values)).astype(float).tolist()
    elif kind == "rewards":
        rollouts.returns = totals.tolist()
        if (steps.lengths >= np.array(list(map(len, rollouts))) - 1).all():
            rollouts.rewards = list(steps)
    elif np.isin(steps.states, (0, 1)).all():
        rollouts.success = (totals > 0).tolist()
    else:
        raise ValueError("it is not true or false")
