"""The rule that says which of a table's columns, or of some named arrays, are the state.

1. What is named as the observation is the state, if there is any.
2. Otherwise it is the physical quantities.
3. Names that say nothing are the state only if nothing else is. Beside a state, the user chooses.
4. An achieved goal is left out if the rest holds the same numbers.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from temporal_vendi.core.names import listed
from temporal_vendi.io.names import STATE_ROLES, Role, words
from temporal_vendi.io.request import Request, option

_COMPARED = 256  # rows


def candidates(
    roles: Mapping[str, Role], usable: Callable[[list[str]], list[str]], request: Request
) -> list[str]:
    """Step 1, or what is left for step 2. usable: of some names, those that could be a state."""
    for kind in (kind for kind in Role if kind not in (*STATE_ROLES, Role.NEXT)):
        request.left_out([n for n in roles if roles[n] is kind], f"by its name, it is {kind.value}")
    others = [name for name in roles if roles[name] in {*STATE_ROLES} - {Role.OBSERVED}]
    if observed := usable([name for name in roles if roles[name] is Role.OBSERVED]):
        request.reasons.append(f"{listed(observed)} is named as the observation")
        observed += [name for name in others if name == "achieved_goal"]
        request.left_out([n for n in others if n not in observed], "it is not in the observation")
    return observed or usable(others)


def named(names: Sequence[str], roles: Mapping[str, Role]) -> list[str]:
    """Those that are named as state."""
    return [name for name in names if roles[name] in (Role.OBSERVED, Role.PHYSICAL)]


def unclear(names: Sequence[str], doubtful: Sequence[str], flag: str) -> ValueError:
    """Step 3's refusal, with the option for each reading."""
    rest = [name for name in names if name not in doubtful]
    without = f"{option(flag, rest)} without it, or " if rest else ""
    return ValueError(
        f"it is not clear whether {listed(doubtful)} is part of the state: choose {without}"
        f"{option(flag, names)} with it"
    )


def without_repeated_goal(
    names: list[str], head: Callable[[str], np.ndarray], request: Request
) -> list[str]:
    """Step 4. head: the first (n, ...) values of a name."""
    achieved = [name for name in names if {"achieved", "goal"} <= {*words(name)}]
    others = [name for name in names if name not in achieved]
    if achieved and others and _repeats(list(map(head, achieved)), list(map(head, others))):
        request.left_out(achieved, "the observation holds the same numbers")
        return others
    return others + achieved


def _repeats(parts: Sequence[np.ndarray], others: Sequence[np.ndarray]) -> bool:
    """Whether each dimension of some (n, ...) arrays is, but for noise, a dimension of others."""
    rows = min(_COMPARED, *map(len, [*parts, *others]))
    wanted, known = (
        [dim.ravel() for array in arrays for dim in np.atleast_2d(array[:rows].T.astype(float))]
        for arrays in (parts, others)
    )
    noise = 0.01 * np.ptp(np.concatenate(wanted)) + 1e-6
    return all(any(len(a) == len(b) and max(abs(a - b)) <= noise for b in known) for a in wanted)
