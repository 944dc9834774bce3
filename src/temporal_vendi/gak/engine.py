"""log GAK between a set's distinct episodes, tile by tile, in bounded memory."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from temporal_vendi.core.episodes import Episodes, distinct_states
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.distances.base import Distance, encode_episodes
from temporal_vendi.gak.backend import MOST_LANES
from temporal_vendi.gak.band import half_widths
from temporal_vendi.gak.blocks import Blocks
from temporal_vendi.gak.geometry import Geometry

# The most (episodes, steps) in a tile's rows, then in its columns. Where the distance is called for
# each tile, the steps bound the size of its table.
_TILES = {
    "cpu": ((1024, 262_144), (2 * MOST_LANES, 262_144)),
    "cuda": ((1024, 2**24), (1024, 2**24)),
}
_CALLED_TILES = {
    "cpu": ((1024, 1024), (2 * MOST_LANES, 2048)),
    "cuda": ((1024, 8192), (1024, 8192)),
}
# A smaller tile would spend most of its time on its columns' weights or points.
_FEWEST_ROWS_WITH_TABLE, _FEWEST_ROWS_WITHOUT = 32, 4

Tile = tuple[slice, slice, np.ndarray]


class Gak:
    """The kernel on M distinct episodes, numbered from shortest to longest.

    index: (N,) each given episode's number. counts: (M,) how often each was given.
    single: whether similarities may be computed in float32.
    jobs: how many kernels like it the caller needs.
    rows: how many episodes the caller compares with all the others, if only a few.
    """

    def __init__(
        self,
        episodes: Episodes,
        distance: Distance,
        sigma: float,
        band: float | None,
        runtime: Runtime,
        single: bool,
        jobs: float = 1,
        rows: int | None = None,
    ) -> None:
        self._single = single
        encoded = encode_episodes(episodes, distance)
        codes, ids = distinct_states(encoded.states)
        distinct, self.index = encoded.with_states(ids).distinct()
        self.counts = np.bincount(self.index)
        self._lengths, self._diagonal = distinct.lengths, np.full(len(distinct), np.nan)
        widths = half_widths(self._lengths, band)
        self._blocks = Blocks(
            *_number_by_time(distinct, codes), widths, distance, sigma, runtime, jobs, rows
        )
        # A GPU takes its tiles from the thread on which the user chose it. numpy holds the GIL.
        is_serial = runtime.device == "cuda" or self._blocks.is_small
        self.runtime = replace(runtime, threads=1) if is_serial else runtime
        self._tile = (_CALLED_TILES if self._blocks.ground is None else _TILES)[runtime.device]
        if self._blocks.ground is None:
            self._blocks.check_tiles(self.index)
            if rows is not None:  # their few steps leave room in the table for more of the others'
                (most, steps), columns = self._tile
                room = max(1, columns[1] // (rows * int(self._lengths.max())))
                self._tile = (most, steps * room), columns

    def __len__(self) -> int:
        return len(self.counts)

    def assume_diagonal(self, episodes: np.ndarray, logs: np.ndarray) -> None:
        """Take these episodes' `diagonal` from an earlier kernel."""
        self._diagonal[episodes] = logs

    def diagonal(self, episodes: np.ndarray) -> np.ndarray:
        """log GAK of each of these episodes, in ascending order, with itself."""
        missing = episodes[np.isnan(self._diagonal[episodes])]
        chunks = [missing[span] for span in self._spans(missing, *self._tile[1])]

        def diagonal(chunk: np.ndarray) -> np.ndarray:
            return self._blocks.logs(chunk, chunk, np.eye(len(chunk), dtype=bool)).diagonal()

        for chunk, values in zip(chunks, self.runtime.map(diagonal, chunks), strict=True):
            self._diagonal[chunk] = values
        return self._diagonal[episodes]

    def lower_tiles(
        self, rows: np.ndarray, columns: np.ndarray, normalised: bool
    ) -> Iterator[Tile]:
        """Tiles of log GAK, or of Eq. 5 before clipping, between two ascending sets of episodes.

        Only pairs with row > column are computed; the others hold -inf, or 0 when normalised.
        """
        if normalised:
            self.diagonal(np.union1d(rows, columns))
        diagonal = self._diagonal if normalised else None
        single = self._blocks.single if normalised and self._single else None

        def compute(spans: tuple[slice, slice]) -> tuple[Tile, int]:
            row, column = rows[spans[0]], columns[spans[1]]
            wanted = row[:, None] > column
            scale = (self._diagonal[row, None] + self._diagonal[column]) / 2 if normalised else None
            block = self._blocks.logs(row, column, wanted, diagonal, single)
            return (*spans, block if scale is None else np.exp(block - scale)), int(wanted.sum())

        total = int(np.searchsorted(columns, rows).sum())
        with self.runtime.bar(total, "aligning episodes", "pair") as bar:
            for tile, pairs in self.runtime.map(compute, self._lower_spans(rows, columns)):
                bar.update(pairs)
                yield tile

    def _lower_spans(self, rows: np.ndarray, columns: np.ndarray) -> Iterator[tuple[slice, slice]]:
        (most_rows, most_steps), ground = self._tile[0], self._blocks.ground
        if self.runtime.workers > 1 and ground is not None:  # whose pairs are the same in any tile
            # A few episodes would make one tile, and leave the other threads idle.
            shared = len(rows) * len(columns) // (4 * self._tile[1][0] * self.runtime.workers)
            fewest = (
                _FEWEST_ROWS_WITHOUT if isinstance(ground, Geometry) else _FEWEST_ROWS_WITH_TABLE
            )
            most_rows = min(most_rows, max(shared, fewest))
        for column_span in self._spans(columns, *self._tile[1]):
            first = int(np.searchsorted(rows, columns[column_span.start], side="right"))
            for row_span in self._spans(rows, most_rows, most_steps, first=first):
                yield row_span, column_span

    def _spans(
        self, episodes: np.ndarray, most_episodes: int, most_steps: int, first: int = 0
    ) -> Iterator[slice]:
        while first < len(episodes):
            steps = np.cumsum(self._lengths[episodes[first : first + most_episodes]])
            count = max(1, int(np.searchsorted(steps, most_steps, side="right")))
            if count > MOST_LANES and first + count < len(episodes):
                count -= count % MOST_LANES
            yield slice(first, first + count)
            first += count


def _number_by_time(episodes: Episodes, codes: np.ndarray) -> tuple[Episodes, np.ndarray]:
    """Renumber states by their mean time of visit, so that a band reaches neighbouring ids."""
    times = np.arange(len(episodes.states)) - np.repeat(episodes.offsets[:-1], episodes.lengths)
    mean_times = np.bincount(episodes.states, times) / np.bincount(episodes.states)
    order = np.argsort(mean_times, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return episodes.with_states(rank[episodes.states]), codes.take(order, axis=0)
