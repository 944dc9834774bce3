"""The distances that the kernels compute by themselves, inside the band and with no table."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from temporal_vendi.distances.base import Distance
from temporal_vendi.distances.euclidean import EuclideanDistance, SquaredDistance
from temporal_vendi.distances.iqe import sorted_intervals
from temporal_vendi.distances.quasimetric import Quasimetric

_WIDEST = 512  # beyond this, a matrix product over whole tiles is as fast
# Of a state from the centre, times the longest episode. Rounding the states then moves K by 5e-6
# at most.
_SINGLE_REACH = 32


@dataclass(frozen=True, eq=False)
class Geometry:
    """points: (n, d) states. rate: the bits by which a unit of distance lowers a weight.

    max_weight: a quasimetric's, whose latents the points then are. None for Euclidean states.
    squared: whether the distance is the square of the Euclidean one.
    """

    points: np.ndarray
    rate: float
    max_weight: float | None
    squared: bool = False

    @classmethod
    def of(cls, distance: Distance, codes: np.ndarray, sigma: float) -> Geometry | None:
        between, points = type(distance).between, codes.reshape(len(codes), -1)
        squared = between is SquaredDistance.between
        if (squared or between is EuclideanDistance.between) and points.shape[1] <= _WIDEST:
            return cls(points, bit_rate(sigma), None, squared)
        if isinstance(distance, Quasimetric) and between is Quasimetric.between:
            return None if distance.symmetric else cls(points, bit_rate(sigma), distance.max_weight)
        return None

    @cached_property
    def order(self) -> np.ndarray | None:
        """(n, d) where each latent's values lie, in rising order within each component."""
        if self.max_weight is None:
            return None
        return sorted_intervals(self.points)[1].reshape(self.points.shape).astype(np.uint8)

    def for_single(self, longest: int) -> Geometry | None:
        """The same in float32, unless that would lose the states' differences."""
        if self.max_weight is not None:  # latents are float32 already
            return self if 1e-20 < self.rate < 1e20 else None
        low, high = self.points.min(axis=0).astype(float), self.points.max(axis=0)
        points, reach = np.empty(self.points.shape, np.float32), 0.0
        scale = math.sqrt(self.rate) if self.squared else self.rate
        with np.errstate(over="ignore"):
            for first in range(0, len(points), 4096):
                part = (self.points[first : first + 4096] - (low + high) / 2) * scale
                reach = max(reach, np.linalg.norm(part, axis=1).max())
                points[first : first + 4096] = part
        # Squares of much smaller values would be denormal.
        fits = 1e-10 < reach <= _SINGLE_REACH / longest
        return replace(self, points=points, rate=1.0) if fits else None


def bit_rate(sigma: float) -> float:
    return min(1 / math.log(2) / float(sigma), sys.float_info.max)
