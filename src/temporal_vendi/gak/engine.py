"""log GAK between a set's distinct episodes, tile by tile, in bounded memory."""

import math
from collections.abc import Iterator

import numpy as np

from temporal_vendi.core import limits
from temporal_vendi.core.episodes import Episodes, distinct_states
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.base import Distance, encode_episodes, symmetrised
from temporal_vendi.gak import cpu
from temporal_vendi.gak.backend import STEP_WEIGHT, TRUSTED, Backend, step_weights
from temporal_vendi.gak.band import half_widths
from temporal_vendi.gak.lanes import LANES
from temporal_vendi.gak.logspace import log_gak_pair

_TABLE_STATES = 11_585  # a table of every state pair takes at most 1 GiB
_SMALL_TABLE_STATES = 2_048  # up to here the table is built even if no state recurs
_NEGLIGIBLE_LOG_SIMILARITY = -100.0

# The most (episodes, steps) in a tile's rows, then in its columns.
_TILE_WITH_TABLE = (1024, 262_144), (4 * LANES, 262_144)
_TILE_WITHOUT_TABLE = (1024, 1024), (4 * LANES, 2048)
_TILE_ON_GPU = (1024, 1_048_576), (1024, 1_048_576)

Tile = tuple[slice, slice, np.ndarray]


def select_backend(device: str) -> Backend:
    if device == "cpu":
        return cpu.weighted_gak
    from temporal_vendi.gak import cuda

    cuda.require_device()
    return cuda.weighted_gak


class Gak:
    """The kernel on M distinct episodes, numbered from shortest to longest.

    index: (N,) each given episode's number. counts: (M,) how often each was given.
    """

    def __init__(
        self,
        episodes: Episodes,
        distance: Distance,
        sigma: float,
        band: float | None,
        runtime: Runtime,
    ) -> None:
        self._backend = select_backend(runtime.device)
        self._distance, self._sigma, self.runtime = distance, sigma, runtime
        encoded = encode_episodes(episodes, distance)
        codes, ids = distinct_states(encoded.states)
        distinct, self.index = encoded.with_states(ids).distinct()
        self.counts = np.bincount(self.index)
        self._episodes, self._codes = _number_by_time(distinct, codes)
        self._lengths = distinct.lengths
        self._widths = half_widths(self._lengths, band)
        self._own = np.full(len(distinct), np.nan)

        states_recur = len(distinct.states) >= 2 * len(codes)
        self._table: np.ndarray | None = None
        if len(codes) <= (_TABLE_STATES if states_recur else _SMALL_TABLE_STATES):
            self._table = self._whole_table()
            self._tile = _TILE_WITH_TABLE if runtime.device == "cpu" else _TILE_ON_GPU
        else:
            self._tile = _TILE_WITHOUT_TABLE
            for episode in np.flatnonzero(self._lengths > limits.MAX_MATRIX_SIDE).tolist():
                limits.check_matrix_side(
                    len(np.unique(distinct[episode])),
                    f"different states in episode {np.argmax(self.index == episode)}",
                    'use distance="graph", or cluster the states with ClusteredDistance',
                )

    def __len__(self) -> int:
        return len(self.counts)

    def own(self, episodes: np.ndarray) -> np.ndarray:
        """log GAK of each of these episodes, in ascending order, with itself."""
        missing = episodes[np.isnan(self._own[episodes])]
        chunks = [missing[span] for span in self._spans(missing, *self._tile[1])]

        def diagonal(chunk: np.ndarray) -> np.ndarray:
            return self._block(chunk, chunk, np.eye(len(chunk), dtype=bool), None).diagonal()

        for chunk, values in zip(chunks, self.runtime.map(diagonal, chunks), strict=True):
            self._own[chunk] = values
        return self._own[episodes]

    def lower_tiles(
        self, rows: np.ndarray, columns: np.ndarray, normalised: bool
    ) -> Iterator[Tile]:
        """Tiles of log GAK, or of Eq. 5 before clipping, between two ascending sets of episodes.

        Only pairs with row > column are computed; the others hold -inf, or 0 when normalised.
        """
        if normalised:
            self.own(np.union1d(rows, columns))

        def compute(spans: tuple[slice, slice]) -> tuple[Tile, int]:
            row, column = rows[spans[0]], columns[spans[1]]
            wanted = row[:, None] > column
            scale = (self._own[row, None] + self._own[column]) / 2 if normalised else None
            block = self._block(row, column, wanted, scale)
            return (*spans, block if scale is None else np.exp(block - scale)), int(wanted.sum())

        total = int(np.searchsorted(columns, rows).sum())
        with self.runtime.bar(total, "aligning episodes", "pair") as bar:
            for tile, pairs in self.runtime.map(compute, self._lower_spans(rows, columns)):
                bar.update(pairs)
                yield tile

    def _lower_spans(self, rows: np.ndarray, columns: np.ndarray) -> Iterator[tuple[slice, slice]]:
        for column_span in self._spans(columns, *self._tile[1]):
            first = int(np.searchsorted(rows, columns[column_span.start], side="right"))
            for row_span in self._spans(rows, *self._tile[0], first=first):
                yield row_span, column_span

    def _spans(
        self, episodes: np.ndarray, most_episodes: int, most_steps: int, first: int = 0
    ) -> Iterator[slice]:
        while first < len(episodes):
            steps = np.cumsum(self._lengths[episodes[first : first + most_episodes]])
            count = max(1, int(np.searchsorted(steps, most_steps, side="right")))
            if count > LANES and first + count < len(episodes):
                count -= count % LANES
            yield slice(first, first + count)
            first += count

    def _block(
        self, row: np.ndarray, column: np.ndarray, wanted: np.ndarray, scale: np.ndarray | None
    ) -> np.ndarray:
        """(R, C) log GAK. With `scale`, values far below it may be left at -inf."""
        row_lengths, column_lengths = self._lengths[row, None], self._lengths[column]
        wanted = wanted & (row_lengths - column_lengths <= self._widths[row, None])
        logs = np.full(wanted.shape, -math.inf)
        if not wanted.any():
            return logs
        rows, columns, weights = self._select(row), self._select(column), self._table
        if weights is None:
            (rows, row_codes), (columns, column_codes) = self._local(rows), self._local(columns)
            weights = step_weights(
                symmetrised(self._distance, column_codes, row_codes), self._sigma
            )
        values = self._backend(weights, rows, columns, self._widths[row], wanted)

        unweight = -math.log(STEP_WEIGHT) * (row_lengths + column_lengths)
        trusted = wanted & (values > TRUSTED)
        logs[trusted] = np.log(values[trusted]) + unweight[trusted]
        underflowed = wanted & ~trusted
        if scale is not None:
            underflowed &= math.log(TRUSTED) + unweight - scale > _NEGLIGIBLE_LOG_SIMILARITY
        for r in np.flatnonzero(underflowed.any(axis=1)):
            logs[r, underflowed[r]] = self._in_log_space(row[r], column[underflowed[r]])
        return logs

    def _in_log_space(self, row: int, column: np.ndarray) -> list[float]:
        rows, row_codes = self._local(self._episodes.take([row]))
        columns, column_codes = self._local(self._episodes.take(column))
        with np.errstate(over="ignore"):
            costs = symmetrised(self._distance, row_codes, column_codes) / self._sigma
        return [log_gak_pair(costs, rows[0], other, self._widths[row]) for other in columns]

    def _select(self, episodes: np.ndarray) -> Episodes:
        if episodes[-1] - episodes[0] + 1 == len(episodes):
            return self._episodes.span(slice(episodes[0], episodes[-1] + 1))
        return self._episodes.take(episodes)

    def _local(self, episodes: Episodes) -> tuple[Episodes, np.ndarray]:
        """The episodes as ids into the codes of just their own states."""
        used, ids = np.unique(episodes.states, return_inverse=True)
        return episodes.with_states(ids), self._codes[used]

    def _whole_table(self) -> np.ndarray:
        codes = self._codes
        table = np.empty((len(codes), len(codes)))

        def fill(start: int) -> None:
            stop = start + 128
            strip = symmetrised(self._distance, codes[start:stop], codes[:stop])
            table[start:stop, :stop] = step_weights(strip, self._sigma)
            table[:start, start:stop] = strip[:, :start].T

        list(self.runtime.map(fill, range(0, len(codes), 128)))
        return table


def _number_by_time(episodes: Episodes, codes: np.ndarray) -> tuple[Episodes, np.ndarray]:
    """Renumber states by their mean time of visit, so that a band reaches neighbouring ids."""
    times = np.arange(len(episodes.states)) - np.repeat(episodes.offsets[:-1], episodes.lengths)
    mean_times = np.bincount(episodes.states, times) / np.bincount(episodes.states)
    order = np.argsort(mean_times, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return episodes.with_states(rank[episodes.states]), codes[order]
