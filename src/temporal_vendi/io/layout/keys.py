"""Which rows of a table are which episode, and in what order."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from temporal_vendi.core.names import listed, plain
from temporal_vendi.io.layout.motion import BREAK
from temporal_vendi.io.names import END_ROLES, Role
from temporal_vendi.io.request import option
from temporal_vendi.io.table import Table

_LABELS = (Role.LABEL, Role.UNKNOWN, Role.UNCLEAR, Role.INDEX, Role.GOAL, Role.RUN, Role.AGENT)


class Keys:
    """The columns that tell a table's episodes or tracks apart, and the one that orders them."""

    def __init__(self, table: Table, roles: dict[str, Role]) -> None:
        self._table, self._roles, request = table, roles, table.request
        given, step = list(request.episode_columns), request.step_column
        given = [",".join(given)] if given and ",".join(given) in table.names else given
        self._given = [table.named(name) for name in given]
        self._step = [table.named(step)] if step else []
        self.episode = self._given or self.with_role(Role.EPISODE)
        self.are_unique = self.episode == ["eps_id"] and "new_obs" in roles  # as RLlib's ids are
        self._tracks = [] if given else self.with_role(Role.RUN, Role.AGENT)
        self.steps = self._step or [n for n in self.with_role(Role.STEP) if table.kind(n) != "text"]
        self._clocks = [] if self.steps else self.with_role(Role.CLOCK)
        self.names = [*self.episode, *self._tracks, *self.steps, *self._clocks]
        self.used = list(self.episode)  # to tell the episodes apart

    def with_role(self, *wanted: Role) -> list[str]:
        names = [n for n, kind in self._roles.items() if kind in wanted and n not in self._step]
        usable = (name for name in names if self._table.kind(name) not in ("empty", "list"))
        return [name for name in usable if name not in self._given]

    @cached_property
    def times(self) -> np.ndarray | None:
        return self._table.times(self.steps[0]) if self.steps else None

    @cached_property
    def _numbered(self) -> np.ndarray:
        """(n,) each row's episode, by its episode columns alone."""
        table, codes = self._table, np.zeros(len(self._table), np.int64)
        codes = _parted(codes, *(episodes := [table.codes(name) for name in self.episode[::-1]]))
        if not self._given and any(_count(labels) < _count(codes) for labels in episodes):
            raise ValueError(
                f"{' or '.join(self.episode)} could be the episode: choose "
                f"{option('episode-column', self.episode[:1])}, another, or "
                f"{option('episode-column', self.episode)} for all together"
            )
        return codes

    @property
    def ends(self) -> np.ndarray:
        flags = [self._table.numbers(name, "0") for name in self.with_role(*END_ROLES)]
        return np.any([np.zeros(len(self._table)), *flags], axis=0)

    def _by_file(self, codes: np.ndarray, files: np.ndarray, states: np.ndarray) -> np.ndarray:
        """A file starts anew, unless steps and states go on into it as they do in an episode."""
        order = _sorted(codes, None)
        same, new_file = np.diff(codes[order]) == 0, np.diff(files[order]) != 0
        gaps = np.ones(len(same)) if self.times is None else np.diff(self.times[order])
        inside = same & ~self.ends[order][:-1] & (gaps > 0)
        joins = inside & new_file & (gaps < 2 * np.median(np.abs(gaps)))
        step, usual, reset = (
            _mean_step(states, order, at) for at in (joins, inside ^ joins, ~inside)
        )
        is_told = not inside.all() if self.steps else reset > BREAK * usual
        joins &= step <= BREAK * usual and is_told
        starts = np.flatnonzero(np.append(True, ~same | (new_file & ~joins)))
        origins = np.empty_like(files)
        origins[order] = files[order][starts].repeat(np.diff(starts, append=len(order)))
        return _parted(codes, origins)

    def _labels(self, names: list[str]) -> dict[str, np.ndarray]:
        """Without those that say nothing clear, such as a seed on each first row only."""
        found = {}
        for name in names:
            with suppress(ValueError):
                found[name] = self._table.codes(name)
        return found

    @cached_property
    def has_single_rows(self) -> bool:
        """Whether the episode columns, with the runs and agents, name each row apart."""
        files = [] if self._table.files is None else [self._table.files]
        codes = _parted(self._numbered, *self._labels(self._tracks).values(), *files)
        return bool(self.episode) and _count(codes) == len(codes)

    def arranged(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n,) the rows episode by episode, or track by track, and which of those end one."""
        codes = self._numbered
        for name, labels in self._labels(self._tracks).items():
            is_noise = not self.episode and labels.max() >= len(labels) / 2
            split = codes if is_noise else _parted(codes, labels)
            if split is not codes and not self._goes_on(name, codes, split, states):
                codes, self.used = split, [name, *self.used]
        if self._table.files is not None and not self.are_unique:
            codes = self._by_file(codes, self._table.files, states)
        if self.used:
            what = "episode" if self.episode else "track"
            told = listed(list(map(repr, self.used)))
            self._table.request.reasons.append(f"each {what} is told by its {told}")
        order = self._ordered(codes) if self.episode else _sorted(codes, None)
        last = np.diff(codes[order], append=-1) != 0
        if self.episode and self.times is not None:
            self._check_steps(order, ~last[:-1], np.diff(self.times[order]))
        return order, last

    def _goes_on(self, name: str, codes: np.ndarray, split: np.ndarray, states: np.ndarray) -> bool:
        """Whether each episode goes straight on where a column changes, as in a game of turns."""
        times = self.times
        order, apart = (_sorted(c, times if self.episode else None) for c in (codes, split))
        same = np.diff(codes[order]) == 0
        joins = same & (np.diff(split[order]) != 0)
        gaps = np.diff(order if times is None else times[order])
        usual = _mean_step(states, apart, np.diff(split[apart]) == 0)
        are_turns = joins.mean() > 0.5
        is_smooth = _mean_step(states, order, joins) <= usual * (1 if are_turns else BREAK)
        is_next = 0 < gaps[same].min() <= gaps[joins].max() < 2 * np.median(gaps[same])
        goes_on = is_smooth and is_next
        if times is not None or plain(name) == "player":
            return bool(goes_on)
        if goes_on and usual and not are_turns and self.episode and _count(codes) > 1:
            both = [option("episode-column", names) for names in (self.used, [name, *self.used])]
            raise ValueError(f"{name} changes where the states go on: give {' or '.join(both)}")
        return False

    def _ordered(self, codes: np.ndarray) -> np.ndarray:
        """By the step column. Without one, a clock or the row numbers may order mixed rows."""
        table, times = self._table, self.times
        given = self._given if len(self._given) > 1 else []
        tracks = [name for name in given + self._tracks if self._roles[name] is not Role.EPISODE]
        is_grouped = self.are_unique or _are_grouped(codes, *self._labels(tracks).values())
        problem = (
            "the rows of different episodes are mixed and no column gives their order: add a "
            "'step' column, or name one with --step-column"
        )
        for name in self.steps[:1] or self._clocks + self.with_role(Role.INDEX) * (not is_grouped):
            try:
                times = table.times(name)
            except ValueError:
                continue
            order = _sorted(codes, times)
            same = np.diff(codes[order]) == 0
            if (ties := same & (np.diff(times[order]) == 0)).any():
                if not self.steps and is_grouped and (order == _sorted(codes, None)).all():
                    return order  # a coarse clock
                rows = " and ".join(map(table.where, order[ties.argmax() :][:2]))
                problem = f"{rows} have the same {listed(self.used)} and {name}"
                break
            # A second run that numbers its episodes from 0 again comes back to each after a while.
            ranks = None if self.steps or is_grouped else times.argsort(kind="stable").argsort()
            joins = same & (ranks is not None and np.diff(ranks[order]) != 1)
            if not 0 < joins.sum() <= same.sum() / 3:
                table.request.reasons.append(f"column {name!r} orders the rows")
                return order
            place, times = table.where(order[joins.argmax() + 1]), None
            problem = f"{place} comes back to an episode that ended earlier, by its {name!r}"
        else:
            if is_grouped:
                return _sorted(codes, None)
        advice = self._advice(codes, times)
        raise ValueError(f"{problem}; if the file holds several agents or runs, {advice}")

    def _advice(self, codes: np.ndarray, times: np.ndarray | None) -> str:
        """The other columns by which the rows would fall into clean episodes."""
        counts = {}
        for name, labels in self._labels(self.with_role(*_LABELS)).items():
            split = _parted(codes, labels)
            if times is None:
                is_clean = _are_grouped(split, labels)
            else:
                is_clean = len(np.unique(np.c_[split, times], axis=0)) == len(times)
            if is_clean and _count(codes) < _count(split) <= len(codes) / 2:
                counts[option("episode-column", [name, *self.used])] = _count(split)
        options = " or ".join(sorted(counts, key=counts.__getitem__)[:3])
        other = "split it or number them apart. If that column is state, name it in --columns"
        return f"give {options}" if options else other

    def _check_steps(self, order: np.ndarray, same: np.ndarray, gaps: np.ndarray) -> None:
        for other in self.steps[1:]:
            if (np.diff(self._table.times(other)[order])[same] < 0).any():
                both = " or ".join(option("step-column", [n]) for n in (self.steps[0], other))
                raise ValueError(f"{self.steps[0]} or {other} could be the step: choose {both}")
        is_count = self._roles[self.steps[0]] is Role.STEP and not (gaps % 1).any()
        if is_count and same.any() and (skips := same & (gaps > gaps[same].min())).any():
            self._table.request.warnings.append(
                f"steps are missing in {skips.sum():,} places, first before "
                f"{self._table.where(order[skips.argmax() + 1])}: check that no rows were lost"
            )


def _count(codes: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def _parted(codes: np.ndarray, *labels: np.ndarray) -> np.ndarray:
    """(n,) a code for each combination, or `codes` itself if the labels part none of them."""
    for label in labels:
        split = label * (int(codes.max()) + 1) + codes
        split = np.unique(split, return_inverse=True)[1] if split.max() > len(split) else split
        codes = split if _count(split) > _count(codes) else codes
    return codes


def _are_grouped(codes: np.ndarray, *tracks: np.ndarray) -> bool:
    """Whether each episode's rows come together, once those of each track do."""
    ordered = codes[np.lexsort(tracks)] if tracks else codes
    return int(np.count_nonzero(np.diff(ordered))) + 1 == _count(codes)


def _sorted(codes: np.ndarray, times: np.ndarray | None) -> np.ndarray:
    order = np.argsort(codes, kind="stable")
    if times is None or (np.diff(times[order])[np.diff(codes[order]) == 0] >= 0).all():
        return order
    return np.lexsort((times, codes))


def _mean_step(states: np.ndarray, order: np.ndarray, chosen: np.ndarray) -> float:
    steps = states[order[1:][chosen]].astype(np.float64) - states[order[:-1][chosen]]
    return float(np.abs(steps / np.maximum(states.std(axis=0), 1e-12)).sum() / max(1, len(steps)))
