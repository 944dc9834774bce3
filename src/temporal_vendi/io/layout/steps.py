"""Rows that are steps: from their keys and flags to episodes."""

import numpy as np

from temporal_vendi.core.names import listed
from temporal_vendi.io.layout import boundaries
from temporal_vendi.io.layout.boundaries import Cut, Rows, as_flags
from temporal_vendi.io.layout.columns import column_roles
from temporal_vendi.io.layout.keys import Keys
from temporal_vendi.io.names import FLAG_ROLES, Role
from temporal_vendi.io.request import option
from temporal_vendi.io.table import Table


class Layout:
    """How a table marks its episodes. `names` are the columns that this takes."""

    def __init__(self, table: Table, open_ended: bool = False) -> None:
        """open_ended: the next states may be all that marks the ends."""
        self.table, self._request = table, table.request
        self.roles = column_roles(table)
        self.keys = Keys(table, self.roles)
        flags = [n for n, kind in self.roles.items() if kind in FLAG_ROLES]
        self.flags = [n for n in flags if n not in self.keys.names and table.kind(n) != "empty"]
        self.names = self.keys.names + self.flags
        self._has_ends = self.flags or open_ended or table.request.whole or table.request.max_steps

    def arranged(self, states: np.ndarray) -> tuple[np.ndarray, Rows]:
        """(n,) the rows' order, and in that order their flags. The caller adds the states."""
        keys = self.keys
        if self.table.names[:4] == [*"0123"] and not (keys.episode or self._request.columns):
            self._check_tracks()
        if not (keys.episode or keys.steps or self._has_ends):
            raise self._unmarked()
        order, last = keys.arranged(states)
        terminals, timeouts, starts = (self._flag(kind, order) for kind in FLAG_ROLES)
        rows = Rows(states[:0], None, last, terminals, timeouts, starts, order)
        if not keys.episode:
            self._request.reasons += [f"{listed(self.flags)} marks the episodes"] * bool(self.flags)
            if keys.times is not None and not self._request.tracks:
                self._add_restarts(rows, keys.times[order], order)
        return order, rows

    def _check_tracks(self) -> None:
        """With no header, ETH's and MOT's rows begin with a frame and a track."""
        table, steps = self.table, {}
        for track, frame in ("10", "01") if all(map(table.is_whole, "01")) else ():
            order = np.lexsort((table.numbers(frame), table.numbers(track)))
            order = order if table.files is None else order[table.files[order] == 0]
            same, gaps, moves = (np.diff(table.numbers(n)[order]) for n in (track, frame, "2"))
            if (same := same == 0).mean() > 0.5 and gaps[same].all():
                given = f"--episode-column {track} --step-column {frame}"
                steps[given] = np.abs(moves[same]).mean()
        if steps:
            given = min(steps, key=steps.__getitem__)
            boxes = " --columns 2,3,4,5" * (len(table.names) in (9, 10))  # of MOT
            raise ValueError(
                "it has no header, and columns 0 and 1 seem to number frames and tracks: choose "
                f"--columns if they are state, or else give {given}{boxes}"
            )

    def _unmarked(self) -> ValueError:
        names = self.keys.with_role(Role.AGENT, Role.RUN, Role.LABEL, Role.INDEX, Role.UNKNOWN)
        names = [name for name in names if name and not name.isdecimal()]
        example = f", as in {option('episode-column', names[:1])}" if names else ""
        return ValueError(
            "no column says which episode a row belongs to: it needs a header with a column such "
            f"as 'episode' or 'done', or name one of {listed(self.table.names)} with "
            f"--episode-column{example}"
        )

    def _flag(self, wanted: Role, order: np.ndarray) -> np.ndarray | None:
        found = []
        for name in (name for name in self.flags if self.roles[name] is wanted):
            try:
                found.append(as_flags(name, self.table.numbers(name, blank="0"), len(order)))
            except ValueError:
                if not self.keys.episode:  # otherwise the flags are only a check
                    raise
        return np.any(found, axis=0)[order] if found else None

    def _add_restarts(self, rows: Rows, times: np.ndarray, order: np.ndarray) -> None:
        """A step column that goes back to its first value marks an end, flagged or not."""
        back = np.append(np.diff(times) <= 0, False) & ~rows.last
        places = np.flatnonzero(back & ~rows.ends)
        if (wrong := (times[places + 1] != times.min()) | (times[places] == times.min())).any():
            place = self.table.where(order[places[wrong.argmax()] + 1])
            raise ValueError(
                f"{place}: {self.keys.steps[0]} goes back or repeats with no end flag before it, "
                f"and {self._unmarked()}. If k tracks take strict turns, give --tracks k"
            )
        if len(places):
            self._request.reasons.append(f"an episode ends where {self.keys.steps[0]} starts again")
            rows.timeouts = rows.flagged(rows.timeouts, back, rows.last)
        elif not self._has_ends:
            raise self._unmarked()

    def cut(self, rows: Rows) -> Cut:
        request, keys = self._request, self.keys
        request.has_steps |= bool(keys.steps) or bool(rows.ends[rows.last].all())
        if request.tracks and request.tracks > 1:
            rows = boundaries.in_turns(rows, request.tracks)
        is_d4rl = "terminals" in self.flags and not self.table.has_states
        if not (is_d4rl or request.is_buffer or (keys.episode and keys.steps)):
            boundaries.check_turns(rows, request)
        if keys.are_unique and rows.ends[rows.last].any():
            rows = boundaries.last_copies(rows, request)
        is_one = request.whole and not (request.max_steps or request.is_buffer)
        if keys.episode or (is_one and not (rows.ends & ~rows.last).any()):
            request.reasons += ["each file is an episode"] * (not keys.episode)
            return boundaries.cut_tracks(rows, request)
        return boundaries.cut_at_flags(rows, request)
