"""Figs. 2, 3, 4 and 6 over the mazes that nobody picked."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tvs_experiments.grid.layout_tables import METRICS, PAPER_MAZES, key_rises
from tvs_experiments.shared import style
from tvs_experiments.shared.style import COLOURS

_TITLES = {
    "two_sides": "Two sides (Figs. 2, 3)",
    "four_goals": "Four goals (Figs. 3, 6)",
    "five_keys": "Five keys (Fig. 4)",
}
_AGENTS = {
    "one_path": "A: 1 path",
    "left_paths": "B: 4 paths\non one side",
    "two_paths": "C: 2",
    "all": "D: 8",
}
_KEY_LINES = {
    "tvs": "TVS",
    "coverage_without_doors": "coverage",
    "occupancy_entropy_without_doors": "state entropy",
}
_EXAMPLES = 3


def layouts_figure(layouts: pd.DataFrame, tracking: pd.DataFrame, paper: dict[str, Any]) -> Figure:
    figure = style.new_figure(12, 8)
    grid = figure.add_gridspec(3, len(_TITLES), height_ratios=(0.55, 1.5, 1.1))
    for column, (family, title) in enumerate(_TITLES.items()):
        rows = layouts[layouts.family == family]
        examples = rows.drop_duplicates("maze").head(_EXAMPLES)
        for k, layout in enumerate(examples.layout):
            ax = figure.add_subplot(grid[0, column].subgridspec(1, _EXAMPLES)[k])
            style.draw_maze(ax, layout, f"maze {k + 1}", symbols=False)
        ax = figure.add_subplot(grid[1, column], title=f"{title}: {rows.maze.nunique()} mazes")
        if family in PAPER_MAZES:
            _scores(ax, rows, paper["scores"][PAPER_MAZES[family]])
        else:
            _keys(ax, layouts, paper["values"]["coverage_rise_percent"])
        _tracking(figure.add_subplot(grid[2, column]), tracking[tracking.family == family])
    style.footnote(
        figure,
        "Each dot or thin line is one maze, and none was dropped. The lines leave door cells out.",
    )
    return figure


def _scores(ax: Any, rows: pd.DataFrame, stated: dict[str, float]) -> None:
    agents, is_sides = rows.agent.unique(), "one_path" in stated
    for k, agent in enumerate(agents):
        values = rows.tvs[rows.agent == agent]
        (dots,) = ax.plot(k + np.linspace(-0.25, 0.25, len(values)), values, "o", color=COLOURS[0])
        (star,) = ax.plot(k, stated[agent], **style.PAPER_POINT | {"markersize": 12})
    names = [_AGENTS[a] if is_sides else f"{2 * k + 2} paths" for k, a in enumerate(agents)]
    ax.set_xticks(range(len(agents)), names)
    ax.set_ylabel("TVS")
    label = "the paper" if is_sides else "the paper: about 2, 4\nand 6, and 7.6"
    ax.legend([dots, star], ["a generated maze", label], loc="upper left")


def _keys(ax: Any, layouts: pd.DataFrame, limit: float) -> None:
    rises = key_rises(layouts)
    for colour, (metric, label) in zip(COLOURS, _KEY_LINES.items(), strict=False):
        by_maze = rises[metric].unstack("maze")
        ax.plot(by_maze, color=colour, alpha=0.25, linewidth=0.7)
        ax.plot(by_maze.median(axis=1), color=colour, linewidth=2.2, label=f"{label}, median")
    ax.axhline(limit, label=f"the paper: coverage under {limit:g}%", **style.PAPER)
    ax.set(xlabel="keys used", ylabel="change from one key (%)", xticks=by_maze.index)
    ax.legend(loc="upper left")


def _tracking(ax: Any, rows: pd.DataFrame) -> None:
    places = np.arange(len(rows))
    ax.barh(places - 0.2, rows.within, 0.4, color=COLOURS[0], label="within a maze")
    ax.barh(places + 0.2, rows.across, 0.4, color=COLOURS[5], label="across mazes")
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_yticks(places, rows.metric.map(METRICS))
    ax.set(
        xlim=(-1.05, 1.05),
        ylim=(len(rows) - 0.4, -0.6),
        xlabel="Spearman with the number of routes",
    )
    ax.legend(loc="upper left")
