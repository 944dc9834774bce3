"""Plots of results. They need the `plots` extra."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from temporal_vendi.core.episodes import Trajectories, as_episodes
from temporal_vendi.core.extras import require
from temporal_vendi.metric.spectrum import effective_number, eigenvalues

if TYPE_CHECKING:  # a script that wants only the colours need not load numba
    from temporal_vendi.metric.result import Result

__all__ = ["COLOURS", "convergence", "profile", "scores", "similarity", "trajectories"]

# Okabe-Ito, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442"]
OTHER = "#BBBBBB"
_MOST_DRAWN = 256
_MOST_IN_MATRIX = 512
_ORDERS = 10


def mode_colour(number: int) -> str:
    return COLOURS[number] if number < len(COLOURS) else OTHER


def trajectories(result: Result, episodes: Trajectories, ax: Any = None) -> Any:
    """Draw the episodes coloured by mode, with each mode's representative in bold.

    States of more than two dimensions are drawn on their two principal components.

    Args:
        result: What `score` returned.
        episodes: The episodes that were scored.
        ax: The matplotlib axes to draw on. By default those of a new figure.

    Returns:
        The axes.
    """
    packed, ax = as_episodes(episodes), _axes(ax)
    if len(packed) != result.n:
        raise ValueError(f"the result is of {result.n} episodes, not {len(packed)}")
    states = packed.states.reshape(len(packed.states), -1)
    labels = "dimension 0", "dimension 1"
    if states.shape[1] == 1:
        steps = np.concatenate([np.arange(length) for length in packed.lengths])
        states, labels = np.column_stack([steps, states]), ("step", "state")
    elif states.shape[1] > 2:
        sample = states[:: 1 + len(states) // 4096].astype(np.float64)
        spread = np.where(sample.std(axis=0) > 0, sample.std(axis=0), 1)
        axes = np.linalg.svd((sample - sample.mean(axis=0)) / spread, full_matrices=False)[2]
        states = (states - sample.mean(axis=0)) @ (np.resize(axes, (2, len(spread))) / spread).T
        labels = "principal component 1", "principal component 2"
    paths, stride = packed.with_states(states), 1 + result.n // _MOST_DRAWN
    for number, mode in enumerate(result.modes[:_MOST_DRAWN]):
        for episode in mode.episodes[::stride]:
            ax.plot(*paths[episode].T, color=mode_colour(number), alpha=0.25, linewidth=0.7)
        if number < len(COLOURS):
            label = f"mode {number + 1}: {mode.share:.0%}"
            ax.plot(*paths[mode.representative].T, color=COLOURS[number], label=label, zorder=3)
    ax.set(xlabel=labels[0], ylabel=labels[1])
    ax.legend(fontsize="small")
    return ax


def similarity(result: Result, ax: Any = None) -> Any:
    """Draw the similarity matrix, with the episodes ordered by mode.

    Args:
        result: A result of the method "exact".
        ax: The matplotlib axes to draw on. By default those of a new figure.

    Returns:
        The axes.
    """
    ax = _axes(ax)
    order = np.concatenate([mode.episodes for mode in result.modes])
    rows = result._index[order[:: 1 + (result.n - 1) // _MOST_IN_MATRIX]]
    matrix = result._distinct_similarity()[np.ix_(rows, rows)]
    image = ax.imshow(matrix, vmin=0, vmax=1, extent=(0, result.n, result.n, 0))
    ax.figure.colorbar(image, ax=ax, label="similarity")
    ax.set(xlabel="episodes, by mode", ylabel="episodes, by mode")
    return ax


def convergence(result: Result, ax: Any = None, seed: int = 0) -> Any:
    """Draw the score of random subsets against their size, as the mean and range of ten draws.

    Args:
        result: A result of the method "exact".
        ax: The matplotlib axes to draw on. By default those of a new figure.
        seed: For the subsets.

    Returns:
        The axes.
    """
    ax, rng, matrix = _axes(ax), np.random.default_rng(seed), result._distinct_similarity()

    def subset_score(size: int) -> float:
        rows, counts = np.unique(rng.permutation(result._index)[:size], return_counts=True)
        return effective_number(eigenvalues(matrix[np.ix_(rows, rows)], counts), result.q)

    sizes = [2**k for k in range(10) if 2**k < result.n]
    draws = [[subset_score(size) for _ in range(_ORDERS)] for size in sizes]
    sizes, values = [*sizes, result.n], np.array([*draws, [result.value] * _ORDERS])
    ax.plot(sizes, values.mean(axis=1), marker="o", color=COLOURS[0], label="score of a subset")
    ax.fill_between(sizes, values.min(axis=1), values.max(axis=1), color=COLOURS[0], alpha=0.2)
    if result.q == 2 and np.isfinite(result.estimate):
        ax.axhline(result.estimate, color="black", linestyle=":", label="bias-corrected estimate")
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set(xlabel="episodes", ylabel="TVS")
    ax.legend(fontsize="small")
    return ax


def profile(results: Result | Mapping[str, Result], ax: Any = None) -> Any:
    """Draw TVS against sigma, with a dotted line at the number of behaviours.

    A count does not depend on sigma where its curve is flat, nor a ranking where none cross.

    Args:
        results: One result, or several by name.
        ax: The matplotlib axes to draw on. By default those of a new figure.

    Returns:
        The axes.
    """
    named = results if isinstance(results, Mapping) else {"TVS": results}
    ax, curves = _axes(ax), []
    for number, result in enumerate(named.values()):
        curves += ax.plot(*result.profile(), marker="o", color=mode_colour(number))
        ax.axhline(result.behaviours, color=mode_colour(number), linestyle=":")
        used = ax.axvline(result.sigma, color=OTHER, zorder=0)
    (dotted,) = ax.plot([], [], ":", color="black")
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set(xlabel="σ", ylabel="TVS")
    labels = [*(str(name)[-40:] for name in named), "behaviours", "σ used"]
    for text in ax.legend([*curves, dotted, used], labels, fontsize="small").get_texts():
        text.set_parse_math(False)
    return ax


def scores(results: Mapping[str, Result], ax: Any = None) -> Any:
    """Draw each result's score, estimate and interval. An arrow marks an interval with no end.

    Args:
        results: The results by name.
        ax: The matplotlib axes to draw on. By default those of a new figure.

    Returns:
        The axes.
    """
    ax = _axes(ax)
    numbers = np.array([[r.value, r.estimate, *r.interval] for r in results.values()])
    edge, rows = 1.15 * numbers[np.isfinite(numbers)].max(), np.arange(len(results))
    value, estimate, low, high = numbers.T
    ax.hlines(rows, low, np.minimum(high, edge), color=COLOURS[0], label="95% interval")
    ax.plot(np.where(np.isinf(high), edge, np.nan), rows, ">", color=COLOURS[0])
    ax.plot(estimate, rows, "o", color=COLOURS[0], label="bias-corrected estimate")
    ax.plot(value, rows, "x", color=COLOURS[1], label="TVS of the sample")
    ax.set_yticks(rows, [str(name)[-40:] for name in results], parse_math=False)
    ax.set(xlabel="TVS", ylim=(len(rows) - 0.5, -0.5))
    ax.legend(fontsize="small", ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False)
    return ax


def _axes(ax: Any) -> Any:
    return require("matplotlib.pyplot", "plots").subplots()[1] if ax is None else ax
