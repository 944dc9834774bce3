"""Which rows of a table are which episode, and in what order."""

from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa

from temporal_vendi.core.names import listed, plain
from temporal_vendi.io import cells
from temporal_vendi.io.layout.motion import BREAK, Pace, are_ids
from temporal_vendi.io.names import FLAG_ROLES, Role
from temporal_vendi.io.request import Request, option
from temporal_vendi.io.table import Table

MARK_ROLES = (Role.EPISODE, Role.RUN, Role.AGENT, Role.STEP, Role.CLOCK, *FLAG_ROLES)
_LABELS = (Role.LABEL, Role.UNKNOWN, Role.INDEX, Role.GOAL, Role.TRAINING, Role.RUN, Role.AGENT)


def combined(keys: list[np.ndarray], count: int) -> np.ndarray:
    """(n,) one code for each combination of some (n,) codes, ranked by the first of them."""
    code = keys[0] if keys else np.zeros(count, np.int64)
    for key in keys[1:]:
        code = code * (int(key.max()) + 1) + key
        if code.max() > count:
            code = np.unique(code, return_inverse=True)[1]
    return code


class Keys:
    """The columns that tell a table's episodes or tracks apart, and the one that orders them."""

    def __init__(self, table: Table, roles: dict[str, Role], request: Request) -> None:
        self._table, self._roles, self._request = table, roles, request
        given = list(request.episode_columns)
        if len(given) > 1 and ",".join(given) in table.names:
            given = [",".join(given)]
        self.given = [table.named(name) for name in given]
        self._step = [table.named(request.step_column)] if request.step_column else []
        self.episode = self.given or self._with(Role.EPISODE)
        self._runs, self._agents = (
            [] if self.given else self._with(r) for r in (Role.RUN, Role.AGENT)
        )
        self.steps = self._step or self._with(Role.STEP)
        self._clocks = [] if self.steps else self._with(Role.CLOCK)
        self._index = [] if self.steps else self._with(Role.INDEX)[:1]
        self.names = [*self.episode, *self._runs, *self._agents, *self.steps, *self._clocks]
        self._used: list[str] = []
        self.times: np.ndarray | None = None  # in the rows' new order, if a step column gave it

    def _with(self, wanted: Role) -> list[str]:
        table, taken = self._table, [*self.given, *self._step]
        found = [name for name, kind in self._roles.items() if kind is wanted and name not in taken]
        unusable = ("empty", "list", "text") if wanted is Role.STEP else ("empty", "list")
        return [name for name in found if table.kind(name) not in unusable]

    @cached_property
    def codes(self) -> np.ndarray:
        """(n,) each row's episode or track, before agents are told apart."""
        table = self._table
        runs = [codes for name in self._runs if (codes := self._labels(name)) is not None]
        if not self.episode:  # a seed for each episode, or a column that is only noise
            runs = [codes for codes in runs if codes.max() < len(codes) / 2]
        self._used = [*(self._runs if any(codes.any() for codes in runs) else []), *self.episode]
        episodes = [table.codes(name) for name in self.episode]
        if not self.given and len(episodes) > 1:
            counts = {_count(c) for c in (*episodes, combined(episodes, len(table)))}
            if len(counts) > 1:
                raise ValueError(
                    f"{' or '.join(self.episode)} could be the episode: choose "
                    f"{option('episode-column', self.episode[:1])}, another, or "
                    f"{option('episode-column', self.episode)} for all together"
                )
        by_episode = combined(episodes, len(table))
        joint = combined([*self._files(by_episode), *runs, by_episode], len(table))
        if episodes and (joint is by_episode or _count(joint) == _count(by_episode)):
            self._used = list(self.episode)
            return by_episode
        return joint

    def _labels(self, name: str) -> np.ndarray | None:
        """A column that says nothing clear, such as a seed on each first row only, is not used."""
        with suppress(ValueError):
            return self._table.codes(name)
        return None

    def _files(self, episodes: np.ndarray) -> list[np.ndarray]:
        """A file starts anew, unless an episode's steps go on in it, as in shards of a table."""
        if (files := self._table.files) is None:
            return []
        changes = np.diff(files) != 0
        if self.steps and self.episode:
            changes &= (np.diff(episodes) != 0) | (np.diff(self._numbers(self.steps[0])) != 1)
        return [np.append(0, np.cumsum(changes))]

    def _numbers(self, name: str) -> np.ndarray:
        if self._table.kind(name) == "text" and cells.is_text(self._table.column(name).type):
            for zone in (None, "UTC"):
                with suppress(pa.ArrowInvalid):
                    return cells.numbers(self._table.column(name).cast(pa.timestamp("us", zone)))
        values = self._table.numbers(name)
        if values.size != len(values):
            raise ValueError(f"column {name!r} holds lists, so it cannot order the rows")
        return values.ravel()

    def arranged(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n,) the rows episode by episode, or track by track, and which of those end one."""
        name, times = self._times()
        codes = self._with_agents(self.codes, times, states)
        if not self.episode:  # flags end the episodes, so the rows stay in the order of the file
            order = np.argsort(codes, kind="stable")
        else:
            order = self._ordered(codes, name, times, states)
        last = np.diff(codes[order], append=-1) != 0
        self.times = times[order] if self.steps and times is not None else None
        if self._used:
            what = "episode" if self.episode else "track"
            self._request.reasons.append(
                f"each {what} is told by its {listed(list(map(repr, self._used)))}"
            )
        if self.episode and self.times is not None:
            self._check_steps(order, last, self.times)
        return order, last

    def _times(self) -> tuple[str, np.ndarray | None]:
        if self.steps:
            return self.steps[0], self._numbers(self.steps[0])
        for name in self._clocks:
            with suppress(ValueError):
                return name, self._numbers(name)
        return "", None

    def _with_agents(
        self, codes: np.ndarray, times: np.ndarray | None, states: np.ndarray
    ) -> np.ndarray:
        """In a game of turns, `player` changes within one episode whose state goes smoothly on."""
        for name in self._agents:
            if (agents := self._labels(name)) is None or not agents.any():
                continue
            split = combined([codes, agents], len(codes))
            if _count(split) == _count(codes):
                continue
            together, apart = (
                _sorted(grouping, times if self.episode else None) for grouping in (codes, split)
            )
            turns = self.steps and times is not None and _tie(codes, times, together) is None
            turns = turns or (times is None and plain(name) == "player")
            if not turns or _mean_step(states, together, codes) > _mean_step(states, apart, split):
                codes = split
                self._used.append(name)
        return codes

    def _ordered(
        self, codes: np.ndarray, name: str, times: np.ndarray | None, states: np.ndarray
    ) -> np.ndarray:
        in_file = np.argsort(codes, kind="stable")
        same = np.diff(codes[in_file]) == 0
        is_mixed = (np.diff(in_file)[same] != 1).any()
        if times is not None:
            order = _sorted(codes, times)
            if (tie := _tie(codes, times, order)) is None:
                self._request.reasons.append(f"column {name!r} orders the rows")
                if not self.steps:
                    self._check_reuse(codes, order, times, states)
                return order
            settling = self._settling(codes, times)
            if self.steps or settling or is_mixed or (order != in_file).any():
                first, second = map(self._table.where, order[tie : tie + 2])
                raise self._merged(
                    f"{first} and {second} have the same {listed(self._used)} and {name}", settling
                )
        if not is_mixed or self._is_grouped_by_track(codes):
            return in_file
        if self._index and self._table.kind(self._index[0]) == "number":
            order = _sorted(codes, times := self._numbers(self._index[0]))
            if _tie(codes, times, order) is None:
                self._request.reasons.append("the row numbers order the rows")
                self._check_reuse(codes, order, times, states)
                return order
        raise self._merged(
            "the rows of different episodes are mixed and no column gives their order: add a "
            "'step' column, or name one with --step-column",
            self._settling(codes, None),
        )

    def _is_grouped_by_track(self, codes: np.ndarray) -> bool:
        """Whether rows are mixed only because environments or agents take turns."""
        tracks = [name for name in self._used if self._roles[name] is not Role.EPISODE]
        if not tracks or tracks == self._used[:1] == self._used:
            tracks = self._runs + self._agents
        known = [labels for name in tracks if (labels := self._labels(name)) is not None]
        order = np.argsort(combined(known, len(codes)), kind="stable")
        return np.count_nonzero(np.diff(codes[order])) + 1 == _count(codes)

    def _check_reuse(
        self, codes: np.ndarray, order: np.ndarray, times: np.ndarray, states: np.ndarray
    ) -> None:
        """A second run that numbers its episodes from 0 again comes back to each after a while."""
        same, ranks = np.diff(codes[order]) == 0, np.argsort(np.argsort(times, kind="stable"))
        joins = same & (np.diff(ranks[order]) != 1)
        if not joins.any() or joins.sum() > same.sum() / 3:
            return
        pace = Pace(states[order], np.flatnonzero(same & ~joins))
        if are_ids(states) or np.median(pace.steps(np.flatnonzero(joins))) > BREAK:
            place = self._table.where(order[joins.argmax() + 1])
            message = f"{place} comes back to an episode that ended earlier"
            raise self._merged(message, self._settling(codes, None))

    def _settling(self, codes: np.ndarray, times: np.ndarray | None) -> list[str]:
        """The other columns by which the rows would fall into clean episodes."""
        table, found = self._table, {}
        for name, kind in self._roles.items():
            if kind not in _LABELS or name in self._used or table.kind(name) in ("list", "empty"):
                continue
            if (labels := self._labels(name)) is None:
                continue
            split = combined([codes, labels], len(codes))
            if (count := _count(split)) > len(codes) / 2:
                continue
            if times is None:
                order = np.argsort(labels, kind="stable")
                is_clean = np.count_nonzero(np.diff(split[order])) + 1 == count
            else:
                is_clean = _tie(split, times, _sorted(split, times)) is None
            if is_clean and count > _count(codes):
                found[name] = count
        return sorted(found, key=found.__getitem__)

    def _merged(self, problem: str, settling: list[str]) -> ValueError:
        options = " or ".join(
            option("episode-column", [name, *self._used]) for name in settling[:3]
        )
        return ValueError(
            f"{problem}; if the file holds several agents or runs, "
            + (f"give {options}" if options else "split it or number their episodes apart")
        )

    def _check_steps(self, order: np.ndarray, last: np.ndarray, times: np.ndarray) -> None:
        same, gaps = ~last[:-1], np.diff(times)
        for other in self.steps[1:]:
            if (np.diff(self._numbers(other)[order])[same] < 0).any():
                raise ValueError(
                    f"{self.steps[0]} or {other} could be the step: choose "
                    f"{option('step-column', self.steps[:1])} or {option('step-column', [other])}"
                )
        if (
            self._roles[self.steps[0]] is not Role.STEP
            or (times != np.round(times)).any()
            or not same.any()
        ):
            return
        if (skips := same & (gaps > gaps[same].min())).any():
            self._request.warnings.append(
                f"steps are missing in {skips.sum():,} places, first before "
                f"{self._table.where(order[skips.argmax() + 1])}: check that no rows were lost"
            )


def _count(codes: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def _sorted(codes: np.ndarray, times: np.ndarray | None) -> np.ndarray:
    order = np.argsort(codes, kind="stable")
    if times is None or (np.diff(times[order])[np.diff(codes[order]) == 0] >= 0).all():
        return order
    return np.lexsort((times, codes))


def _tie(codes: np.ndarray, times: np.ndarray, order: np.ndarray) -> int | None:
    """The first place in `order` at which one episode has the same time twice."""
    twice = (np.diff(codes[order]) == 0) & (np.diff(times[order]) == 0)
    return int(twice.argmax()) if twice.any() else None


def _mean_step(states: np.ndarray, order: np.ndarray, codes: np.ndarray) -> float:
    steps = np.diff(states[order].astype(np.float64), axis=0)[np.diff(codes[order]) == 0]
    return float(np.abs(steps / np.maximum(states.std(axis=0), 1e-12)).sum() / max(1, len(steps)))
