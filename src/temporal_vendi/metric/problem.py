"""From a user's arguments to checked episodes, one distance and one sigma."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from temporal_vendi.analysis.drivers import driver_warnings
from temporal_vendi.core.checks import check_band, check_choice, check_integer, check_positive
from temporal_vendi.core.episodes import Episodes, pooled
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.auto import AutoDistance, described, is_default
from temporal_vendi.distances.base import Distance
from temporal_vendi.distances.resolve import DistanceLike, resolve_distance
from temporal_vendi.gak.engine import Gak
from temporal_vendi.metric.calibration import calibrate
from temporal_vendi.metric.subject import Subject
from temporal_vendi.metric.timing import TIMINGS, at_even_pace
from temporal_vendi.modes.grouping import Grouping, Mode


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

    name: the distance's, if it was given by name. partners: the other sets that it was fitted on.
    """

    subject: Subject
    distance: Distance
    sigma: float
    band: float | None
    timing: str
    seed: int
    even_length: int
    name: str | None
    partners: int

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
        if isinstance(distance, AutoDistance):
            episodes, distance = described(distance, episodes, timing == "keep")
        elif timing == "ignore":
            episodes = at_even_pace(episodes, distance, self.even_length)
        return Aligned(episodes, distance, self.band, self.subject.weights[picks])

    @cached_property
    def grouping(self) -> Grouping:
        return Grouping(self.episodes, self.subject.weights, self.distance, self.seed)

    @cached_property
    def modes(self) -> list[Mode]:
        """With the numbers by which the user knows the episodes, and what happened in them."""
        numbers = self.subject.numbers
        return [
            replace(
                mode,
                representative=int(numbers[mode.representative]),
                episodes=numbers[mode.episodes],
                **self.subject.quality(numbers[mode.episodes]),  # type: ignore[arg-type]
            )
            for mode in self.grouping.modes
        ]

    def task_warnings(self) -> list[str]:
        """The signs that starts or goals, and not the agent, set the episodes apart."""
        numbers = self.subject.numbers.tolist()
        labels = {name: [own[k] for k in numbers] for name, own in self.subject.labels.items()}
        return driver_warnings(self.grouping.features, self.grouping.starts, labels)


def prepare_problems(
    subjects: Sequence[Subject],
    distance: DistanceLike,
    sigma: float | None,
    band: float | None,
    timing: str | None,
    seed: int,
    runtime: Runtime,
) -> list[Problem]:
    """A problem for each set. They share the distance and sigma."""
    check_band(band)
    if timing is None:
        timing = "ignore" if is_default(distance) else "keep"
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
    length = max(2, round(float(np.median(together.lengths))))
    name, partners = (distance, len(parts) - 1) if isinstance(distance, str) else (None, 0)
    return [
        Problem(own, resolved, float(sigma), band, timing, seed, length, name, partners)
        for own in subjects
    ]
