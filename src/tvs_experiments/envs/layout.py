"""ASCII mazes: # wall, . floor, S start, G goal, a-f keys, and A-F the doors that they open."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

KEYS = "abcdef"
Cell = tuple[int, int]  # row, column


@dataclass(frozen=True)
class Layout:
    text: str

    def __post_init__(self) -> None:
        rows = self.text.split()
        if len({len(row) for row in rows}) != 1:
            raise ValueError("a layout needs rows of one length")
        if unknown := set("".join(rows)) - set("#.SG" + KEYS + KEYS.upper()):
            raise ValueError(f"the layout has unknown symbols: {' '.join(sorted(unknown))}")
        if self.walkable[[0, -1]].any() or self.walkable[:, [0, -1]].any():
            raise ValueError("a layout needs a wall (#) all round")
        if len(self.find("S")) != 1 or not self.find("G"):
            raise ValueError("a layout needs exactly one start (S) and at least one goal (G)")

    @cached_property
    def symbols(self) -> np.ndarray:
        return np.array([list(row) for row in self.text.split()])

    @property
    def walkable(self) -> np.ndarray:
        """(H, W) bool. Doors count as open."""
        return self.symbols != "#"

    @property
    def doors(self) -> np.ndarray:
        """(H, W) bool."""
        return np.isin(self.symbols, list(KEYS.upper()))

    @property
    def start(self) -> Cell:
        return self.find("S")[0]

    def find(self, symbols: str) -> list[Cell]:
        return [(int(r), int(c)) for r, c in np.argwhere(np.isin(self.symbols, list(symbols)))]

    def to_xy(self, cells: np.ndarray) -> np.ndarray:
        """(..., 2) rows and columns as PointMaze positions: the origin in the middle, y up."""
        height, width = self.symbols.shape
        return np.stack([cells[..., 1] - (width - 1) / 2, (height - 1) / 2 - cells[..., 0]], -1)

    def to_cells(self, positions: np.ndarray) -> np.ndarray:
        """The inverse of `to_xy`, not rounded."""
        height, width = self.symbols.shape
        rows, columns = (height - 1) / 2 - positions[..., 1], positions[..., 0] + (width - 1) / 2
        return np.stack([rows, columns], -1)
