"""Distances, sigma and the state-level baselines of a grid maze."""

from typing import Any

import numpy as np

import temporal_vendi as tv
from temporal_vendi.baselines import coverage, state_entropy
from tvs_experiments.layout import Layout
from tvs_experiments.seeding import stream
from tvs_experiments.stages.grid import random_walks
from tvs_experiments.stages.metric import calibration_entry, identity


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


def baselines(rollouts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {
            **identity(entry),
            "coverage": coverage(entry["episodes"]),
            "occupancy_entropy": state_entropy(entry["episodes"]),
        }
        for entry in rollouts
    ]
