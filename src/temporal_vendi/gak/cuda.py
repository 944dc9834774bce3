"""The CUDA back end: one thread a pair, in float64, with each thread's front in global memory."""

import math
from typing import Any

import numpy as np
from numba import cuda

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.distances.iqe import COMPONENTS, INTERVALS
from temporal_vendi.gak.backend import DOUBLE, STEP_WEIGHT, Ground, Precision
from temporal_vendi.gak.geometry import Geometry

_THREADS_PER_BLOCK = 64  # small blocks spread a few thousand pairs over all the multiprocessors
_FRONT_BYTES = 2**30  # a launch takes as many pairs as have room for their fronts
_FLOOR = DOUBLE.floor


def require_device() -> None:
    if not cuda.is_available():
        raise ValueError(
            'device="cuda" needs an NVIDIA GPU, its driver and the "cuda" extra of temporal-vendi '
            '(pip install ".[cuda]" in a clone), but numba finds no CUDA device'
        )


class CudaAligner:
    """See `Aligner`. The ground and the episodes are uploaded once, and a call sends only pairs."""

    def __init__(self, ground: Ground, episodes: Episodes, widths: np.ndarray) -> None:
        self._kernel, values, order, numbers = TABLE_KERNEL, ground, None, (0.0, 0.0)
        if isinstance(ground, Geometry):
            straight = SQUARED_KERNEL if ground.squared else EUCLIDEAN_KERNEL
            self._kernel = straight if ground.order is None else INTERVAL_KERNEL
            values, order = ground.points, ground.order
            numbers = ground.rate * math.log(2), ground.max_weight or 0.0
        order = np.zeros((1, 1), np.uint8) if order is None else order
        arrays = values, order, episodes.states, episodes.offsets, widths
        self._resident = [*(cuda.to_device(np.ascontiguousarray(a)) for a in arrays), *numbers]
        self._lengths = episodes.lengths

    def __call__(
        self, rows: np.ndarray, columns: np.ndarray, wanted: np.ndarray, precision: Precision
    ) -> np.ndarray:
        out, (r, c) = np.zeros(wanted.shape), np.nonzero(wanted)
        front_length = int(self._lengths[columns].max()) + 1
        batch = max(1, min(len(r), _FRONT_BYTES // (8 * front_length)))
        fronts = cuda.device_array((front_length, batch), np.float64)  # neighbours share a line
        for first in range(0, len(r), batch):
            part = r[first : first + batch], c[first : first + batch]
            pairs = cuda.to_device(np.column_stack([rows[part[0]], columns[part[1]]]))
            values = cuda.device_array(len(pairs), np.float64)
            blocks = -(-len(pairs) // _THREADS_PER_BLOCK)
            self._kernel[blocks, _THREADS_PER_BLOCK](*self._resident, pairs, fronts, values)
            out[part] = values.copy_to_host()
        return out


@cuda.jit(device=True)
def _looked_up(weights: Any, order: Any, rate: float, max_weight: float, x: int, y: int) -> float:
    return weights[y, x]


@cuda.jit(device=True)
def _squares(points: Any, x: int, y: int) -> float:
    squares = 0.0
    for k in range(points.shape[1]):
        gap = np.float64(points[x, k]) - np.float64(points[y, k])
        squares += gap * gap
    return squares


@cuda.jit(device=True)
def _euclidean(points: Any, order: Any, rate: float, max_weight: float, x: int, y: int) -> float:
    return STEP_WEIGHT * math.exp(-rate * math.sqrt(_squares(points, x, y)))


@cuda.jit(device=True)
def _squared(points: Any, order: Any, rate: float, max_weight: float, x: int, y: int) -> float:
    return STEP_WEIGHT * math.exp(-rate * _squares(points, x, y))


@cuda.jit(device=True)
def _one_way(latents: Any, order: Any, max_weight: float, x: int, y: int) -> float:
    largest = total = 0.0
    for component in range(COMPONENTS):
        reach, length = -math.inf, 0.0
        for k in range(component * INTERVALS, (component + 1) * INTERVALS):
            start = max(reach, np.float64(latents[x, order[x, k]]))
            reach = max(start, np.float64(latents[y, order[x, k]]))
            length += reach - start
        largest, total = max(largest, length), total + length
    return max_weight * largest + (1 - max_weight) * total / COMPONENTS


@cuda.jit(device=True)
def _intervals(latents: Any, order: Any, rate: float, max_weight: float, x: int, y: int) -> float:
    both = _one_way(latents, order, max_weight, x, y) + _one_way(latents, order, max_weight, y, x)
    return STEP_WEIGHT * math.exp(-rate * both / 2)


def _kernel(weight: Any) -> Any:
    @cuda.jit
    def align(
        ground: Any,
        order: Any,
        ids: Any,
        offsets: Any,
        widths: Any,
        rate: float,
        max_weight: float,
        pairs: Any,
        fronts: Any,
        values: Any,
    ) -> None:
        pair = cuda.grid(1)
        if pair >= values.shape[0]:
            return
        row, column = pairs[pair, 0], pairs[pair, 1]
        width, column_start = widths[row], offsets[column]
        column_length = offsets[column + 1] - column_start
        for j in range(column_length + 1):
            fronts[j, pair] = 0.0
        fronts[0, pair] = 1.0
        for i in range(offsets[row + 1] - offsets[row]):
            state = ids[offsets[row] + i]
            first = max(0, i - width)
            corner, left = fronts[first, pair], 0.0
            fronts[first, pair] = 0.0
            for j in range(first, min(column_length, i + width + 1)):
                above = fronts[j + 1, pair]
                w = weight(ground, order, rate, max_weight, state, ids[column_start + j])
                left = w * (above + left + STEP_WEIGHT * corner) + _FLOOR
                fronts[j + 1, pair] = left
                corner = above
        values[pair] = fronts[column_length, pair]

    return align


TABLE_KERNEL, EUCLIDEAN_KERNEL, SQUARED_KERNEL, INTERVAL_KERNEL = map(
    _kernel, (_looked_up, _euclidean, _squared, _intervals)
)
