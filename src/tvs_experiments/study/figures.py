"""Return and diversity over training."""

from itertools import cycle, product

import pandas as pd
from matplotlib.figure import Figure

from tvs_experiments.shared import style

_MEASURES = {"mean_return": "mean return", "tvs": "TVS", "behaviours": "behaviours"}


def training(parts: list[pd.DataFrame], labels: list[str]) -> Figure:
    """`parts` holds a table of checkpoints for each point of the sweep."""
    figure = style.new_figure(10, 3.3 + 0.2 * len(parts))
    looks, lines = cycle(product(("-", "--", ":"), style.COLOURS)), {}
    axes = figure.subplots(1, len(_MEASURES))
    for table, label, (dashes, colour) in zip(parts, labels, looks, strict=False):
        # Seeds that update after each episode save at slightly different steps.
        number = table.groupby("seed").cumcount()
        rows = table.assign(step=table.step.groupby(number).transform("mean"))
        for ax, (column, name) in zip(axes, _MEASURES.items(), strict=True):
            style.mean_and_range(ax, rows, "step", column, color=colour, linestyle=dashes)
            ax.set(xlabel="training steps", ylabel=name)
            ax.locator_params("x", nbins=5)
        lines[label] = axes[0].lines[-1]
    style.plain_legend(figure, lines, loc="outside upper center")
    style.note_seeds(figure, pd.concat(parts))
    return figure
