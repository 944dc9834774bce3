"""The paths that the members of trained populations take."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from tvs_experiments.ddm.figures import METHODS, task_title
from tvs_experiments.envs.point_shape import GOAL, WALL_HALF_WIDTH, WALL_Y
from tvs_experiments.shared.style import (
    COLOURS,
    WALL,
    WIDTH,
    draw_maze,
    draw_symbol,
    footnote,
    new_figure,
)

_COLUMNS = 4
_WATER = "#BFDDF2"


def _panels(
    table: pd.DataFrame, more: str = ""
) -> tuple[Figure, Iterator[tuple[Any, pd.DataFrame]]]:
    """Each task fills rows of its own, which are centred, so that no slot is empty."""
    lines = []
    for _, of_task in table.groupby(["task", "delay", "learner"], sort=False):
        groups = [rows for _, rows in of_task.groupby("method", sort=False)]
        count = math.ceil(len(groups) / math.ceil(len(groups) / _COLUMNS))
        lines += [groups[k : k + count] for k in range(0, len(groups), count)]
    figure = new_figure(WIDTH, 2 * len(lines) + 0.3)
    note = f"A line for each learner, seed {table.seed.iloc[0]}; × ends one that misses the goal."
    footnote(figure, note + more)
    grid, panels = figure.add_gridspec(len(lines), 2 * _COLUMNS), []
    for row, line in enumerate(lines):
        for k, rows in enumerate(line):
            first, left = rows.iloc[0], _COLUMNS - len(line) + 2 * k
            title = f"{task_title(first.task)} ({first.learner.upper()})\n{METHODS[first.method]}"
            ax = figure.add_subplot(grid[row, left : left + 2], title=title)
            ax.set(xticks=[], yticks=[], aspect="equal")
            panels.append((ax, rows))
    return figure, iter(panels)


def _draw(ax: Any, rows: pd.DataFrame, spread: float = 0.0) -> None:
    """`spread` shifts the lines apart, so that a shared corridor shows them all."""
    for member, path in rows.groupby("member"):
        shift = spread * ((member + 0.5) / rows.member.nunique() - 0.5)
        x, y, colour = path.x + shift, path.y + shift, COLOURS[member % len(COLOURS)]
        ax.plot(x, y, color=colour, linewidth=1.2)
        if not path.at_goal.all():
            ax.plot(x.iloc[-1], y.iloc[-1], "x", color=colour, markersize=6, zorder=6)


def lake(table: pd.DataFrame, lakes: dict[str, str]) -> Figure:
    """Fig. 5."""
    figure, panels = _panels(table, " Blue discs are holes: a step into one ends the episode.")
    for ax, rows in panels:
        first = rows.iloc[0]
        cells = np.array([list(row) for row in lakes[first.task].split()])
        for row, column in np.argwhere(cells == "H"):
            ax.add_patch(Circle((column, row), 0.4, facecolor=_WATER, edgecolor="none"))
        ax.set(xlim=(-0.6, cells.shape[1] - 0.4), ylim=(len(cells) - 0.4, -0.6))
        ax.spines[:].set(visible=True, color=WALL)
        for symbol in "SG":
            row, column = np.argwhere(cells == symbol)[0]
            draw_symbol(ax, column, row, symbol)
        _draw(ax, rows, spread=0.7)
    return figure


def continuous(table: pd.DataFrame, layout: str) -> Figure:
    """The Point task, and the PointMaze of `layout`."""
    figure, panels = _panels(table)
    on_point = table[table.task == "point"]
    reach = np.abs([4, *on_point.x, *(on_point.y - 3)]).max() + 0.5
    for ax, rows in panels:
        first = rows.iloc[0]
        if first.task == "point":
            ax.plot([-WALL_HALF_WIDTH, WALL_HALF_WIDTH], [WALL_Y] * 2, color="0.4", linewidth=3)
            draw_symbol(ax, 0, 0, "S")
            draw_symbol(ax, *GOAL, "G")
            ax.set(xlim=(-reach, reach), ylim=(3 - reach, 3 + reach))
            ax.spines[:].set(visible=True, color=WALL)
            _draw(ax, rows)
        else:
            y, x = draw_maze(ax, layout, ax.get_title()).to_cells(rows[["x", "y"]].to_numpy()).T
            _draw(ax, rows.assign(x=x, y=y))
    return figure
