"""Figs. 5, 9 and 10, and the check of the quasimetric."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tvs_experiments.shared import style
from tvs_experiments.shared.style import COLOURS, SETS

_DRAWN_EPISODES = 128
_FIELDS = {"geodesic": "Geodesic", "learned": "Our recipe", "ppo_only": "The paper's recipe"}
_ESTIMATES = {"euclidean": "Euclidean", "learned": "Our recipe", "ppo_only": "The paper's recipe"}
CHANGES = {
    "as_played": "as played",
    "no_band": "no band",
    "zero_distances": "every distance 0",
    "equal_length": "at one length",
    "even_pace": "at an even pace",
}
_SHORTCUTS = {
    "resolution": ("grid resolution", "against undiscretised states"),
    "band": ("Sakoe-Chiba band", "against the usual band"),
    "stride": ("keep every k-th state", "against every state"),
}


def convergence(
    table: pd.DataFrame, populations: list[Any], layout: str, paper: dict[str, float]
) -> Figure:
    """The paper's sigma is left out, as it is in the units of another learned model."""
    figure = style.new_figure(style.WIDTH, 4.7)
    grid = figure.add_gridspec(2, len(populations))
    ax, ours = figure.add_subplot(grid[1, :]), table[table.sigma_source != "paper"]
    for k, entry in enumerate(populations):
        name, maze = (SETS | style.SPECIALISTS)[entry["agent"]], figure.add_subplot(grid[0, k])
        cells = style.draw_maze(maze, layout, name.capitalize()).to_cells
        for episode in entry["episodes"][:_DRAWN_EPISODES]:
            maze.plot(*cells(episode).T[::-1], color=COLOURS[k], alpha=0.2, linewidth=0.6)
        look = {"color": COLOURS[k], "marker": "os^"[k], "label": name}
        style.mean_and_range(ax, ours[ours.agent == entry["agent"]], "n", "tvs", **look)
    ax.axvline(paper["point_stable_rollouts"], label="paper: stable from here", **style.PAPER)
    style.log_ticks(ax, sorted(table.n.unique()), "rollouts")
    ax.set_ylabel("TVS")
    ax.legend(loc="upper left")
    style.note_seeds(figure, table)
    return figure


def split(table: pd.DataFrame) -> Figure:
    figure, names = style.new_figure(style.WIDTH, 2.2), SETS | style.SPECIALISTS
    axes = figure.subplots(1, len(names), sharex=True, sharey=True)
    for colour, ax, (agent, name) in zip(COLOURS, axes, names.items(), strict=False):
        scores = table[table.agent == agent].pivot_table("tvs", "change", "seed").loc[[*CHANGES]]
        labels, means = list(CHANGES.values()), scores.mean(axis=1)
        ax.barh(labels, means, color=colour, alpha=0.6)
        ax.plot(scores, labels, "|", color="black", markersize=6)
        for label, mean, end in zip(labels, means, scores.max(axis=1), strict=True):
            ax.annotate(
                f"{mean:.2f}", (end, label), (4, 0), textcoords="offset points", va="center"
            )
        ax.set(title=name.capitalize(), xlabel="TVS", xlim=(0, 1.25 * table.tvs.max()))
    axes[0].invert_yaxis()
    style.note_seeds(
        figure, table, f"Bars are means for {table.n.max():,} rollouts, and ticks the values,"
    )
    return figure


def costs(table: pd.DataFrame, paper: dict[str, float]) -> Figure:
    figure = style.new_figure(style.WIDTH, 2.9)
    left, right = figure.subplots(1, 2, width_ratios=(1.5, 1))
    for k, (agent, name) in enumerate(SETS.items()):
        rows, look = table[table.agent == agent], {"color": COLOURS[k], "marker": "os"[k]}
        style.mean_and_range(left, rows, "n", "seconds", label=name, **look)
        right.plot(rows.state_pairs / 1e6, rows.table_seconds, linestyle="", **look)
    last = table[table.n == table.n.max()]
    sizes = np.array([last.n.max() / 64, last.n.max()])
    guide = 2 * last.seconds.max() * (sizes / sizes[1]) ** 2
    left.plot(sizes, guide, label="paper: quadratic (any height)", **style.PAPER)
    style.log_ticks(left, sorted(table.n.unique())[::-2], "rollouts")
    left.set(yscale="log", ylabel="seconds on one CPU thread", title="The pairs alone")
    left.legend(loc="upper left")
    right.set(xlabel="millions of state pairs", ylabel="seconds", xlim=(0, None), ylim=(0, None))
    right.set_title(f"The table (paper: under {paper['table_seconds']:g} s)")
    style.note_seeds(figure, table, "Left: means and ranges. Right: each value,")
    return figure


def distance_fields(check: dict[str, Any], layout: str) -> Figure:
    figure = style.new_figure(style.WIDTH, 4.4)
    fields, pairs = figure.subfigures(2, squeeze=False)[:, 0]
    for maze, (name, title) in zip(fields.subplots(1, 3), _FIELDS.items(), strict=True):
        rows, columns = style.draw_maze(maze, layout, title).to_cells(check["points"]).T
        field = maze.tricontourf(columns, rows, check["fields"][name], 16, cmap="viridis", zorder=0)
        fields.colorbar(field, ax=maze, label="steps to the goal", shrink=0.7, ticks=MaxNLocator(4))
    truth, fits = check["pairs"]["geodesic"], {row["distance"]: row for row in check["rows"]}
    for ax, (name, title) in zip(pairs.subplots(1, 3), _ESTIMATES.items(), strict=True):
        ax.plot(truth, check["pairs"][name], ".", color=COLOURS[0], markersize=1.5, alpha=0.5)
        ax.axline((0, 0), slope=fits[name]["scale_visited"], color="black", linewidth=0.8)
        ax.set(xlabel="geodesic (steps)", ylabel="estimate (steps)")
        ax.set_title(f"{title}\nSpearman {fits[name]['spearman_visited']:.2f}")
    style.footnote(
        figure,
        f"Seed {fits['learned']['seed']} alone. Dots are random pairs of visited states, and a "
        "line has the slope of their median ratio.",
    )
    return figure


def shortcuts(table: pd.DataFrame, paper: dict[str, float]) -> Figure:
    figure = style.new_figure(style.WIDTH, 2.7)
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
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    style.note_seeds(figure, table)
    return figure
