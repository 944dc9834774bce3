"""Matrices assembled from the engine's tiles: raw log GAK, and Eq. 5 clipped to [0, 1]."""

from collections.abc import Iterator

import numpy as np

from temporal_vendi.gak.engine import Gak, Tile


def log_matrix(gak: Gak) -> np.ndarray:
    """(M, M) log GAK between the distinct episodes."""
    everything = np.arange(len(gak))
    lower = np.full((len(gak), len(gak)), -np.inf)
    for rows, columns, block in gak.lower_tiles(everything, everything, normalised=False):
        lower[rows, columns] = block
    np.fill_diagonal(lower, gak.diagonal(everything))
    return np.maximum(lower, lower.T)


class Similarities:
    """Eq. 5 between ascending sets of distinct episodes, with a record of what was clipped.

    weights: (N,) each given episode's mass. mass: (M,) that of each distinct one.
    """

    def __init__(self, gak: Gak, weights: np.ndarray | None = None) -> None:
        self.gak = gak
        self.weights = np.ones(len(gak.index)) if weights is None else weights / weights.max()
        self.mass = np.bincount(gak.index, self.weights)
        self._clipped = 0
        self._largest = 1.0
        self._squares = self._excess = 0.0

    def lower_tiles(self, rows: np.ndarray, columns: np.ndarray) -> Iterator[Tile]:
        for row_span, column_span, block in self.gak.lower_tiles(rows, columns, normalised=True):
            self._clipped += int((block > 1 + 1e-6).sum())
            self._largest = max(self._largest, float(block.max()))
            self._squares += float(np.square(block).sum())
            self._excess += float((np.square(block[block > 1]) - 1).sum())
            yield row_span, column_span, np.minimum(block, 1, out=block)

    def among(self, episodes: np.ndarray) -> np.ndarray:
        matrix = np.eye(len(episodes))
        for rows, columns, block in self.lower_tiles(episodes, episodes):
            matrix[rows, columns] += block
            matrix[columns, rows] += block.T
        return matrix

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        matrix = (first[:, None] == second).astype(float)
        for rows, columns, block in self.lower_tiles(first, second):
            matrix[rows, columns] += block
        for rows, columns, block in self.lower_tiles(second, first):
            matrix[columns, rows] += block.T
        return matrix

    def notes(self) -> tuple[list[str], list[str]]:
        """Warnings and details. Clipping is a warning once it moves the sum of K^2 by 1%."""
        if not self._clipped:
            return [], []
        note = (
            f"{self._clipped:,} similarities between distinct episodes exceeded 1 (up to "
            f"{self._largest:.4g}) and were clipped: the banded kernel is not exactly positive "
            "semi-definite"
        )
        if self._excess < 0.01 * self._squares:
            return [], [note]
        return [f"{note}. A wider band, or none, clips less"], []
