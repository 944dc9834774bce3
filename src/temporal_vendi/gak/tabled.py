"""The kernel on a table of weights, with no exp or log in the loop.

Column episodes sit in the lanes. Their time is cut into slabs. For each slab, the weights against
every row state in reach of the band are gathered once into a panel, and every row episode then
advances through the slab.
"""

import numpy as np

from temporal_vendi.core.compiling import compiled
from temporal_vendi.gak.backend import STEP_WEIGHT, Precision
from temporal_vendi.gak.lanes import transpose
from temporal_vendi.gak.recursion import DEPTH, advance, dither, start_front

PASSES = 2  # a slab


@compiled(nogil=True)
def sweep(
    weights: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    widths: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    panel: np.ndarray,
    fronts: np.ndarray,
    precision: Precision,
) -> np.ndarray:
    """(R, C) values of G, for at most as many columns as lanes."""
    lanes, states = panel.shape[1], weights.shape[1]
    starts, stops = offsets[columns], offsets[columns + 1]
    lengths = stops - starts
    shortest, longest = lengths.min(), lengths.max()

    # The lane times between which each group of row states can fall inside the band.
    needed_from = np.full(-(-states // lanes), longest)
    needed_until = np.full(len(needed_from), -1)
    front, group_bits = 0, 3 if lanes == 8 else 4
    for row in rows:
        width, start = widths[row], offsets[row]
        for i in range(offsets[row + 1] - start):
            own = np.uint64(ids[np.uint64(start + i)] >> group_bits)
            needed_from[own] = min(needed_from[own], i - width)
            needed_until[own] = max(needed_until[own], i + width)
        front = start_front(fronts, front, width)

    out = np.zeros((len(rows), len(columns)))
    ends, sources = np.empty((DEPTH, lanes), panel.dtype), np.zeros(lanes, np.int64)
    slab_size = len(panel) // states
    for slab in range(0, longest, slab_size):
        for step in range(min(slab_size, longest + DEPTH - slab)):
            time = slab + step
            for lane in range(len(columns)):
                sources[lane] = ids[min(starts[lane] + time, stops[lane] - 1)] * states
            factor = (precision.step + dither(time, precision)) / STEP_WEIGHT
            for group in range(len(needed_from)):
                if needed_from[group] <= time <= needed_until[group]:
                    state = min(group * lanes, states - lanes)
                    slot = (step // DEPTH * states + state) * DEPTH + step % DEPTH
                    transpose(weights, sources, state, factor, precision.floor, panel, slot, DEPTH)
        front = 0
        for position, row in enumerate(rows):
            width, start = widths[row], offsets[row]
            length = offsets[row + 1] - start
            for time in range(slab, min(slab + slab_size, longest, length), DEPTH):
                part = (time - slab) // DEPTH * states
                advance(
                    panel, part, ids, start, length, width, time, fronts, front, ends, precision
                )
                if time + DEPTH >= shortest:
                    for lane in range(len(columns)):
                        if 0 <= lengths[lane] - 1 - time < DEPTH:
                            out[position, lane] = ends[lengths[lane] - 1 - time, lane]
            front += 2 * width + 2 * DEPTH
    return out
