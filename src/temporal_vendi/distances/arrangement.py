"""One set of episodes as the kernel sees it under the default distance.

Three things cannot be said state by state. The kernel's sense of pace grows with the number of
steps, so episodes are put on a clock of their own. A gait's phase is no behaviour, so a gait is
one constant state. And the resolution that parts behaviours, but not repeats of one, differs from
place to place, so a wall stands wherever the episodes leave a real gap.
"""

from itertools import combinations

import numpy as np

from temporal_vendi.analysis.modes import Grouping, curves
from temporal_vendi.analysis.modes.plans import without_retries
from temporal_vendi.core.clustering import kmeans, nearest, sample_states
from temporal_vendi.core.episodes import Episodes, distinct_states
from temporal_vendi.distances.auto import TICKS, USUAL, WALL, AutoDistance, cleaned
from temporal_vendi.distances.base import Distance, encode_episodes
from temporal_vendi.distances.chart import Chart, principal_axes
from temporal_vendi.distances.graph import fixed_dimension_warnings

_SAME_PACE = 0.07  # repeats of a behaviour differ by about this much in length
_MOST_TICKS = 32 * TICKS
_CHART_SAMPLE = 256
_EXACT_STATES = 2048  # up to here the kernel builds a table of the states as they are
_MOST_CELLS = 1024
_SAMPLE_PER_CELL = 8
_CELL_SIZE = 0.002 * USUAL
_MOST_MODES_COMPARED = 16


class Walled(Distance):
    """Between states whose last value is their mode: squared, plus a wall if the modes differ."""

    symmetric = True

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return cdist(a[:, :-1], b[:, :-1], "sqeuclidean") + WALL * (a[:, -1:] != b[:, -1])


class WalledStrings(Distance):
    """Between (string, mode) states: a wall if the strings differ, and one if the modes do."""

    symmetric = True

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return WALL * (a[:, None] != b).sum(axis=2)


class PlanArrangement:
    """The same for strings. A retry is no behaviour and a plan has no pace, whatever the timing."""

    distance: Distance = WalledStrings()

    def __init__(self, given: Episodes, seed: int) -> None:
        self._episodes, self.grouping = given, Grouping.of_plans(given, seed)
        self.warnings: list[str] = []
        self.task_warnings: list[str] = []

    def states(self, timing: str, picks: np.ndarray) -> Episodes:
        plans = [without_retries(self._episodes[k]) for k in picks.tolist()]
        middles = (np.arange(TICKS) + 0.5) / TICKS
        calls = Episodes.pack([plan[(middles * len(plan)).astype(int)] for plan in plans])
        return calls.with_states(np.c_[calls.states, self.grouping.labels[picks].repeat(TICKS)])


class Arrangement:
    """grouping: the set's modes, found on a chart of its own so that no partner changes them.

    task_warnings: those that giving groups answers.
    """

    distance: Distance = Walled()

    def __init__(self, given: Episodes, distance: AutoDistance, seed: int) -> None:
        self._seed, self._positions = seed, distance.positions
        self.task_warnings: list[str] = []
        assert distance.ground is not None
        if not isinstance(distance.ground, Chart):
            encode_episodes(given, distance.ground)  # names a bad state by its step as given
        episodes, self.warnings = cleaned(given)
        self._points = encode_episodes(episodes, distance)
        if isinstance(distance.ground, Chart):
            fit = Chart.of_frames if distance.frames else Chart.fit
            chart = fit(episodes.sample(_CHART_SAMPLE, seed))
            own = episodes.with_states(chart.points(episodes.states))
            self.grouping = Grouping.of_points(own, seed, chart.positions, chart.walking)
            self.warnings += chart.warnings() + _position_warnings(given)
            self.task_warnings += self._apart_warnings()
            self.task_warnings += [] if distance.frames else fixed_dimension_warnings(given)
        else:
            self.grouping = Grouping.of_points(self._points, seed)
            self.warnings += distance.ground.warnings(given)

    def states(self, timing: str, picks: np.ndarray) -> Episodes:
        """The episodes at `picks`, as states for `Walled`."""
        labels, ticks = self.grouping.labels, self._ticks()
        places = Episodes.pack([self._places(k, timing, ticks[k]) for k in picks.tolist()])
        rhythms = np.repeat(self._rhythms()[picks], places.lengths, axis=0)
        states = self._in_cells(places.with_states(np.hstack([places.states, rhythms])))
        modes = np.repeat(labels[picks], places.lengths).astype(np.float32)
        return places.with_states(np.column_stack([states, modes]))

    def _ticks(self) -> np.ndarray:
        """(N,) each episode's length on the clock, which gives its mode's median TICKS."""
        labels, logs = self.grouping.labels, np.log(self._points.lengths)
        logs -= np.array([np.median(logs[labels == k]) for k in range(labels.max() + 1)])[labels]
        logs -= np.clip(logs, -_SAME_PACE, _SAME_PACE)
        return np.clip(np.round(TICKS * np.exp(logs)), 1, _MOST_TICKS).astype(int)

    def _places(self, number: int, timing: str, ticks: int) -> np.ndarray:
        """(ticks, width) where the episode is; TICKS of them, where pace does not count."""
        points = self._points[number]
        if timing == "ignore":
            points = np.ascontiguousarray(points[:, : self._positions])
        if self.grouping.cyclic[self.grouping.labels[number]]:
            places = curves.window_means(points, 1).repeat(TICKS, axis=0)
        elif timing == "ignore":
            places = curves.even_path(curves.active_part(points))[0]
        else:
            places = curves.window_means(points, ticks)
        return places.astype(np.float32)

    def _rhythms(self) -> np.ndarray:
        """(N, m) how each gait differs from its mode's mean. Twice the size is USUAL / 4."""
        labels, cyclic = self.grouping.labels, self.grouping.cyclic
        if not cyclic.any():
            return np.zeros((len(labels), 0), np.float32)
        rhythms = self.grouping.rhythms * cyclic[labels, None]
        for label in np.flatnonzero(cyclic):
            rhythms[labels == label] -= rhythms[labels == label].mean(axis=0)
        return rhythms @ principal_axes(rhythms) * np.float32(np.sqrt(USUAL / 2))

    def _in_cells(self, episodes: Episodes) -> np.ndarray:
        """Many states move to nearby centres, so that one table serves every pair of episodes."""
        states, rng = episodes.states, np.random.default_rng(self._seed)
        sample = sample_states(episodes, _MOST_CELLS * _SAMPLE_PER_CELL, rng)
        if len(distinct_states(sample)[0]) <= _EXACT_STATES:
            return states
        centres = kmeans(sample, _MOST_CELLS, rng, _CELL_SIZE)
        return centres[nearest(states, centres)].astype(np.float32)

    def _apart_warnings(self) -> list[str]:
        labels = self.grouping.labels
        shared = np.flatnonzero(~self.grouping.cyclic & (np.bincount(labels) > 1))
        routes = [
            self._places(int(np.argmax(labels == label)), "ignore", TICKS)
            for label in shared[:_MOST_MODES_COMPARED]
        ]
        if all(
            np.square(a[:, None] - b).sum(axis=2).min() < USUAL for a, b in combinations(routes, 2)
        ):
            return []
        return [
            "some behaviours never meet, not even at their starts: if the task and not the agent "
            "sets them apart, set groups to the start"
        ]


def _position_warnings(episodes: Episodes) -> list[str]:
    if episodes.states.ndim > 1:
        return []
    return [
        "the states are whole numbers that were read as positions on a line: if they are state "
        'ids, use the distance "graph"'
    ]
