"""The kernel on a table of weights, with no exp or log in the loop.

Column episodes sit in the lanes. For each pass, the weights against every row state in reach of the
band are gathered once into a panel, and every row episode then advances through it.
"""

import numpy as np

from temporal_vendi.core.compiling import compiled
from temporal_vendi.gak.backend import STEP_WEIGHT, Precision
from temporal_vendi.gak.lanes import transpose
from temporal_vendi.gak.recursion import DEPTH, advance, dither, keep_ended, start_front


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
            state_group = np.uint64(ids[np.uint64(start + i)] >> group_bits)
            needed_from[state_group] = min(needed_from[state_group], i - width)
            needed_until[state_group] = max(needed_until[state_group], i + width)
        front = start_front(fronts, front, width)

    out = np.zeros((len(rows), len(columns)))
    ends, sources = np.empty((DEPTH, lanes), panel.dtype), np.zeros(lanes, np.int64)
    for time in range(0, longest, DEPTH):
        for step in range(DEPTH):
            for lane in range(len(columns)):
                sources[lane] = ids[min(starts[lane] + time + step, stops[lane] - 1)] * states
            factor = (precision.step + dither(time + step, precision)) / STEP_WEIGHT
            for group in range(len(needed_from)):
                if needed_from[group] <= time + step <= needed_until[group]:
                    state = min(group * lanes, states - lanes)
                    slot = state * DEPTH + step
                    transpose(weights, sources, state, factor, precision.floor, panel, slot, DEPTH)
        front = 0
        for position, row in enumerate(rows):
            width, start = widths[row], offsets[row]
            length = offsets[row + 1] - start
            if time < length:
                advance(panel, ids, start, length, width, time, fronts, front, ends, precision)
                if time + DEPTH >= shortest:
                    keep_ended(ends, lengths, time, out, position)
            front += 2 * width + 2 * DEPTH
    return out
