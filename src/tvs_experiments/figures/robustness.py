"""Figs. 8 and 9: how much the score moves under jitter and under shortcuts."""

import pandas as pd
from matplotlib.figure import Figure

from tvs_experiments.figures import style
from tvs_experiments.figures.style import COLOURS, SETS

_DIVISORS = {"trace": "K + εI divided by its trace", "n": "K + εI divided by N"}
_SHORTCUTS = {
    "resolution": ("grid resolution", "against undiscretised states"),
    "band": ("Sakoe-Chiba band", "against the usual band"),
    "stride": ("keep every k-th state", "against every state"),
}


def jitter(table: pd.DataFrame, paper: dict[str, float]) -> Figure:
    parts = list(table.groupby(table.environment == "point_maze"))
    figure = style.new_figure(4 * len(parts) + 0.5, 3.4)
    for ax, (continuous, rows) in zip(
        figure.subplots(1, len(parts), squeeze=False)[0], parts, strict=True
    ):
        for k, (divisor, label) in enumerate(_DIVISORS.items()):
            sizes = rows[rows.divisor == divisor].eval("size = abs(change_percent)")
            style.mean_and_range(
                ax, sizes, "epsilon", "size", color=COLOURS[k], marker="os"[k], label=label
            )
        large = paper[f"{'point' if continuous else 'grid'}_large_jitter_percent"]
        stated = (
            [paper["small_jitter"], paper["large_jitter"]],
            [paper["small_jitter_percent"], large],
        )
        ax.plot(*stated, label="stated in the paper", **style.PAPER_POINT)
        ax.set(
            xscale="log", yscale="log", xlabel="jitter ε", ylabel="size of the change in TVS (%)"
        )
        ax.set_title("PointMaze" if continuous else "Grid mazes")
        ax.legend(loc="upper left")
    style.note_seeds(figure, table, "Means and ranges over all agents and")
    return figure


def shortcuts(table: pd.DataFrame, paper: dict[str, float]) -> Figure:
    figure = style.new_figure(10, 3.2)
    axes = figure.subplots(1, len(_SHORTCUTS))
    for ax, (shortcut, (label, title)) in zip(axes, _SHORTCUTS.items(), strict=True):
        rows = table[table.shortcut == shortcut]
        ax.axhline(0, color="0.7", linewidth=0.8)
        for k, (agent, name) in enumerate(SETS.items()):
            look = {"color": COLOURS[k], "marker": "os"[k], "label": name}
            style.mean_and_range(ax, rows[rows.agent == agent], "setting", "change_percent", **look)
        style.log_ticks(ax, sorted(rows.setting.unique()), label)
        ax.set(title=title, ylabel="change in TVS (%)")
    limit = paper["resolution_percent"]
    label = f"paper: within {limit:g}%"
    axes[0].errorbar(
        paper["resolution"], 0, limit, color="black", capsize=4, linestyle="", label=label
    )
    axes[0].legend()
    style.note_seeds(figure, table)
    return figure
