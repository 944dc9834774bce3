"""Figs. 2, 3, 4, 6 and 7."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tvs_experiments.shared import style
from tvs_experiments.shared.style import COLOURS, SIGMAS

Mazes = dict[str, dict[str, str]]
_KEY_METRICS = {
    "tvs": "TVS",
    "coverage": "State coverage",
    "occupancy_entropy": "Occupancy entropy",
}


def path_panels(
    table: pd.DataFrame, rollouts: list[Any], mazes: Mazes, paper: dict[str, Any]
) -> Figure:
    """Each agent's paths, above its scores."""
    panels = list(table.groupby(["environment", "agent"], sort=False))
    figure = style.new_figure(style.WIDTH, 3.7)
    grid = figure.add_gridspec(2, len(panels), height_ratios=(1.15, 1))
    bars = figure.add_subplot(grid[1, :])
    entries = [entry for maze in rollouts for entry in maze]
    labels = []
    for k, ((maze, agent), rows) in enumerate(panels):
        episodes = _first_seed(entries, maze, agent)
        count = len({episode.tobytes() for episode in episodes})
        name = (
            mazes[maze]["title"]
            if table.environment.nunique() > 1
            else f"{count} path{'s' * (count > 1)}"
        )
        labels.append(f"({'ABCDEFGH'[k]}) {name}")
        ax = figure.add_subplot(grid[0, k])
        style.draw_maze(ax, mazes[maze]["layout"], labels[-1])
        style.draw_paths(ax, episodes)
        stated = paper["scores"].get(maze, {}).get(agent, np.nan)
        if table.environment.nunique() > 1 and maze == "small":  # Fig. 7 says only "about 3"
            stated = paper["values"]["single_goal_score"]
        for side, (source, runs) in enumerate(rows.groupby("sigma_source")):
            x, mean = k + 0.3 * (side - 1), runs.tvs.mean()
            label = None if k else SIGMAS[source]
            bar = bars.bar(x, mean, 0.28, color=COLOURS[5 * side], label=label)
            bars.bar_label(bar, fmt="%.2f", size=7)
        label = None if k else "stated in the paper"
        bar = bars.bar(k + 0.3, stated, 0.28, fill=False, hatch="///", linewidth=0.6, label=label)
        bars.bar_label(bar, fmt="≈%g" if _is_rough(stated) else "%g", size=7)
    bars.set_xticks(range(len(panels)), labels)
    bars.set(xlim=(-0.5, len(panels) - 0.5), ylabel=f"TVS of {table.n.max():,} rollouts")
    bars.margins(y=0.35)
    bars.legend(loc="upper left", ncols=3)
    spread = table.groupby(["environment", "agent", "sigma_source"]).tvs.agg(np.ptp).max()
    seeds = table.seed.nunique()
    style.footnote(
        figure, f"Bars are means over {seeds} seeds, which differ by at most {spread:.2f}."
    )
    return figure


def convergence(
    table: pd.DataFrame, visits: pd.DataFrame, mazes: Mazes, paper: dict[str, Any]
) -> Figure:
    names = list(table.environment.unique())
    figure = style.new_figure(max(style.WIDTH, 1.5 * len(names)), 3.7)
    axes = figure.subplots(2, len(names), squeeze=False, height_ratios=(1.1, 1))
    legend: dict[str, Any] = {}
    for (top, bottom), name in zip(axes.T, names, strict=True):
        layout = style.draw_maze(top, mazes[name]["layout"], mazes[name]["title"])
        cells, heat = visits[visits.environment == name], np.zeros(layout.symbols.shape)
        heat[cells.row, cells.column] = cells.visits
        image = top.imshow(heat, cmap="viridis", vmin=0, vmax=visits.visits.max(), zorder=0)
        for side, (source, rows) in enumerate(
            table[table.environment == name].groupby("sigma_source")
        ):
            line = {"color": COLOURS[5 * side], "linestyle": ("-", "--")[side]}
            style.mean_and_range(bottom, rows, "n", "tvs", label=SIGMAS[source], **line)
        stated = paper["scores"].get(name, {}).get("all")
        if stated is not None:
            stated = stated if len(layout.find("G")) > 1 else paper["values"]["single_goal_score"]
            if _is_rough(stated):
                label = "what rounds to the paper's"
                bottom.axhspan(stated - 0.5, stated + 0.5, color="0.9", zorder=0, label=label)
            else:
                bottom.axhline(stated, label="the paper's", **style.PAPER)
        style.log_ticks(bottom, sorted(table.n.unique())[::-4], "rollouts")
        bottom.set(ylim=(0.9, 1.05 * max(bottom.get_ylim()[1], 1.5)))
        legend |= {line.get_label(): line for line in bottom.get_legend_handles_labels()[0]}
    axes[1, 0].set_ylabel("TVS")
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=len(legend))
    figure.colorbar(image, ax=axes[0], label=f"visits in {table.n.max():,} rollouts", shrink=0.85)
    style.note_seeds(figure, table)
    return figure


def keys(table: pd.DataFrame, rollouts: list[Any], layout: str, paper: dict[str, Any]) -> Figure:
    figure = style.new_figure(style.WIDTH, 4)
    grid = figure.add_gridspec(2, len(_KEY_METRICS), height_ratios=(1, 2))
    top = figure.add_subplot(grid[0, :])
    style.draw_maze(top, layout, "Each key, in lower case, opens the door of its letter")
    style.draw_paths(top, _first_seed(rollouts, rollouts[-1]["environment"], rollouts[-1]["agent"]))
    ax = None
    for k, (metric, title) in enumerate(_KEY_METRICS.items()):
        ax = figure.add_subplot(grid[1, k], title=title, xlabel="keys used", sharey=ax)
        rises = table[table.metric == metric].pivot_table("rise_percent", "keys", "order")
        thin, *_ = ax.plot(rises.T.drop_duplicates().T, color="0.75", linewidth=0.5)
        (mean,) = ax.plot(rises.mean(axis=1), "o-", color=COLOURS[0])
        (listed,) = ax.plot(rises[table.order.iloc[0]], "s--", color=COLOURS[1])
        ax.set(xticks=rises.index, ylabel="" if k else "change from the first key (%)")
        if metric == "coverage":
            limit = paper["values"]["coverage_rise_percent"]
            stated = ax.axhline(limit, **style.PAPER)
    labels = (
        "an order",
        f"mean of {rises.shape[1]} orders",
        "alphabetical order",
        f"paper: under {limit:g}%",
    )
    figure.legend([thin, mean, listed, stated], labels, loc="outside upper center", ncols=4)
    style.note_seeds(figure, table, "Lines are means")
    return figure


def _is_rough(stated: float) -> bool:
    """The paper gives whole numbers above 1 only as "approximately"."""
    return stated > 1 and not stated % 1


def _first_seed(entries: list[Any], environment: str, agent: str) -> list[np.ndarray]:
    return next(
        e["episodes"] for e in entries if (e["environment"], e["agent"]) == (environment, agent)
    )
