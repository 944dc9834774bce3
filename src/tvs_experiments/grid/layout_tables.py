"""What the mazes that nobody picked say: each score's spread, and how each metric tracks routes."""

from typing import Any

import numpy as np
import pandas as pd

METRICS = {
    "tvs": "TVS",
    "coverage": "coverage",
    "occupancy_entropy": "state entropy",
    "policy_entropy": "policy entropy",
    "pairwise_dtw": "DTW, Euclidean",
    "dtw_time_to_reach": "DTW, time-to-reach",
    "diayn_accuracy": "DIAYN, raw",
    "diayn_skills": "DIAYN, corrected",
    "dvd": "DvD, raw",
    "dvd_policies": "DvD, corrected",
    "snd": "SND",
}
PAPER_MAZES = {"two_sides": "small", "four_goals": "multi_goal"}


def key_rises(layouts: pd.DataFrame) -> pd.DataFrame:
    """For each key maze and number of keys, each metric's mean % rise from one key."""
    keys = layouts[layouts.family == "five_keys"].set_index(["maze", "routes"])
    return keys.filter(like="rise_").rename(columns=lambda name: name.removeprefix("rise_"))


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


def _spearman(agents: pd.DataFrame) -> pd.Series:
    """Of each metric with the number of routes. A metric that never moves has 0."""
    return agents[[*METRICS, "routes"]].round(9).corr("spearman").routes[list(METRICS)].fillna(0)


def correlations(layouts: pd.DataFrame) -> pd.DataFrame:
    """Within each maze, with a column for each metric."""
    return layouts.groupby(["family", "maze"], sort=False)[[*METRICS, "routes"]].apply(_spearman)


def tracking(layouts: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation with the number of routes.

    `within` is its mean over the mazes, and `across` is over all their agents together.
    `always_rises` is the share of mazes in which every added route raises the metric.
    """
    tables = []
    for family, agents in layouts.groupby("family", sort=False):
        ordered = agents.sort_values("routes").set_index("maze")[list(METRICS)].round(9)
        columns = {
            "within": correlations(agents).mean(),
            "across": _spearman(agents),
            "always_rises": (ordered.groupby("maze").diff().groupby("maze").min() > 0).mean(),
        }
        tables.append(pd.DataFrame(columns).assign(family=family, metric=list(METRICS)))
    return pd.concat(tables)[["family", "metric", *columns]]
