"""Episodes that each have a group of arrays to themselves."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np

from temporal_vendi.core import limits
from temporal_vendi.core.names import listed
from temporal_vendi.core.rollouts import Rollouts
from temporal_vendi.io.layout.entries import (
    Arrays,
    blocks,
    entry_widths,
    is_text,
    read_states,
    state_entries,
)
from temporal_vendi.io.layout.facts import GroupFacts
from temporal_vendi.io.names import next_names
from temporal_vendi.io.request import Request


class Lazy(Mapping[str, Any]):
    """Arrays that are opened only while they are used. `paths` gives `opener` its argument."""

    def __init__(self, paths: Mapping[str, str], opener: Callable[[str], Any]) -> None:
        self._paths, self._opener = paths, opener

    def __getitem__(self, name: str) -> Any:
        return self._opener(self._paths[name])

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def from_groups(groups: Iterable[Arrays], request: Request) -> Rollouts:
    """One group of arrays an episode, as Minari and robomimic keep them."""
    remaining = iter(groups)
    if (first := next(remaining, None)) is None:
        raise ValueError("there are no episodes in it")
    names = state_entries(first, request)
    following = next_names(names, list(first))
    episodes, facts = [], GroupFacts(name for name in first if name not in names)
    for index, group in enumerate(chain([first], remaining)):
        if missing := [name for name in names + following if name not in group]:
            raise ValueError(f"episode {index} has no {missing[0]}")
        opened = {name: group[name] for name in names}
        limits.check_length(index, (getattr(opened[names[0]], "shape", None) or [0])[0])
        facts.add(group)
        if len(names) == 1 and is_text(text := opened[names[0]]) and request.dims is None:
            episodes.append(np.concatenate(list(blocks(text))).astype(object))
            widths = {"": 1}
            continue
        states, widths = read_states(opened, names, request)
        if following and len(states):
            final = read_states(group, following, request)[0][-1:]
            states = np.vstack([states, final])
        episodes.append(states)
    state = "one array an episode" if names in (["arr"], ["array"], ["episode"]) else listed(names)
    return facts.added_to(request.rollouts(episodes, state, entry_widths(widths)), request)
