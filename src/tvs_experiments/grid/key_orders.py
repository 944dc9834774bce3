"""Fig. 4: TVS and the state-level metrics as keys are added, in every order."""

from functools import cache
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

import temporal_vendi as tv
from temporal_vendi.baselines import coverage, state_entropy
from tvs_experiments.envs.layout import Layout
from tvs_experiments.grid.agents import roll_out
from tvs_experiments.shared.metric import Entry


def baselines(
    solved: dict[str, Any],
    calibration: list[Entry],
    policies: list[str],
    episode_count: int,
    max_steps: int,
    sigma: float | None,
    paper_sigma: float | None,
    band: float | None,
    q: float,
) -> pd.DataFrame:
    """`every_order` for each seed. Each of the `policies` uses one key."""
    tables, agents = [], {key: [key] for key in policies}
    for entry in calibration:
        seed = entry["seed"]
        played = roll_out(entry["environment"], solved, agents, [seed], episode_count, max_steps)
        by_key = {rollouts["agent"]: rollouts["episodes"] for rollouts in played}
        sigmas = {"tvs": sigma or entry["sigma"]}
        sigmas |= {"tvs_paper_sigma": paper_sigma} if paper_sigma else {}
        tables.append(every_order(by_key, solved["layout"], sigmas, band, q).assign(seed=seed))
    return pd.concat(tables)[["keys", "seed", "metric", "value", "rise_percent", "order"]]


def every_order(
    by_key: dict[str, list[np.ndarray]],
    layout: str,
    sigmas: dict[str, float],
    band: float | None,
    q: float,
) -> pd.DataFrame:
    """Each metric of an order's first so many `keys`, and its rise from that order's first key.

    An agent has as many episodes as one key does, since coverage grows with their number.
    """
    maze = Layout(layout)
    distance = tv.GridDistance(maze.walkable)

    @cache
    def metrics(keys: frozenset[str]) -> dict[str, float]:
        paths = [path for key in sorted(keys) for path in by_key[key][:: len(keys)]]
        scores = {name: tv.score(paths, distance, s, band, q).value for name, s in sigmas.items()}
        return scores | state_level(paths, maze)

    table = pd.DataFrame(
        {"order": " ".join(order), "keys": count, "metric": metric, "value": value}
        for order in permutations(by_key)
        for count in range(1, len(order) + 1)
        for metric, value in metrics(frozenset(order[:count])).items()
    )
    one_key = table.groupby(["order", "metric"]).value.transform("first")
    return table.assign(rise_percent=100 * (table.value / one_key - 1))


def state_level(paths: list[np.ndarray], maze: Layout) -> dict[str, float]:
    """Over every cell, and without the doors, of which each key has its own."""
    doors = maze.doors
    inside = [path[~doors[path[:, 0], path[:, 1]]] for path in paths]
    return {
        name + suffix: metric(visited)
        for suffix, visited in (("", paths), ("_without_doors", inside))
        for name, metric in (("coverage", coverage), ("occupancy_entropy", state_entropy))
    }
