"""The default distance: one scale for all states, on which `arrangement` lays episodes out."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from temporal_vendi.analysis.modes import curves
from temporal_vendi.analysis.modes.signatures import typical
from temporal_vendi.core.episodes import Episodes, Trajectories, as_episodes
from temporal_vendi.distances.base import Distance
from temporal_vendi.distances.chart import Chart
from temporal_vendi.distances.cleaning import without_repeats, without_spikes
from temporal_vendi.distances.dimensions import are_positions
from temporal_vendi.distances.graph import GraphDistance
from temporal_vendi.distances.landmarks import Landmarks
from temporal_vendi.io.matching import matched, remembering

TICKS = curves.POINTS  # L of Eq. 7: the length of a behaviour's median episode
USUAL = TICKS / 3  # d of Eq. 7, in ticks: the mean time between two moments of an episode
# The squared distance that counts as USUAL, in an episode's variances. As in Eq. 7, it gives two
# random walks a similarity of about one half.
_UNIT = 4
_SAMPLE = 256


class AutoDistance(Distance):
    """The default distance: squared distances between scaled states.

    Its unit is how far an episode moves. Scoring adds a wall between the behaviours that the scored
    episodes show, which `pairwise` knows nothing of. Make one with `fit` or `fit_sets`.

    Args:
        ground: The states' coordinates, or a graph for state ids.
        variance: An episode's usual variance in those coordinates.
    """

    symmetric = True

    def __init__(self, ground: Chart | GraphDistance, variance: float) -> None:
        self.ground, self.variance = ground, variance
        if isinstance(ground, Chart):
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
        parts = [as_episodes(episodes) for episodes in sets]
        samples = [cleaned(part.sample(_SAMPLE, seed))[0] for part in parts]
        pooled = Episodes.pack([episode for sample in samples for episode in sample])
        if pooled.states.ndim == 1 and not are_positions(pooled):
            fitted = cls(GraphDistance.fit([episode for part in parts for episode in part]), 0)
        else:
            fitted = cls(Chart.fit(pooled), 0)
        variances = []
        for sample in samples:
            points = sample.with_states(fitted._points(sample.states))
            variances.append(typical([curves.variance(curves.active_part(e)) for e in points]))
        fitted.variance = max(variances)
        return remembering(fitted, *sets)

    def encode(self, states: np.ndarray) -> np.ndarray:
        points = self._points(states)
        points *= np.sqrt(USUAL / (_UNIT * self.variance)) if self.variance else 1
        return points

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return cdist(a, b, "sqeuclidean")

    def _points(self, states: np.ndarray) -> np.ndarray:
        if isinstance(self.ground, Chart):
            return self.ground.points(states)
        return self._nodes[self.ground.encode(states)]


def cleaned(episodes: Episodes) -> tuple[Episodes, list[str]]:
    """The episodes without wild values and repeated rows, and warnings that name the former."""
    if episodes.states.ndim == 1 and are_positions(episodes):
        column, warnings = cleaned(episodes.with_states(episodes.states[:, None]))
        return column.with_states(column.states[:, 0]), warnings
    episodes, warnings = without_spikes(episodes)
    return without_repeats(episodes), warnings
