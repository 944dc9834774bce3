"""What `score` returns."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from temporal_vendi import limits
from temporal_vendi.distances.base import Distance
from temporal_vendi.modes import Mode, find_modes
from temporal_vendi.statistics import Overlap


@dataclass(frozen=True, eq=False)
class Result:
    """value: the Temporal Vendi Score of these episodes.

    method: "exact", "stream", or an approximation: "sample" or "nystrom".
    error: for an approximation, how far the exact score may lie from `value`; otherwise 0.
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
    _overlap: Overlap = field(repr=False)
    _matrix: np.ndarray | None = field(repr=False)  # between distinct episodes
    _index: np.ndarray = field(repr=False)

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
        return self._overlap.estimate

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% interval for the policy's q = 2 score, if the episodes are independent draws."""
        return self._overlap.interval

    @property
    def advice(self) -> str:
        """Whether more rollouts are needed."""
        return self._overlap.advice

    @cached_property
    def modes(self) -> list[Mode]:
        """The groups of alike episodes, largest first."""
        return find_modes(self._distinct_similarity(), self._index)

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
        }

    def _distinct_similarity(self) -> np.ndarray:
        if self._matrix is None:
            raise ValueError(
                f'method "{self.method}" keeps no similarity matrix: score fewer episodes, '
                'or pass method="exact"'
            )
        return self._matrix


def finite_or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
