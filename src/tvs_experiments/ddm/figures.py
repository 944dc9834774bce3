"""Learning curves of trained populations, and their return against their TVS."""

import math
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tvs_experiments.shared.style import (
    COLOURS,
    PAPER_POINT,
    footnote,
    mean_and_range,
    new_figure,
    note_seeds,
)

METHODS = {
    "independent": "independent",
    "ddm": "DDM",
    "tvs": "TVS",
    "autoencoder": "DDM, auto-encoder",
    "behaviour": "DDM, behaviour",
    "dvd": "DvD",
    "p3s": "P3S",
    "qd": "QD",
}
_COLOURS = dict(zip(METHODS, ["black", *COLOURS[:6], "0.55"], strict=True))
_MARKERS = dict(zip(METHODS, "osD^vP<X", strict=True))
_TASKS = {"point": "Point", "point_maze": "PointMaze", "half_cheetah": "HalfCheetah"}


def task_title(task: str, delay: int) -> str:
    name = _TASKS.get(task, task.replace("_", " ").capitalize())
    return name + (f", reward every {delay} steps" if delay > 1 else "")


def goal_curves(table: pd.DataFrame, goals: pd.DataFrame, by: str) -> Figure:
    """Fig. 6 (by method) or 7 (by size)."""
    tasks = table.task.unique()
    figure = new_figure(3.1 * len(tasks) + 1.4, 3.1)
    axes = figure.subplots(1, len(tasks), sharey=True, squeeze=False)[0]
    sizes = sorted(table["size"].unique())
    for ax, task in zip(axes, tasks, strict=True):
        for k, row in enumerate(goals[goals.task == task].to_dict("records")):
            method, size = row["method"], row["size"]
            colour, label = _COLOURS[method], METHODS[method]
            if by == "size" and method != "independent":
                colour, label = COLOURS[sizes.index(size) % len(COLOURS)], f"DDM, M = {size}"
            rows = table[(table.task == task) & (table.method == method) & (table["size"] == size)]
            staggered = {"markevery": (2 * k % 10, 10), "markersize": 4.5}  # curves often coincide
            mean_and_range(ax, rows, "episode", "goals", color=colour, label=label, **staggered)
            ax.plot(rows.episode.max(), row["paper"], **PAPER_POINT | {"color": colour})
        ax.set(title=task_title(task, 1), xlabel="training episodes")
    axes[0].plot([], [], **PAPER_POINT, label="the appendix")
    axes[0].set_ylabel("goals so far, for each learner")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    note_seeds(figure, table)
    return figure


def return_against_tvs(table: pd.DataFrame) -> Figure:
    control_size = table.groupby("task")["size"].transform(lambda sizes: sizes.mode()[0])
    panels = list(
        table[table["size"] == control_size].groupby(["task", "delay", "learner"], sort=False)
    )
    columns = min(4, len(panels))
    rows = math.ceil(len(panels) / columns)
    figure = new_figure(2.8 * columns + 1.5, 2.7 * rows + 0.3)
    handles: dict[str, Any] = {}
    for number, ((task, delay, learner), runs) in enumerate(panels, 1):
        ax: Any = figure.add_subplot(rows, columns, number)
        for method, own in runs.groupby("method", sort=False):
            style = {"color": _COLOURS[method], "marker": _MARKERS[method], "linestyle": ""}
            ax.plot(own.tvs, own.mean_return, **style, alpha=0.35, markeredgewidth=0)
            (handles[METHODS[method]],) = ax.plot(
                own.tvs.mean(), own.mean_return.mean(), **style, markersize=8, fillstyle="none"
            )
        title = f"{task_title(task, delay)} ({learner.upper()})"
        ax.set(title=title, xlabel="TVS of the population", ylabel="mean final return")
        ax.margins(0.1)
        ax.ticklabel_format(useOffset=False)
        if not runs.tvs.any():
            ax.set(xticks=[0], yticks=[runs.mean_return.mean()])
            ax.text(0.5, 0.75, "no population succeeds", ha="center", transform=ax.transAxes)
    figure.legend(handles.values(), handles, loc="outside right center")
    note = (
        "Small marks are seeds and large ones their means. A population with no success scores 0."
    )
    footnote(figure, note)
    return figure
