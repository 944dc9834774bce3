"""The low- and high-diversity sets, and the routes that each PointMaze agent takes."""

from collections import Counter
from itertools import combinations, compress
from typing import Any

import numpy as np
import pandas as pd

from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.routes import PICKED, classify
from tvs_experiments.shared.seeding import stream

_SPECIALIST = "specialist_"

Successes = list[tuple[np.ndarray, str]]  # each (T, 2) path with its route


def assemble(
    environment: str,
    rollouts: dict[str, dict[str, Any]],
    members: dict[str, list[str]],
    episode_count: int,
    layout: str,
    gate_rows: list[int],
    seed: int,
) -> list[dict[str, Any]]:
    """For each set, successful episodes in random order, shared equally by its agents.

    A specialist gives only the episodes that keep to its own route.
    """
    maze, successes, entries = Layout(layout), {}, []
    for agent, attempts in rollouts.items():
        paths = compress(attempts["episodes"], attempts["success"])
        routed = [(path, classify(path, maze, gate_rows)) for path in paths]
        is_free = not agent.startswith(_SPECIALIST)
        successes[agent] = [
            episode for episode in routed if is_free or agent == _SPECIALIST + episode[1]
        ]
    for population, agents in members.items():
        if population == "high":
            agents = pick({agent: successes[agent] for agent in agents}, episode_count)
        episodes: Successes = []
        for position, agent in enumerate(agents):
            if len(successes[agent]) < (needed := len(range(position, episode_count, len(agents)))):
                raise ValueError(
                    f"agent {agent} (seed {seed}) has too few successful episodes: "
                    f"{len(successes[agent])} of {len(rollouts[agent]['episodes'])} reached the "
                    f"goal in time, and {needed} are needed. Raise ppo.steps or "
                    "point_maze.attempts_per_rollout."
                )
            episodes += successes[agent][:needed]
        order = stream(seed, population, "order").permutation(episode_count)
        entries.append(
            {
                "environment": environment,
                "agent": population,
                "seed": seed,
                "episodes": [episodes[k][0] for k in order],
                "members": agents,
                "routes": dict(Counter(route for _, route in episodes).most_common()),
            }
        )
    return entries


def pick(successes: dict[str, Successes], episode_count: int) -> list[str]:
    """The two agents that spread most evenly over routes. Like the paper's eye, it uses no TVS."""
    each = -(-episode_count // PICKED)

    def crowding(agents: tuple[str, ...]) -> float:
        counts = Counter(route for agent in agents for _, route in successes[agent][:each])
        return sum(count**2 for count in counts.values())

    able = [agent for agent, won in successes.items() if len(won) >= each] or list(successes)
    return list(min(combinations(able, min(PICKED, len(able))), key=crowding))


def composition(sets: list[list[dict[str, Any]]]) -> pd.DataFrame:
    """A row for each route of each set."""
    return pd.DataFrame(
        {
            "set": e["agent"],
            "seed": e["seed"],
            "agents": " ".join(e["members"]),
            "route": route,
            "episodes": count,
        }
        for entries in sets
        for e in entries
        for route, count in e["routes"].items()
    )


def count_routes(
    rollouts: dict[str, dict[str, Any]], layout: str, gate_rows: list[int], episodes: int, seed: int
) -> list[dict[str, Any]]:
    """A row for each route that an agent's successful episodes took, among its first `episodes`."""
    maze, rows = Layout(layout), []
    for agent, attempts in rollouts.items():
        success = attempts["success"][:episodes]
        paths = compress(attempts["episodes"], success)
        routes = Counter(classify(path, maze, gate_rows) for path in paths)
        for route, count in routes.most_common() or [("none", 0)]:
            facts = {
                "trainings": attempts["trainings"],
                "attempts": len(success),
                "success_rate": success.mean(),
            }
            rows.append({"agent": agent, "seed": seed, **facts, "route": route, "episodes": count})
    return rows
