"""The default distance: one scale for all states, on which `arrangement` lays episodes out."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from temporal_vendi.analysis.modes import curves
from temporal_vendi.analysis.modes.signatures import typical
from temporal_vendi.core.episodes import (
    Episodes,
    Frames,
    Symbols,
    Trajectories,
    as_episodes,
    pooled,
)
from temporal_vendi.distances.base import Distance
from temporal_vendi.distances.chart import Chart
from temporal_vendi.distances.cleaning import without_repeats, without_spikes
from temporal_vendi.distances.dimensions import are_positions
from temporal_vendi.distances.graph import GraphDistance
from temporal_vendi.distances.landmarks import Landmarks
from temporal_vendi.io.matching import matched, remembering

TICKS = curves.POINTS  # L of Eq. 7: the length of a behaviour's median episode
USUAL = TICKS / 3  # d of Eq. 7, in ticks: the mean time between two moments of an episode
WALL = 3 * USUAL  # leaves two behaviours a similarity of 0.03 at most, at the calibrated sigma
# The squared distance that counts as USUAL, in an episode's variances. As in Eq. 7, it gives two
# random walks a similarity of about one half.
_UNIT = 4
_SAMPLE = 256


class AutoDistance(Distance):
    """The default distance: squared distances between scaled states.

    Its unit is how far an episode moves. Scoring adds a wall between the behaviours that the scored
    episodes show, which `pairwise` knows nothing of. Make one with `fit` or `fit_sets`.

    Args:
        ground: The states' coordinates, a graph for state ids, or None for strings.
        variance: An episode's usual variance in those coordinates.
        frames: Whether the states are frames, which go through the default embedding.
    """

    symmetric = True

    def __init__(
        self, ground: Chart | GraphDistance | None, variance: float, frames: bool = False
    ) -> None:
        self.ground, self.variance, self.frames = ground, variance, frames
        if ground is None:
            self.positions = 1
        elif isinstance(ground, Chart):
            self.positions = ground.positions
        else:
            nodes = np.arange(len(ground.table))
            self._nodes = Landmarks.fit(ground, nodes).points(nodes)
            self.positions = self._nodes.shape[1]

    @classmethod
    def fit(cls, trajectories: Trajectories, seed: int = 0) -> AutoDistance:
        """Fit the coordinates and the unit, to score later sets on one scale.

        Args:
            trajectories: Episodes like those that will be scored.
            seed: Picks the episodes that are looked at, when there are more than 256.

        Returns:
            The fitted distance.
        """
        return cls.fit_sets([trajectories], seed)

    @classmethod
    def fit_sets(cls, sets: Sequence[Trajectories], seed: int = 0) -> AutoDistance:
        """Fit on several sets, as `compare` does.

        The set that moves most gives the unit, so that no partner raises another's score.

        Args:
            sets: The sets of episodes.
            seed: Picks the episodes that are looked at, in a set of more than 256.

        Returns:
            The fitted distance.
        """
        sets = list(matched({f"set {k}": episodes for k, episodes in enumerate(sets)}).values())
        parts = [as_episodes(episodes, embed=True) for episodes in sets]
        kind = type(pooled([part.take([0]) for part in parts]))
        if kind is Symbols:
            return cls(None, 1)
        samples = [cleaned(part.sample(_SAMPLE, seed))[0] for part in parts]
        together = pooled(samples)
        if kind is Frames:
            fitted = cls(Chart.of_frames(together), 0, frames=True)
        elif together.states.ndim == 1 and not are_positions(together):
            fitted = cls(GraphDistance.fit([episode for part in parts for episode in part]), 0)
        else:
            fitted = cls(Chart.fit(together), 0)
        variances = []
        for sample in samples:
            points = sample.with_states(fitted._points(sample.states))
            variances.append(typical([curves.variance(curves.active_part(e)) for e in points]))
        fitted.variance = max(variances)
        return remembering(fitted, *sets)

    def encode(self, states: np.ndarray) -> np.ndarray:
        if self.ground is None:
            return states
        points = self._points(states)
        points *= np.sqrt(USUAL / (_UNIT * self.variance)) if self.variance else 1
        return points

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return WALL * (a[:, None] != b) if self.ground is None else cdist(a, b, "sqeuclidean")

    def _points(self, states: np.ndarray) -> np.ndarray:
        if isinstance(self.ground, Chart):
            return self.ground.points(states)
        assert self.ground is not None
        return self._nodes[self.ground.encode(states)]


def embeds_frames(distance: object) -> bool:
    """Only the default distance does. Any other gets the pixels."""
    if isinstance(distance, str):
        return distance == "auto"
    return isinstance(distance, AutoDistance) and distance.frames


def cleaned(episodes: Episodes) -> tuple[Episodes, list[str]]:
    """The episodes without wild values and repeated rows, and warnings that name the former."""
    if episodes.states.ndim == 1 and are_positions(episodes):
        column, warnings = cleaned(episodes.with_states(episodes.states[:, None]))
        return column.with_states(column.states[:, 0]), warnings
    episodes, warnings = without_spikes(episodes)
    return without_repeats(episodes), warnings
