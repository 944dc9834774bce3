"""Figs. 1 and 11: the method's matrices on real rollouts."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tvs_experiments.shared import style


def method(table: pd.DataFrame, layout: str) -> Figure:
    arrays = _arrays(table)
    paths = [array for name, array in arrays.items() if name.startswith("path_")]
    figure = style.new_figure(style.WIDTH, 4.3)
    above, below = figure.subfigures(2, squeeze=False)[:, 0]
    maze, distance, band = above.subplots(1, 3)
    kernel, spectrum = below.subplots(1, 2)
    style.draw_maze(maze, layout, "(1) Sample trajectories")
    style.draw_paths(maze, paths)
    pair = {"xlabel": f"step of trajectory {len(paths) - 1}", "ylabel": "step of trajectory 0"}
    costs = arrays["distance"]
    _heatmap(distance, costs, "steps", "cividis", title="(2A) Time-to-reach", **pair)
    banded = np.where(arrays["band"], costs, np.nan)
    _heatmap(
        band, banded, "steps", "cividis", costs.max(), title="(2B) Align within the band", **pair
    )
    each = {"xlabel": "trajectory", "ylabel": "trajectory"}
    _heatmap(
        kernel, arrays["similarity"], "K", "viridis", title="(3) Similarity of every pair", **each
    )
    spectrum.bar(np.arange(len(paths)) + 1, arrays["eigenvalues"].ravel(), color=style.COLOURS[0])
    spectrum.set_xticks(np.arange(len(paths)) + 1)
    spectrum.set(
        title=f"(3) TVS = {arrays['tvs'].item():.2f}", xlabel="rank", ylabel="eigenvalue of K / N"
    )
    return figure


def matrices(table: pd.DataFrame) -> Figure:
    arrays, figure = _arrays(table), style.new_figure(style.WIDTH, 2.9)
    left, right = figure.subplots(1, 2)
    each = {"xlabel": "rollout", "ylabel": "rollout"}
    unit = "time-to-reach, summed along the best alignment"
    _heatmap(left, arrays["distance"], textwrap.fill(unit, 26), "cividis", title="Distance", **each)
    _heatmap(right, arrays["similarity"], "K", "viridis", title="Normalised similarity", **each)
    return figure


def _arrays(table: pd.DataFrame) -> dict[str, np.ndarray]:
    return {
        name: rows.pivot(index="row", columns="column", values="value").to_numpy()
        for name, rows in table.groupby("quantity")
    }


def _heatmap(
    ax: Any, values: np.ndarray, unit: str, colours: str, top: Any = None, **labels: str
) -> None:
    image = ax.imshow(values, cmap=colours, vmin=0, vmax=top, interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label=unit, shrink=0.8)
    ax.set(**labels)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))
