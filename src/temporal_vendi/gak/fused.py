"""The kernel with no table of weights: each pass first finds the distances inside its band.

Column episodes sit in the lanes, laid out [time][dimension][lane]. numba compiles only the
branches whose arrays are not None.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from temporal_vendi.core.compiling import compiled
from temporal_vendi.distances.iqe import COMPONENTS, INTERVALS
from temporal_vendi.gak.backend import Precision
from temporal_vendi.gak.lanes import (
    add,
    load,
    maximum,
    minimum,
    multiply,
    multiply_add,
    splat,
    square_root,
    store,
    subtract,
)
from temporal_vendi.gak.recursion import (
    DEPTH,
    NEVER,
    advance,
    advance_unbounded,
    dither,
    keep_ended,
    start_front,
    weight,
)


@compiled(nogil=True)
def sweep(
    points: np.ndarray,
    order: np.ndarray | None,
    is_table: bool | None,
    lane_points: np.ndarray,
    rate: float,
    max_weight: float,
    squared: bool,
    ids: np.ndarray,
    offsets: np.ndarray,
    widths: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    panel: np.ndarray,
    front: np.ndarray,
    exponents: np.ndarray | None,
    precision: Precision,
) -> np.ndarray:
    """(R, C) values of G, or with `exponents` of log2 G, for at most as many columns as lanes.

    points: those of a `Geometry`, or a table of distances from row states to column states.
    """
    lengths = offsets[columns + 1] - offsets[columns]
    longest, lanes = lengths.max(), panel.shape[1]
    lane_ids = np.empty((longest + DEPTH, lanes), np.int64)
    for lane in range(lanes):
        column_of_lane = min(lane, len(columns) - 1)
        for time in range(len(lane_ids)):
            lane_ids[time, lane] = ids[
                offsets[columns[column_of_lane]] + min(time, lengths[column_of_lane] - 1)
            ]
    if is_table is None:
        _lay_out(points, lane_ids, lane_points)

    out, ends = np.zeros((len(rows), len(columns))), np.empty((DEPTH, lanes), panel.dtype)
    slots = np.arange(len(panel) // DEPTH)
    for position, row in enumerate(rows):
        width, length = widths[row], offsets[row + 1] - offsets[row]
        if exponents is None:
            start_front(front, 0, width)
        else:
            front[:], exponents[0], exponents[1:] = 1, 0, -NEVER
        for time in range(0, min(longest, length), DEPTH):
            first, stop = max(0, time - width), min(length, time + DEPTH + width)
            band = ids[offsets[row] + first : offsets[row] + stop]
            if is_table is not None:
                _look_up(points, band, lane_ids, time, panel)
            elif order is not None:
                _intervals(points, order, max_weight, band, lane_points, time, panel)
            else:
                _euclidean(points, squared, band, lane_points, time, panel)
            if exponents is None:
                _weigh(panel, len(band), rate, time, precision)
                advance(panel, slots, -first, length, width, time, front, 0, ends, precision)
            else:
                advance_unbounded(
                    panel, rate, length, width, time, front, exponents, ends, precision
                )
            keep_ended(ends, lengths, time, out, position)
    return out


@njit(nogil=True)
def _lay_out(points: np.ndarray, lane_ids: np.ndarray, lane_points: np.ndarray) -> None:
    size = points.shape[1]
    for time in range(len(lane_ids)):
        for lane in range(lane_ids.shape[1]):
            for k in range(size):
                lane_points[time * size + k, lane] = points[lane_ids[time, lane], k]


@njit(nogil=True)
def _look_up(
    table: np.ndarray, band: np.ndarray, lane_ids: np.ndarray, time: int, panel: np.ndarray
) -> None:
    for i in range(len(band)):
        for step in range(DEPTH):
            for lane in range(panel.shape[1]):
                state = np.uint64(lane_ids[time + step, lane])
                panel[i * DEPTH + step, lane] = table[np.uint64(band[i]), state]


@njit(nogil=True)
def _plus_square(total: Any, a: Any, b: Any) -> Any:
    gap = subtract(a, b)
    return multiply_add(gap, gap, total)


@njit(nogil=True)
def _euclidean(
    points: np.ndarray,
    squared: bool,
    band: np.ndarray,
    lane_points: np.ndarray,
    time: int,
    panel: np.ndarray,
) -> None:
    """Two row states at a time, which halves the loads. The panel has room for an odd one more."""
    size = points.shape[1]
    for i in range(0, len(band), 2):
        first, second = np.uint64(band[i]), np.uint64(band[min(i + 1, len(band) - 1)])
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(panel, 0)
        for k in range(size):
            a, b = splat(panel, points[first, k]), splat(panel, points[second, k])
            y = load(lane_points, time * size + k)
            a0, b0 = _plus_square(a0, a, y), _plus_square(b0, b, y)
            y = load(lane_points, (time + 1) * size + k)
            a1, b1 = _plus_square(a1, a, y), _plus_square(b1, b, y)
            y = load(lane_points, (time + 2) * size + k)
            a2, b2 = _plus_square(a2, a, y), _plus_square(b2, b, y)
            y = load(lane_points, (time + 3) * size + k)
            a3, b3 = _plus_square(a3, a, y), _plus_square(b3, b, y)
        for step, total in enumerate((a0, a1, a2, a3, b0, b1, b2, b3)):
            store(panel, i * DEPTH + step, total if squared else square_root(total))


@njit(nogil=True)
def _intervals(
    latents: np.ndarray,
    order: np.ndarray,
    max_weight: float,
    band: np.ndarray,
    lane_points: np.ndarray,
    time: int,
    panel: np.ndarray,
) -> None:
    """Eq. 3 of the IQE. The way back is the mirror image, so the row's order serves both ways."""
    zero = splat(panel, 0)
    of_largest = splat(panel, max_weight / 2)
    of_total = splat(panel, (1 - max_weight) / 2 / COMPONENTS)
    for i in range(len(band)):
        state = np.uint64(band[i])
        for step in range(DEPTH):
            origin = (time + step) * COMPONENTS * INTERVALS
            total = largest_there = largest_back = zero
            for component in range(COMPONENTS):
                there = back = zero
                high, low = splat(panel, -np.inf), splat(panel, np.inf)
                for k in range(INTERVALS):
                    up = order[state, component * INTERVALS + k]
                    start = maximum(high, splat(panel, latents[state, up]))
                    high = maximum(start, load(lane_points, origin + np.int64(up)))
                    there = add(there, subtract(high, start))
                    down = order[state, component * INTERVALS + INTERVALS - 1 - k]
                    start = minimum(low, splat(panel, latents[state, down]))
                    low = minimum(start, load(lane_points, origin + np.int64(down)))
                    back = add(back, subtract(start, low))
                largest_there = maximum(largest_there, there)
                largest_back = maximum(largest_back, back)
                total = add(total, add(there, back))
            largest = multiply(add(largest_there, largest_back), of_largest)
            store(panel, i * DEPTH + step, multiply_add(total, of_total, largest))


@njit(nogil=True)
def _weigh(panel: np.ndarray, count: int, rate: float, time: int, precision: Precision) -> None:
    """From distances to w, in place."""
    factor, lowest = splat(panel, -rate), splat(panel, math.log2(precision.floor))
    for step in range(DEPTH):
        shift = splat(panel, dither(time + step, precision))
        for slot in range(step, count * DEPTH, DEPTH):
            store(
                panel, slot, weight(multiply(load(panel, slot), factor), lowest, shift, precision)
            )
