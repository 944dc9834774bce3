"""Where episodes end in a flat log, and whether they really do."""

import numpy as np

from temporal_vendi.core.episodes import Episodes

_JUMP = 8.0  # times a large ordinary step


def split_at_flags(
    states: np.ndarray,
    terminals: np.ndarray,
    timeouts: np.ndarray,
    next_states: np.ndarray | None = None,
) -> tuple[list[np.ndarray], list[str]]:
    """Episodes from (n, d) states and (n,) bool flags on their last rows, and warnings."""
    warnings = []
    repeated = np.append(terminals[:-1] & terminals[1:], False) & ~timeouts
    ends = (terminals & ~repeated) | timeouts
    if repeated.any():
        warnings.append(
            "end flags on consecutive rows were read as the end of one episode: if they are "
            "episodes of one step, store an episode number"
        )
        if timeouts.any():  # as in antmaze, where the agent walks on through the goal
            ends[:-1] &= timeouts[:-1] | _jumps(np.diff(states, axis=0), ~ends[:-1], 2.0)
    stops = np.flatnonzero(ends) + 1
    if not len(stops):
        raise ValueError("no end flag is set, so the rows cannot be split into episodes")
    *episodes, tail = np.split(states, stops)
    if next_states is not None:
        episodes = list(map(np.vstack, zip(episodes, next_states[stops - 1], strict=True)))
    if len(tail):
        warnings.append(
            f"the last {len(tail):,} rows are an unfinished episode and were left out: to keep "
            "them, flag the last row as an end"
        )
    return episodes, warnings


def as_flags(name: str, values: np.ndarray, rows: int) -> np.ndarray:
    if values.size != rows or not np.isin(values, (0, 1)).all():
        raise ValueError(f"{name} must hold one true or false for each of the {rows:,} states")
    return values.reshape(-1).astype(bool)


def teleport_warnings(episodes: Episodes) -> list[str]:
    if episodes.states.ndim == 1:
        return []
    starts = episodes.step_starts()
    steps = episodes.states[starts + 1] - episodes.states[starts]
    jumps = np.flatnonzero(_jumps(steps, np.ones(len(steps), bool), _JUMP))
    if not len(jumps):
        return []
    return [
        f"{len(jumps):,} steps jump far more than the others, first at "
        f"{episodes.locate(starts[jumps[0]])}: check that the episodes end where the file says"
    ]


def _jumps(steps: np.ndarray, ordinary: np.ndarray, factor: float) -> np.ndarray:
    """Which (n, d) steps are `factor` times longer than nearly all the `ordinary` ones."""
    if not steps[ordinary].any():
        return np.count_nonzero(steps, axis=1) > 0
    sizes = np.abs(steps)
    units = np.ones(steps.shape[1])
    for dimension, column in enumerate(sizes[ordinary][:50_000].T):
        if column.any():
            units[dimension] = np.quantile(column[column > 0], 0.9, method="lower")
    lengths = (sizes / units).max(axis=1)
    return lengths > factor * max(1.0, np.quantile(lengths[ordinary], 0.9, method="lower"))
