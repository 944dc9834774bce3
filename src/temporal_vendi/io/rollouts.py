"""What every reader returns."""

from collections.abc import Iterable, Sequence

import numpy as np

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.io.names import STATE_KEYS, plain
from temporal_vendi.io.request import Request


class Rollouts(list[np.ndarray]):
    """What `load` and `collect` return: a list of episodes, with how they were made.

    Args:
        episodes: The (T,) or (T, d) arrays that the list holds.

    Attributes:
        state: What was taken as state, in words.
        warnings: Doubts from reading the episodes, which `score` passes on.
        reasons: Why they were read as they were, as `tvs inspect` prints it.
        returns: Each episode's total reward, for episodes that were collected live.
        columns: A name for each dimension of the state, by which sets and distances are matched.
            It is empty when the source names none.
    """

    def __init__(self, episodes: Iterable[np.ndarray], state: str, warnings: Iterable[str] = ()):
        super().__init__(episodes)
        self.state, self.warnings = state, list(warnings)
        self.reasons: list[str] = []
        self.returns: list[float] = []
        self.columns: list[str] = []


def named(
    episodes: Iterable[np.ndarray], state: str, widths: dict[str, int], request: Request
) -> Rollouts:
    """Episodes whose dimensions take their names from the parts of the state, of these widths."""
    rollouts = Rollouts(episodes, state + dims_text(request.dims))
    names = [
        f"{plain(name)}_{k}" if width > 1 else plain(name)
        for name, width in widths.items()
        for k in range(width)
    ]
    if len(widths) > 1 or plain(next(iter(widths))) not in ("", *STATE_KEYS):
        rollouts.columns = request.kept(np.array(names)).tolist()
    return rollouts


def dims_text(dims: Sequence[int] | None) -> str:
    return "" if dims is None else f", dimensions {list(dims)}"


def with_ids(episodes: Episodes, state: str) -> tuple[Episodes, str]:
    """The episodes and their description, with one whole number a step taken as a state id."""
    states = episodes.states.reshape(len(episodes.states), -1)
    if states.shape[1] == 1 and (states % 1 == 0).all() and np.abs(states).max() < 2**62:
        states, state = states[:, 0].astype(np.int64), f"{state}, as state ids"
    return episodes.with_states(states), state
