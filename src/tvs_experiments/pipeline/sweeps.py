"""A sweep's scores in one table, and their plot against the swept keys."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tvs_experiments.shared import style

# The columns of a table of scores that tell its panels apart, and the lines within a panel.
_PANELS = ("environment", "task", "delay")
_LINES = ("agent", "learner", "method", "size")
_LOOKS = [(marker, line) for line in ("-", "--", ":") for marker in "os^Dv"]


def with_point(table: pd.DataFrame, point: Mapping[str, str]) -> pd.DataFrame:
    """The table with a first column for each key of a sweep's point."""
    table = table.rename(columns={key: f"n_{key}" for key in point})  # `seeds` counts them
    return table.assign(**point)[[*point, *table.columns]]


def plot(table: pd.DataFrame, keys: Sequence[str]) -> Figure:
    """`tvs` and `tvs_std` against each swept key in turn, with a line for the others' values."""
    if "sigma_source" in table:
        table = table[table.sigma_source != "paper"]
    panels = _split(table, _PANELS)
    figure = style.new_figure(5.6 * len(keys), 2.6 * len(panels) + 0.7)
    grid = figure.subplots(len(panels), len(keys), squeeze=False, sharey="row")
    for axes, (title, panel) in zip(grid, panels.items(), strict=True):
        for ax, key in zip(axes, keys, strict=True):
            values, drawn = list(panel[key].unique()), {}
            sets, colours = _split(panel, _LINES), cycle(style.COLOURS)
            for (name, rows), colour in zip(sets.items(), style.COLOURS * len(sets), strict=False):
                others = _split(rows, [other for other in keys if other != key])
                for (point, line), (marker, dashes) in zip(others.items(), cycle(_LOOKS)):
                    drawn[", ".join(filter(None, (name, point))) or "TVS"] = ax.errorbar(
                        np.array([values.index(value) for value in line[key]]),
                        line.tvs,
                        line.tvs_std,
                        color=colour if len(sets) > 1 else next(colours),
                        marker=marker,
                        linestyle=dashes,
                        capsize=3,
                    )
            ax.set_xticks(range(len(values)), values, parse_math=False)
            ax.set_xlabel(key, parse_math=False)
            ax.set_title(title, parse_math=False)
            ax.set(ylabel="TVS", xlim=(-0.3, len(values) - 0.7))
            style.plain_legend(ax, drawn, loc="center left", bbox_to_anchor=(1, 0.5))
    style.footnote(figure, "Points are means over seeds, and whiskers one standard deviation.")
    return figure


def _split(table: pd.DataFrame, columns: Sequence[str]) -> dict[str, pd.DataFrame]:
    """The rows by a label, made of those of `columns` that vary."""
    varying = [column for column in columns if column in table and table[column].nunique() > 1]
    if not varying:
        return {"": table}
    return {
        ", ".join(f"{c}={value}" for c, value in zip(varying, values, strict=True)): rows
        for values, rows in table.groupby(varying, sort=False)
    }
