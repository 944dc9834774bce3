"""Learned distances against the maze's true time-to-reach, and the Fig. 5 that each gives."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import spearmanr

import temporal_vendi as tv
from temporal_vendi.steps import round_states
from tvs_experiments.envs.geodesic import Geodesic
from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.point_maze import Balls
from tvs_experiments.point_maze.metric import calibrate
from tvs_experiments.point_maze.quasimetric import papers_sets, restore
from tvs_experiments.shared.metric import Entry
from tvs_experiments.shared.seeding import stream

_STATES, _SHOWN_PAIRS, _SCORED = 200, 1500, 256
_DETOUR = 1.25  # a wall separates a pair if it lengthens the way by this factor

Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]


def check(
    layout: str,
    populations: list[Entry],
    models: list[dict[str, Any]],
    names: list[str],
    scoring: dict[str, Any],
    seed: int,
) -> dict[str, Any]:
    """Each model, symmetrised, on random pairs from all over the maze and of visited states."""
    balls, sets = Balls(Layout(layout), 1), papers_sets(populations)
    geodesic = Geodesic(Layout(layout), balls.radius, balls.longest_step)
    points, rng = geodesic.points, stream(seed, "check")
    goal = np.linalg.norm(points - balls.goal, axis=1).argmin()[None]
    visited = np.concatenate([path for entry in sets for path in entry["episodes"]])
    samples = {
        "": rng.choice(len(points), (2, _STATES)),
        "_visited": KDTree(points).query(rng.choice(visited, (2, _STATES)))[1],
    }
    truths = {key: geodesic.steps_from(a)[:, b].ravel() for key, (a, b) in samples.items()}
    shown = rng.choice(_STATES**2, _SHOWN_PAIRS, replace=False)

    def straight(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.linalg.norm(a[:, None] - b, axis=2) / balls.longest_step

    def both_ways(measure: Measure, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return ((measure(points[a], points[b]) + measure(points[b], points[a]).T) / 2).ravel()

    rows, fields = [], {"geodesic": geodesic.steps_from(goal)[0]}
    pairs = {"geodesic": truths["_visited"][shown]}
    for name, model in [*zip(names, models, strict=True), ("euclidean", None)]:
        measure, row = (
            restore(model).pairwise if model else straight,
            {"distance": name, "seed": seed},
        )
        for suffix, (a, b) in samples.items():
            direct = geodesic.steps_without_walls(a, b).ravel()
            agreement = _agreement(both_ways(measure, a, b), truths[suffix], direct)
            row |= {key + suffix: value for key, value in agreement.items()}
        rows.append(row | (_scores(layout, sets, model, **scoring) if model else {}))
        fields[name] = both_ways(measure, np.arange(len(points)), goal)
        pairs[name] = both_ways(measure, *samples["_visited"])[shown]
    return {"rows": rows, "points": points, "fields": fields, "pairs": pairs}


def _agreement(estimate: np.ndarray, truth: np.ndarray, direct: np.ndarray) -> dict[str, float]:
    apart, walled = truth > 0, truth > _DETOUR * direct
    return {
        "spearman": spearmanr(estimate, truth).statistic,
        "spearman_across_walls": spearmanr(estimate[walled], truth[walled]).statistic,
        "scale": np.median(estimate[apart] / truth[apart]),
        "scale_across_walls": np.median(estimate[walled] / truth[walled]),
    }


def _scores(
    layout: str,
    sets: list[Entry],
    model: dict[str, Any],
    walks: int,
    hold: int,
    resolution: float,
    band: float | None,
    q: float,
) -> dict[str, float]:
    """Under the model's own sigma, in which any uniform scale cancels."""
    sigma, found = calibrate(layout, sets, model, walks, hold)[0]["sigma"], {}
    for entry in sets:
        episodes = [round_states(path, resolution) for path in entry["episodes"][:_SCORED]]
        found[f"tvs_{entry['agent']}"] = tv.score(episodes, restore(model), sigma, band, q).value
    return found
