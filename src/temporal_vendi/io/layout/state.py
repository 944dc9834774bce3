"""The rule that says which of a table's columns, or of some named arrays, are the state.

1. What is named as the observation is the state, if there is any.
2. Otherwise it is the physical quantities, and names that differ only by a number.
3. Names that say nothing are the state only if nothing else is. Beside a state, the user chooses.
4. An achieved goal is left out if the rest holds the same numbers.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from temporal_vendi.core.names import listed
from temporal_vendi.io.names import STATE_ROLES, Role, families, words
from temporal_vendi.io.request import Request, option

_COMPARED = 256  # rows


@dataclass
class Candidates:
    """sure: named as state. unknown: numbers whose names say nothing. given: chosen by the user."""

    sure: list[str]
    unknown: list[str] = field(default_factory=list)
    rivals: list[str] = field(default_factory=list)  # positions beside one column named `state`
    given: bool = False

    @property
    def likely(self) -> list[str]:
        return self.sure or self.unknown


def by_role(
    roles: Mapping[str, Role], usable: Callable[[list[str]], list[str]], request: Request
) -> Candidates:
    """Steps 1 and 2. usable: of some names, those whose values could be a state."""
    named = {kind: [name for name in roles if roles[name] is kind] for kind in Role}
    for kind, names in named.items():
        if kind not in (*STATE_ROLES, Role.NEXT):
            request.left_out(names, f"by its name, it is {kind.value}")
    others = [name for name in roles if roles[name] in (Role.PHYSICAL, Role.UNKNOWN)]
    if observed := usable(named[Role.OBSERVED]):
        request.reasons.append(f"{listed(observed)} is named as the observation")
        request.left_out(others, "it is not part of the observation")
        return Candidates(observed)
    others = usable(others)
    numbered = families([name for name in others if roles[name] is Role.UNKNOWN])
    sure = [name for name in others if roles[name] is Role.PHYSICAL or name in numbered]
    return Candidates(sure, [name for name in others if name not in sure])


def unclear(sure: list[str], unknown: list[str], order: Sequence[str], flag: str) -> ValueError:
    """Step 3's refusal, with the option for each reading."""
    both = [name for name in order if name in sure + unknown]
    without = f"{option(flag, sure)} without it, or " if sure else ""
    return ValueError(
        f"it is not clear whether {listed(unknown)} is part of the state: choose {without}"
        f"{option(flag, both)} with it"
    )


def without_repeated_goal(
    names: list[str], head: Callable[[str], np.ndarray], request: Request
) -> list[str]:
    """Step 4. head: the first (n, ...) values of a name."""
    achieved = [name for name in names if "achieved" in words(name)]
    others = [name for name in names if name not in achieved]
    if achieved and others:
        if _repeats(list(map(head, achieved)), list(map(head, others))):
            request.left_out(achieved, "the observation holds the same numbers")
            return others
        request.reasons.append(
            f"{listed(achieved)} holds a part of the state that nothing else does"
        )
    return others + achieved


def _repeats(parts: Sequence[np.ndarray], others: Sequence[np.ndarray]) -> bool:
    """Whether each dimension of some (n, ...) arrays is, but for noise, a dimension of others."""
    rows = min(_COMPARED, *map(len, [*parts, *others]))

    def dimensions(arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        shaped = (np.atleast_2d(array[:rows].T.astype(float)) for array in arrays)
        return [dimension.ravel() for array in shaped for dimension in array]

    wanted, known = dimensions(parts), dimensions(others)
    noise = 0.01 * np.ptp(np.concatenate(wanted)) + 1e-6
    return all(
        any(len(a) == len(b) and np.abs(a - b).max() <= noise for b in known) for a in wanted
    )
