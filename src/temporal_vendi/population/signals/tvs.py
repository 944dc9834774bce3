"""The Temporal Vendi Score as the training signal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Real

import numpy as np

from temporal_vendi.core.checks import check_choice, check_integer, check_positive
from temporal_vendi.distances.base import Distance, symmetrised
from temporal_vendi.distances.resolve import DistanceLike
from temporal_vendi.metric.options import Options
from temporal_vendi.metric.problem import on_one_scale
from temporal_vendi.metric.sets import episode_sets
from temporal_vendi.metric.timing import TIMINGS
from temporal_vendi.population.episode import Episode
from temporal_vendi.population.learners.base import Guidance
from temporal_vendi.population.signals.base import Latest, Signal, Team

_SHOWN = 8  # recent successes that stand for a learner
_SAMPLED = 128  # states of a learner, from which a state's mean distance is taken
_LEAST_RELIEF = 0.4  # of crowding, for a copy; less is often the noise of so few episodes
_COPY_LOSS = 0.1  # the share of its return that a learner may lose by becoming a copy
_MULTIPLIERS, _RATE, _LARGEST_STEP = (0.1, 4.0), 2.0, 0.2  # the step is in the logarithm


@dataclass(frozen=True)
class _Compared:
    """Successes on one scale. `paths` and the rows of `kernel` are in the order of `rows`."""

    rows: dict[Episode, int]
    paths: list[np.ndarray]
    kernel: np.ndarray
    distance: Distance

    def similarities(self, some: Sequence[Episode], others: Sequence[Episode]) -> np.ndarray:
        return self.kernel[np.ix_([self.rows[e] for e in some], [self.rows[e] for e in others])]

    def codes(self, episodes: Sequence[Episode]) -> np.ndarray:
        return self.distance.encode(np.concatenate([self.paths[self.rows[e]] for e in episodes]))


@dataclass
class TVS(Signal):
    """Each learner is pushed away from the one most like it, and crowded learners are moved.

    No band applies and timing is ignored by default, so that dawdling does not pay.

    Attributes:
        beta: The weight of diversity against return, from 0 to below 1.
        distance: "graph", "euclidean", a table or a fitted distance. For gaits use "auto", which
            does not count their phase.
        sigma: When left out, it is calibrated on the latest episodes.
        timing: As in `score`.
        dims: The dimensions of the state to compare. By default all are.
        period: The iterations between calibrations of sigma.
        credit: "episode" pays each success for its novelty, which suits routes. "state" pays for
            each state that is further from that other learner's than from its own, as gaits need.
        keep: The share of the best learner's return to hold, such as 0.9. Each learner's weight
            then rises while it earns that much, and falls while it does not. The first learner
            is left unguided, to show what can be earned.
        copy_period: Every so many iterations, one learner may take another's weights, if that
            clearly raises the population's TVS. With None, none does.
    """

    distance: DistanceLike = "graph"
    sigma: float | None = None
    timing: str = "ignore"
    dims: Sequence[int] | None = None
    period: int = 20
    credit: str = "episode"
    keep: float | None = None
    copy_period: int | None = 4

    def start(self, team: Team) -> None:
        super().start(team)
        check_integer("period", self.period, 1)
        check_choice("timing", self.timing, TIMINGS)
        check_choice("credit", self.credit, ("episode", "state"))
        if isinstance(self.distance, str):  # a quasimetric is too slow to fit at each iteration
            check_choice("a named distance", self.distance, ("graph", "auto", "euclidean"))
        if self.sigma is not None:
            check_positive("sigma", self.sigma)
        if self.copy_period is not None:
            check_integer("copy_period", self.copy_period, 1)
        if not (self.keep is None or (isinstance(self.keep, Real) and 0 < float(self.keep) < 1)):
            raise ValueError(f"keep must be a share between 0 and 1, not {self.keep!r}")
        width = team.spaces.state_width
        if self.dims is not None and not (len(self.dims) and set(self.dims) <= set(range(width))):
            raise ValueError(f"dims must be some of 0 to {width - 1}, not {self.dims}")
        self._sigma, self._calibration_due = self.sigma, 0
        self._multipliers = np.ones(len(team.learners))

    def guide(self, latest: Latest) -> list[Guidance]:
        team, weights = self.team, self._weights()
        successes = ([e for e in team.recent(m) if e.success] for m in range(len(latest)))
        shown = {m: episodes[-_SHOWN:] for m, episodes in enumerate(successes) if episodes}
        if len(shown) < 2:
            return super().guide(latest)
        compared = self._compare([e for e in chain(*shown.values(), *latest) if e.success])
        guidance = [
            self._credit(compared, episodes, [shown[k] for k in shown if k != m], weights[m])
            for m, episodes in enumerate(latest)
        ]
        is_due = self.copy_period and team.iteration % self.copy_period == 0
        if is_due and (pair := self._copy(compared, shown, weights)):
            guidance[pair[0]] = replace(guidance[pair[0]], parent=pair[1])
        return guidance

    def _weights(self) -> np.ndarray:
        """(M,) under `keep`, each is the Lagrange multiplier of that learner's bound on return."""
        if self.keep is not None:
            returns = self.team.mean_returns()
            spare = 1 - self.keep - _shortfall(returns, returns.max())
            step = np.clip(_RATE * spare, -_LARGEST_STEP, _LARGEST_STEP)
            self._multipliers = np.clip(self._multipliers * np.exp(step), *_MULTIPLIERS)
            self._multipliers[0] = 0
        return self.weight * self._multipliers

    def _compare(self, episodes: list[Episode]) -> _Compared:
        rows = {episode: row for row, episode in enumerate(dict.fromkeys(episodes))}
        paths = [e.states for e in rows]
        if self.dims is not None:
            paths = [self.team.spaces.features(path)[:, self.dims] for path in paths]
        if self.team.iteration >= self._calibration_due:
            self._sigma, self._calibration_due = self.sigma, self.team.iteration + self.period
        options = Options(
            self.distance, self._sigma, None, timing=self.timing, threads=1, progress=False
        )
        (problem,) = on_one_scale(episode_sets({"": paths}, options), options)
        self._sigma = problem.sigma
        kernel = replace(problem, jobs=np.inf).similarities(problem.sigma)
        matrix, index = kernel.among(np.arange(len(kernel.gak))), kernel.gak.index
        # An episode that diverged is not scored, and earns nothing if it is like every other.
        scored, similarity = problem.scored.numbers, np.ones((len(paths), len(paths)))
        similarity[np.ix_(scored, scored)] = matrix[np.ix_(index, index)]
        return _Compared(rows, paths, similarity, problem.distance)

    def _credit(
        self,
        compared: _Compared,
        episodes: Sequence[Episode],
        others: list[list[Episode]],
        weight: float,
    ) -> Guidance:
        if not (won := [e for e in episodes if e.success]):
            return Guidance()
        likeness = np.array([compared.similarities(won, other).mean(axis=1) for other in others])
        if self.credit == "state":
            nearest = others[int(likeness.mean(axis=1).argmax())]
            values = dict(zip(won, self._state_values(compared, won, nearest), strict=True))
            return Guidance(weight, state_values=[values.get(e) for e in episodes])
        earned, squares = np.full(len(episodes), np.nan), np.square(likeness.max(axis=0))
        earned[[e.success for e in episodes]] = (1 - squares) / (
            1 + squares
        )  # a pair's TVS, less 1
        return Guidance(weight, earned)

    def _state_values(
        self, compared: _Compared, own: list[Episode], other: list[Episode]
    ) -> list[np.ndarray]:
        """(T + 1,) for each own episode: its states' slopes in the two learners' energy distance.

        Mere noise earns nothing, as it moves a state as far from its own learner as from the other.
        """
        codes = compared.codes(own)
        samples = [self.team.rng.choice(pool, _SAMPLED) for pool in (compared.codes(other), codes)]
        gaps = np.sqrt([symmetrised(compared.distance, codes, sample) for sample in samples])
        finite = np.isfinite(gaps)
        away, within = np.where(finite, gaps, 2 * gaps[finite].max()).mean(axis=2)
        values = away - within
        values = (values - values.mean()) / (values.std() or 1)
        return np.split(values, np.cumsum([len(e) + 1 for e in own])[:-1])

    def _copy(
        self, compared: _Compared, shown: dict[int, list[Episode]], weights: np.ndarray
    ) -> tuple[int, int] | None:
        """The learner to replace and its parent, if any."""
        steady = [m for m, episodes in shown.items() if len(episodes) > 1]
        if len(steady) < 3:
            return None
        blocks = [[compared.similarities(shown[a], shown[b]) for b in steady] for a in steady]
        relief, returns = crowding_relief(blocks), self.team.mean_returns()[steady]
        relief[_shortfall(returns, returns[:, None]) > _COPY_LOSS] = 0
        relief[weights[steady] == 0] = 0
        child, parent = divmod(int(relief.argmax()), len(steady))
        return (steady[child], steady[parent]) if relief[child, parent] > _LEAST_RELIEF else None


def crowding_relief(blocks: Sequence[Sequence[np.ndarray]]) -> np.ndarray:
    """(M, M) half the fall in the learners' sum of K², if the row became a copy of the column.

    Their TVS is M² over that sum. A block has the similarities of two learners' episodes. Its
    mean is taken relative to those within each learner, so that a noisy one does not look far off.
    """
    means = np.array([[block.mean() for block in row] for row in blocks])
    counts = np.array([len(row[0]) for row in blocks])
    within = np.maximum((counts * means.diagonal() - 1) / (counts - 1), 1e-12)
    squares = np.minimum(np.square(means) / np.outer(within, within), 1)
    crowding = squares.sum(axis=1)
    return (crowding[:, None] - 1) - (crowding - squares)


def _shortfall(returns: np.ndarray, best: np.ndarray | float) -> np.ndarray:
    """As a share of the size of `best`, which may be negative."""
    return (best - returns) / np.maximum(np.abs(best), 1e-9)
