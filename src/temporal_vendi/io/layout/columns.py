"""What a table adds to the rule for the state: the roles of its columns, and their values."""

import re
from functools import partial

import numpy as np

from temporal_vendi.core.names import listed, plain
from temporal_vendi.io.layout import state
from temporal_vendi.io.layout.motion import counts_up
from temporal_vendi.io.layout.state import Candidates
from temporal_vendi.io.names import STATE_ROLES, Role, next_names, role, words
from temporal_vendi.io.request import Request, option
from temporal_vendi.io.table import Table

_MONITOR = {"r", "l", "t"}  # stable-baselines3's log of each episode's reward, length and time
_NUMBERS = "number", "list"
_LEROBOT = "observation.state"


def column_roles(table: Table) -> dict[str, Role]:
    """By each name, the names beside it, and whether its cells are lists."""
    roles = {name: role(name) for name in table.names}
    texts = {plain(name) for name in table.names}
    for name, kind in roles.items():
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
        elif kind in (Role.EPISODE, Role.AGENT) and table.kind(name) == "list":
            roles[name] = Role.UNKNOWN if kind is Role.EPISODE else Role.PHYSICAL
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
    roles = {name: kind for name, kind in roles.items() if name not in taken}
    if not set(roles.values()) & set(STATE_ROLES):  # a robot's log may hold only where it was sent
        roles |= {n: Role.UNKNOWN for n in roles if roles[n] is Role.GOAL and "target" in words(n)}
    found = state.by_role(roles, lambda names: _usable(table, roles, names, request), request)
    observed = [name for name in roles if roles[name] is Role.OBSERVED]
    if observed and not found.sure:
        raise ValueError(
            f"column {observed[0]!r} is named as the state, but does not hold numbers: number its "
            "states, or choose other columns with --columns"
        )
    if not found.likely or set(map(plain, table.names)) - {"is_success"} == _MONITOR:
        raise no_states(table)
    if len(found.sure) == 1 and found.sure[0] in observed and table.kind(found.sure[0]) == "number":
        found.rivals = [n for n in roles if roles[n] is Role.PHYSICAL and table.kind(n) in _NUMBERS]
    return found


def _usable(table: Table, roles: dict[str, Role], names: list[str], request: Request) -> list[str]:
    """A column that is named as state is kept if it is unreadable, so that its cell is named."""
    kinds = {name: table.kind(name) for name in names}
    if _LEROBOT in names and {*_NUMBERS} & {*kinds.values()}:
        request.left_out([n for n in names if n != _LEROBOT], f"LeRobot's state is {_LEROBOT}")
        return [_LEROBOT]
    blank = [name for name in names if kinds[name] == "empty" and roles[name] is Role.UNKNOWN]
    kept = [name for name in names if kinds[name] != "text" and name not in blank]
    if kept and roles[kept[0]] is Role.OBSERVED and not {*_NUMBERS} & {*kinds.values()}:
        blank, kept = [name for name in names if kinds[name] == "empty"], []
    request.left_out([name for name in names if name not in kept], "it holds no numbers")
    request.warnings += [f"column {name!r} is empty" for name in blank]
    return kept


def no_states(table: Table) -> ValueError:
    return ValueError(
        f"this file has no states, only {listed(table.names)}: the score needs the state at each "
        "step of each episode. If these are states, choose them with --columns"
    )


def _under(table: Table, key: str) -> list[str]:
    under = re.compile(rf"((observations?|obs|states?)_)?{re.escape(plain(key))}(_.*|\d+)?")
    return [name for name in table.names if under.fullmatch(plain(name))] or [table.named(key)]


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
    if undecided := [name for name in unknown if sure and name not in sure] or rewards:
        raise state.unclear(sure, undecided, table.names, "columns")
    if not (names := sure or unknown):
        raise no_states(table)
    if not any(role(name) is Role.OBSERVED for name in names):
        request.reasons.append(f"no column but {listed(names)} can be the state")
    return state.without_repeated_goal(names, partial(head, table), request)


def head(table: Table, name: str) -> np.ndarray:
    if table.kind(name) != "list":
        return table.numbers(name)
    values, counts, lengths = table.lists(name)
    return values.reshape(-1, counts[0] // lengths[0] if counts[0] != lengths[0] else counts[0])


def _check_rivals(table: Table, found: Candidates) -> None:
    """A lone `state` beside x and y may number those positions, or be the state of a controller."""
    ids = table.numbers(found.sure[0])
    joint = np.column_stack([ids, *map(table.numbers, found.rivals)])
    if len(np.unique(joint, axis=0)) > len(np.unique(ids)):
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
