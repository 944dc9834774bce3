"""Check episodes against their own states: for padding, stray resets, counters and jumps."""

import numpy as np

from temporal_vendi.core.episodes import Episodes, Symbols, as_episodes
from temporal_vendi.core.rollouts import Rollouts, with_states
from temporal_vendi.io.layout.boundaries import last_rows
from temporal_vendi.io.layout.motion import BREAK, JUMP, Pace, are_ids, counts_up
from temporal_vendi.io.request import Request, option

_MOST = 0.8  # of the episodes, for a fault of the logger rather than a habit of the agent
_MOST_DIMENSIONS = 256  # that are searched for a counter


def finished(read: Rollouts, request: Request) -> Rollouts:
    """A reader's episodes as users get them. `read` is emptied, to hold the states only once."""
    if len(request.frame_shapes) > 1:
        raise ValueError(f"its frames have different shapes: {sorted(request.frame_shapes)}")
    if request.frame_shapes:
        (shape,) = request.frame_shapes
        rollouts = with_states(read, (episode.reshape(-1, *shape) for episode in read))
        rollouts.state += ", as frames"
        for number, episode in enumerate(rollouts):
            if not len(episode) or (episode.dtype.kind == "f" and not np.isfinite(episode).all()):
                raise ValueError(f"episode {number} is empty, or holds NaN or an infinite value")
    elif isinstance(episodes := as_episodes(read), Symbols):
        rollouts = with_states(read, (episode.astype(object, copy=False) for episode in read))
        rollouts.state += ", as strings"
    else:
        facts = with_states(read, ())
        read.clear()
        read._order.clear()
        if not request.is_reviewed:
            episodes = _reviewed(episodes, facts, request)
        episodes, facts.state = _with_ids(episodes, facts.state)
        rollouts = with_states(facts, episodes)
    rollouts.dims = rollouts.dims or list(map(int, () if request.dims is None else request.dims))
    rollouts.sources = request.sources
    rollouts.warnings = list(dict.fromkeys(request.warnings))
    rollouts.reasons = list(dict.fromkeys(request.reasons))
    return rollouts


def _with_ids(episodes: Episodes, state: str) -> tuple[Episodes, str]:
    """The episodes and their description, with one whole number a step taken as a state id."""
    states = episodes.states.reshape(len(episodes.states), -1)
    if states.shape[1] == 1 and (states % 1 == 0).all() and np.abs(states).max() < 2**62:
        states, state = states[:, 0].astype(np.int64), f"{state}, as state ids"
    return episodes.with_states(states), state


def _reviewed(episodes: Episodes, facts: Rollouts, request: Request) -> Episodes:
    """`episodes` hold (n, d) states. What is cut from them is cut from the `facts` too."""
    episodes = _without_padding(episodes, facts, request)
    if not are_ids(episodes.states):
        episodes = _without_resets(episodes, facts, request)
        _warn_of_counters(episodes, request)
        _warn_of_jumps(episodes, request)
    return episodes


def _trimmed(episodes: Episodes, heads: np.ndarray, tails: np.ndarray) -> Episodes:
    parts = zip(episodes, heads, episodes.lengths - tails, strict=True)
    return Episodes.pack([episode[start:stop] for episode, start, stop in parts])


def _trim_facts(facts: Rollouts, heads: np.ndarray, tails: np.ndarray) -> None:
    for steps in (facts.actions, facts.rewards):
        steps[:] = [values[heads[k] : len(values) - tails[k]] for k, values in enumerate(steps)]
    facts.returns = [float(rewards.sum()) for rewards in facts.rewards] or facts.returns


def _without_padding(episodes: Episodes, facts: Rollouts, request: Request) -> Episodes:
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
            cuts = (0 * tails, tails) if side is batch else (tails, 0 * tails)
            _trim_facts(facts, *cuts)
            return _trimmed(episodes, *cuts)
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


def _without_resets(episodes: Episodes, facts: Rollouts, request: Request) -> Episodes:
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
            if place == "last":  # the reward on that row is still this episode's
                return _trimmed(episodes, 0 * stray, stray)
            _trim_facts(facts, stray, 0 * stray)
            return _trimmed(episodes, stray, 0 * stray)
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
