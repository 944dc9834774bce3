"""Match the dimensions of two sets of states by their names."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from temporal_vendi.distances.base import Distance
from temporal_vendi.io.names import STATE_KEYS
from temporal_vendi.io.request import listed
from temporal_vendi.io.rollouts import Rollouts, with_states

Given = TypeVar("Given")
Fitted = TypeVar("Fitted", bound=Distance)

_NUMBERED = re.compile(rf"(({'|'.join(STATE_KEYS)}|s)_?)*\d*")


def columns_of(episodes: object) -> list[str]:
    return list(episodes.columns) if isinstance(episodes, Rollouts) else []


def in_order(episodes: Given, wanted: Sequence[str], name: str, other: str) -> Given | Rollouts:
    """The episodes with their dimensions in the order `wanted`, which is that of `other`.

    Dimensions that have no names, or only numbers, are matched by position.
    """
    own = columns_of(episodes)
    if not isinstance(episodes, Rollouts) or not (own and wanted) or own == list(wanted):
        return episodes
    if len(set(own)) == len(own) and sorted(own) == sorted(wanted):
        order = [own.index(column) for column in wanted]
        turned = with_states(episodes, (episode[:, order] for episode in episodes))
        turned.columns = list(wanted)
        return turned
    if not set(own) & set(wanted) and any(all(map(_NUMBERED.fullmatch, c)) for c in (own, wanted)):
        return episodes
    raise ValueError(
        f"{name} has the state {listed(own)}, and {other} has {listed(wanted)}: choose the same "
        "with --columns, or give --by-position if they are the same under other names (in Python, "
        "pass list(episodes))"
    )


def for_distance(episodes: Given, distance: object, name: str = "the set") -> Given | Rollouts:
    wanted = distance.columns if isinstance(distance, Distance) else ()
    return in_order(episodes, wanted, name, "the distance")


def matched(sets: Mapping[str, Given], distance: object = None) -> dict[str, Given | Rollouts]:
    """The sets in the order of a fitted distance's columns, or else of the first set's."""
    found = {
        name: for_distance(episodes, distance, name or "the set") for name, episodes in sets.items()
    }
    for name, episodes in list(found.items()):
        if columns := columns_of(episodes):
            found = {other: in_order(found[other], columns, other, name) for other in found}
            break
    return found


def remembering(distance: Fitted, *sets: object) -> Fitted:
    """The distance, with the names of the dimensions that it was fitted on."""
    distance.columns = tuple(next(filter(None, map(columns_of, sets)), ()))
    return distance
