"""Fig. 8: how much the score moves under jitter."""

import pandas as pd
from matplotlib.figure import Figure

from tvs_experiments.shared import style
from tvs_experiments.shared.style import COLOURS

_DIVISORS = {"trace": "K + εI divided by its trace", "n": "K + εI divided by N"}


def jitter(table: pd.DataFrame, paper: dict[str, float]) -> Figure:
    parts = list(table.groupby(table.environment == "point_maze"))
    figure = style.new_figure(style.WIDTH * len(parts) / 2, 2.9)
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
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=len(parts) + 1)
    style.note_seeds(figure, table, "Means and ranges over all agents and")
    return figure
