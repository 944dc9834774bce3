"""The paper's PointMaze task, as a stable-baselines3 vector environment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv

from tvs_experiments.envs.layout import Cell, Layout
from tvs_experiments.envs.point_maze import GOAL_RADIUS, Balls

OBSERVATION_SPACE = spaces.Box(-np.inf, np.inf, (4,), np.float64)
ACTION_SPACE = spaces.Box(-1.0, 1.0, (2,), np.float32)
_LANE_HALF_WIDTH = 0.1


@dataclass(frozen=True)
class Task:
    """A step pays minus the distance to the goal, and reaching the goal pays `goal_reward`.

    With `gates`, a lane leads from the start through those cells to the goal. The distance is then
    taken along it, and a step also costs `lane_penalty` for each unit that the ball is outside it.
    """

    layout: str
    action_repeat: int
    max_steps: int
    goal_reward: float = 0.0
    gates: Sequence[Cell] = ()
    lane_penalty: float = 0.0


class PointVecEnv(VecEnv):
    """An episode's last info has its (T, 2) `path`, a position a physics step, and `success`."""

    def __init__(self, task: Task, count: int, seed: int) -> None:
        layout = Layout(task.layout)
        self._task, self._balls = task, Balls(layout, count)
        straights = [(row + side, column) for row, column in task.gates for side in (1, -1)]
        corners = list(dict.fromkeys([layout.start, *straights, layout.find("G")[0]]))
        self._lane = layout.to_xy(np.array(corners))
        self._rng = np.random.default_rng(seed)
        self._paths: list[list[np.ndarray]] = [[] for _ in range(count)]
        self._steps = np.zeros(count, int)
        self.render_mode = None
        super().__init__(count, OBSERVATION_SPACE, ACTION_SPACE)

    def reset(self) -> np.ndarray:
        for ball in range(self.num_envs):
            self._restart(ball)
        return self._balls.states()

    def _restart(self, ball: int) -> None:
        start = self._balls.noisy_start(self._rng)
        self._balls.place(ball, start)
        self._paths[ball], self._steps[ball] = [start[None]], 0

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        task = self._task
        positions = self._balls.advance(self._actions, task.action_repeat)
        distances = np.linalg.norm(positions - self._balls.goal, axis=2)
        at_goal = distances <= GOAL_RADIUS
        # Physics steps past the goal or the time limit are dropped.
        taken = np.cumsum(at_goal, axis=1) - at_goal == 0
        taken &= self._steps[:, None] + np.arange(task.action_repeat) < task.max_steps
        success = (at_goal & taken).any(axis=1)
        costs = self._lane_costs(positions) if task.gates else distances
        rewards = task.goal_reward * success - (costs * taken).sum(axis=1)
        self._steps += taken.sum(axis=1)
        ended = success | (self._steps >= task.max_steps)

        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        observations = self._balls.states()
        for ball, path in enumerate(self._paths):
            path.append(positions[ball, taken[ball]])
            if ended[ball]:
                infos[ball] = {
                    "terminal_observation": observations[ball],
                    "TimeLimit.truncated": not success[ball],
                    "success": bool(success[ball]),
                    "path": np.concatenate(path),
                }
                self._restart(ball)
        return self._balls.states() if ended.any() else observations, rewards, ended, infos

    def _lane_costs(self, positions: np.ndarray) -> np.ndarray:
        """(...,) the lane's length from its nearest point to the goal, with the penalty."""
        offsets = positions[..., None, :] - self._lane[:-1]
        legs = np.diff(self._lane, axis=0)
        lengths = np.linalg.norm(legs, axis=1)
        along = ((offsets * legs).sum(axis=-1) / lengths**2).clip(0, 1)
        misses = np.linalg.norm(offsets - along[..., None] * legs, axis=-1)
        remaining = lengths[::-1].cumsum()[::-1] - along * lengths
        costs = remaining + self._task.lane_penalty * np.maximum(misses - _LANE_HALF_WIDTH, 0)
        return np.take_along_axis(costs, misses.argmin(axis=-1)[..., None], -1)[..., 0]

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise TypeError("the balls are not separate environments")

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        raise TypeError("the balls are not separate environments")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
