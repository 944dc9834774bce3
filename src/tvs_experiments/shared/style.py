"""One style for every figure, in the colour-blind-safe Okabe-Ito colours."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from temporal_vendi.plots import COLOURS
from tvs_experiments.envs.layout import KEYS, Layout

WIDTH = 7.0  # inches, which fit on a page, so that text prints at the size that it is given
WALL = "#C8C8C8"
PAPER: dict[str, Any] = {"color": "black", "linestyle": ":", "linewidth": 1.2}
PAPER_POINT: dict[str, Any] = {"color": "black", "marker": "*", "markersize": 9, "linestyle": ""}
SIGMAS = {"calibrated": "calibrated σ", "given": "given σ", "paper": "paper's σ"}
SETS = {"low": "low diversity", "high": "high diversity"}
SPECIALISTS = {"specialists": "specialists"}

matplotlib.rcParams.update(
    {
        "font.size": 8,
        "axes.titlesize": 8.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "legend.fontsize": 7.5,
        "lines.markersize": 3.5,
        "savefig.dpi": 200,
        "pdf.fonttype": 42,
    }
)


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), layout="constrained")


def draw_symbol(ax: Any, x: float, y: float, symbol: str) -> None:
    box = {"boxstyle": "circle,pad=0.1", "facecolor": "white", "linewidth": 0.5}
    ax.text(x, y, symbol, ha="center", va="center", size=6.5, bbox=box, zorder=5)


def draw_maze(ax: Any, text: str, title: str = "") -> Layout:
    """Draw walls and symbols, with x as the column and y as the row."""
    layout = Layout(text)
    walls = np.ma.masked_equal(~layout.walkable, False)
    ax.imshow(walls, cmap=ListedColormap([WALL]), interpolation="nearest", zorder=1)
    for row, column in layout.find("SG" + KEYS + KEYS.upper()):
        draw_symbol(ax, column, row, layout.symbols[row, column])
    ax.set(xticks=[], yticks=[], title=title, frame_on=False)
    return layout


def draw_paths(ax: Any, episodes: Sequence[np.ndarray], most: int = 16) -> None:
    """The different (T, 2) grid paths, shifted a little so that shared corridors show them all."""
    paths = sorted({tuple(map(tuple, episode.tolist())) for episode in episodes})[:most]
    for k, path in enumerate(paths):
        cells = np.array(path) + 0.7 * ((k + 0.5) / len(paths) - 0.5)
        ax.plot(cells[:, 1], cells[:, 0], color=COLOURS[k % len(COLOURS)], linewidth=1.1)


def mean_and_range(ax: Any, rows: pd.DataFrame, x: str, y: str, **style: Any) -> None:
    """The mean over seeds as a line, and their range as a band."""
    values = rows.groupby(x)[y].agg(["mean", "min", "max"])
    (line,) = ax.plot(values.index, values["mean"], **{"marker": "o", **style})
    ax.fill_between(
        values.index, values["min"], values["max"], color=line.get_color(), alpha=0.15, lw=0
    )


def log_ticks(ax: Any, ticks: Sequence[float], label: str) -> None:
    ax.set(xscale="log", xlabel=label)
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.minorticks_off()


def plain_legend(owner: Any, lines: Mapping[str, Any], **options: Any) -> None:
    """A legend of a user's text, in which a $ is not mathematics."""
    for text in owner.legend(lines.values(), lines, **options).get_texts():
        text.set_parse_math(False)


def footnote(figure: Figure, text: str) -> None:
    figure.supxlabel(textwrap.fill(text, round(17 * figure.get_figwidth())), size=7, color="0.3")


def note_seeds(
    figure: Figure, table: pd.DataFrame, marks: str = "Lines are means and bands the range"
) -> None:
    footnote(figure, f"{marks} over {table.seed.nunique()} seeds.")
