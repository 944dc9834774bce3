"""Learning curves of trained populations, their return against their TVS, and how they cope."""

import math
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tvs_experiments.config.ddm import main_reading
from tvs_experiments.shared.style import (
    COLOURS,
    PAPER_POINT,
    WIDTH,
    footnote,
    mean_and_range,
    new_figure,
)

METHODS = {
    "independent": "independent",
    "ddm": "DDM, cosine",
    "tvs": "TVS",
    "autoencoder": "DDM, auto-encoder",
    "behaviour": "DDM, behaviour",
    "dvd": "DvD",
    "p3s": "P3S",
    "qd": "QD",
    "entropy": "entropy bonus",
    "covariance": "DDM, covariance",
}
_COLOURS = dict(zip(METHODS, ["black", *COLOURS[:6], "0.55", "#8C564B", "#6A3D9A"], strict=True))
_MARKERS = dict(zip(METHODS, "osD^vP<Xhp", strict=True))
_EMBEDDINGS = {"ddm": "Pseudo task", "autoencoder": "Auto-encoder", "behaviour": "Behaviour"}
_TRIED = {"color": COLOURS[0], "marker": ""}
_CONTROL = {
    "color": "black",
    "marker": "",
    "ls": "--",
    "lw": 0.9,
    "zorder": 3,
    "label": "independent",
}
_TASKS = {
    "point": "Point",
    "point_maze": "PointMaze",
    "half_cheetah": "HalfCheetah",
    "lake_open": "Open lake",
    "lake_restarts": "Lake 8x8, restarts",
    "hopper_reduced": "Hopper, reduced",
}


def task_title(task: str) -> str:
    return _TASKS.get(task, task.replace("_", " ").capitalize())


def look_of(method: str) -> dict[str, Any]:
    return {"color": _COLOURS[method], "marker": _MARKERS[method], "linestyle": ""}


def _seeds_and_mean(ax: Any, x: Any, y: Any, method: str) -> Any:
    ax.plot(x, y, **look_of(method), alpha=0.3, markeredgewidth=0)
    return ax.plot(np.mean(x), np.mean(y), **look_of(method), markersize=7, fillstyle="none")[0]


def goal_curves(table: pd.DataFrame, goals: pd.DataFrame, by: str) -> Figure:
    """Fig. 6 (by method) or 7 (by size). The curves would coincide, so each gets its own panel."""
    tasks, variants = table.task.unique(), table[table.method != "independent"][by].unique()
    tried = _TRIED | {"label": METHODS[main_reading(table.method)]}
    figure = new_figure(1.3 * len(variants) + 1.8, 1.55 * len(tasks) + 0.9)
    axes = figure.subplots(len(tasks), len(variants), sharex=True, sharey="row", squeeze=False)
    for (row, task), (column, variant) in product(enumerate(tasks), enumerate(variants)):
        ax, runs = axes[row, column], table[table.task == task]
        is_control = runs.method == "independent"
        for chosen, look in ((is_control, _CONTROL), (~is_control & (runs[by] == variant), tried)):
            if chosen.any():
                mean_and_range(ax, runs[chosen], "episode", "goals", **look)
        ends = goals[
            (goals.task == task) & (goals[by] == variant) & (goals.method != "independent")
        ]
        for end in ends.itertuples():
            ax.plot(runs.episode.max(), end.paper, label="the appendix", **PAPER_POINT)
            ax.text(0.05, 0.95, f"{end.goals:,.0f} goals", transform=ax.transAxes, va="top")
        name = f"M = {variant}" if by == "size" else _EMBEDDINGS[variant]
        ax.set(
            title="" if row else name, ylabel="" if column else f"{task_title(task)}\ngoals so far"
        )
    for ax in axes[-1]:
        ax.set_xlabel("training episodes")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    footnote(
        figure,
        "Goals are for each learner. Lines are means and bands the range over "
        f"{table.seed.nunique()} seeds. The appendix does not state its budget.",
    )
    return figure


def return_against_tvs(table: pd.DataFrame) -> Figure:
    control_size = table.groupby("task")["size"].transform(lambda sizes: sizes.mode()[0])
    usual = table[table["size"] == control_size]
    panels = list(usual.dropna(subset="tvs").groupby(["task", "delay", "learner"], sort=False))
    columns = max(1, min(3, len(panels)))
    rows = math.ceil(len(panels) / columns)
    figure = new_figure(WIDTH, 2.1 * rows + 0.8)
    handles: dict[str, Any] = {}
    for number, ((task, delay, learner), runs) in enumerate(panels, 1):
        ax: Any = figure.add_subplot(rows, columns, number)
        # On a lake, the final return is only the number of learners that get there.
        quality = "goals" if task.startswith("lake") else "mean_return"
        for method, of_method in runs.groupby("method", sort=False):
            handles[METHODS[method]] = _seeds_and_mean(
                ax, of_method.tvs, of_method[quality], method
            )
        title = f"{task_title(task)} ({learner.upper()})"
        title += f"\nreward every {delay} steps" if delay > 1 else ""
        label = "training goals" if quality == "goals" else "mean final return"
        ax.set(title=title, xlabel="TVS of the population", ylabel=label)
        ax.margins(0.1)
        ax.ticklabel_format(useOffset=False)
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=5)
    missing = (
        f"{usual.tvs.isna().sum()} populations with no success have no TVS, and are not drawn."
    )
    footnote(figure, f"Small marks are seeds and large ones their means. {missing}")
    return figure


def coping(table: pd.DataFrame) -> Figure:
    """A panel for each task, with each method's best member under each kind of change."""
    tasks = table.groupby("task", sort=False)
    figure, handles = new_figure(WIDTH, 2 * len(tasks) + 0.5), {}
    axes = figure.subplots(len(tasks), squeeze=False)[:, 0]
    for ax, (task, runs) in zip(axes, tasks, strict=True):
        measure = "success" if runs.success.notna().all() else "mean_return"
        changes, methods = runs.change.unique().tolist(), runs.method.unique().tolist()
        for (change, method), seeds in runs.groupby(["change", "method"], sort=False):
            x = changes.index(change) + 0.7 * ((methods.index(method) + 0.5) / len(methods) - 0.5)
            handles[METHODS[method]] = _seeds_and_mean(ax, [x] * len(seeds), seeds[measure], method)
        label = "rate of success" if measure == "success" else "return"
        ax.set(title=task_title(task), ylabel=f"the best member's {label}")
        ax.set_xticks(range(len(changes)), changes)
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=len(handles))
    footnote(
        figure,
        "Each group is one kind of change. Small marks are seeds and large ones their means.",
    )
    return figure
