"""Figs. 5, 9 and 10, and the check of the quasimetric."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tvs_experiments.shared import style
from tvs_experiments.shared.style import COLOURS, SETS, SIGMAS

_DRAWN_EPISODES = 128
_FIELDS = {"geodesic": "Geodesic", "learned": "Learned", "ppo_only": "Learned, PPO data only"}
_SHORTCUTS = {
    "resolution": ("grid resolution", "against undiscretised states"),
    "band": ("Sakoe-Chiba band", "against the usual band"),
    "stride": ("keep every k-th state", "against every state"),
}


def convergence(
    table: pd.DataFrame, populations: list[Any], layout: str, paper: dict[str, float]
) -> Figure:
    figure = style.new_figure(12.5, 3.7)
    *mazes, ax = figure.subplots(1, 4, width_ratios=(1, 1, 1, 2.1))
    for colour, maze, entry in zip(COLOURS, mazes, populations, strict=False):
        name = (SETS | style.SPECIALISTS)[entry["agent"]]
        cells = style.draw_maze(maze, layout, name.capitalize()).to_cells
        for episode in entry["episodes"][:_DRAWN_EPISODES]:
            maze.plot(*cells(episode).T[::-1], color=colour, alpha=0.2, linewidth=0.6)
        for source, rows in table[table.agent == entry["agent"]].groupby("sigma_source"):
            look = {"linestyle": (0, (4, 3)), "marker": ""} if source == "paper" else {}
            style.mean_and_range(ax, rows, "n", "tvs", color=colour, **look)
        ax.plot([], [], color=colour, linewidth=5, label=name)
    for source in table.sigma_source.unique():
        look = {"linestyle": (0, (4, 3))} if source == "paper" else {"marker": "o"}
        ax.plot([], [], color="0.3", label=SIGMAS[source], **look)
    ax.axvline(paper["point_stable_rollouts"], label="paper: stable from here", **style.PAPER)
    style.log_ticks(ax, sorted(table.n.unique()), "rollouts")
    ax.set_ylabel("TVS")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, handlelength=3.5)
    style.note_seeds(figure, table)
    return figure


def costs(table: pd.DataFrame, paper: dict[str, float]) -> Figure:
    figure = style.new_figure(8.5, 3.4)
    left, right = figure.subplots(1, 2, width_ratios=(1.4, 1))
    pairs = right.twinx()
    for k, (agent, name) in enumerate(SETS.items()):
        rows = table[table.agent == agent]
        style.mean_and_range(
            left, rows, "n", "seconds", color=COLOURS[k], marker="os"[k], label=name
        )
        for ax, x, values, look in (
            (right, k - 0.2, rows.table_seconds, {"color": COLOURS[k]}),
            (
                pairs,
                k + 0.2,
                rows.state_pairs / 1e6,
                {"fill": False, "hatch": "///", "edgecolor": COLOURS[k]},
            ),
        ):
            spread = np.abs([[values.mean() - values.min()], [values.max() - values.mean()]])
            ax.bar(x, values.mean(), 0.36, yerr=spread, **look)
    stated = paper["point_stable_rollouts"], paper["seconds_for_stable_rollouts"]
    left.plot(*stated, label="the paper's bound, on a GPU", **style.PAPER_POINT)
    style.log_ticks(left, sorted(table.n.unique()), "rollouts")
    left.set(yscale="log", ylabel="seconds on one CPU thread", title="One score, given the table")
    left.legend(loc="upper left")
    right.set(
        ylabel="seconds (solid)", title=f"The table (paper: under {paper['table_seconds']:g} s)"
    )
    right.set_xticks(range(len(SETS)), SETS.values())
    pairs.set_ylabel("millions of state pairs (hatched)")
    pairs.spines.right.set_visible(True)
    style.note_seeds(figure, table, "Means, with the range")
    return figure


def distance_fields(check: dict[str, Any], layout: str) -> Figure:
    figure = style.new_figure(13, 3.2)
    *mazes, ax = figure.subplots(1, 4, width_ratios=(1, 1, 1, 1.2))
    for maze, (name, title) in zip(mazes, _FIELDS.items(), strict=True):
        rows, columns = style.draw_maze(maze, layout, title).to_cells(check["points"]).T
        field = maze.tricontourf(columns, rows, check["fields"][name], 16, cmap="viridis", zorder=0)
        figure.colorbar(field, ax=maze, label="steps to the goal", shrink=0.7)
    truth, by_distance = check["pairs"]["geodesic"], {row["distance"]: row for row in check["rows"]}
    for colour, (name, label) in zip(
        COLOURS, (("learned", "learned"), ("euclidean", "Euclidean")), strict=False
    ):
        label = f"{label}: Spearman {by_distance[name]['spearman']:.3f}"
        ax.plot(truth, check["pairs"][name], ".", color=colour, ms=2, alpha=0.5, label=label)
    ax.axline((0, 0), slope=1, color="black", linewidth=0.8)
    ax.set(xlabel="geodesic (steps)", ylabel="estimate (steps)", title="Random pairs of states")
    ax.legend(markerscale=4, loc="upper left")
    style.footnote(
        figure, f"Seed {by_distance['learned']['seed']} alone. quasimetric.csv has every seed."
    )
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
