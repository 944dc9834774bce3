"""The state-level metrics that Fig. 4 sets beside TVS."""

from typing import Any

from temporal_vendi.baselines import coverage, state_entropy
from tvs_experiments.shared.metric import identity


def baselines(rollouts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {
            **identity(entry),
            "coverage": coverage(entry["episodes"]),
            "occupancy_entropy": state_entropy(entry["episodes"]),
        }
        for entry in rollouts
    ]
