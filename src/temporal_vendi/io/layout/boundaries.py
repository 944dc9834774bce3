"""Where episodes end in rows that are in order, and whether they really do."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from temporal_vendi.core import limits
from temporal_vendi.core.episodes import Episodes
from temporal_vendi.io.layout.motion import BREAK, JUMP, Pace, alternating_tracks, are_ids
from temporal_vendi.io.request import Request

_SAME = 0.01  # of a usual step, which allows for rounding
_NEARLY = 0.8  # of the shortest episode: an unflagged tail of this length is likely whole


class Cut(NamedTuple):
    """Episodes, and the numbers of the rows that each came from."""

    episodes: list[np.ndarray]
    rows: Episodes


@dataclass
class Rows:
    """n rows of one or more tracks, one track after another.

    states, following: (n, d), and the next state of each row if the source has it.
    last: (n,) marks each track's last row. terminals, timeouts, starts: (n,) flags, or None.
    numbers: (n,) each row's number in the source, if they are not in its order.
    """

    states: np.ndarray
    following: np.ndarray | None
    last: np.ndarray
    terminals: np.ndarray | None = None
    timeouts: np.ndarray | None = None
    starts: np.ndarray | None = None
    numbers: np.ndarray | None = None

    def taken(self, order: np.ndarray, last: np.ndarray) -> "Rows":
        parts = {name: None if part is None else part[order] for name, part in vars(self).items()}
        numbers = order if self.numbers is None else self.numbers[order]
        return Rows(**parts | {"last": last, "numbers": numbers})  # type: ignore[arg-type]

    def flagged(self, *flags: np.ndarray | None) -> np.ndarray:
        given = (flag for flag in flags if flag is not None)
        return reduce(np.logical_or, given, np.zeros(len(self.last), bool))

    @property
    def ends(self) -> np.ndarray:
        return self.flagged(self.terminals, self.timeouts, self.before_starts)

    @property
    def before_starts(self) -> np.ndarray | None:
        return None if self.starts is None else np.append(self.starts[1:], False) & ~self.last

    def pace(self) -> Pace:
        return Pace(self.states, np.flatnonzero(~(self.ends | self.last)))


def last_rows(lengths: np.ndarray | list[int]) -> np.ndarray:
    """(n,) marks the last row of each of some tracks."""
    last = np.zeros(np.sum(lengths, dtype=int), bool)
    last[np.cumsum(lengths, dtype=int) - 1] = True
    return last


def as_flags(name: str, values: np.ndarray, rows: int) -> np.ndarray:
    if values.size != rows or not ((values == 0) | (values == 1)).all():
        raise ValueError(f"{name} must hold one true or false for each of the {rows:,} states")
    return values.reshape(-1).astype(bool)


def check_turns(rows: Rows, request: Request) -> None:
    """Refuse rows that belong to several agents or environments in turn."""
    if request.frame_shapes:
        return
    if rows.following is not None and _breaks(rows, rows.pace()).mean() < 0.5:
        return
    if request.tracks == 1 or not (count := alternating_tracks(rows.states, rows.ends | rows.last)):
        return
    raise ValueError(
        f"the rows seem to alternate between {count} tracks, such as agents or environments: name "
        f"the columns that tell them apart with --episode-column, or give --tracks "
        f"{count * (request.tracks or 1)} if they take strict turns, or --tracks 1 if they do not"
    )


def in_turns(rows: Rows, count: int) -> Rows:
    """Each track as `count` tracks, whose rows take turns."""
    track = np.cumsum(rows.last) - rows.last
    position = np.arange(len(track)) - np.searchsorted(track, track)
    if ((position[rows.last] + 1) % count).any():
        raise ValueError(f"the rows cannot be shared evenly among {count} tracks")
    keys = track * count + position % count
    order = np.argsort(keys, kind="stable")
    return rows.taken(order, np.diff(keys[order], append=-1) != 0)


def cut_tracks(rows: Rows, request: Request) -> Cut:
    """Each track is an episode. A flag inside one ends it only where the state jumps too."""
    inside = rows.ends & ~rows.last & ~np.append(rows.last[1:], True)
    pace = rows.pace() if inside.any() or rows.following is not None else None
    if pace and not are_ids(rows.states):
        inside |= _breaks(rows, pace)
        inside[inside] = pace.steps(np.flatnonzero(inside)) > BREAK
        if inside.any():
            request.warnings.append(
                f"{inside.sum():,} end flags or breaks lie inside an episode where the state "
                "jumps, and were taken as ends: check how the episodes are numbered"
            )
            return _episodes(rows, rows.last | inside, pace)
    return _episodes(rows, rows.last, pace)


def cut_at_flags(rows: Rows, request: Request, whole: bool = False, buffer: bool = False) -> Cut:
    """Episodes by the flags, and by breaks in the next states.

    whole: a track with no end inside it is one episode.
    buffer: the tracks were cut off when a buffer was full.
    """
    pace, last = rows.pace(), rows.last
    breaks = _breaks(rows, pace)
    lost = breaks & ~rows.ends
    if lost.sum() > max(1, (~rows.ends).sum() / 2):
        raise ValueError(
            "most rows do not go on from the next state of the row before, so they are not in the "
            "order of play: sampled or shuffled transitions have no episodes"
        )
    if lost.any():
        (request.warnings if buffer else request.reasons).append(
            f"{lost.sum():,} episodes have no end flag, and end where the next state breaks off"
        )
    ends = _ends(rows, rows.flagged(rows.timeouts, rows.before_starts, breaks), pace, request)
    stops = np.flatnonzero(ends | last) + 1
    lengths, finished = np.diff(stops, prepend=0), ends[stops - 1]
    opens_track = np.append(True, last[stops[:-1] - 1])
    begun = np.ones(len(stops), bool) if rows.starts is None else rows.starts[stops - lengths]
    begun |= ~opens_track
    kept = finished & begun
    if whole:
        kept |= opens_track & last[stops - 1]
    if kept.any() and (rows.starts is not None or lost.any()):  # no flag can mark the very end
        enough = lengths[kept].max() if buffer else _NEARLY * lengths[kept].min()
        kept |= begun & (lengths >= enough)
    if not kept.any():
        raise ValueError("no end flag is set, so the rows cannot be split into episodes")
    if (count := lengths[~kept].sum()) and kept[:-1].all():
        request.warnings.append(
            f"the last {count:,} rows are an unfinished episode and were left out: to keep them, "
            "flag the last row as an end"
        )
    elif count:
        request.warnings.append(
            f"{count:,} rows belong to {(~kept).sum():,} episodes whose start or end is missing, "
            "and were left out"
        )
    episodes, numbers = _episodes(rows, ends | last, pace)
    numbers = Episodes(numbers.states[kept.repeat(lengths)], np.append(0, np.cumsum(lengths[kept])))
    return Cut([episodes[k] for k in np.flatnonzero(kept)], numbers)


def _breaks(rows: Rows, pace: Pace) -> np.ndarray:
    """(n,) the rows whose next state is not the state of the row after them."""
    if rows.following is None:
        return np.zeros(len(rows.last), bool)
    gaps = pace.between(rows.following[:-1], rows.states[1:])
    return np.append(gaps > (0 if are_ids(rows.states) else _SAME), False) & ~rows.last


def _ends(rows: Rows, certain: np.ndarray, pace: Pace, request: Request) -> np.ndarray:
    """Terminal flags on consecutive rows mark a stay at the goal, as in D4RL's antmaze."""
    terminals = rows.flagged(rows.terminals)
    repeated = terminals & np.append(terminals[1:], False) & ~certain & ~rows.last
    if not repeated.any():
        return terminals | certain
    sizes = np.append(pace.steps(), np.inf)
    repeated &= sizes <= JUMP
    if repeated.any() and rows.following is None:
        request.warnings.append(
            "end flags on consecutive rows were read as the end of one episode: if they are "
            "episodes of one step, store an episode number, and if k environments take turns, give "
            "--tracks k"
        )
    ends = terminals & ~repeated
    if repeated.any() and certain.any():  # the agent walks on through the goal
        ends &= (sizes > 2) | rows.last
    return ends | certain


def _episodes(rows: Rows, ends: np.ndarray, pace: Pace | None) -> Cut:
    stops = np.flatnonzero(ends) + 1
    limits.check_episode_count(len(stops))
    episodes = [rows.states[a:b] for a, b in zip([0, *stops[:-1]], stops, strict=True)]
    numbers = np.arange(len(ends)) if rows.numbers is None else rows.numbers
    sources = Episodes(numbers, np.append(0, stops))
    if rows.following is None or pace is None:
        return Cut(episodes, sources)
    # d4rl.qlearning_dataset, and a log of a vector environment, put the reset state there.
    finals, closing = rows.following[stops - 1], rows.last[stops - 1]
    jumps = are_ids(finals) | (pace.between(rows.states[stops - 1], finals) > BREAK)
    resets = jumps & (finals == rows.states[stops % len(ends)]).all(axis=1)
    resets |= jumps & closing & rows.ends[stops - 1] & resets.any()
    ended = [
        episode if reset else np.vstack([episode, final])
        for episode, final, reset in zip(episodes, finals, resets, strict=True)
    ]
    return Cut(ended, sources)
