"""The CPU back end: hands a lane's worth of columns at a time to the compiled sweeps."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.gak import fused, tabled
from temporal_vendi.gak.backend import DOUBLE, Ground, Precision
from temporal_vendi.gak.geometry import Geometry
from temporal_vendi.gak.lanes import BYTES, MOST_LANES, aligned_empty
from temporal_vendi.gak.recursion import DEPTH, NEVER

Sweep = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class CpuAligner:
    """See `Aligner`."""

    ground: Ground
    episodes: Episodes
    widths: np.ndarray

    def __call__(
        self, rows: np.ndarray, columns: np.ndarray, wanted: np.ndarray, precision: Precision
    ) -> np.ndarray:
        if isinstance(self.ground, Geometry):
            sweep = self._fused(rows, columns, precision, self.ground.rate, False)
        else:
            sweep = self._tabled(self.ground, rows, precision)
        return _by_lanes(sweep, rows, columns, wanted, precision)

    def logs(
        self, rows: np.ndarray, columns: np.ndarray, wanted: np.ndarray, rate: float
    ) -> np.ndarray:
        """log G, however small. A table holds distances here, from row states to column states."""
        sweep = self._fused(rows, columns, DOUBLE, rate, True)
        bits = _by_lanes(sweep, rows, columns, wanted, DOUBLE)
        return np.where(bits > -NEVER / 2, bits * math.log(2), -math.inf)

    def _tabled(self, weights: np.ndarray, rows: np.ndarray, precision: Precision) -> Sweep:
        if weights.shape[1] < MOST_LANES:  # as many states as lanes are read at once
            weights = np.pad(weights, ((0, 0), (0, MOST_LANES - weights.shape[1])))
        vectors = partial(aligned_empty, dtype=precision.step.dtype)
        panel = vectors(DEPTH * weights.shape[1])
        fronts = vectors(int((2 * self.widths[rows] + 2 * DEPTH).sum()))
        given = weights, self.episodes.states, self.episodes.offsets, self.widths
        return lambda rows, columns: tabled.sweep(*given, rows, columns, panel, fronts, precision)

    def _fused(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        precision: Precision,
        rate: float,
        unbounded: bool,
    ) -> Sweep:
        ground, offsets = self.ground, self.episodes.offsets
        vectors = partial(aligned_empty, dtype=precision.step.dtype)
        longest = max(int((offsets[side + 1] - offsets[side]).max()) for side in (rows, columns))
        band = 2 * int(self.widths[rows].max()) + 2 * DEPTH
        if isinstance(ground, Geometry):
            lane_points = vectors((longest + DEPTH) * ground.points.shape[1])
            numbers = rate, ground.max_weight or 0.0, ground.squared
            source = ground.points, ground.order, None, lane_points, *numbers
        else:
            source = ground, None, True, vectors(1), rate, 0.0, False  # type: ignore[assignment]
        fronts = (
            (vectors(longest + 1), vectors(longest + 1)) if unbounded else (vectors(band), None)
        )
        given = *source, self.episodes.states, offsets, self.widths
        buffers = vectors(band * DEPTH), *fronts
        return lambda rows, columns: fused.sweep(*given, rows, columns, *buffers, precision)


def _by_lanes(
    sweep: Sweep, rows: np.ndarray, columns: np.ndarray, wanted: np.ndarray, precision: Precision
) -> np.ndarray:
    out, lanes = np.zeros(wanted.shape), BYTES // precision.step.itemsize
    for first in range(0, len(columns), lanes):
        block = slice(first, first + lanes)
        active = np.flatnonzero(wanted[:, block].any(axis=1))
        if len(active):
            out[active, block] = sweep(rows[active], columns[block])
    return out
