"""Diversity given the task: each group scored on its own, under one distance and one sigma."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from temporal_vendi.analysis.statistics import stratified
from temporal_vendi.io.rollouts import members
from temporal_vendi.metric.methods import Outcome
from temporal_vendi.metric.problem import Problem
from temporal_vendi.metric.result import Result
from temporal_vendi.modes.grouping import Mode
from temporal_vendi.modes.separation import FEWEST

_NOTHING_TO_EXPLAIN = 1.05


def typical(scores: Sequence[float], shares: np.ndarray, q: float) -> float:
    """The mean of order 1 - q, which is how ecologists average the diversity of several sites."""
    from scipy.special import logsumexp

    logs = np.log(scores)
    if q == 1:
        return math.exp(shares @ logs)
    if q == math.inf:
        return min(scores)
    return math.exp(logsumexp((1 - q) * logs, b=shares) / (1 - q))


def split(problem: Problem) -> tuple[dict[Any, Problem], np.ndarray]:
    """A problem for each group of two episodes or more, and their shares of the weight."""
    subject = problem.subject
    groups = members(subject.groups or ())
    parts = {
        name: replace(problem, subject=replace(subject.take(own), groups=None))
        for name, own in groups.items()
        if len(own) > 1
    }
    if not parts:
        raise ValueError(
            f"each of the {len(groups):,} groups has one episode, so diversity within them cannot "
            "be seen: play each start or goal several times, as collect does with repeats"
        )
    masses = np.array([part.subject.weights.sum() for part in parts.values()])
    return parts, masses / masses.sum()


def modes_of_groups(parts: Mapping[Any, Problem], shares: np.ndarray) -> list[Mode]:
    found = [
        replace(mode, share=mode.share * share, group=name)
        for (name, part), share in zip(parts.items(), shares.tolist(), strict=True)
        for mode in part.modes
    ]
    return sorted(found, key=lambda mode: -mode.share)


def solve_groups(problem: Problem, solve: Callable[[Problem], Result]) -> Result:
    subject, (problems, shares) = problem.subject, split(problem)
    parts = {name: solve(part) for name, part in problems.items()}
    results = list(parts.values())
    numbers = np.concatenate([part.subject.numbers for part in problems.values()])
    kept = np.flatnonzero(np.isin(subject.numbers, numbers))
    whole = replace(problem, subject=replace(subject.take(kept), groups=None))
    first = results[0]
    outcome = _combined([result._outcome for result in results], shares, first.q)
    warnings = outcome.warnings
    if lone := len(subject.episodes) - len(kept):
        warnings.append(f"{lone:,} groups have only one episode, and were left out")
    if (size := np.median([result.n for result in results])) < FEWEST:
        warnings.append(
            f"most groups have only {size:g} episodes, and cannot score above that: go by the "
            f"estimate, or play each {FEWEST} times or more"
        )
    roughest = max(results, key=lambda result: result.error)
    return GroupedResult(
        value=outcome.value,
        n=len(kept),
        q=first.q,
        sigma=first.sigma,
        band=first.band,
        timing=first.timing,
        method=roughest.method,
        error=roughest.error,
        warnings=warnings,
        distance=first.distance,
        _outcome=outcome,
        _index=kept[:0],
        _rescorer=replace(first._rescorer, problem=whole),
        _unaligned=float(shares @ [result._unaligned for result in results]),
        _parts=parts,
        _shares=shares,
        _solve=solve,
    )


def _combined(outcomes: list[Outcome], shares: np.ndarray, q: float) -> Outcome:
    """Of the notes, which give each group's own figures, only the first group's are kept."""
    warnings, details = (
        [f"in one group or more, {note}" for note in next(filter(None, notes), [])]
        for notes in ([o.warnings for o in outcomes], [o.details for o in outcomes])
    )
    value = typical([outcome.value for outcome in outcomes], shares, q)
    return Outcome(value, stratified([o.overlap for o in outcomes], shares), warnings, details)


@dataclass(frozen=True, eq=False)
class GroupedResult(Result):
    _parts: dict[Any, Result] = field(repr=False)
    _shares: np.ndarray = field(repr=False)
    _solve: Callable[[Problem], Result] = field(repr=False)

    @property
    def groups(self) -> dict[Any, Result]:
        return dict(self._parts)

    @cached_property
    def pooled(self) -> Result:
        problem = self._rescorer.problem
        options = problem.subject.options | {"groups": None}
        return self._solve(replace(problem, subject=replace(problem.subject, options=options)))

    @property
    def explained(self) -> float:
        if self.pooled.value < _NOTHING_TO_EXPLAIN:
            return 0.0
        return float(np.clip(1 - math.log(self.value) / math.log(self.pooled.value), 0, 1))

    @cached_property
    def similarity(self) -> np.ndarray:
        return self.pooled.similarity

    @cached_property
    def novelty(self) -> np.ndarray:
        novelty = np.full(self._subject.given, np.nan)
        for part in self._parts.values():
            np.fmin(novelty, part.novelty, out=novelty)
        return novelty

    @cached_property
    def modes(self) -> list[Mode]:
        parts = {name: part._rescorer.problem for name, part in self._parts.items()}
        return modes_of_groups(parts, self._shares)

    @property
    def behaviours(self) -> float:
        return typical([part.behaviours for part in self._parts.values()], self._shares, 2)

    @cached_property
    def differences(self) -> list[str]:
        name, part = max(self._parts.items(), key=lambda item: item[1].behaviours)
        return [f"in the group {name}, {text}" for text in part.differences]

    @property
    def behaviours_range(self) -> tuple[float, float]:
        lows, highs = zip(*(part.behaviours_range for part in self._parts.values()), strict=True)
        return typical(lows, self._shares, 2), typical(highs, self._shares, 2)

    def _over(self, sigmas: Sequence[float] | np.ndarray, most: int) -> list[Outcome]:
        by_group = [part._over(sigmas, most) for part in self._parts.values()]
        return [_combined(list(own), self._shares, self.q) for own in zip(*by_group, strict=True)]

    def _with_timing(self, timing: str, most: int) -> float:
        scores = [part._with_timing(timing, most) for part in self._parts.values()]
        return typical(scores, self._shares, self.q)

    def _task_warnings(self) -> list[str]:
        return []
