"""Distances looked up in a square table."""

import numpy as np
from numpy.typing import ArrayLike

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.distances.base import Distance, as_ids


class TableDistance(Distance):
    """`table[i, j]` is the distance from state id i to state id j; inf is unreachable."""

    def __init__(self, table: ArrayLike) -> None:
        self.table = _checked_table(table)

    def encode(self, states: np.ndarray) -> np.ndarray:
        return as_ids(states, len(self.table), "the distance table")

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self.table[a[:, None], b]

    def warnings(self, episodes: Episodes) -> list[str]:
        if not self.table.diagonal().any():
            return []
        return [
            f"the distance table's diagonal is not zero (up to {self.table.diagonal().max():.3g}), "
            "so staying in a state has a cost"
        ]


def _checked_table(values: ArrayLike) -> np.ndarray:
    try:
        table = np.asarray(values)
    except ValueError as error:
        raise ValueError("the distance table must be square, but its rows differ") from error
    if table.dtype.kind not in "biuf":
        raise ValueError(f"the distance table must hold numbers, not {table.dtype} values")
    if table.ndim != 2 or table.shape[0] != table.shape[1] or not table.size:
        raise ValueError(f"the distance table must be square, not of shape {table.shape}")
    if not table.min() >= 0:
        i, j = np.argwhere(~(table >= 0))[0]
        cause = "NaN" if np.isnan(table[i, j]) else f"a negative value, {table[i, j]},"
        raise ValueError(f"the distance table holds {cause} at [{i}, {j}]")
    if np.isinf(table.diagonal()).any():
        raise ValueError("the distance table puts a state at an infinite distance from itself")
    if (table.diagonal() >= table.max(axis=1)).all() and table.min() < table.max():
        raise ValueError(
            "the distance table puts every state farthest from itself, as similarities do: pass "
            "distances"
        )
    return table
