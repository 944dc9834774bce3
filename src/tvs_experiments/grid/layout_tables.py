"""What the mazes that nobody picked say: each score's spread, and how each metric tracks routes."""

from typing import Any

import numpy as np
import pandas as pd

METRICS = {
    "tvs": "TVS",
    "coverage": "coverage",
    "occupancy_entropy": "state entropy",
    "pairwise_dtw": "DTW",
    "policy_entropy": "policy entropy",
    "diayn_accuracy": "DIAYN",
    "snd": "SND",
    "dvd": "DvD",
}
KEY_METRICS = [
    "tvs",
    "coverage_without_doors",
    "occupancy_entropy_without_doors",
    "coverage",
    "occupancy_entropy",
]
PAPER_MAZES = {"two_sides": "small", "four_goals": "multi_goal"}


def key_rises(layouts: pd.DataFrame) -> pd.DataFrame:
    """For each key maze and number of keys, each metric's % rise from one key."""
    keys = layouts[layouts.family == "five_keys"].set_index(["maze", "routes"])[KEY_METRICS]
    return 100 * (keys / keys.groupby("maze").transform("first") - 1)


def spread(layouts: pd.DataFrame, paper: dict[str, Any]) -> pd.DataFrame:
    """`above_paper` is the share of mazes above the paper's value."""
    rows = [
        _row(family, f"tvs of {agent}", values, paper["scores"][PAPER_MAZES[family]][agent])
        for (family, agent), values in layouts.groupby(["family", "agent"], sort=False).tvs
        if family in PAPER_MAZES
    ]
    rises, limit = key_rises(layouts), paper["values"]["coverage_rise_percent"]
    rows += [
        _row("five_keys", f"% rise in {name}", rise, limit if "coverage" in name else np.nan)
        for name, rise in rises.groupby("maze").last().items()
    ]
    return pd.DataFrame(rows)


def _row(family: str, quantity: str, values: pd.Series, stated: float) -> dict[str, Any]:
    ends = dict(zip(("low", "median", "high"), values.quantile([0, 0.5, 1]), strict=True))
    above = np.nan if np.isnan(stated) else (values > stated + 1e-9).mean()
    facts = {"family": family, "quantity": quantity, "mazes": len(values)}
    return {**facts, **ends, "paper": stated, "above_paper": above}


def tracking(layouts: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation with the number of routes. A metric that never moves has 0.

    `within` is its mean over the mazes, and `across` is over all their agents together.
    `always_rises` is the share of mazes in which every added route raises the metric.
    """

    def correlation(rows: pd.DataFrame, metric: str) -> float:
        return float(np.nan_to_num(rows[[metric, "routes"]].round(9).corr("spearman").iloc[0, 1]))

    rows = []
    for family, agents in layouts.groupby("family", sort=False):
        mazes = [rows.sort_values("routes") for _, rows in agents.groupby("maze")]
        for metric in METRICS:
            rises = [(maze[metric].round(9).diff().dropna() > 0).all() for maze in mazes]
            rows.append(
                {
                    "family": family,
                    "metric": metric,
                    "within": np.mean([correlation(maze, metric) for maze in mazes]),
                    "across": correlation(agents, metric),
                    "always_rises": np.mean(rises),
                }
            )
    return pd.DataFrame(rows)
