"""What `score` returns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from temporal_vendi.analysis.modes import Mode
from temporal_vendi.analysis.modes.separation import FEWEST
from temporal_vendi.analysis.statistics import Overlap
from temporal_vendi.core import limits
from temporal_vendi.core.checks import check_positive
from temporal_vendi.distances.base import Distance
from temporal_vendi.metric import diagnosis
from temporal_vendi.metric.methods import Outcome
from temporal_vendi.metric.timing import TIMINGS


@dataclass(frozen=True, eq=False)
class Result:
    """What `score` returns. `float(result)` is its value.

    Attributes:
        value: The Temporal Vendi Score of these episodes.
        n: The number of episodes.
        q: The order of the Vendi score.
        sigma: The bandwidth that was used.
        band: The band that was used.
        timing: "keep" or "ignore".
        method: "exact", "stream", or an approximation: "sample" or "nystrom".
        error: For an approximation, how far the exact score may lie from `value`. Otherwise 0.
        warnings: What may make the result mislead, each with what to do about it.
        distance: The fitted distance, with which later sets can be scored on the same scale.
    """

    value: float
    n: int
    q: float
    sigma: float
    band: float | None
    timing: str
    method: str
    error: float
    warnings: list[str]
    distance: Distance = field(repr=False)
    _outcome: Outcome = field(repr=False)
    _index: np.ndarray = field(repr=False)  # each episode's row in the outcome's matrix
    _rescorer: diagnosis.Rescorer = field(repr=False)
    _unaligned: float = field(repr=False)

    def __float__(self) -> float:
        return self.value

    @cached_property
    def similarity(self) -> np.ndarray:
        """(N, N) by Eq. 5, in the order given."""
        limits.check_matrix_side(self.n, "episodes for a similarity matrix", "score a sample")
        return self._distinct_similarity()[np.ix_(self._index, self._index)]

    @property
    def estimate(self) -> float:
        """The bias-corrected q = 2 score of the policy; inf if no two episodes are alike."""
        return self._outcome.overlap.estimate

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% interval for the policy's q = 2 score, if the episodes are independent draws."""
        return self._overlap.interval

    @property
    def advice(self) -> str:
        """Whether more rollouts are needed."""
        return self._overlap.advice

    @property
    def modes(self) -> list[Mode]:
        """The groups of episodes that are clearly apart, at any pace or phase; largest first."""
        return self._rescorer.problem.grouping.modes

    @property
    def behaviours(self) -> float:
        """The effective number of modes: one over the sum of their squared shares."""
        return self._rescorer.problem.grouping.behaviours

    @property
    def behaviours_range(self) -> tuple[float, float]:
        """The fewest and most behaviours that are counted when these episodes are resampled."""
        low, high = self._rescorer.problem.grouping.doubt
        return max(1.0, low * self.behaviours), high * self.behaviours

    @property
    def details(self) -> list[str]:
        """Numerical notes that change nothing that matters."""
        return self._pace_notes[1] + self._outcome.details

    def profile(self, sigmas: Sequence[float] | None = None) -> diagnosis.Profile:
        """Score again at other bandwidths, on a sample if there are more than 512 episodes.

        Args:
            sigmas: By default seven, from an eighth of this result's sigma to eight times it.

        Returns:
            A named pair of arrays, `sigma` and `tvs`.
        """
        chosen = self.sigma * diagnosis.SIGMA_FACTORS if sigmas is None else list(sigmas)
        for sigma in chosen:
            check_positive("sigma", sigma)
        values = [outcome.value for outcome in self._rescorer.over(chosen)]
        return diagnosis.Profile(np.array(chosen, float), np.array(values))

    def to_dict(self) -> dict[str, Any]:
        """Plain values for strict JSON: what is unbounded or undefined is None."""
        return {
            "tvs": finite_or_none(self.value),
            "n": self.n,
            "q": "inf" if self.q == math.inf else self.q,
            "sigma": self.sigma,
            "band": self.band,
            "timing": self.timing,
            "method": self.method,
            "error": finite_or_none(self.error),
            "estimate": finite_or_none(self.estimate),
            "interval": [finite_or_none(end) for end in self.interval],
            "advice": self.advice,
            "warnings": list(self.warnings),
            "details": self.details,
            "behaviours": self.behaviours,
            "behaviours_range": list(self.behaviours_range),
            "modes": [vars(mode) | {"episodes": mode.episodes.tolist()} for mode in self.modes],
        }

    @cached_property
    def _overlap(self) -> Overlap:
        problem = self._rescorer.problem
        doubt = problem.grouping.doubt if problem.has_walls else (1.0, 1.0)
        return replace(self._outcome.overlap, doubt=doubt)

    @cached_property
    def _by_timing(self) -> dict[str, float]:
        """The score with and without pace, of a sample if there are many episodes."""
        known = {self.timing: self.value} if self.n <= diagnosis.SAMPLE else {}
        return {t: known.get(t) or self._rescorer.with_timing(t, diagnosis.SAMPLE) for t in TIMINGS}

    @cached_property
    def _pace_notes(self) -> tuple[list[str], list[str]]:
        if self.timing == "ignore":
            return [], []
        try:
            return diagnosis.pace_notes(self._unaligned, **self._by_timing)
        except ValueError as error:
            warnings, details = diagnosis.pace_notes(self._unaligned, self.value, self.value)
            return warnings, [*details, f"there is no score for routes alone: {error}"]

    @cached_property
    def _warnings(self) -> list[str]:
        found = self._rescorer.problem.warnings() + self._pace_notes[0]
        if self.n >= FEWEST:  # the advice already asks for more than that
            found += diagnosis.unsure_warnings(*self.behaviours_range, self._default_routes_score())
        return list(dict.fromkeys(found + vars(self)["_given_warnings"]))

    def _default_routes_score(self) -> float | None:
        """Only under the default distance at q = 2 is the score on the scale of the behaviours."""
        if not self._rescorer.problem.has_walls or self.q != 2:
            return None
        return self.value if self.timing == "ignore" else self._by_timing["ignore"]

    def _distinct_similarity(self) -> np.ndarray:
        if self._outcome.matrix is None:
            raise ValueError(
                f'method "{self.method}" keeps no similarity matrix: score fewer episodes, '
                'or pass method="exact"'
            )
        return self._outcome.matrix


# Some warnings take a second score and the modes, so they wait until somebody reads them.
Result.warnings = property(  # type: ignore[assignment]
    lambda result: result._warnings,
    lambda result, given: vars(result).update(_given_warnings=given),
)


def finite_or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
