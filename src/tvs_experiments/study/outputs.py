"""A study's table and report, over all the points of its sweep."""

from pathlib import Path
from typing import Any

import pandas as pd

import temporal_vendi as tv
from tvs_experiments.pipeline.sweeps import with_point
from tvs_experiments.study.scores import rollouts_of

Point = dict[str, str]  # the values of the swept keys


def table(parts: list[pd.DataFrame], points: list[Point]) -> pd.DataFrame:
    """The points' tables, one below the other, with a column for each swept key."""
    return pd.concat(with_point(*pair) for pair in zip(parts, points, strict=True))


def report(
    agents: list[list[dict[str, Any]]],
    distance: Path,
    names: list[str],
    metric: dict[str, Any],
    path: str,
) -> None:
    """Each agent's last checkpoint.

    No pair is tested: that would compare two agents, and a study's claims are about seeds.
    """
    fitted = tv.load_distance(distance)
    sets = [rollouts_of(agent[-1]) for agent in agents]
    results = [tv.score(episodes, fitted, **metric) for episodes in sets]
    tv.write_report(path, tv.Comparison(names, results, []), sets)
