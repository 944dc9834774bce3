"""From a user's arguments to checked episodes, one distance and one sigma."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from temporal_vendi.analysis.drivers import driver_warnings
from temporal_vendi.analysis.modes import Grouping
from temporal_vendi.core.checks import check_band, check_choice, check_integer, check_positive
from temporal_vendi.core.episodes import Episodes, Symbols, distinct_states, pooled
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.arrangement import Arrangement, PlanArrangement
from temporal_vendi.distances.auto import AutoDistance
from temporal_vendi.distances.base import Distance, encode_episodes, symmetrised
from temporal_vendi.distances.landmarks import as_points
from temporal_vendi.distances.resolve import DistanceLike, resolve_distance
from temporal_vendi.gak.engine import Gak
from temporal_vendi.metric.calibration import calibrate
from temporal_vendi.metric.subject import Subject
from temporal_vendi.metric.timing import TIMINGS, at_even_pace

_FOREIGN_SIGMA = 2  # a factor from the calibrated one


@dataclass(frozen=True, eq=False)
class Aligned:
    """Episodes, their (n,) weights and a distance, as they go into the kernel."""

    episodes: Episodes
    distance: Distance
    band: float | None
    weights: np.ndarray

    def kernel(self, sigma: float, runtime: Runtime, q: float = 2) -> Gak:
        # Other orders would magnify the tiny eigenvalues that float32's rounding makes.
        return Gak(self.episodes, self.distance, sigma, self.band, runtime, q == 1 or q >= 1.5)


@dataclass(frozen=True, eq=False)
class Problem:
    """even_length: of every episode, when timing is ignored under a distance that was given.

    notes: warnings about the arguments.
    """

    subject: Subject
    distance: Distance
    sigma: float
    band: float | None
    timing: str
    seed: int
    even_length: int
    notes: list[str]

    @property
    def episodes(self) -> Episodes:
        return self.subject.episodes

    def aligned(self, timing: str | None = None, most: int | None = None) -> Aligned:
        """All the episodes, or a sample that is the same for each timing."""
        timing, episodes = timing or self.timing, self.episodes
        picks = np.arange(len(episodes))
        if most is not None and most < len(episodes):
            picks = episodes.picks(most, self.seed)
            episodes = episodes.take(picks)
        distance = self.distance
        if self.has_walls:
            episodes, distance = self._arrangement.states(timing, picks), self._arrangement.distance
        elif timing == "ignore":
            episodes = at_even_pace(episodes, distance, self.even_length)
        return Aligned(episodes, distance, self.band, self.subject.weights[picks])

    @property
    def has_walls(self) -> bool:
        """Whether the score rests on the modes."""
        return isinstance(self.distance, AutoDistance)

    @cached_property
    def grouping(self) -> Grouping:
        if self.has_walls:
            return self._arrangement.grouping
        if not isinstance(self.episodes, Symbols):
            return Grouping.of_points(as_points(self.episodes, self.distance), self.seed)
        codes, ids = distinct_states(encode_episodes(self.episodes, self.distance).states)
        table = symmetrised(self.distance, codes, codes)
        return Grouping.of_plans(self.episodes.with_states(ids), self.seed, table)

    def warnings(self) -> list[str]:
        own = (
            self._arrangement.warnings if self.has_walls else self.distance.warnings(self.episodes)
        )
        return self.subject.notes + self.notes + own

    def task_warnings(self, is_diverse: bool) -> list[str]:
        """The signs that starts or goals, and not the agent, set the episodes apart."""
        own = self._arrangement.task_warnings if self.has_walls else []
        if not is_diverse:
            return own
        numbers = self.subject.numbers.tolist()
        labels = {name: [own[k] for k in numbers] for name, own in self.subject.labels.items()}
        return own + driver_warnings(*self.grouping.outline(), labels)

    @cached_property
    def _arrangement(self) -> Arrangement | PlanArrangement:
        assert isinstance(self.distance, AutoDistance)
        if isinstance(self.episodes, Symbols):
            return PlanArrangement(self.episodes, self.seed)
        return Arrangement(self.episodes, self.distance, self.seed)


def prepare_problems(
    subjects: Sequence[Subject],
    distance: DistanceLike,
    sigma: float | None,
    band: float | None,
    timing: str,
    seed: int,
    runtime: Runtime,
) -> list[Problem]:
    """A problem for each set. They share the distance and sigma."""
    check_band(band)
    check_choice("timing", timing, TIMINGS)
    check_integer("seed", seed, 0)
    if sigma is not None:
        check_positive("sigma", sigma)
    parts = [subject.episodes for subject in subjects]
    together = pooled(parts)
    if isinstance(distance, str) and distance == "auto":
        resolved: Distance = AutoDistance.fit_sets(parts, seed)
    else:
        resolved = resolve_distance(distance, together, seed, runtime)
    if isinstance(distance, str):
        resolved.columns = tuple(next(filter(None, (own.columns for own in subjects)), ()))
    if sigma is None:
        sigma = resolved.sigma or calibrate(together, resolved, seed=seed).sigma
    notes = []
    if isinstance(resolved, AutoDistance) and resolved.variance:
        notes = _sigma_warnings(sigma, calibrate(together, resolved).sigma)
    length = max(2, round(float(np.median(together.lengths))))
    return [
        Problem(own, resolved, float(sigma), band, timing, seed, length, notes) for own in subjects
    ]


def _sigma_warnings(given: float, calibrated: float) -> list[str]:
    if calibrated / _FOREIGN_SIGMA <= given <= calibrated * _FOREIGN_SIGMA:
        return []
    return [
        f"sigma is {given:.4g}, where the default distance calibrates {calibrated:.4g}: if it was "
        'chosen for a distance in steps, use the distance "graph" with it'
    ]
