"""Match the dimensions of two sets of states by their names."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from temporal_vendi.core.names import STATE_KEYS, listed
from temporal_vendi.core.rollouts import Rollouts, with_states

Given = TypeVar("Given")

_NUMBERED = re.compile(rf"(({'|'.join(STATE_KEYS)}|s)_?)*\d*")


def columns_of(episodes: object) -> list[str]:
    return list(episodes.columns) if isinstance(episodes, Rollouts) else []


def in_order(episodes: Given, wanted: Sequence[str], name: str, other: str) -> Given | Rollouts:
    """The episodes with their dimensions in the order `wanted`, which is that of `other`.

    Dimensions that have no names, or only numbers, are matched by position.
    """
    columns = columns_of(episodes)
    if not isinstance(episodes, Rollouts) or not (columns and wanted) or columns == list(wanted):
        return episodes
    if len(set(columns)) == len(columns) and sorted(columns) == sorted(wanted):
        order = [columns.index(column) for column in wanted]
        turned = with_states(episodes, (episode[:, order] for episode in episodes))
        turned.columns = list(wanted)
        return turned
    if not set(columns) & set(wanted) and any(
        all(map(_NUMBERED.fullmatch, c)) for c in (columns, wanted)
    ):
        return episodes
    raise ValueError(
        f"{name} has the state {listed(columns)}, and {other} has {listed(wanted)}: choose the "
        "same with --columns, or give --by-position if they are the same under other names (in "
        "Python, pass list(episodes))"
    )


def matched(sets: Mapping[str, Given], fitted: Sequence[str] = ()) -> dict[str, Given | Rollouts]:
    """The sets in the order of the columns of a `fitted` distance, or else of the first set's."""
    found = {
        name: in_order(given, fitted, name or "the set", "the distance")
        for name, given in sets.items()
    }
    first = next(filter(lambda name: columns_of(found[name]), found), "")
    wanted = columns_of(found.get(first))
    return {name: in_order(given, wanted, name, first) for name, given in found.items()}
