"""The CUDA back end: one thread a pair, with each thread's front in global memory."""

from typing import Any

import numpy as np
from numba import cuda

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.gak.backend import FLOOR, STEP_WEIGHT

_THREADS_PER_BLOCK = 128
_FRONT_BYTES = 2**28  # a launch takes as many pairs as have room for their fronts


def require_device() -> None:
    if not cuda.is_available():
        raise ValueError(
            'device="cuda" needs an NVIDIA GPU, its driver and the "cuda" extra of temporal-vendi '
            '(pip install ".[cuda]" in a clone), but numba finds no CUDA device'
        )


def weighted_gak(
    weights: np.ndarray, rows: Episodes, columns: Episodes, widths: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """See `Backend`."""
    out = np.zeros(wanted.shape)
    pairs = np.argwhere(wanted)
    arrays = (weights, rows.states, rows.offsets, columns.states, columns.offsets, widths)
    inputs = [cuda.to_device(np.ascontiguousarray(array)) for array in arrays]
    front_length = int(columns.lengths.max()) + 1
    batch = max(1, min(len(pairs), _FRONT_BYTES // (8 * front_length)))
    fronts = cuda.device_array((front_length, batch), np.float64)  # neighbours share a cache line
    for first in range(0, len(pairs), batch):
        part = np.ascontiguousarray(pairs[first : first + batch])
        values = cuda.device_array(len(part), np.float64)
        blocks = -(-len(part) // _THREADS_PER_BLOCK)
        _kernel[blocks, _THREADS_PER_BLOCK](*inputs, cuda.to_device(part), fronts, values)
        out[part[:, 0], part[:, 1]] = values.copy_to_host()
    return out


@cuda.jit
def _kernel(
    weights: Any,
    row_ids: Any,
    row_offsets: Any,
    column_ids: Any,
    column_offsets: Any,
    widths: Any,
    pairs: Any,
    fronts: Any,
    values: Any,
) -> None:
    pair = cuda.grid(1)
    if pair >= values.shape[0]:
        return
    row, column = pairs[pair, 0], pairs[pair, 1]
    width, column_start = widths[row], column_offsets[column]
    column_length = column_offsets[column + 1] - column_start
    for j in range(column_length + 1):
        fronts[j, pair] = 0.0
    fronts[0, pair] = 1.0
    for i in range(row_offsets[row + 1] - row_offsets[row]):
        state = row_ids[row_offsets[row] + i]
        first = max(0, i - width)
        corner, left = fronts[first, pair], 0.0
        fronts[first, pair] = 0.0
        for j in range(first, min(column_length, i + width + 1)):
            above = fronts[j + 1, pair]
            weight = weights[column_ids[column_start + j], state]
            left = weight * (above + left + STEP_WEIGHT * corner) + FLOOR
            fronts[j + 1, pair] = left
            corner = above
    values[pair] = fronts[column_length, pair]
