"""The task of `PointVecEnv` as a Gymnasium environment, without lanes."""

import math
from functools import cache
from typing import Any

import numpy as np
from gymnasium import Env

from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.point_maze import GOAL_RADIUS, Ball, Balls
from tvs_experiments.envs.point_task import ACTION_SPACE, OBSERVATION_SPACE, Task


@cache
def _maze(layout: str) -> Balls:
    return Balls(Layout(layout), 0)


class SingleBall(Env):
    observation_space, action_space = OBSERVATION_SPACE, ACTION_SPACE

    def __init__(self, **task: Any) -> None:
        self._task = Task(**task)
        self._maze = _maze(self._task.layout)
        self._ball, self._goal = (
            Ball(self._maze.model, Layout(self._task.layout)),
            self._maze.goal.tolist(),
        )

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._ball.place(self._maze.noisy_start(self.np_random))
        self._steps = 0
        return self._ball.state(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        task, reward = self._task, 0.0
        steps = min(task.action_repeat, task.max_steps - self._steps)
        self._ball.push(action, path := np.empty((steps, 2)))
        for position in path.tolist():
            distance = math.dist(position, self._goal)
            self._steps, reward = self._steps + 1, reward - distance
            if at_goal := distance <= GOAL_RADIUS:
                self._ball.position[:] = position
                break
        reward += task.goal_reward * at_goal
        return self._ball.state(), reward, at_goal, self._steps >= task.max_steps, {}
