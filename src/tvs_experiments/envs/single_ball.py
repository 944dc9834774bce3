"""The task of `PointVecEnv` as a Gymnasium environment, without lanes."""

import math
from functools import cache
from typing import Any

import mujoco
import numpy as np
from gymnasium import Env

from tvs_experiments.envs.point_maze import GOAL_RADIUS, VELOCITY_LIMIT, Balls
from tvs_experiments.envs.point_task import ACTION_SPACE, OBSERVATION_SPACE, Task
from tvs_experiments.layout import Layout


@cache
def _maze(layout: str) -> Balls:
    return Balls(Layout(layout), 0)


class SingleBall(Env):
    observation_space, action_space = OBSERVATION_SPACE, ACTION_SPACE

    def __init__(self, **task: Any) -> None:
        self._task = Task(**task)
        self._maze = _maze(self._task.layout)
        self._data, self._goal = mujoco.MjData(self._maze.model), self._maze.goal.tolist()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        mujoco.mj_resetData(self._maze.model, self._data)
        self._data.qpos[:], self._steps = self._maze.noisy_start(self.np_random), 0
        return np.concatenate([self._data.qpos, self._data.qvel]), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        task, data, reward = self._task, self._data, 0.0
        data.ctrl[:], position, velocity = action, data.qpos, data.qvel
        for _ in range(min(task.action_repeat, task.max_steps - self._steps)):
            for axis, speed in enumerate(velocity.tolist()):
                if abs(speed) > VELOCITY_LIMIT:
                    velocity[axis] = math.copysign(VELOCITY_LIMIT, speed)
            mujoco.mj_step(self._maze.model, data)
            distance = math.dist(position.tolist(), self._goal)
            self._steps, reward = self._steps + 1, reward - distance
            if at_goal := distance <= GOAL_RADIUS:
                break
        reward += task.goal_reward * at_goal
        return (
            np.concatenate([position, velocity]),
            reward,
            at_goal,
            self._steps >= task.max_steps,
            {},
        )
