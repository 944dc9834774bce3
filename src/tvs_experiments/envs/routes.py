"""A route through the PointMaze is the gap taken in each row of islands."""

from collections.abc import Sequence

import numpy as np

from tvs_experiments.envs.layout import Cell, Layout

NO_ROUTE = "none"
PICKED = 2  # agents whose routes make the high-diversity set


def route_name(columns: Sequence[int]) -> str:
    return "-".join(f"c{column}" for column in columns)


def classify(path: np.ndarray, layout: Layout, gate_rows: Sequence[int]) -> str:
    """The column in which a (T, 2) path last crossed the middle of each gate row."""
    rows, columns = layout.to_cells(path).T
    gaps = []
    for gate in gate_rows:
        crossings = np.flatnonzero(np.diff(rows > gate))
        if not len(crossings):
            return NO_ROUTE
        gaps.append(round(columns[crossings[-1]]))
    return route_name(gaps)


def only_through(layout: Layout, gates: Sequence[Cell]) -> str:
    """The layout with every other gap in the gates' rows walled up."""
    symbols = layout.symbols.copy()
    for row, column in gates:
        symbols[row, np.arange(symbols.shape[1]) != column] = "#"
    return "\n".join(map("".join, symbols))
