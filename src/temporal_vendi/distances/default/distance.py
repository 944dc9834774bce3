"""The default distance, and the episodes as the kernel sees them under it."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import TypeGuard

import numpy as np

from temporal_vendi.core.episodes import (
    Episodes,
    Frames,
    Symbols,
    Trajectories,
    as_episodes,
    pooled,
)
from temporal_vendi.core.matching import matched
from temporal_vendi.distances.base import Distance, covers, fitted_on
from temporal_vendi.distances.default.chart import LEAST_VARIANCE, Chart
from temporal_vendi.distances.default.dimensions import SAMPLE, are_positions, signal_shares
from temporal_vendi.distances.default.outliers import diverged, without_far
from temporal_vendi.distances.default.windows import TICKS, Windows
from temporal_vendi.distances.euclidean import SquaredDistance, squared_gaps
from temporal_vendi.distances.graph import GraphDistance, extended, fixed_dimension_warnings
from temporal_vendi.distances.transitions import is_discrete

OTHER_STRING = (
    2.0  # two plans that differ at every step, and never within, get a similarity of 0.14
)
SHORTEST_PLAN = 32  # ticks, so that short plans of unequal length stretch evenly
_SLACK = 0.05  # wider would count more of the delay that random steps cause
_MOST_TICKS = 32 * TICKS


class AutoDistance(Distance):
    """The default distance. Make one with `fit` or `fit_sets`.

    Between discrete states it is the time-to-reach on the observed transitions. Between continuous
    ones it is the squared distance in scaled coordinates, and `score` takes it between windows of
    states. Strings are equal or not.

    Args:
        ground: The coordinates of continuous states, the graph of discrete ones, or None for
            strings.
        variance: That of continuous states in those coordinates, which is the unit.
        frames: Whether the states are frames, which go through the default embedding.
        length: The median number of states in an episode, less its pauses. By default it is that
            of the scored episodes.
        rank: The effective number of dimensions of continuous states.
        lag: The steps in which a gait goes through about an eighth of its cycle.
    """

    symmetric = True

    def __init__(
        self,
        ground: Chart | GraphDistance | None,
        variance: float,
        frames: bool = False,
        *,
        length: int | None = None,
        rank: float = 2.0,
        lag: float = 1.0,
    ) -> None:
        self.ground, self.frames, self.length = ground, frames, length
        self.windows = Windows(variance or 1.0, rank, lag)

    @classmethod
    def fit(cls, trajectories: Trajectories, seed: int = 0) -> AutoDistance:
        """Fit the distance, to score later sets on one scale.

        Args:
            trajectories: Episodes like those that will be scored.
            seed: Picks the episodes that are looked at, when there are more than 256.

        Returns:
            The fitted distance.
        """
        return cls.fit_sets([trajectories], seed)

    @classmethod
    def fit_sets(cls, sets: Sequence[Trajectories], seed: int = 0) -> AutoDistance:
        """Fit on several sets together, as `compare` does.

        Args:
            sets: The sets of episodes.
            seed: Picks the episodes that are looked at, in a set of more than 256.

        Returns:
            The fitted distance.
        """
        sets = list(matched({f"set {k}": episodes for k, episodes in enumerate(sets)}).values())
        parts = [as_episodes(episodes, embed=True) for episodes in sets]
        sound = [part.take(np.flatnonzero(~diverged(part))) for part in parts]
        return fitted_on(fit_default(sound, seed), *sets)

    def encode(self, states: np.ndarray) -> np.ndarray:
        if isinstance(self.ground, Chart):
            return self.ground.points(states)
        return states if self.ground is None else self.ground.encode(states)

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        if isinstance(self.ground, Chart):
            return squared_gaps(a, b) / self.windows.variance
        if self.ground is None:
            return OTHER_STRING * (a[:, None] != b)
        return self.ground.between(a, b)

    def warnings(self, episodes: Episodes) -> list[str]:
        if not isinstance(self.ground, Chart):
            return [] if self.ground is None else self.ground.warnings(episodes)
        if episodes.states.ndim == 1:
            return [
                "the states are whole numbers that were read as positions on a line: if they are "
                'state ids, use the distance "graph"'
            ]
        return [] if self.frames else fixed_dimension_warnings(episodes)


def fit_default(sets: Sequence[Episodes], seed: int) -> AutoDistance:
    """On sets with the same columns, none of whose episodes diverged."""
    samples = [episodes.cleaned.unrepeated().sample(SAMPLE, seed) for episodes in sets]
    # The longest set gives the length, as shortening an episode would lose states.
    sample, length = pooled(samples), max(map(_median_length, samples))
    if isinstance(sample, Symbols):
        return AutoDistance(None, 1, length=max(length, SHORTEST_PLAN))
    are_frames = isinstance(sample, Frames)
    if not are_frames and (graph := _graph(sets, sample)) is not None:
        return AutoDistance(graph, 1, length=length)
    return fit_continuous(sample, are_frames, length)


def fit_open_ended(episodes: Episodes, seed: int) -> AutoDistance:
    """For later episodes that may be unlike these, of which there may be only one.

    Vectors are never the cells of a grid here, as a few episodes can lie on a lattice by chance.
    """
    sample = episodes.cleaned.sample(SAMPLE, seed)
    if sample.states.ndim > 1:
        return fit_continuous(sample, isinstance(sample, Frames), _median_length(sample), True)
    distance = fit_default([episodes], seed)
    distance.length = max(distance.length or 0, TICKS)  # or a stuck agent would leave one state
    return distance


def fit_continuous(
    sample: Episodes, frames: bool, length: int | None = None, open_ended: bool = False
) -> AutoDistance:
    """`sample` is a few hundred episodes at most, without pauses."""
    chart = (Chart.of_frames if frames else Chart.fit)(sample, open_ended)
    points = without_far(sample.with_states(chart.points(sample.states)))
    unit = Windows.fit(points, LEAST_VARIANCE)
    return AutoDistance(chart, unit.variance, frames, length=length, rank=unit.rank, lag=unit.lag)


def covering(distance: AutoDistance, episodes: Episodes) -> AutoDistance:
    """The distance for these episodes: its graph gains the states that are new to it."""
    grown = copy(distance)
    grown.length = distance.length or _median_length(episodes.cleaned)
    if isinstance(distance.ground, GraphDistance) and not covers(distance.ground, episodes):
        if not is_discrete(episodes):
            raise ValueError("this distance was fitted on discrete states, and these are not")
        grown.ground = extended(distance.ground, episodes)
    is_same = (grown.length, grown.ground) == (distance.length, distance.ground)
    return distance if is_same else grown


def described(
    distance: AutoDistance, episodes: Episodes, keep_pace: bool
) -> tuple[Episodes, Distance]:
    """The episodes and the distance that go into the kernel.

    The episodes are cleaned unless their pace is kept, and continuous ones are encoded.
    """
    assert distance.length is not None
    if isinstance(distance.ground, Chart):
        paces = episodes.lengths / distance.length if keep_pace else np.ones(len(episodes))
        ticks = np.clip(np.round(TICKS * paces), 1, _MOST_TICKS).astype(int).tolist()
        return distance.windows.describe(episodes, ticks, keep_pace), SquaredDistance()
    if keep_pace and distance.ground is not None:
        return episodes, distance
    return _at_one_length(episodes, distance.length), distance


def _at_one_length(episodes: Episodes, length: int) -> Episodes:
    """The median episode is stretched to `length`, and the others to within 5% of it.

    Each then waits at its end for the longest. So episodes of much the same length keep every step,
    and align as they do in the paper.
    """
    ratios = np.clip(episodes.lengths / _median_length(episodes), 1 - _SLACK, 1 + _SLACK)
    stretched = (length + np.trunc(np.round(length * (ratios - 1), 6))).astype(np.int64)[:, None]
    shares = (np.minimum(np.arange(stretched.max()), stretched - 1) + 0.5) / stretched
    picks = episodes.offsets[:-1, None] + (shares * episodes.lengths[:, None]).astype(np.int64)
    offsets = np.arange(len(episodes) + 1) * picks.shape[1]
    return Episodes(episodes.states[picks.ravel()], offsets, numbers=episodes.numbers)


def embeds_frames(distance: object) -> bool:
    """Only the default distance does. Any other gets the pixels."""
    if isinstance(distance, str):
        return distance == "auto"
    return isinstance(distance, AutoDistance) and distance.frames


def is_default(distance: object) -> bool:
    return distance == "auto" if isinstance(distance, str) else isinstance(distance, AutoDistance)


def is_continuous(distance: object) -> TypeGuard[AutoDistance]:
    return isinstance(distance, AutoDistance) and isinstance(distance.ground, Chart)


def _median_length(episodes: Episodes) -> int:
    return int(np.sort(episodes.lengths)[len(episodes) // 2])


def _graph(sets: Sequence[Episodes], sample: Episodes) -> GraphDistance | None:
    """For state ids, and for the cells of one grid. Any others have only their coordinates."""
    if sample.states.ndim == 1:
        return None if are_positions(sample) else GraphDistance.fit(pooled(sets))
    if not (is_discrete(sample, longest_step=1) and is_discrete(whole := pooled(sets))):
        return None
    half_ranges = np.ptp(sample.states, axis=0) / 2
    scaled = sample.states / np.where(half_ranges > 0, half_ranges, 1)
    if not signal_shares(sample.with_states(scaled)).all():  # noise is no part of a cell
        return None
    graph = GraphDistance.fit(whole)
    return graph if np.isfinite(graph.table[0]).all() else None
