"""Figs. 2, 3, 4 and 6 over the mazes that nobody picked."""

from itertools import cycle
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
_AGENTS = {"one_path": "1", "left_paths": "4 near", "two_paths": "2 far", "all": "8"}
_KEY_LINES = {"tvs": "TVS", "coverage": "coverage", "occupancy_entropy": "state entropy"}
_EXAMPLES = 2


def layouts_figure(layouts: pd.DataFrame, tracking: pd.DataFrame, paper: dict[str, Any]) -> Figure:
    figure = style.new_figure(style.WIDTH, 8)
    heights = 1.15, 1, 1.1
    drawings, scores, ranks = figure.subfigures(3, height_ratios=heights, squeeze=False)[:, 0]
    mazes, count = drawings.subplots(_EXAMPLES, 3, width_ratios=(1, 1, 2.3)), layouts.maze.nunique()
    panels = zip(mazes.T, scores.subplots(1, 3), ranks.subplots(1, 3, sharey=True), strict=True)
    for (family, title), (examples, values, bars) in zip(_TITLES.items(), panels, strict=True):
        rows = layouts[layouts.family == family]
        for ax, layout in zip(examples, cycle(_examples(rows))):
            style.draw_maze(ax, layout, title if ax is examples[0] else "")
        if family in PAPER_MAZES:
            _scores(values, rows, paper["scores"][PAPER_MAZES[family]])
        else:
            _keys(values, layouts, paper["values"]["coverage_rise_percent"])
        _tracking(bars, tracking[tracking.family == family], title.partition(" (")[0])
    ranks.legend(*bars.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    ranks.supxlabel("Spearman with the number of routes", size=8)
    style.footnote(
        figure,
        f"Above are two of each kind's {count} mazes: S is the start, G a goal, and a key "
        "opens the door of its letter. Each dot or thin line is one maze, and a thick line is "
        "their median. A rise is the mean over every order of the keys.",
    )
    return figure


def _examples(rows: pd.DataFrame) -> pd.Series:
    """The first maze of each design, and then the others."""
    mazes = rows.drop_duplicates("maze")
    return mazes.layout.iloc[np.argsort(mazes.design.duplicated().to_numpy(), kind="stable")]


def _scores(ax: Any, rows: pd.DataFrame, stated: dict[str, float]) -> None:
    agents, is_sides = rows.agent.unique(), "one_path" in stated
    places = rows.agent.map(list(agents).index) + 0.5 * (rows.maze / max(1, rows.maze.max()) - 0.5)
    for colour, (design, mazes) in zip(COLOURS, rows.groupby("design"), strict=False):
        label = design if rows.design.nunique() > 1 else "generated"
        ax.plot(places[mazes.index], mazes.tvs, "o", color=colour, markersize=2.5, label=label)
    ax.plot([stated[agent] for agent in agents], label="the paper", **style.PAPER_POINT)
    names = [_AGENTS[a] if is_sides else f"{2 * k + 2}" for k, a in enumerate(agents)]
    ax.set_xticks(range(len(agents)), names)
    ax.set(xlabel="paths", ylabel="TVS")
    ax.legend(loc="upper left", handlelength=1)


def _keys(ax: Any, layouts: pd.DataFrame, limit: float) -> None:
    rises = key_rises(layouts)
    for colour, (metric, label) in zip(COLOURS, _KEY_LINES.items(), strict=False):
        by_maze = rises[metric].unstack("maze")
        ax.plot(by_maze, color=colour, alpha=0.25, linewidth=0.7)
        ax.plot(by_maze.median(axis=1), color=colour, linewidth=2.2, label=label)
    ax.axhline(limit, label=f"paper: {limit:g}%", **style.PAPER)
    ax.set(xlabel="keys used", ylabel="change from one key (%)", xticks=by_maze.index)
    ax.legend(loc="upper left", handlelength=1)


def _tracking(ax: Any, rows: pd.DataFrame, title: str) -> None:
    places = np.arange(len(rows))
    ax.barh(places - 0.2, rows.within, 0.4, color=COLOURS[0], label="within a maze")
    ax.barh(places + 0.2, rows.across, 0.4, color=COLOURS[5], label="across mazes")
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_yticks(places, rows.metric.map(METRICS))
    ax.set(xlim=(-1.05, 1.05), ylim=(len(rows) - 0.4, -0.6), title=title)
