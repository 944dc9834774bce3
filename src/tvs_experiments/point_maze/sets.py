"""The low- and high-diversity sets, and the routes that each PointMaze agent takes."""

from collections import Counter
from itertools import compress
from typing import Any

from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.routes import classify
from tvs_experiments.shared.seeding import stream


def assemble(
    environment: str,
    rollouts: dict[str, dict[str, Any]],
    members: dict[str, list[str]],
    episode_count: int,
    seed: int,
) -> list[dict[str, Any]]:
    """For each set, successful episodes in random order, shared equally by its members."""
    entries = []
    for population, agents in members.items():
        episodes = []
        for position, agent in enumerate(agents):
            needed = len(range(position, episode_count, len(agents)))
            attempts = rollouts[agent]
            successes = list(compress(attempts["episodes"], attempts["success"]))
            if len(successes) < needed:
                raise ValueError(
                    f"agent {agent} (seed {seed}) has too few successful episodes: "
                    f"{len(successes)} of {len(attempts['episodes'])} reached the goal in time, "
                    f"and {needed} are needed. Raise ppo.steps or point_maze.attempts_per_rollout."
                )
            episodes += successes[:needed]
        shuffled = [
            episodes[k] for k in stream(seed, population, "order").permutation(episode_count)
        ]
        entries.append(
            {"environment": environment, "agent": population, "seed": seed, "episodes": shuffled}
        )
    return entries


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
