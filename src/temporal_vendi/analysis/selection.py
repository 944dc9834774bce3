"""The episodes that are most diverse together."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cache
from typing import Any

import numpy as np

from temporal_vendi.core.checks import check_integer
from temporal_vendi.core.episodes import Trajectories
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.resolve import DistanceLike
from temporal_vendi.io.load import as_trajectories
from temporal_vendi.metric.behaviours import grouping_of, modes_of
from temporal_vendi.metric.options import Embedding, Options, PerEpisode
from temporal_vendi.metric.problem import Problem, on_one_scale
from temporal_vendi.metric.sets import episode_sets, per_episode
from temporal_vendi.modes.grouping import Mode

_WHOLE_MATRIX = 2048  # distinct episodes
_SWAP_ROUNDS = 2  # each costs about as much as the first picking
# Two episodes of unequal pace can be as unlike as two modes. This much overlap breaks that tie.
_SAME_MODE = 0.01


def select(
    trajectories: Trajectories,
    n: int,
    distance: DistanceLike = "auto",
    sigma: float | None = None,
    band: float | None = 0.2,
    *,
    quality: PerEpisode = None,
    successes_only: bool = False,
    min_return: float | None = None,
    include: str | Sequence[str] = (),
    encoder: Embedding | None = None,
    timing: str | None = None,
    seed: int = 0,
    **runtime: Any,
) -> np.ndarray:
    """Pick the n episodes with the highest score together, at q = 2.

    They are picked one by one, and then swapped while that helps, so the best set is not certain.

    The arguments that are not listed are those of `score`.

    Args:
        trajectories: The episodes to pick from.
        n: How many to pick.
        quality: A number of at least 0 for each episode, or "return", "success" or a label's
            name. The score is then multiplied by the mean quality, and 0 rules an episode out.
        **runtime: `device`, `threads` and `progress`, as in `score`.

    Returns:
        (n,) indices, each the best addition to those before it. `Rollouts.take` takes them.
    """
    options = replace(Options.among(locals()), **asdict(Runtime(**runtime)))
    check_integer("n", n, 1)
    given = as_trajectories(trajectories)
    sets = episode_sets({"": given}, options)
    merits = per_episode(given, sets[""].given, quality, "quality")
    (problem,) = on_one_scale(sets, options)
    return most_diverse(problem, modes_of(grouping_of(problem), problem.scored), n, merits)


def mode_numbers(modes: list[Mode], count: int) -> np.ndarray:
    """(count,) each episode's mode from 1, or 0 if it was left out."""
    numbers = np.zeros(count, int)
    for number, mode in enumerate(modes, 1):
        numbers[mode.episodes] = number
    return numbers


def most_diverse(problem: Problem, modes: list[Mode], n: int, quality: np.ndarray) -> np.ndarray:
    """quality: (N,) of all the given episodes, which the result indexes too."""
    numbers = problem.scored.numbers
    # Ties go the same way whatever order the episodes came in.
    order = problem.episodes.fixed_order()
    order = order[quality[numbers][order] > 0]
    if n > len(order):
        raise ValueError(f"{n:,} episodes cannot be picked from the {len(order):,} that count")
    similarities = problem.similarities(problem.sigma)
    gak, everything = similarities.gak, np.arange(len(similarities.gak))
    matrix = (
        similarities.among(everything) if len(gak) <= _WHOLE_MATRIX or 8 * n > len(gak) else None
    )
    rows, merits = gak.index[order], quality[numbers][order]
    labels = mode_numbers(modes, len(quality))[numbers][order]

    @cache
    def column(row: int) -> np.ndarray:
        return similarities.between(everything, np.array([row]))[:, 0].astype(np.float32)

    def overlaps(pick: int) -> np.ndarray:
        similar = column(int(rows[pick])) if matrix is None else matrix[rows[pick]]
        return np.square(similar[rows], dtype=np.float64) + _SAME_MODE * (labels == labels[pick])

    picked = _Picked(merits, overlaps)
    with gak.runtime.bar(n, "selecting", "episode") as bar:
        for _ in range(n):
            picked.add(picked.best())
            bar.update()
    for _ in range(_SWAP_ROUNDS):
        for pick in np.flatnonzero(picked.taken).tolist():
            picked.add(pick, -1)
            picked.add(picked.best(incumbent=pick))
    ranked, chosen = _Picked(merits, overlaps), []
    for _ in range(n):
        chosen.append(ranked.best(picked.taken))
        ranked.add(chosen[-1])
    return numbers[order[chosen]]


class _Picked:
    """A set of episodes, whose worth is its total quality over its sum of K^2."""

    def __init__(self, merits: np.ndarray, overlaps: Callable[[int], np.ndarray]) -> None:
        self._merits, self._overlaps = merits, overlaps
        self.taken, self._load = np.zeros(len(merits), bool), np.zeros(len(merits))

    def add(self, pick: int, sign: int = 1) -> None:
        self.taken[pick] = sign > 0
        self._load += sign * self._overlaps(pick)

    def best(self, allowed: np.ndarray | bool = True, incumbent: int | None = None) -> int:
        merit, squares = self._merits[self.taken].sum(), self._load[self.taken].sum()
        worth = (merit + self._merits) / (squares + 2 * self._load + 1) * (allowed & ~self.taken)
        if incumbent is not None and worth[incumbent] >= worth.max() * (1 - 1e-9):
            return incumbent
        return int(worth.argmax())
