"""Learning curves of trained populations, their return against their TVS, and how they cope."""

import math
import textwrap
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tvs_experiments.shared.style import (
    COLOURS,
    footnote,
    mean_and_range,
    new_figure,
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
    "entropy": "entropy bonus",
    "covariance": "DDM, covariance",
}
_COLOURS = dict(zip(METHODS, ["black", *COLOURS[:6], "0.55", "#8C564B", "#6A3D9A"], strict=True))
_MARKERS = dict(zip(METHODS, "osD^vP<Xhp", strict=True))
_TASKS = {
    "point": "Point",
    "point_maze": "PointMaze",
    "half_cheetah": "HalfCheetah",
    "lake_open": "Open lake",
    "lake_restarts": "Lake 8x8, restarts",
    "hopper_reduced": "Hopper, reduced",
}


def task_title(task: str, delay: int) -> str:
    name = _TASKS.get(task, task.replace("_", " ").capitalize())
    return name + (f", reward every {delay} steps" if delay > 1 else "")


def look_of(method: str) -> dict[str, Any]:
    return {"color": _COLOURS[method], "marker": _MARKERS[method], "linestyle": ""}


def goal_curves(table: pd.DataFrame, goals: pd.DataFrame, by: str) -> Figure:
    """Fig. 6 (by method) or 7 (by size). Curves often coincide, so their ends get a row of bars."""
    tasks = table.task.unique()
    figure = new_figure(3.5 * len(tasks) + 0.6, 5.4)
    axes = figure.subplots(2, len(tasks), sharey="row", squeeze=False, height_ratios=(1.2, 1))
    sizes = sorted(table["size"].unique())
    for (ax, bars), task in zip(axes.T, tasks, strict=True):
        labels = []
        for k, row in enumerate(goals[goals.task == task].to_dict("records")):
            method, size = row["method"], row["size"]
            colour, label = _COLOURS[method], METHODS[method].removeprefix("DDM, ")
            if by == "size" and method != "independent":
                colour, label = COLOURS[sizes.index(size) % len(COLOURS)], f"M = {size}"
            rows = table[(table.task == task) & (table.method == method) & (table["size"] == size)]
            look = {"marker": "", "linestyle": (3 * k, (4, 2 + k)) if k else "-", "color": colour}
            mean_and_range(ax, rows, "episode", "goals", **look)
            bars.bar(k - 0.2, row["goals"], 0.38, yerr=row["goals_std"], color=colour, ecolor="0.5")
            bars.bar(k + 0.2, row["paper"], 0.38, fill=False, hatch="///", edgecolor=colour)
            labels.append(label)
        ax.set(title=task_title(task, 1), xlabel="training episodes")
        bars.set_xticks(range(len(labels)), labels, size=7.5)
    axes[0, 0].set_ylabel("goals so far, for each learner")
    axes[1, 0].set_ylabel("goals in all")
    footnote(
        figure,
        f"Means over {table.seed.nunique()} seeds, with range (bands) and deviation (whiskers). "
        "Hatched bars are the appendix's, at a budget that it does not state.",
    )
    return figure


def return_against_tvs(table: pd.DataFrame) -> Figure:
    control_size = table.groupby("task")["size"].transform(lambda sizes: sizes.mode()[0])
    usual = table[table["size"] == control_size]
    panels = list(usual.dropna(subset="tvs").groupby(["task", "delay", "learner"], sort=False))
    columns = max(1, min(4, len(panels)))
    rows = math.ceil(len(panels) / columns)
    figure = new_figure(2.9 * columns + 1.5, 2.8 * rows + 0.3)
    handles: dict[str, Any] = {}
    for number, ((task, delay, learner), runs) in enumerate(panels, 1):
        ax: Any = figure.add_subplot(rows, columns, number)
        # On a lake, the final return is only the number of learners that get there.
        quality = "goals" if task.startswith("lake") else "mean_return"
        for method, of_method in runs.groupby("method", sort=False):
            style = look_of(method)
            ax.plot(of_method.tvs, of_method[quality], **style, alpha=0.3, markeredgewidth=0)
            (handles[METHODS[method]],) = ax.plot(
                of_method.tvs.mean(),
                of_method[quality].mean(),
                **style,
                markersize=8,
                fillstyle="none",
            )
        title = f"{task_title(task, delay)} ({learner.upper()})"
        label = "training goals" if quality == "goals" else "mean final return"
        ax.set(title=title, xlabel="TVS of the population", ylabel=label)
        ax.margins(0.1)
        ax.ticklabel_format(useOffset=False)
    figure.legend(handles.values(), handles, loc="outside right center")
    missing = (
        f"{usual.tvs.isna().sum()} populations with no success have no TVS, and are not drawn."
    )
    footnote(figure, f"Small marks are seeds and large ones their means. {missing}")
    return figure


def coping(table: pd.DataFrame) -> Figure:
    """A panel for each task, with each method's best member under each kind of change."""
    tasks = table.groupby("task", sort=False)
    figure, handles = new_figure(4.2 * len(tasks) + 1.4, 3.3), {}
    axes = figure.subplots(1, len(tasks), squeeze=False)[0]
    for ax, (task, runs) in zip(axes, tasks, strict=True):
        measure = "success" if runs.success.notna().all() else "mean_return"
        changes, methods = runs.change.unique().tolist(), runs.method.unique().tolist()
        for (change, method), seeds in runs.groupby(["change", "method"], sort=False):
            x = changes.index(change) + 0.7 * ((methods.index(method) + 0.5) / len(methods) - 0.5)
            values, style = seeds[measure], look_of(method)
            ax.plot([x] * len(values), values, **style, alpha=0.3, markeredgewidth=0)
            (handles[METHODS[method]],) = ax.plot(
                x, values.mean(), **style, markersize=8, fillstyle="none"
            )
        label = "rate of success" if measure == "success" else "return"
        ax.set(title=task_title(task, 1), ylabel=f"the best member's {label}", xlabel="change")
        ax.set_xticks(range(len(changes)), [textwrap.fill(change, 13) for change in changes])
    figure.legend(handles.values(), handles, loc="outside right center")
    footnote(figure, "Small marks are seeds and large ones their means.")
    return figure
