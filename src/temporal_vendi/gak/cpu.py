"""The CPU back end: eight pairs at a time in SIMD lanes, with no exp or log in the loop.

Eight column episodes sit in the lanes. Their time is cut into slabs. For each slab, the weights
against every row state in reach of the band are gathered once into a panel, and every row episode
then advances through the slab, four time steps a pass, with the recursion held in registers.
"""

import numpy as np
from numba import njit

from temporal_vendi.core.compiling import compiled
from temporal_vendi.core.episodes import Episodes
from temporal_vendi.gak.backend import FLOOR, STEP_WEIGHT
from temporal_vendi.gak.lanes import LANES, add, load, multiply_add, splat, store, transpose

_DEPTH = 4  # time steps a pass: _advance is unrolled for it
_PASSES = 2  # passes a slab
_SLAB = _DEPTH * _PASSES


def weighted_gak(
    weights: np.ndarray, rows: Episodes, columns: Episodes, widths: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """See `Backend`."""
    out = np.zeros(wanted.shape)
    if weights.shape[1] < LANES:  # _gather reads LANES states at once
        weights = np.pad(weights, ((0, 0), (0, LANES - weights.shape[1])))
    state_count = weights.shape[1]
    panel = _aligned_empty(_PASSES * state_count * _DEPTH * LANES).reshape(_PASSES, -1)
    fronts = _aligned_empty(int((2 * widths + 2 * _DEPTH).sum()) * LANES)
    for first in range(0, len(columns), LANES):
        block = slice(first, first + LANES)
        active = np.flatnonzero(wanted[:, block].any(axis=1))
        if len(active):
            offsets = columns.offsets[first : first + LANES + 1]
            out[active, block] = _sweep(
                weights,
                rows.states,
                rows.offsets,
                widths,
                active,
                columns.states,
                offsets,
                panel,
                fronts,
            )
    return out


def _aligned_empty(size: int) -> np.ndarray:
    spare = np.empty(size + LANES)
    skip = -spare.ctypes.data % (8 * LANES) // 8
    return spare[skip : skip + size]


@compiled(nogil=True)
def _sweep(
    weights: np.ndarray,
    row_ids: np.ndarray,
    row_offsets: np.ndarray,
    widths: np.ndarray,
    active: np.ndarray,
    lane_ids: np.ndarray,
    lane_offsets: np.ndarray,
    panel: np.ndarray,
    fronts: np.ndarray,
) -> np.ndarray:
    """The `active` rows against up to LANES columns: (len(active), columns)."""
    lane_count = len(lane_offsets) - 1
    shortest, longest = len(lane_ids), 0
    for lane in range(lane_count):
        length = lane_offsets[lane + 1] - lane_offsets[lane]
        shortest, longest = min(shortest, length), max(longest, length)

    # The lane times between which each group of LANES row states can fall inside the band.
    needed_from = np.full(-(-weights.shape[1] // LANES), longest)
    needed_until = np.full(len(needed_from), -1)
    front = 0
    for row in active:
        width = widths[row]
        for i in range(row_offsets[row + 1] - row_offsets[row]):
            group = np.uint64(row_ids[row_offsets[row] + i] // LANES)
            needed_from[group] = min(needed_from[group], i - width)
            needed_until[group] = max(needed_until[group], i + width)
        for cell in range(2 * width + 2 * _DEPTH):
            store(fronts, front + cell, splat(1.0 if cell == width + _DEPTH - 1 else 0.0))
        front += 2 * width + 2 * _DEPTH

    out = np.zeros((len(active), lane_count))
    ends = np.empty((_DEPTH, LANES))
    for slab in range(0, longest, _SLAB):
        for part in range(_PASSES):
            time = slab + part * _DEPTH
            if time < longest:
                _gather(
                    weights, lane_ids, lane_offsets, time, needed_from, needed_until, panel[part]
                )
        front = 0
        for position, row in enumerate(active):
            width, start = widths[row], row_offsets[row]
            length = row_offsets[row + 1] - start
            for time in range(slab, min(slab + _SLAB, longest, length), _DEPTH):
                part = (time - slab) // _DEPTH * weights.shape[1]
                _advance(panel, part, row_ids, start, length, width, time, fronts, front, ends)
                if time + _DEPTH >= shortest:
                    for lane in range(lane_count):
                        last = lane_offsets[lane + 1] - lane_offsets[lane] - 1 - time
                        if 0 <= last < _DEPTH:
                            out[position, lane] = ends[last, lane]
            front += 2 * width + 2 * _DEPTH
    return out


@compiled(nogil=True)
def _gather(
    weights: np.ndarray,
    lane_ids: np.ndarray,
    lane_offsets: np.ndarray,
    time: int,
    needed_from: np.ndarray,
    needed_until: np.ndarray,
    part: np.ndarray,
) -> None:
    """Fill one pass of the panel, laid out [row state][step][lane]."""
    state_count = weights.shape[1]
    sources = np.zeros((_DEPTH, LANES), np.int64)
    for step in range(_DEPTH):
        for lane in range(len(lane_offsets) - 1):
            position = min(lane_offsets[lane] + time + step, lane_offsets[lane + 1] - 1)
            sources[step, lane] = lane_ids[position] * state_count
    for step in range(_DEPTH):
        for group in range(len(needed_from)):
            if needed_from[group] < time + _DEPTH and needed_until[group] >= time:
                state = min(group * LANES, state_count - LANES)
                transpose(weights, sources, step, state, part, state * _DEPTH + step, _DEPTH)


@njit(nogil=True, inline="always")
def _advance(
    panel: np.ndarray,
    part: int,
    row_ids: np.ndarray,
    start: int,
    length: int,
    width: int,
    time: int,
    fronts: np.ndarray,
    front: int,
    ends: np.ndarray,
) -> None:
    """Move one row episode's front on by _DEPTH lane times, and leave the last cells in `ends`.

    The front is stored relative to the band, so it slides back by _DEPTH as it is rewritten.
    """
    a, floor, zero = splat(STEP_WEIGHT), splat(FLOOR), splat(0.0)
    first, stop = max(0, time - width), min(length, time + _DEPTH + width)
    origin = front + width - time
    corner = load(fronts, origin + first + _DEPTH - 1)
    g0 = g1 = g2 = g3 = zero
    for i in range(first, stop):
        slot = (part + row_ids[np.uint64(start + i)]) * _DEPTH
        w0, w1 = load(panel, slot), load(panel, slot + 1)
        w2, w3 = load(panel, slot + 2), load(panel, slot + 3)
        lead = i - time
        if lead > width or lead < _DEPTH - 1 - width:
            w0 = w0 if abs(lead) <= width else zero
            w1 = w1 if abs(lead - 1) <= width else zero
            w2 = w2 if abs(lead - 2) <= width else zero
            w3 = w3 if abs(lead - 3) <= width else zero
        above = load(fronts, origin + i + _DEPTH)
        # Each g is added last, which keeps the chain from one i to the next short.
        n0 = multiply_add(w0, add(multiply_add(a, corner, above), g0), floor)
        n1 = multiply_add(w1, add(multiply_add(a, g0, n0), g1), floor)
        n2 = multiply_add(w2, add(multiply_add(a, g1, n1), g2), floor)
        n3 = multiply_add(w3, add(multiply_add(a, g2, n2), g3), floor)
        store(fronts, origin + i, n3)
        corner, g0, g1, g2, g3 = above, n0, n1, n2, n3
    store(ends, 0, g0)
    store(ends, 1, g1)
    store(ends, 2, g2)
    store(ends, 3, g3)
