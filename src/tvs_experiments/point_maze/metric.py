"""The PointMaze's distance table and sigma."""

from typing import Any

import numpy as np

from temporal_vendi.steps import visited_cells
from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.random_motion import random_paths
from tvs_experiments.point_maze.quasimetric import restore
from tvs_experiments.shared.metric import Entry, calibration_entry
from tvs_experiments.shared.seeding import stream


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
