"""The recursion of `backend` in SIMD lanes, for one row episode against an episode in each lane.

A pass moves on by DEPTH times of the lanes. Its panel is laid out [row state][step][lane].
"""

import math
from typing import Any

import numpy as np
from numba import njit

from temporal_vendi.gak.backend import Precision
from temporal_vendi.gak.lanes import (
    add,
    exponent_of,
    load,
    mantissa_of,
    maximum,
    multiply,
    multiply_add,
    nearest_whole,
    power_of_two,
    splat,
    store,
    subtract,
)

DEPTH = 4  # `advance` is unrolled for it
NEVER = 1e300  # bits: a cost this high is infinite
_GOLDEN = (math.sqrt(5) - 1) / 2


@njit(nogil=True, inline="always")
def dither(time: int, precision: Precision) -> float:
    return ((time * _GOLDEN) % 1 - 0.5) * precision.dither


@njit(nogil=True)
def _near_weight(bits: Any, shift: Any, precision: Precision) -> Any:
    """a * 2^bits + shift, for at most half a bit."""
    series = splat(bits, precision.series[0])
    for k in range(1, len(precision.series)):
        series = multiply_add(series, bits, splat(bits, precision.series[k]))
    return add(multiply_add(series, bits, shift), splat(bits, precision.step))


@njit(nogil=True)
def weight(gain: Any, lowest: Any, shift: Any, precision: Precision) -> Any:
    """w, from minus the cost in bits."""
    gain = maximum(gain, lowest)
    whole = nearest_whole(gain)
    return multiply(_near_weight(subtract(gain, whole), shift, precision), power_of_two(whole))


@njit(nogil=True, inline="always")
def start_front(fronts: np.ndarray, front: int, width: int) -> int:
    """Returns where the next front starts."""
    for cell in range(2 * width + 2 * DEPTH):
        store(fronts, front + cell, splat(fronts, 1.0 if cell == width + DEPTH - 1 else 0.0))
    return front + 2 * width + 2 * DEPTH


@njit(nogil=True, inline="always")
def keep_ended(ends: np.ndarray, lengths: np.ndarray, time: int, out: np.ndarray, row: int) -> None:
    """Copy the last cell of each lane whose episode ends in the pass at `time`."""
    for lane in range(len(lengths)):
        if 0 <= lengths[lane] - 1 - time < DEPTH:
            out[row, lane] = ends[lengths[lane] - 1 - time, lane]


@njit(nogil=True, inline="always")
def advance(
    panel: np.ndarray,
    row_ids: np.ndarray,
    start: int,
    length: int,
    width: int,
    time: int,
    fronts: np.ndarray,
    front: int,
    ends: np.ndarray,
    precision: Precision,
) -> None:
    """One pass over a panel of weights, which leaves each step's last cell in `ends`.

    The front is stored relative to the band, so it slides back by DEPTH as it is rewritten.
    """
    a, floor, zero = splat(panel, precision.step), splat(panel, precision.floor), splat(panel, 0)
    first, stop = max(0, time - width), min(length, time + DEPTH + width)
    # Between these row states, all the steps lie in the band.
    inner = min(stop, max(first, time + DEPTH - 1 - width))
    outer = max(inner, min(stop, time + width + 1))
    origin = front + width - time
    cells = load(fronts, origin + first + DEPTH - 1), zero, zero, zero, zero
    for i in range(first, inner):
        weights = _in_band(_weights(panel, row_ids[np.uint64(start + i)]), i - time, width)
        cells = _next_cells(cells, weights, load(fronts, origin + i + DEPTH), a, floor)
        store(fronts, origin + i, cells[DEPTH])
    for i in range(inner, outer):
        weights = _weights(panel, row_ids[np.uint64(start + i)])
        cells = _next_cells(cells, weights, load(fronts, origin + i + DEPTH), a, floor)
        store(fronts, origin + i, cells[DEPTH])
    for i in range(outer, stop):
        weights = _in_band(_weights(panel, row_ids[np.uint64(start + i)]), i - time, width)
        cells = _next_cells(cells, weights, load(fronts, origin + i + DEPTH), a, floor)
        store(fronts, origin + i, cells[DEPTH])
    for step in range(DEPTH):
        store(ends, step, cells[step + 1])


@njit(nogil=True, inline="always")
def _weights(panel: np.ndarray, state: int) -> tuple[Any, ...]:
    slot = state * DEPTH
    return load(panel, slot), load(panel, slot + 1), load(panel, slot + 2), load(panel, slot + 3)


@njit(nogil=True)
def _in_band(weights: tuple[Any, ...], lead: int, width: int) -> tuple[Any, ...]:
    w0, w1, w2, w3 = weights
    return (
        w0 if abs(lead) <= width else splat(w0, 0),
        w1 if abs(lead - 1) <= width else splat(w0, 0),
        w2 if abs(lead - 2) <= width else splat(w0, 0),
        w3 if abs(lead - 3) <= width else splat(w0, 0),
    )


@njit(nogil=True)
def _next_cells(
    cells: tuple[Any, ...], weights: tuple[Any, ...], above: Any, a: Any, floor: Any
) -> tuple[Any, ...]:
    """The front's cell and each step's, one row state on."""
    corner, g0, g1, g2, g3 = cells
    # Each g is added last, which keeps the chain from one row state to the next short.
    n0 = multiply_add(weights[0], add(multiply_add(a, corner, above), g0), floor)
    n1 = multiply_add(weights[1], add(multiply_add(a, g0, n0), g1), floor)
    n2 = multiply_add(weights[2], add(multiply_add(a, g1, n1), g2), floor)
    n3 = multiply_add(weights[3], add(multiply_add(a, g2, n2), g3), floor)
    return above, n0, n1, n2, n3


@njit(nogil=True)
def _below(mantissa: Any, exponent: Any, top: Any) -> Any:
    return multiply(mantissa, power_of_two(maximum(subtract(exponent, top), splat(top, -900))))


@njit(nogil=True)
def advance_unbounded(
    panel: np.ndarray,
    rate: float,
    length: int,
    width: int,
    time: int,
    mantissas: np.ndarray,
    exponents: np.ndarray,
    ends: np.ndarray,
    precision: Precision,
) -> None:
    """One pass over a panel of distances, which leaves log2 of each step's last cell in `ends`.

    Each cell has an exponent of its own, in a second float, so none underflows. That is as exact
    as sums of logarithms, with one exp a cell in place of two and a log. Row state i is at i + 1.
    """
    a, zero, one = splat(panel, precision.step), splat(panel, 0), splat(panel, 1)
    never, first = splat(panel, -NEVER), max(0, time - width)
    for step in range(min(DEPTH, length - time)):
        low, high = max(0, time + step - width), min(length, time + step + width + 1)
        corner, corner_exponent = load(mantissas, low), load(exponents, low)
        left, exponent = one, never
        store(exponents, low, never)
        for i in range(low, high):
            distance = load(panel, (i - first) * DEPTH + step)
            gain = maximum(multiply(distance, splat(panel, -rate)), never)
            whole = nearest_whole(gain)
            above, above_exponent = load(mantissas, i + 1), load(exponents, i + 1)
            top = maximum(maximum(corner_exponent, above_exponent), exponent)
            total = multiply_add(
                a, _below(corner, corner_exponent, top), _below(above, above_exponent, top)
            )
            total = add(total, _below(left, exponent, top))
            total = multiply(total, _near_weight(subtract(gain, whole), zero, precision))
            left = mantissa_of(total)
            exponent = maximum(add(add(top, whole), exponent_of(total)), never)
            store(mantissas, i + 1, left)
            store(exponents, i + 1, exponent)
            corner, corner_exponent = above, above_exponent
        if high == length:
            for lane in range(ends.shape[1]):
                ends[step, lane] = exponents[high, lane] + math.log2(mantissas[high, lane])
