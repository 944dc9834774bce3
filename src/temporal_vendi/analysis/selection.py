"""The episodes that are most diverse together."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from temporal_vendi.core.checks import check_integer
from temporal_vendi.core.episodes import Trajectories
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.resolve import DistanceLike
from temporal_vendi.gak.matrices import Similarities
from temporal_vendi.io.load import as_trajectories
from temporal_vendi.metric.problem import Problem, prepare_problems
from temporal_vendi.metric.subject import Choice, Encoder, PerEpisode, per_episode, subjects

_WHOLE_MATRIX = 2048  # distinct episodes
_SWAP_ROUNDS = 2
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
    encoder: Encoder | None = None,
    timing: str | None = None,
    seed: int = 0,
    **runtime: Any,
) -> np.ndarray:
    """Pick the n episodes with the highest score together, at q = 2.

    They are picked one by one, and then swapped while that helps, so the best set is not certain.

    Args:
        trajectories: The episodes to pick from.
        n: How many to pick.
        distance: As in `score`.
        sigma: As in `score`.
        band: As in `score`.
        quality: A number of at least 0 for each episode, or "return", "success" or a label's
            name. The score is then multiplied by the mean quality, and 0 rules an episode out.
        successes_only: As in `score`.
        min_return: As in `score`.
        include: As in `score`.
        encoder: As in `score`.
        timing: As in `score`.
        seed: As in `score`.
        **runtime: `device`, `threads` and `progress`, as in `score`.

    Returns:
        (n,) indices, each the best addition to those before it. `Rollouts.take` takes them.
    """
    check_integer("n", n, 1)
    given = as_trajectories(trajectories)
    choice = Choice(None, None, successes_only, min_return)
    (subject,) = subjects({"": given}, distance, [choice], include, encoder)
    merits = per_episode(given, subject.given, quality, "quality")
    (problem,) = prepare_problems(
        [subject], distance, sigma, band, timing, seed, Runtime(**runtime)
    )
    return most_diverse(problem, n, merits, Runtime(**runtime))


def most_diverse(problem: Problem, n: int, quality: np.ndarray, runtime: Runtime) -> np.ndarray:
    """quality: (N,) of all the given episodes, which the result indexes too."""
    numbers = problem.subject.numbers
    # Ties go the same way whatever order the episodes came in.
    order = problem.episodes.fixed_order()
    order = order[quality[numbers][order] > 0]
    if n > len(order):
        raise ValueError(f"{n:,} episodes cannot be picked from the {len(order):,} that count")
    gak = problem.aligned().kernel(problem.sigma, runtime)
    similarities, everything = Similarities(gak), np.arange(len(gak))
    matrix = (
        similarities.among(everything) if len(gak) <= _WHOLE_MATRIX or 8 * n > len(gak) else None
    )
    rows, modes, merits = gak.index[order], problem.grouping.labels[order], quality[numbers][order]

    @cache
    def column(row: int) -> np.ndarray:
        return similarities.between(everything, np.array([row]))[:, 0].astype(np.float32)

    def overlaps(pick: int) -> np.ndarray:
        similar = column(int(rows[pick])) if matrix is None else matrix[rows[pick]]
        return np.square(similar[rows], dtype=np.float64) + _SAME_MODE * (modes == modes[pick])

    picked = _Picked(merits, overlaps)
    with runtime.bar(n, "selecting", "episode") as bar:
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
