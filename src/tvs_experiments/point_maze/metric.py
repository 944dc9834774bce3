"""The PointMaze's distance table and sigma, and the check of its quasimetric."""

from typing import Any

import numpy as np
from scipy.stats import spearmanr

from temporal_vendi.steps import visited_cells
from tvs_experiments.envs.geodesic import Geodesic
from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.point_maze import Balls
from tvs_experiments.envs.random_motion import random_paths
from tvs_experiments.point_maze.quasimetric import restore
from tvs_experiments.shared.metric import Entry, calibration_entry
from tvs_experiments.shared.seeding import stream

_SOURCES, _TARGETS, _SHOWN_PAIRS = 200, 200, 1500
_DETOUR = 1.25  # a wall separates a pair if it lengthens the way by this factor


def distance_table(
    populations: list[Entry], quasimetric: dict[str, Any], resolution: float
) -> dict[str, Any]:
    """The quasimetric between all visited points of a grid."""
    cells = visited_cells([path for entry in populations for path in entry["episodes"]], resolution)
    table = restore(quasimetric).pairwise(cells, cells)
    return {"cells": cells, "resolution": resolution, "table": table}


def calibrate(
    layout: str, populations: list[Entry], quasimetric: dict[str, Any], walks: int, hold: int
) -> list[Entry]:
    """L comes from the first set, the low-diversity agent."""
    baseline = populations[0]
    steps = round(np.median([len(episode) - 1 for episode in baseline["episodes"]]))
    rng = stream(baseline["seed"], "calibration")
    paths = random_paths(Layout(layout), walks, steps, hold, False, rng)
    return [calibration_entry(baseline, restore(quasimetric), paths)]


def check(
    layout: str, learned: dict[str, Any], ppo_only: dict[str, Any], seed: int
) -> dict[str, Any]:
    """Each model, symmetrised, against the geodesic on random pairs from all over the maze."""
    maze = Layout(layout)
    balls = Balls(maze, 1)
    geodesic = Geodesic(maze, balls.radius, balls.longest_step)
    points, rng = geodesic.points, stream(seed, "check")
    goal = np.linalg.norm(points - balls.goal, axis=1).argmin()
    sources, targets = (rng.choice(len(points), count) for count in (_SOURCES, _TARGETS))
    truth = geodesic.steps_from(sources)[:, targets].ravel()
    direct = geodesic.steps_without_walls(sources)[:, targets].ravel()
    apart, walled = truth > 0, truth > _DETOUR * direct
    shown = rng.choice(len(truth), _SHOWN_PAIRS, replace=False)

    def straight(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.linalg.norm(a[:, None] - b, axis=2) / balls.longest_step

    measures = {"learned": restore(learned).pairwise, "ppo_only": restore(ppo_only).pairwise}
    rows, fields, pairs = [], {"geodesic": geodesic.steps_from(goal[None])[0]}, {}
    for name, measure in {**measures, "euclidean": straight}.items():
        a, b, end = points[sources], points[targets], points[goal[None]]
        estimate = ((measure(a, b) + measure(b, a).T) / 2).ravel()
        fields[name] = (measure(points, end)[:, 0] + measure(end, points)[0]) / 2
        pairs[name] = estimate[shown]
        rows.append(
            {
                "distance": name,
                "seed": seed,
                "spearman": spearmanr(estimate, truth).statistic,
                "scale": np.median(estimate[apart] / truth[apart]),
                "scale_across_walls": np.median(estimate[walled] / truth[walled]),
            }
        )
    return {
        "rows": rows,
        "points": points,
        "fields": fields,
        "pairs": {"geodesic": truth[shown], **pairs},
    }
