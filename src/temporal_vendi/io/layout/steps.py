"""Rows that are steps: from their keys and flags to episodes."""

import numpy as np

from temporal_vendi.core.names import listed
from temporal_vendi.io.layout.boundaries import (
    Cut,
    Rows,
    as_flags,
    check_turns,
    cut_at_flags,
    cut_tracks,
    in_turns,
)
from temporal_vendi.io.layout.columns import column_roles
from temporal_vendi.io.layout.keys import Keys
from temporal_vendi.io.names import FLAG_ROLES, Role
from temporal_vendi.io.request import Request, option
from temporal_vendi.io.table import MemoryTable, Table


class Layout:
    """How a table marks its episodes. `names` are the columns that this takes."""

    def __init__(self, table: Table, request: Request, open_ended: bool = False) -> None:
        """open_ended: the next states may be all that marks the ends."""
        self.table, self._request, self._open_ended = table, request, open_ended
        self.roles = column_roles(table)
        self.keys = Keys(table, self.roles, request)
        self.flags = [
            name
            for name, kind in self.roles.items()
            if kind in FLAG_ROLES and name not in self.keys.names and table.kind(name) != "empty"
        ]
        self.names = self.keys.names + self.flags

    @property
    def is_marked(self) -> bool:
        marks = self.keys.episode or self.flags or self.keys.steps
        return bool(marks or self._open_ended or self._request.whole)

    def episodes(self, rows: Rows) -> Cut:
        order, flagged = self.arranged(rows.states)
        ordered = rows.taken(order, flagged.last)
        flagged.states, flagged.following = ordered.states, ordered.following
        return self.cut(flagged)

    def arranged(self, states: np.ndarray) -> tuple[np.ndarray, Rows]:
        """(n,) the rows' order, and in that order their flags. The caller adds the states."""
        if not self.is_marked:
            raise self.unmarked()
        order, last = self.keys.arranged(states)
        rows = Rows(states[:0], None, last, *(self._flag(kind, order) for kind in FLAG_ROLES))
        rows.numbers = order
        if not self.keys.episode:
            self._request.reasons += [f"{listed(self.flags)} marks the episodes"] * bool(self.flags)
            if self.keys.times is not None and not self._request.tracks:
                self._add_restarts(rows, self.keys.times, order)
        return order, rows

    def unmarked(self) -> ValueError:
        roles = (Role.AGENT, Role.RUN, Role.LABEL, Role.INDEX, Role.UNKNOWN)
        names = [name for kind in roles for name in self.roles if self.roles[name] is kind and name]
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
        if not (unflagged := back & ~rows.ends).any():
            if self.flags or self._open_ended or self._request.whole:
                return
            raise self.unmarked()
        places = np.flatnonzero(unflagged)
        wrong = (times[places + 1] != times.min()) | (times[places] == times.min())
        if wrong.any():
            place = self.table.where(order[places[wrong.argmax()] + 1])
            raise ValueError(
                f"{place}: {self.keys.steps[0]} goes back or repeats with no end flag before it, "
                f"and {self.unmarked()}. If k tracks take strict turns, give --tracks k"
            )
        self._request.reasons.append(f"an episode ends where {self.keys.steps[0]} starts again")
        rows.timeouts = rows.flagged(rows.timeouts, back, rows.last)

    def cut(self, rows: Rows) -> Cut:
        request = self._request
        if request.tracks and request.tracks > 1:
            rows = in_turns(rows, request.tracks)
        is_d4rl = "terminals" in self.flags and isinstance(self.table, MemoryTable)
        if not is_d4rl and (self.keys.times is None or not self.keys.episode):
            check_turns(rows, request)
        if self.keys.episode:
            return cut_tracks(rows, request)
        if request.whole and not (rows.ends & ~rows.last).any():
            request.reasons.append("each file is an episode")
            return cut_tracks(rows, request)
        return cut_at_flags(rows, request, request.whole)
