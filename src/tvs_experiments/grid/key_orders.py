"""The state-level metrics that Fig. 4 sets beside TVS."""

from typing import Any

import numpy as np

from temporal_vendi.baselines import coverage, state_entropy
from tvs_experiments.envs.layout import Layout
from tvs_experiments.shared.metric import identity


def baselines(rollouts: list[dict[str, Any]], layout: str) -> list[dict[str, Any]]:
    return [{**identity(entry), **state_level(entry["episodes"], layout)} for entry in rollouts]


def state_level(paths: list[np.ndarray], layout: str) -> dict[str, float]:
    """With every cell, and without doors, which the paper does not count as walkable."""
    doors = Layout(layout).doors
    inside = [path[~doors[path[:, 0], path[:, 1]]] for path in paths]
    return {
        name + suffix: metric(visited)
        for suffix, visited in (("", paths), ("_without_doors", inside))
        for name, metric in (("coverage", coverage), ("occupancy_entropy", state_entropy))
    }
