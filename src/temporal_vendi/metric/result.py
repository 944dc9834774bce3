"""What `score` returns."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from temporal_vendi.core import limits
from temporal_vendi.core.checks import check_positive
from temporal_vendi.distances.base import Distance
from temporal_vendi.metric import diagnosis
from temporal_vendi.metric.methods import Outcome
from temporal_vendi.metric.recipe import recipe_of
from temporal_vendi.metric.subject import Subject
from temporal_vendi.metric.timing import TIMINGS
from temporal_vendi.modes import explaining
from temporal_vendi.modes.grouping import Mode
from temporal_vendi.reporting.tables import Row, Tables

_DIVERSE = 1.25  # below this there is nothing for the task to drive


@dataclass(frozen=True, eq=False)
class Result(Tables):
    """What `score` returns. `float(result)` is its value.

    With `groups`, the value, estimate, interval and behaviours are those within a group.

    Attributes:
        value: The Temporal Vendi Score of these episodes.
        n: The number of episodes that were scored.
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
        """(N, N) by Eq. 5, between the episodes that were scored, in the order given."""
        limits.check_matrix_side(self.n, "episodes for a similarity matrix", "score a sample")
        return self._distinct_similarity()[np.ix_(self._index, self._index)]

    @property
    def estimate(self) -> float:
        """The bias-corrected q = 2 score of the policy; inf if no two episodes are alike at all.

        Otherwise it is at most N (N + 1) / 2, as N episodes can support no higher figure.
        """
        return self._outcome.overlap.estimate

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% interval for the policy's q = 2 score, if the episodes are independent draws."""
        return self._outcome.overlap.interval

    @property
    def advice(self) -> str:
        """Whether more rollouts are needed."""
        return self._outcome.overlap.advice

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """What gave this number: distance, sigma, band, q, timing, seed, version and the rest."""
        return recipe_of(self._rescorer.problem, self.q, self.method)

    @property
    def modes(self) -> list[Mode]:
        """The groups of episodes that are clearly apart, at any pace or phase; largest first."""
        return self._rescorer.problem.modes

    @property
    def behaviours(self) -> float:
        """The effective number of modes: one over the sum of their squared shares."""
        return self._rescorer.problem.grouping.count

    @property
    def behaviours_range(self) -> tuple[float, float]:
        """The fewest and most behaviours that a stricter and a looser test count."""
        return self._rescorer.problem.grouping.count_range

    @cached_property
    def differences(self) -> list[str]:
        """A sentence for each mode on when, and in which dimensions, it differs from the first."""
        subject = self._subject
        return explaining.differences(subject.episodes, *self._ordered_modes(), subject.names)

    def _ordered_modes(self) -> tuple[list[np.ndarray], list[int], np.ndarray]:
        """Each mode's members and centre among the scored episodes, and whether it is a gait."""
        grouping = self._rescorer.problem.grouping
        members = [mode.episodes for mode in grouping.modes]
        return members, [mode.representative for mode in grouping.modes], grouping.cyclic

    @cached_property
    def agreement(self) -> dict[str, float]:
        """For each label, the adjusted Rand index with the modes: 1 is the same, and 0 chance."""
        pairs = [
            (k, own) for k, mode in enumerate(self.pooled.modes) for own in mode.episodes.tolist()
        ]
        found = {}
        for name, values in self._subject.labels.items():
            labels = [values[own] for _, own in pairs]
            if 1 < len(set(labels)) < len(labels):
                found[name] = explaining.agreement([k for k, _ in pairs], labels)
        return found

    @cached_property
    def novelty(self) -> np.ndarray:
        """(N,) 1 for an episode like no other, 1 / m for one of m alike, and NaN if left out."""
        known, weights = self._outcome.crowding, self._subject.weights
        crowding = self._rescorer.crowding() if known is None else known[self._index]
        novelty = np.full(self._subject.given, np.nan)
        novelty[self._subject.numbers] = weights / weights.max() / crowding
        return novelty

    @property
    def mean_return(self) -> float | None:
        """That of all the given episodes, also those left out, if they record one."""
        return self._subject.quality(slice(None))["mean_return"]

    @property
    def success_rate(self) -> float | None:
        """That of all the given episodes, also those left out, if they record it."""
        return self._subject.quality(slice(None))["success_rate"]

    @property
    def groups(self) -> dict[Any, Result]:
        """With `groups`, each group's own result."""
        return {}

    @property
    def pooled(self) -> Result:
        """The result of all the groups together. Without `groups`, it is this one."""
        return self

    @property
    def explained(self) -> float | None:
        """With `groups`, the share of the pooled diversity that is between them.

        It is 1 - log(value) / log(pooled.value).
        """
        return None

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
        values = [outcome.value for outcome in self._over(chosen, diagnosis.SAMPLE)]
        return diagnosis.Profile(np.array(chosen, float), np.array(values))

    def to_dict(self) -> dict[str, Any]:
        """Plain values for strict JSON: what is unbounded or undefined is None."""
        return {
            "tvs": finite_or_none(self.value),
            "n": self.n,
            "q": json_order(self.q),
            "sigma": self.sigma,
            "band": self.band,
            "timing": self.timing,
            "method": self.method,
            "recipe": json_recipe(self),
            "error": finite_or_none(self.error),
            "estimate": finite_or_none(self.estimate),
            "interval": [finite_or_none(end) for end in self.interval],
            "advice": self.advice,
            "warnings": list(self.warnings),
            "details": self.details,
            "behaviours": self.behaviours,
            "behaviours_range": list(self.behaviours_range),
            "modes": [_mode_dict(mode) for mode in self.modes],
            "differences": self.differences,
            "agreement": self.agreement,
            "mean_return": self.mean_return,
            "success_rate": self.success_rate,
            "left_out": self._subject.given - self.n,
            "pooled": finite_or_none(self.pooled.value),
            "explained": self.explained,
            "groups": [for_json(row) for row in self._group_rows()],
        }

    def _tables(self) -> dict[str, Callable[[], list[Row]]]:
        return {"sets": lambda: [self._row()], "modes": self._mode_rows, "groups": self._group_rows}

    def _row(self) -> Row:
        return {
            "episodes": self.n,
            "behaviours": self.behaviours,
            "tvs": self.value,
            "estimate": self.estimate,
            "low": self.interval[0],
            "high": self.interval[1],
            "pooled": self.pooled.value if self.groups else None,
            "explained": self.explained,
            "mean_return": self.mean_return,
            "success_rate": self.success_rate,
        }

    def _mode_rows(self) -> list[Row]:
        return [
            {"mode": number, **_mode_dict(mode), "episodes": len(mode.episodes)}
            for number, mode in enumerate(self.modes, 1)
        ]

    def _group_rows(self) -> list[Row]:
        return [
            {"group": str(name), **part._row(), **part._subject.quality(part._subject.numbers)}
            for name, part in self.groups.items()
        ]

    @property
    def _subject(self) -> Subject:
        return self._rescorer.problem.subject

    def _over(self, sigmas: Sequence[float] | np.ndarray, most: int) -> list[Outcome]:
        return self._rescorer.over(sigmas, most)

    def _with_timing(self, timing: str, most: int) -> float:
        return self._rescorer.with_timing(timing, most)

    def _task_warnings(self) -> list[str]:
        try:
            routes = self._by_timing["ignore"] if self.timing == "keep" else self.value
        except ValueError:  # the details say why
            routes = self.value
        is_diverse = max(routes, self.behaviours) >= _DIVERSE
        return self._rescorer.problem.task_warnings() if is_diverse else []

    @cached_property
    def _by_timing(self) -> dict[str, float]:
        """The score with and without pace, of a sample if there are many episodes."""
        known = {self.timing: self.value} if self.n <= diagnosis.SAMPLE else {}
        return {t: known.get(t) or self._with_timing(t, diagnosis.SAMPLE) for t in TIMINGS}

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
        found = self._subject.notes + self.distance.warnings(self._subject.episodes)
        found += self._task_warnings() + self._pace_notes[0]
        return list(dict.fromkeys(found + vars(self)["_given_warnings"]))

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


def _mode_dict(mode: Mode) -> dict[str, Any]:
    group = None if mode.group is None else str(mode.group)
    return vars(mode) | {"episodes": mode.episodes.tolist(), "group": group}


def json_order(q: float) -> float | str:
    return "inf" if q == math.inf else q


def json_recipe(result: Result) -> Row:
    return for_json(result.recipe) | {"q": json_order(result.q)}


def for_json(row: Row) -> Row:
    return {k: finite_or_none(v) if isinstance(v, float) else v for k, v in row.items()}


def finite_or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
