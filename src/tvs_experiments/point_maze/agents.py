"""Training PPO agents on the PointMaze, and rolling them out."""

from dataclasses import replace
from itertools import chain
from typing import Any

from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.point_task import Task
from tvs_experiments.envs.routes import classify, only_through, route_name
from tvs_experiments.point_maze import ppo
from tvs_experiments.shared.seeding import derived_seed

_TRIAL_EPISODES = 64
_GOOD_ENOUGH = 0.7


def train_all(trainings: dict[str, dict[str, Any]], seed: int) -> list[dict[str, Any]]:
    """Several agents share a job, as starting one takes half as long as a training."""
    return [train(agent, seed, **training) for agent, training in trainings.items()]


def train(
    agent: str,
    seed: int,
    task: dict[str, Any],
    steps: int,
    envs: int,
    options: dict[str, Any],
    squash: bool,
    tries: int,
    trial_steps: int,
) -> dict[str, Any]:
    """Train once, or, for a task with gates, until the agent keeps to them in the open maze.

    Such a specialist trains with the other gaps walled up: under the lane penalty alone, the
    routes that cross between lanes are seldom found. After `tries` trainings the best is kept.
    """
    real = Task(**task)
    training = replace(real, layout=only_through(Layout(real.layout), real.gates))
    best, best_rate = {}, -1.0
    for attempt in range(1, tries + 1):
        training_seed = derived_seed(seed, agent, f"training {attempt}")
        weights = ppo.train(training, steps, envs, options, training_seed, squash)
        rate = _on_route(weights, replace(real, max_steps=trial_steps), training_seed)
        if rate > best_rate:
            best, best_rate = weights, rate
        if rate >= _GOOD_ENOUGH:
            break
    return {"name": agent, "weights": best, "trainings": attempt}


def _on_route(weights: ppo.Agent, task: Task, seed: int) -> float:
    """The share of trial episodes that reach the goal through the task's gates."""
    paths, success = ppo.roll_out(weights, task, _TRIAL_EPISODES, seed)
    rows, route = [row for row, _ in task.gates], route_name([column for _, column in task.gates])
    maze = Layout(task.layout)
    return float((success & [classify(path, maze, rows) == route for path in paths]).mean())


def roll_out(
    agents: list[list[dict[str, Any]]], attempts: dict[str, int], task: dict[str, Any], seed: int
) -> dict[str, dict[str, Any]]:
    """Each agent's `episodes`, (T, 2) positions, and whether each was a `success`."""
    rollouts = {}
    for agent in chain(*agents):
        name = agent["name"]
        rollout_seed = derived_seed(seed, name, "rollouts")
        episodes, success = ppo.roll_out(
            agent["weights"], Task(**task), attempts[name], rollout_seed
        )
        rollouts[name] = {"episodes": episodes, "success": success, "trainings": agent["trainings"]}
    return rollouts
