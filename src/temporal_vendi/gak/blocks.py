"""log GAK for one block of pairs, from a table, a geometry or a tile, in the precision it needs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from temporal_vendi.core import limits
from temporal_vendi.core.compiling import load_numba
from temporal_vendi.core.episodes import Episodes
from temporal_vendi.core.runtime import Runtime, stop_if_abandoned
from temporal_vendi.distances.base import Distance, symmetrised
from temporal_vendi.gak.backend import (
    DOUBLE,
    MOST_LANES,
    SINGLE,
    Aligner,
    Backend,
    Ground,
    Precision,
    cell_work,
    step_weights,
)
from temporal_vendi.gak.geometry import Geometry, bit_rate
from temporal_vendi.gak.plain import PlainAligner

if TYPE_CHECKING:
    from temporal_vendi.gak.cpu import CpuAligner

_TABLE_STATES = 11_585  # a table of every state pair takes at most 1 GiB
_SMALL_TABLE_STATES = 2_048  # the most, if no state recurs
_STATES_A_ROW_STEP = 4  # beyond this, the tiles of a few rows cost less than the whole table
_STRIP_ENTRIES = 2**22  # asked of the distance in one call
_ENTRY_WORK = 200  # what an entry of the table costs, in the unit of `cell_work`
_NEGLIGIBLE_LOG_SIMILARITY = -100.0  # far below the 1e-5 that is promised

# numpy aligns a job if that takes no more than 4 ms and a quarter of one for each episode, which is
# about what the rest of a score takes. The job alone decides, and not what is compiled already, so
# the same episodes give the same bits in every process.
_PLAIN_CELLS, _PLAIN_CELLS_AN_EPISODE = 2**19, 2**15
_PLAIN_CELLS_A_STEP = 2**15  # what numpy's calls cost, however few the pairs are

# float32 needs a kernel of its own to be loaded, so it is kept for a tenth of a second's work.
_SINGLE_CELLS_WITH_TABLE, _SINGLE_CELLS_WITHOUT = 2**28, 2**25
_SINGLE_LENGTH = 4096  # its rounding errors grow with the square root of the length
# What float32 cannot tell from 0 is at most 1e-7 of this G, the least for an episode with itself.
_SINGLE_LOG_OWN = math.log(1e7 * SINGLE.trusted)


def select_backend(device: str, is_small: bool = True) -> Backend:
    if device == "cuda":
        from temporal_vendi.gak import cuda

        cuda.require_device()
        return cuda.CudaAligner
    return PlainAligner if is_small else _compiled_backend()


def _compiled_backend() -> type[CpuAligner]:
    load_numba()
    from temporal_vendi.gak.cpu import CpuAligner

    return CpuAligner


class Blocks:
    """episodes: M distinct ones, of ids into `codes`. widths: (M,) their bands' half-widths.

    ground: None where the distance itself must be called, for each block.
    is_small: whether the job is not worth compiling for.
    """

    def __init__(
        self,
        episodes: Episodes,
        codes: np.ndarray,
        widths: np.ndarray,
        distance: Distance,
        sigma: float,
        runtime: Runtime,
        jobs: float,
        rows: int | None = None,
    ) -> None:
        self._episodes, self._codes, self._widths = episodes, codes, widths
        self._distance, self._sigma, self._runtime = distance, sigma, runtime
        self._lengths = lengths = episodes.lengths
        self._cells = (rows or len(lengths) / 2) * (lengths @ np.minimum(lengths, 2.0 * widths + 1))
        self._geometry = Geometry.of(distance, codes, sigma)
        # A few rows would leave most of a large table unread.
        is_read = rows is None or len(codes) <= _STATES_A_ROW_STEP * rows * lengths.max()
        has_table = is_read and self._wants_table()
        allowed = _PLAIN_CELLS + _PLAIN_CELLS_AN_EPISODE * len(lengths)
        self.is_small = jobs * self._plain_cells(has_table) <= allowed
        self._backend = select_backend(runtime.device, self.is_small)
        self.ground: Ground | None = self._whole_table() if has_table else self._geometry
        self._double = None if self.ground is None else self._backend(self.ground, episodes, widths)

    def _wants_table(self) -> bool:
        states, states_recur = len(self._codes), len(self._episodes.states) >= 2 * len(self._codes)
        if states > (_TABLE_STATES if states_recur else _SMALL_TABLE_STATES):
            return False
        geometry = self._geometry
        return geometry is None or states**2 * _ENTRY_WORK <= self._cells * cell_work(geometry)

    def _plain_cells(self, has_table: bool) -> float:
        """What the job would cost numpy, in cells with a table."""
        slowness, geometry = 1.0, self._geometry
        if geometry is not None and not has_table:
            slowness = 2 + geometry.points.shape[1] / 3 if geometry.max_weight is None else math.inf
        return self._cells * slowness + self._lengths.max() * _PLAIN_CELLS_A_STEP

    def check_tiles(self, index: np.ndarray) -> None:
        """A tile holds at least one episode's states against another's."""
        for episode in np.flatnonzero(self._lengths > limits.MAX_MATRIX_SIDE).tolist():
            limits.check_matrix_side(
                len(np.unique(self._episodes[episode])),
                f"different states in episode {np.argmax(index == episode)}",
                'use distance="graph", or cluster the states with ClusteredDistance',
            )

    @cached_property
    def single(self) -> Aligner | None:
        """For float32, where that is safe and worth while."""
        ground, lengths = self.ground, self._lengths
        is_fused = isinstance(ground, Geometry)
        if self._cells < (_SINGLE_CELLS_WITHOUT if is_fused else _SINGLE_CELLS_WITH_TABLE):
            return None
        if self._runtime.device != "cpu" or lengths.max() > _SINGLE_LENGTH:
            return None
        if isinstance(ground, Geometry):
            ground = ground.for_single(int(lengths.max()))
        return None if ground is None else self._backend(ground, self._episodes, self._widths)

    def logs(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        wanted: np.ndarray,
        diagonal: np.ndarray | None = None,
        single: Aligner | None = None,
    ) -> np.ndarray:
        """(R, C) log GAK, and -inf where it is not wanted.

        diagonal: (M,) log GAK of each episode with itself. Values far below it may stay at -inf.
        single: with `diagonal`, it takes the pairs whose similarity float32 can give.
        """
        row_lengths, column_lengths = self._lengths[rows, None], self._lengths[columns]
        wanted = wanted & (row_lengths - column_lengths <= self._widths[rows, None])
        logs = np.full(wanted.shape, -math.inf)
        if not wanted.any():
            return logs
        steps = row_lengths + column_lengths
        unweight = -math.log(DOUBLE.step) * steps
        scale = -math.inf if diagonal is None else (diagonal[rows, None] + diagonal[columns]) / 2

        def keep(values: np.ndarray, pairs: np.ndarray, precision: Precision) -> np.ndarray:
            trusted = pairs & (values > precision.trusted)
            logs[trusted] = np.log(values[trusted]) - math.log(precision.step) * steps[trusted]
            return trusted

        if single is not None and (safe := wanted & (scale - unweight > _SINGLE_LOG_OWN)).any():
            keep(single(rows, columns, safe, SINGLE), safe, SINGLE)
            wanted &= ~safe
        if wanted.any():
            wanted &= ~keep(self._in_double(rows, columns, wanted), wanted, DOUBLE)
            wanted &= math.log(DOUBLE.trusted) + unweight - scale > _NEGLIGIBLE_LOG_SIMILARITY
            for part, values in self._unbounded(rows, columns, wanted):
                logs[part] = np.where(wanted[part], values + unweight[part], logs[part])
        return logs

    def _in_double(self, rows: np.ndarray, columns: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        if self._double is not None:
            return self._double(rows, columns, wanted, DOUBLE)
        row_codes, column_codes, episodes, widths, numbers = self._tile(rows, columns)
        weights = self._table(column_codes, row_codes, partial(step_weights, sigma=self._sigma))
        return self._backend(weights, episodes, widths)(*numbers, wanted, DOUBLE)

    def _unbounded(
        self, rows: np.ndarray, columns: np.ndarray, wanted: np.ndarray
    ) -> Iterator[tuple[tuple[np.ndarray, ...], np.ndarray]]:
        """Parts of the block, each with its log G. They are computed on the CPU."""
        needed, rate = np.flatnonzero(wanted.any(axis=0)), bit_rate(self._sigma)
        for first in range(0, len(needed), MOST_LANES):
            c = needed[first : first + MOST_LANES]
            r = np.flatnonzero(wanted[:, c].any(axis=1))
            if self._geometry is None:
                row_codes, column_codes, episodes, widths, numbers = self._tile(rows[r], columns[c])
                table = self._table(row_codes, column_codes, np.asarray)
                aligner = _compiled_backend()(table, episodes, widths)
            else:
                aligner = _compiled_backend()(self._geometry, self._episodes, self._widths)
                numbers = rows[r], columns[c]
            yield np.ix_(r, c), aligner.logs(*numbers, wanted[np.ix_(r, c)], rate)

    def _tile(
        self, rows: np.ndarray, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, Episodes, np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """Each side's codes, episodes of ids into those, their widths and each side's numbers."""
        both = np.concatenate([rows, columns])
        episodes = self._episodes.take(both)
        sides = np.split(episodes.states, [episodes.offsets[len(rows)]])
        used, ids = zip(*(np.unique(side, return_inverse=True) for side in sides), strict=True)
        return (
            self._codes[used[0]],
            self._codes[used[1]],
            episodes.with_states(np.concatenate(ids)),
            self._widths[both],
            (np.arange(len(rows)), np.arange(len(rows), len(both))),
        )

    def _table(
        self, a: np.ndarray, b: np.ndarray, finish: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """(A, B) `finish` of the distances between two sets of codes."""
        table, count = np.empty((len(a), len(b))), _STRIP_ENTRIES // len(b)
        for first in range(0, len(a), count):
            stop_if_abandoned()
            strip = slice(first, first + count)
            table[strip] = finish(symmetrised(self._distance, a[strip], b))
        return table

    def _whole_table(self) -> np.ndarray:
        codes = self._codes
        table = np.empty((len(codes), len(codes)))

        def fill(start: int) -> None:
            stop = start + 128
            strip = symmetrised(self._distance, codes[start:stop], codes[:stop])
            table[start:stop, :stop] = step_weights(strip, self._sigma)
            table[:start, start:stop] = strip[:, :start].T

        list(self._runtime.map(fill, range(0, len(codes), 128)))
        return table
