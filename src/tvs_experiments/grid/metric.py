"""The distances and the sigma of a grid maze."""

from typing import Any

import numpy as np

import temporal_vendi as tv
from tvs_experiments.envs.layout import Layout
from tvs_experiments.grid.agents import random_walks
from tvs_experiments.shared.metric import calibration_entry
from tvs_experiments.shared.seeding import stream

_PAIRED = 1000  # walks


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
            walked = random_walks(layout, walks, steps, rng)
            other_reading = {"median_of_means": median_of_means(walked[:_PAIRED], distance)}
            entries.append(calibration_entry(entry, distance, walked) | other_reading)
    return entries


def median_of_means(walks: list[np.ndarray], distance: tv.GridDistance) -> float:
    """The median, over pairs of walks, of the mean distance between their states.

    Unlike the median over states, it need not be whole, and the paper's values are not.
    """
    cells = len(distance.table)
    shares = np.array([np.bincount(distance.encode(w), minlength=cells) / len(w) for w in walks])
    means = shares @ np.nan_to_num(distance.table, posinf=0) @ shares.T
    return float(np.median(means[np.triu_indices(len(walks), 1)]))
