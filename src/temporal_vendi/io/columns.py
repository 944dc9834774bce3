"""Which columns of a table make up the state."""

import re
from dataclasses import dataclass, field

import numpy as np

from temporal_vendi.io.entries import repeats
from temporal_vendi.io.motion import counts_up
from temporal_vendi.io.names import STATE_ROLES, Role, families, next_names, plain, role, words
from temporal_vendi.io.request import Request, listed, option
from temporal_vendi.io.table import Table

_MONITOR = {"r", "l", "t"}  # stable-baselines3's log of each episode's reward, length and time
_NUMBERS = "number", "list"
_MAYBE_NUMBERS = (*_NUMBERS, "garbled")
_NOT_TEXT = (*_MAYBE_NUMBERS, "empty")  # if named as state, so that reading it names the cell


@dataclass
class Candidates:
    """sure: named as state. unknown: numbers whose names say nothing."""

    sure: list[str]
    unknown: list[str] = field(default_factory=list)
    rivals: list[str] = field(default_factory=list)  # positions beside one column named `state`
    given: bool = False

    @property
    def likely(self) -> list[str]:
        return self.sure or self.unknown


def column_roles(table: Table) -> dict[str, Role]:
    """By each name, the names beside it, and whether its cells are lists."""
    roles = {name: role(name) for name in table.names}
    texts = {plain(name) for name in table.names}
    for name, own in roles.items():
        text = plain(name)
        is_radius = text == "r" and texts & {"theta", "phi"}
        if is_radius or (text == "row" and texts & {"col", "column"}):
            roles[name] = Role.PHYSICAL
        elif text == "r" and (Role.OBSERVED in roles.values() or "a" in texts):
            roles[name] = Role.REWARD
        elif re.fullmatch(r"a_?\d*", text) and not any(re.fullmatch(r"b_?\d*", t) for t in texts):
            roles[name] = Role.ACTION
        elif text == "eps" and list(roles.values()).count(Role.EPISODE) > 1:
            roles[name] = Role.TRAINING
        elif own in (Role.EPISODE, Role.AGENT) and table.kind(name) == "list":
            roles[name] = Role.UNKNOWN if own is Role.EPISODE else Role.PHYSICAL
    return roles


def candidates(
    table: Table, roles: dict[str, Role], taken: list[str], request: Request
) -> Candidates:
    if request.columns or request.key:
        request.reasons.append(
            f"the state was chosen with --{'columns' if request.columns else 'key'}"
        )
        keyed = [name for key in request.key for name in _under(table, key)]
        return Candidates([table.named(name) for name in request.columns] or keyed, given=True)
    by_role = {own: [n for n in roles if roles[n] is own and n not in taken] for own in Role}
    observed, physical, unknown = (by_role.pop(own) for own in STATE_ROLES)
    if not observed + physical + unknown:  # a robot's log may hold only where it was sent
        unknown = [name for name in by_role[Role.GOAL] if "target" in words(name)]
    for own, names in by_role.items():
        left = [name for name in names if own is not Role.NEXT and name not in unknown]
        request.left_out(left, f"by its name, it is {own.value}")
    if _of_kind(table, observed, _NUMBERS):
        found = _observed(table, observed, request)
        is_one_number = len(found) == 1 and table.kind(found[0]) == "number"
        request.left_out(physical + unknown, "it is not part of the observation")
        return Candidates(
            found, rivals=_of_kind(table, physical, _NUMBERS) if is_one_number else []
        )
    sure, unsure = _of_kind(table, physical, _NOT_TEXT), _of_kind(table, unknown, _MAYBE_NUMBERS)
    text = [name for name in observed + physical + unknown if name not in sure + unsure]
    request.left_out(text, "it holds no numbers")
    request.warnings += [f"column {n!r} is empty" for n in text if table.kind(n) == "empty"]
    if observed and not sure:
        raise ValueError(
            f"column {observed[0]!r} is named as the state, but does not hold numbers: number its "
            "states, or choose other columns with --columns"
        )
    if not sure + unsure or set(map(plain, table.names)) - {"is_success"} == _MONITOR:
        raise no_states(table)
    sure += families(unsure)
    ordered = [name for name in table.names if name in sure]
    return Candidates(ordered, [name for name in unsure if name not in sure])


def no_states(table: Table) -> ValueError:
    return ValueError(
        f"this file has no states, only {listed(table.names)}: the score needs the state at each "
        "step of each episode. If these are states, choose them with --columns"
    )


def _under(table: Table, key: str) -> list[str]:
    under = re.compile(rf"((observations?|obs|states?)_)?{re.escape(plain(key))}(_.*|\d+)?")
    return [name for name in table.names if under.fullmatch(plain(name))] or [table.named(key)]


def _of_kind(table: Table, names: list[str], kinds: tuple[str, ...]) -> list[str]:
    return [name for name in names if table.kind(name) in kinds]


def _observed(table: Table, names: list[str], request: Request) -> list[str]:
    if lerobot := [name for name in names if name == "observation.state"]:
        request.left_out(
            [n for n in names if n not in lerobot], "LeRobot's state is observation.state"
        )
        return lerobot
    found = _of_kind(table, names, _NOT_TEXT)
    request.left_out([name for name in names if name not in found], "it holds no numbers")
    request.reasons.append(f"{listed(found)} is named as the observation")
    return found


def settled(
    table: Table, found: Candidates, order: np.ndarray, last: np.ndarray, request: Request
) -> list[str]:
    """The state's columns, once the data has ruled out what it can.

    order, last: (n,) the rows episode by episode, and which of those end one.
    """
    if found.given:
        return found.sure
    if found.rivals:
        _check_rivals(table, found)
    unknown = []
    for name in found.unknown:
        try:
            values = table.numbers(name)
        except ValueError as error:  # only beside a sure state, which was read already
            request.warnings.append(f"{error}, so that column was not taken as state")
            continue
        if len(found.sure + found.unknown) > 1 and (why := _why_not_state(values, order, last)):
            request.left_out([name], why)
        else:
            unknown.append(name)
    rewards = [name for name in unknown if plain(name) == "r"]
    sure = found.sure or ([name for name in unknown if name not in rewards] if rewards else [])
    if doubtful := [name for name in unknown if sure and name not in sure] or rewards:
        both = [name for name in table.names if name in sure + doubtful]
        without = f"{option('columns', sure)} without it, or " if sure else ""
        raise ValueError(
            f"it is not clear whether {listed(doubtful)} is part of the state: choose {without}"
            f"{option('columns', both)} with it"
        )
    if not (names := sure or unknown):
        raise no_states(table)
    if not any(role(name) is Role.OBSERVED for name in names):
        request.reasons.append(f"no column but {listed(names)} can be the state")
    return without_repeated_goal(table, names, request)


def without_repeated_goal(table: Table, names: list[str], request: Request) -> list[str]:
    achieved = [name for name in names if "achieved" in words(name)]
    others = [name for name in names if name not in achieved]
    if achieved and others and repeats(*([_head(table, n) for n in p] for p in (achieved, others))):
        request.left_out(achieved, "the observation holds the same numbers")
        return others
    return others + achieved


def _head(table: Table, name: str) -> np.ndarray:
    if table.kind(name) != "list":
        return table.numbers(name)
    values, counts, own = table.lists(name)
    return values.reshape(-1, counts[0] // own[0] if counts[0] != own[0] else counts[0])


def _check_rivals(table: Table, found: Candidates) -> None:
    """A lone `state` beside x and y may number those positions, or be the state of a controller."""
    state = table.numbers(found.sure[0])
    joint = np.column_stack([state, *map(table.numbers, found.rivals)])
    if len(np.unique(joint, axis=0)) > len(np.unique(state)):
        raise ValueError(
            f"the state could be {found.sure[0]} or {listed(found.rivals)}: choose "
            f"{option('columns', found.sure)} or {option('columns', found.rivals)}"
        )


def _why_not_state(values: np.ndarray, order: np.ndarray, last: np.ndarray) -> str:
    if values.ndim > 1:
        return ""
    rises = np.diff(values[order])[~last[:-1]]
    if not rises.any():
        return "it never changes within an episode"
    in_file = last[:-1].any() and (np.diff(values) >= 0).all()
    if in_file or counts_up(values[order], last):
        return "it only counts up through the file"
    firsts = values[order][np.append(True, last[:-1])]
    if rises[0] > 0 and np.allclose(rises, rises[0], rtol=1e-3, atol=0) and not np.ptp(firsts):
        return "it counts the steps of each episode"
    return ""


def following_columns(table: Table, names: list[str]) -> list[str]:
    return [name for name in next_names(names, table.names) if table.kind(name) != "empty"]
