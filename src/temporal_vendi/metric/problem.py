"""From a user's arguments to checked episodes, one distance and one sigma."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from temporal_vendi.analysis.modes import Grouping
from temporal_vendi.core.checks import check_band, check_choice, check_integer, check_positive
from temporal_vendi.core.episodes import Episodes, Trajectories, as_episodes
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.arrangement import Arrangement, Walled
from temporal_vendi.distances.auto import AutoDistance
from temporal_vendi.distances.base import Distance
from temporal_vendi.distances.landmarks import as_points
from temporal_vendi.distances.resolve import DistanceLike, resolve_distance
from temporal_vendi.gak.engine import Gak
from temporal_vendi.io.matching import remembering
from temporal_vendi.io.rollouts import Rollouts
from temporal_vendi.metric.calibration import calibrate
from temporal_vendi.metric.timing import TIMINGS, at_even_pace

_FOREIGN_SIGMA = 2  # a factor from the calibrated one


@dataclass(frozen=True, eq=False)
class Aligned:
    """Episodes and a distance, as they go into the kernel."""

    episodes: Episodes
    distance: Distance
    band: float | None

    def kernel(self, sigma: float, runtime: Runtime) -> Gak:
        return Gak(self.episodes, self.distance, sigma, self.band, runtime)


@dataclass(frozen=True, eq=False)
class Problem:
    """even_length: of every episode, when timing is ignored under a distance that was given.

    notes: warnings from reading the episodes and from the arguments.
    """

    episodes: Episodes
    distance: Distance
    sigma: float
    band: float | None
    timing: str
    seed: int
    even_length: int
    notes: list[str]

    def aligned(self, timing: str | None = None, most: int | None = None) -> Aligned:
        """All the episodes, or a sample that is the same for each timing."""
        timing, episodes = timing or self.timing, self.episodes
        picks = np.arange(len(episodes))
        if most is not None and most < len(episodes):
            picks = episodes.picks(most, self.seed)
            episodes = episodes.take(picks)
        if self.has_walls:
            return Aligned(self._arrangement.states(timing, picks), Walled(), self.band)
        if timing == "ignore":
            episodes = at_even_pace(episodes, self.distance, self.even_length)
        return Aligned(episodes, self.distance, self.band)

    @property
    def has_walls(self) -> bool:
        """Whether the score rests on the modes."""
        return isinstance(self.distance, AutoDistance)

    @cached_property
    def grouping(self) -> Grouping:
        if self.has_walls:
            return self._arrangement.grouping
        return Grouping(as_points(self.episodes, self.distance), self.seed)

    def warnings(self) -> list[str]:
        if self.has_walls:
            return self.notes + self._arrangement.warnings
        return self.notes + self.distance.warnings(self.episodes)

    @cached_property
    def _arrangement(self) -> Arrangement:
        assert isinstance(self.distance, AutoDistance)
        return Arrangement(self.episodes, self.distance, self.seed)


def prepare_problems(
    sets: Sequence[Trajectories],
    distance: DistanceLike,
    sigma: float | None,
    band: float | None,
    timing: str,
    seed: int,
    notes: Sequence[list[str]],
    runtime: Runtime,
) -> list[Problem]:
    """A problem for each set, with that set's `notes`. They share the distance and sigma."""
    check_band(band)
    check_choice("timing", timing, TIMINGS)
    check_integer("seed", seed, 0)
    if sigma is not None:
        check_positive("sigma", sigma)
    parts = [as_episodes(episodes) for episodes in sets]
    pooled = parts[0] if len(parts) == 1 else Episodes.pack([e for part in parts for e in part])
    if isinstance(distance, str) and distance == "auto":
        resolved: Distance = AutoDistance.fit_sets(parts, seed)
    else:
        resolved = resolve_distance(distance, pooled, seed, runtime)
    if isinstance(distance, str):
        remembering(resolved, *sets)
    if sigma is None:
        sigma = resolved.sigma or calibrate(pooled, resolved, seed=seed).sigma
    shared = []
    if isinstance(resolved, AutoDistance) and resolved.variance:
        shared = _sigma_warnings(sigma, calibrate(pooled, resolved).sigma)
    length = max(2, round(float(np.median(pooled.lengths))))
    return [
        Problem(part, resolved, float(sigma), band, timing, seed, length, own + shared)
        for part, own in zip(parts, notes, strict=True)
    ]


def reading_warnings(trajectories: Trajectories) -> list[str]:
    """Those that `load` or `collect` left on the episodes."""
    return list(trajectories.warnings) if isinstance(trajectories, Rollouts) else []


def _sigma_warnings(given: float, calibrated: float) -> list[str]:
    if calibrated / _FOREIGN_SIGMA <= given <= calibrated * _FOREIGN_SIGMA:
        return []
    return [
        f"sigma is {given:.4g}, where the default distance calibrates {calibrated:.4g}: if it was "
        'chosen for a distance in steps, use the distance "graph" with it'
    ]
