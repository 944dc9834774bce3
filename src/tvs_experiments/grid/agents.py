"""Agents, rollouts and random walks in the grid mazes."""

from bisect import bisect
from typing import Any

import numpy as np

from tvs_experiments.envs import grid_maze
from tvs_experiments.envs.layout import Layout
from tvs_experiments.grid.soft_value import explore, soft_policy
from tvs_experiments.shared.seeding import stream

_MOVES = np.array([[0, 1], [1, 0], [0, -1], [-1, 0]])


def solve(layout: str, policies: dict[str, dict[str, Any]], temperature: float) -> dict[str, Any]:
    model = explore(grid_maze.make(layout).unwrapped)
    solved = {}
    for name, rules in policies.items():
        avoid = {*Layout(layout).find(rules["avoid_symbols"]), *map(tuple, rules["avoid_cells"])}
        try:
            solved[name] = soft_policy(model, temperature, avoid)
        except ValueError as error:
            raise ValueError(f"policy {name!r}: {error}") from error
    return {"layout": layout, "states": model.states, "policies": solved}


def roll_out(
    environment: str,
    solved: dict[str, Any],
    agents: dict[str, list[str]],
    seeds: list[int],
    episode_count: int,
    max_steps: int,
) -> list[dict[str, Any]]:
    """Entries with `episodes`: (T, 2) rows and columns."""
    sampler = Sampler(solved["layout"], solved["states"], solved["policies"], max_steps)
    entries = []
    for agent, policies in agents.items():
        for seed in seeds:
            rng = stream(seed, environment, agent)
            episodes = [
                sampler.episode(policies[rng.integers(len(policies))], rng)[:, :2]
                for _ in range(episode_count)
            ]
            entries.append(
                {"environment": environment, "agent": agent, "seed": seed, "episodes": episodes}
            )
    return entries


class Sampler:
    """Steps a maze under (S, A) tabular policies over its (S, 3) states."""

    def __init__(
        self, layout: str, states: np.ndarray, policies: dict[Any, np.ndarray], max_steps: int
    ) -> None:
        self._env = grid_maze.make(layout, max_steps)
        self._thresholds = {
            name: dict(zip(map(tuple, states.tolist()), policy.cumsum(1).tolist(), strict=True))
            for name, policy in policies.items()
        }

    def episode(self, policy: Any, rng: np.random.Generator) -> np.ndarray:
        """(T, 3) states, from the start to a goal."""
        path, terminated = [self._env.reset()[0].tolist()], False
        while not terminated:
            cumulative = self._thresholds[policy][tuple(path[-1])]
            action = bisect(cumulative, rng.random() * cumulative[-1])
            observation, _, terminated, truncated, _ = self._env.step(action)
            path.append(observation.tolist())
            if truncated and not terminated:
                raise ValueError("an episode reached no goal within grid.max_steps")
        return np.array(path, np.int16)


def random_walks(layout: str, count: int, steps: int, rng: np.random.Generator) -> list[np.ndarray]:
    """(steps + 1, 2) walks from the start. A move into a wall or a locked door is drawn again."""
    maze = Layout(layout)
    is_open = maze.walkable & ~maze.doors
    walks = np.tile(maze.start, (count, steps + 1, 1))
    for step in range(steps):
        ahead = walks[:, step, None] + _MOVES
        draws = (1 + rng.random((count, len(_MOVES)))) * is_open[ahead[..., 0], ahead[..., 1]]
        walks[:, step + 1] = ahead[np.arange(count), draws.argmax(axis=1)]
    return list(walks)
