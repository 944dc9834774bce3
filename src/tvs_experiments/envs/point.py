"""The Point task, after DvD's: the straight way to the goal ends at a wall."""

import math
from typing import Any

import numpy as np
from gymnasium import Env, spaces

from tvs_experiments.envs.point_shape import GOAL, WALL_HALF_WIDTH, WALL_Y

_STEPS, _SPEED = 50, 0.5


class Point(Env):
    """An action is a velocity, and each of the 50 steps pays minus the distance to the goal.

    An observation is the position and the share of the episode that has passed.
    """

    observation_space = spaces.Box(-_STEPS * _SPEED, _STEPS * _SPEED, (3,))
    action_space = spaces.Box(-1, 1, (2,))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._x, self._y = self.np_random.uniform(-0.1, 0.1, 2).tolist()
        self._steps = 0
        return np.array([self._x, self._y, 0], np.float32), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        dx, dy = (_SPEED * min(max(value, -1), 1) for value in action.tolist())
        crosses = (self._y < WALL_Y) != (self._y + dy < WALL_Y)
        if crosses and abs(self._x + dx * (WALL_Y - self._y) / dy) <= WALL_HALF_WIDTH:
            dy = 0  # it slides along the wall
        self._x, self._y, self._steps = self._x + dx, self._y + dy, self._steps + 1
        observation = np.array([self._x, self._y, self._steps / _STEPS], np.float32)
        reward = -math.dist((self._x, self._y), GOAL)
        return observation, reward, self._steps >= _STEPS, False, {}
