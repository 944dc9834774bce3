"""The grid claims again, on mazes that nobody picked."""

from typing import Any

import numpy as np

import temporal_vendi as tv
from tvs_experiments.envs.layout import Layout
from tvs_experiments.grid.agents import random_walks
from tvs_experiments.grid.generated import FAMILIES
from tvs_experiments.grid.key_orders import every_order
from tvs_experiments.grid.measures import measure, play
from tvs_experiments.grid.soft_value import solve
from tvs_experiments.shared.seeding import stream


def score_family(
    family: str,
    mazes: int,
    seed: int,
    episodes: int,
    temperature: float,
    walks: int,
    sigma: float | None,
    band: float | None,
    q: float,
) -> list[dict[str, Any]]:
    """A row for each agent of each maze, with every metric. No maze is dropped.

    In a key maze, `rise_METRIC` is its % rise from one key, as the mean over the keys' orders.
    """
    rows = []
    for number in range(mazes):
        rng = stream(seed, "layouts", family, str(number))
        maze = FAMILIES[family](rng)
        solved = solve(maze.layout, maze.policies, temperature)
        played = {
            agent: play(solved, routes, -(-episodes // len(routes)) * len(routes), rng)
            for agent, routes in maze.agents.items()
        }
        fullest = list(played.values())[-1].paths
        distance = tv.GridDistance(Layout(maze.layout).walkable)
        steps = round(np.median([len(path) - 1 for path in fullest]))
        walked = random_walks(maze.layout, walks, steps, rng)
        used_sigma = sigma or tv.calibrate(fullest, distance, walks=walked).sigma
        rises: dict[int, dict[str, float]] = {}
        if family == "five_keys":
            by_key = {key: play(solved, [key], episodes, rng).paths for key in maze.policies}
            orders = every_order(by_key, maze.layout, {"tvs": used_sigma}, band, q)
            means = orders.pivot_table("rise_percent", "keys", "metric")
            rises = means.add_prefix("rise_").to_dict("index")
        for agent, sample in played.items():
            routes, values = (
                len(maze.agents[agent]),
                measure(sample, distance, used_sigma, band, q)[0],
            )
            values["occupancy_entropy"] = values.pop("state_entropy")
            facts = {"family": family, "maze": number, "agent": agent, "routes": routes}
            values |= rises.get(routes, {})
            rows.append(
                {
                    **facts,
                    "sigma": used_sigma,
                    **values,
                    "layout": maze.layout,
                    "design": maze.design,
                }
            )
    return rows
