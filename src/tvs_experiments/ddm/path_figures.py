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
    draw_maze,
    draw_symbol,
    footnote,
    new_figure,
)

_WATER = "#BFDDF2"


def _panels(
    table: pd.DataFrame, columns: int, more: str = ""
) -> tuple[Figure, Iterator[tuple[Any, pd.DataFrame]]]:
    groups = [rows for _, rows in table.groupby(["task", "delay", "learner", "method"], sort=False)]
    rows = math.ceil(len(groups) / columns)
    figure = new_figure(2.0 * columns, 2.35 * rows + 0.3)
    note = f"A line for each learner, seed {table.seed.iloc[0]}; × ends one that misses the goal."
    footnote(figure, note + more)
    axes = [figure.add_subplot(rows, columns, k + 1) for k in range(len(groups))]
    for ax in axes:
        ax.set(xticks=[], yticks=[], aspect="equal")
    return figure, zip(axes, groups, strict=True)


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
    figure, panels = _panels(table, 5, " Blue discs are holes: a step into one ends the episode.")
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
        ax.set_title(
            f"{METHODS[first.method]} ({first.learner.upper()})\n{task_title(first.task, 1)}"
        )
    return figure


def continuous(table: pd.DataFrame, layout: str) -> Figure:
    """The Point task, and the PointMaze of `layout`."""
    figure, panels = _panels(table, 7)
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
            y, x = draw_maze(ax, layout).to_cells(rows[["x", "y"]].to_numpy()).T
            _draw(ax, rows.assign(x=x, y=y))
        ax.set_title(f"{task_title(first.task, first.delay)}\n{METHODS[first.method]}", size=8.5)
    return figure
