"""The distances and the sigma of a grid maze."""

from typing import Any

import numpy as np

import temporal_vendi as tv
from tvs_experiments.envs.layout import Layout
from tvs_experiments.grid.agents import random_walks
from tvs_experiments.shared.metric import calibration_entry
from tvs_experiments.shared.seeding import stream


def distance_table(layout: str) -> dict[str, Any]:
    walkable = Layout(layout).walkable
    table = tv.GridDistance(walkable).table
    return {"cells": np.argwhere(walkable), "resolution": 1, "table": table}


def calibrate(
    layout: str, rollouts: list[dict[str, Any]], baseline: str, walks: int
) -> list[dict[str, Any]]:
    distance, entries = tv.GridDistance(Layout(layout).walkable), []
    for entry in rollouts:
        if entry["agent"] == baseline:
            steps = round(np.median([len(episode) - 1 for episode in entry["episodes"]]))
            rng = stream(entry["seed"], entry["environment"], "calibration")
            entries.append(
                calibration_entry(entry, distance, random_walks(layout, walks, steps, rng))
            )
    return entries
