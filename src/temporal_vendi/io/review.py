"""Check episodes against their own states: for padding, stray resets, counters and jumps."""

import numpy as np

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.io.boundaries import last_rows
from temporal_vendi.io.motion import BREAK, JUMP, Pace, are_ids, counts_up
from temporal_vendi.io.request import Request, option

_MOST = 0.8  # of the episodes, for a fault of the logger rather than a habit of the agent
_MOST_DIMENSIONS = 256  # that are searched for a counter


def reviewed(episodes: Episodes, request: Request) -> Episodes:
    """`episodes` hold (n, d) states."""
    episodes = _without_padding(episodes, request)
    if not are_ids(episodes.states):
        episodes = _without_resets(episodes, request)
        _warn_of_counters(episodes, request)
        _warn_of_jumps(episodes, request)
    return episodes


def _trimmed(episodes: Episodes, heads: np.ndarray, tails: np.ndarray) -> Episodes:
    parts = zip(episodes, heads, episodes.lengths - tails, strict=True)
    return Episodes.pack([episode[start:stop] for episode, start, stop in parts])


def _without_padding(episodes: Episodes, request: Request) -> Episodes:
    """Rows of one number that fill episodes to one length, and that a jump leads to."""
    states, lengths = episodes.states, episodes.lengths
    if len(episodes) < 2 or np.ptp(lengths) or lengths[0] < 3:
        return episodes
    batch = states.reshape(len(episodes), lengths[0], -1)
    for side in (batch, batch[:, ::-1]):
        filled = side[(side[:, -2:] == side[:, -1:, :1]).all(axis=(1, 2)), -1, 0]
        if len(tokens := np.unique(filled)) != 1:
            continue
        real = (side != tokens[0]).any(axis=2)
        counts = real.sum(axis=1)
        if not counts.all() or not real[:, 0].all():
            continue
        # A real state may equal the padding, as a start at the origin does.
        tails = real[:, ::-1].argmax(axis=1)
        padded = np.flatnonzero(tails)
        if are_ids(states):
            certain = tokens[0] < 0 <= side[real].min()
        else:
            pace = Pace(states, np.flatnonzero(_moves(batch)))
            gaps = pace.between(side[padded, -tails[padded] - 1], side[padded, -1])
            certain = (gaps > BREAK).mean() >= _MOST
        if certain:
            request.warnings.append(
                f"{len(padded):,} episodes are padded with rows of {tokens[0]:g}, which were left "
                "out: to be exact, store their `lengths` too"
            )
            return _trimmed(
                episodes, *((0 * tails, tails) if side is batch else (tails, 0 * tails))
            )
        if side is batch and tokens[0] in (0, -1):
            request.warnings.append(
                f"{len(filled):,} episodes end in rows of {tokens[0]:g}; if that is padding, pad "
                "with NaN or store their `lengths`"
            )
    return episodes


def _moves(batch: np.ndarray) -> np.ndarray:
    """(N, T) the steps of (N, T, d) states that are followed by another move."""
    moved = np.pad((batch[:, 1:] != batch[:, :-1]).any(axis=2), ((0, 0), (1, 2)))
    return moved[:, :-2] & moved[:, 1:-1] & moved[:, 2:]


def _without_resets(episodes: Episodes, request: Request) -> Episodes:
    """A vector environment resets at once, so a log can put a state in the wrong episode."""
    long = episodes.lengths > 3
    if long.sum() < 3:
        return episodes
    firsts, lasts = episodes.offsets[:-1][long], episodes.offsets[1:][long] - 1
    inner = ~last_rows(episodes.lengths)
    inner[firsts] = inner[lasts - 1] = False
    states, pace = episodes.states, Pace(episodes.states, np.flatnonzero(inner))
    closing, opening = pace.steps(lasts - 1), pace.steps(firsts)
    across = np.median(pace.between(states[lasts[:-1]], states[firsts[1:]]))
    for sizes, place, owner in ((closing, "last", "next"), (opening, "first", "previous")):
        if ((sizes > BREAK).mean() >= _MOST) and across < np.median(sizes) / 2:
            request.warnings.append(
                f"the {place} row of most episodes holds a state of the {owner} episode, as logs "
                "of a vector environment do, and was left out"
            )
            stray = np.zeros(len(episodes), int)
            stray[long] = (sizes > BREAK) | (np.arange(len(sizes)) > 0)
            return _trimmed(
                episodes, *((0 * stray, stray) if place == "last" else (stray, 0 * stray))
            )
    return episodes


def _warn_of_counters(episodes: Episodes, request: Request) -> None:
    width, last = episodes.states.shape[1], last_rows(episodes.lengths)
    if not 1 < width <= _MOST_DIMENSIONS or len(episodes) < 3:
        return
    dims = list(request.dims or range(width))
    counters = [dims[k] for k in range(width) if counts_up(episodes.states[:, k], last)]
    if 0 < len(counters) < width:
        request.warnings.append(
            f"state dimensions {counters} only count up through the file: if they are a clock, "
            f"leave them out with {option('dims', [k for k in dims if k not in counters])}"
        )


def _warn_of_jumps(episodes: Episodes, request: Request) -> None:
    starts = episodes.step_starts()
    jumps = starts[Pace(episodes.states, starts).steps()[starts] > JUMP]
    if len(jumps):
        request.warnings.append(
            f"{len(jumps):,} steps jump far more than the others, first at "
            f"{episodes.locate(jumps[0])}: check that the episodes end where the file says"
        )
