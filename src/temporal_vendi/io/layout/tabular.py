"""Episodes from a table, whose rows are either steps or whole episodes."""

import numpy as np

from temporal_vendi.core import limits
from temporal_vendi.core.names import listed, plain
from temporal_vendi.core.rollouts import Rollouts
from temporal_vendi.io.layout import columns
from temporal_vendi.io.layout.motion import advances
from temporal_vendi.io.layout.state import Candidates, without_repeated_goal
from temporal_vendi.io.layout.steps import Layout
from temporal_vendi.io.layout.strings import from_strings, string_columns
from temporal_vendi.io.layout.table_facts import fact_columns, with_table_facts
from temporal_vendi.io.names import Role
from temporal_vendi.io.request import Request
from temporal_vendi.io.table import Table

_ROWS = 2048  # at a time
_FEWEST_STEPS = 8  # a shorter list of lists may be a stack of frames


def from_table(table: Table, request: Request) -> Rollouts:
    if not table.names:
        raise ValueError("there are no episodes in it")
    layout = Layout(table, request)
    if spelled := string_columns(layout, request):
        return from_strings(layout, spelled, request)
    found = columns.candidates(table, layout.roles, layout.names, request)
    following = columns.following_columns(table, found.likely)
    needed = found.sure + found.unknown + found.rivals + following + layout.names
    table.load(needed, optional=list(fact_columns(layout, found.sure)))
    if records := _record_columns(table, layout, found, request):
        episodes = _from_records(table, records, request)
        return with_table_facts(episodes, table, fact_columns(layout, records), None, request)

    order, rows = layout.arranged(likely := _side_by_side(table, found.likely))
    if (rows.ends | rows.last).all() and len(order) > 1 and not found.given:
        raise columns.no_states(table)
    names = columns.settled(table, found, order, rows.ends | rows.last, request)

    is_in_order = (order[1:] > order[:-1]).all()

    def arranged(states: np.ndarray) -> np.ndarray:
        return request.kept(states if is_in_order else states.take(order, axis=0))

    rows.states = arranged(likely if names == found.likely else _side_by_side(table, names))
    if following := columns.following_columns(table, names):
        rows.following = arranged(_side_by_side(table, following))
        if rows.following.shape != rows.states.shape:
            raise ValueError(f"{listed(following)} and {listed(names)} differ in width")
    widths = {name: table.numbers(name)[0].size for name in names}
    cut = layout.cut(rows)
    episodes = request.rollouts(cut.episodes, _label(table, names, layout), widths)
    return with_table_facts(episodes, table, fact_columns(layout, names), cut.rows, request)


def _side_by_side(table: Table, names: list[str]) -> np.ndarray:
    """(n, d), filled some rows at a time, which stay in the processor's cache."""
    parts = [table.numbers(name).reshape(len(table), -1) for name in names]
    states = np.empty((len(table), sum(p.shape[1] for p in parts)), np.result_type(*parts))
    for k in range(0, len(table), _ROWS):
        np.concatenate([part[k : k + _ROWS] for part in parts], axis=1, out=states[k : k + _ROWS])
    return states


def _label(table: Table, names: list[str], layout: Layout) -> str:
    taken = {*names, *layout.keys.episode, *layout.keys.steps, ""}
    unused = [name for name in table.names if name not in taken]
    return f"columns {listed(names, 64)}" + (f" (not {listed(unused)})" if unused else "")


def _record_columns(table: Table, layout: Layout, found: Candidates, request: Request) -> list[str]:
    """The state's columns if each row holds a whole episode, and otherwise none."""
    sure, unknown = (
        [n for n in part if table.kind(n) == "list"] for part in (found.sure, found.unknown)
    )
    if not (names := sure or unknown) or (found.given and names != found.sure):
        return []
    values, counts, lengths = table.lists(names[0])
    keys, is_nested = layout.keys, bool((counts != lengths).any())
    per_step = [n for n, r in layout.roles.items() if r in (Role.END, Role.TIMEOUT, Role.STEP)]
    if keys.episode and np.bincount(keys.codes).max() == 1:
        is_records = True
    elif keys.steps:
        is_records = False
    elif any(table.kind(name) == "list" and table.lists(name)[1].max() > 1 for name in per_step):
        is_records = True
    elif np.ptp(lengths) or not (keys.episode or layout.flags or request.whole):
        is_records = is_nested or (
            not keys.episode and bool(np.ptp(lengths) or _is_plural(names[0]))
        )
    elif is_nested and lengths[0] >= _FEWEST_STEPS:
        is_records = advances(values.reshape(len(lengths), lengths[0], -1), 1)
    else:
        is_records = False
    if not is_records and not keys.episode and layout.flags:
        ends = [
            n
            for n in layout.flags
            if layout.roles[n] is not Role.START and table.kind(n) == "number"
        ]
        is_records = bool(ends) and np.any([table.numbers(n, "0") for n in ends], axis=0).all()
    if is_records and unknown and (sure or len(unknown) > 1):
        raise ValueError(
            f"any of {listed(sure + unknown)} could be part of the state: choose with --columns"
        )
    return names if is_records else []


def _is_plural(name: str) -> bool:
    """`obs` on each row may be one state, but `states` are several."""
    return plain(name).endswith(("states", "observations", "trajectory", "path"))


def _from_records(table: Table, names: list[str], request: Request) -> Rollouts:
    limits.check_episode_count(len(table))
    request.reasons.append("each record is an episode")
    if not (request.columns or request.key):
        names = without_repeated_goal(names, lambda name: columns.head(table, name), request)

    def read(names: list[str]) -> tuple[list[np.ndarray], dict[str, int]]:
        parts, lengths = {}, table.lists(names[0])[2]
        for name in names:
            values, counts, sizes = table.lists(name)
            width = int(counts.sum() // max(1, sizes.sum()))
            if (wrong := (sizes != lengths) | (counts != sizes * width) | (sizes == 0)).any():
                raise ValueError(
                    f"{table.where(int(wrong.argmax()))}: {name} is empty, or its states differ in "
                    "width or in number from the others"
                )
            parts[name] = values.reshape(-1, width)
        states = request.kept(np.hstack(list(parts.values())))
        return np.split(states, np.cumsum(lengths)[:-1]), {n: p.shape[1] for n, p in parts.items()}

    episodes, widths = read(names)
    if following := columns.following_columns(table, names):
        pairs = zip(episodes, read(following)[0], strict=True)
        episodes = [np.vstack([episode, after[-1:]]) for episode, after in pairs]
    return request.rollouts(episodes, listed(names), widths)
