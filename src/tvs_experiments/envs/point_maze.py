"""gymnasium-robotics' PointMaze, stepped in MuJoCo directly: the stock wrapper is much slower."""

import contextlib
import copy
import io
import tempfile
from typing import Any
from unittest import mock

import mujoco
import numpy as np

from tvs_experiments.layout import Layout

# The stock environment's constants.
GOAL_RADIUS = 0.45
START_NOISE = 0.25
VELOCITY_LIMIT = 5.0


def stock_env(layout: Layout) -> Any:
    with contextlib.redirect_stderr(io.StringIO()):  # it prints a notice about other tasks
        from gymnasium_robotics.envs.maze.point_maze import PointMazeEnv

    codes: dict[str, str | int] = {"#": 1, "S": "r", "G": "g"}
    maze_map = [[codes.get(symbol, 0) for symbol in row] for row in layout.symbols]
    # The environment writes its XML to the temp folder and never removes it.
    with tempfile.TemporaryDirectory() as folder, mock.patch("tempfile.tempdir", folder):
        return PointMazeEnv(maze_map=maze_map, continuing_task=False)


class Balls:
    """Independent balls in the stock environment's MuJoCo model."""

    def __init__(self, layout: Layout, count: int) -> None:
        env = stock_env(layout)
        self.model = copy.copy(env.model)
        env.close()
        self.start = layout.to_xy(np.array(layout.start))
        self.goal = layout.to_xy(np.array(layout.find("G")[0]))
        self._data = [mujoco.MjData(self.model) for _ in range(count)]

    @property
    def radius(self) -> float:
        return float(self.model.geom("particle_geom").size[0])

    @property
    def longest_step(self) -> float:
        """The most that a ball moves along one axis in a step: full force at the velocity limit."""
        dt = self.model.opt.timestep
        force = self.model.actuator_gear[0, 0] - self.model.dof_damping[0] * VELOCITY_LIMIT
        return float(dt * (VELOCITY_LIMIT + dt * force / self.model.body("particle").mass[0]))

    def noisy_start(self, rng: np.random.Generator) -> np.ndarray:
        return self.start + rng.uniform(-START_NOISE, START_NOISE, 2)

    def place(self, ball: int, position: np.ndarray) -> None:
        mujoco.mj_resetData(self.model, self._data[ball])
        self._data[ball].qpos[:] = position

    def observe(self) -> np.ndarray:
        """(count, 4) positions and velocities."""
        return np.array([(data.qpos, data.qvel) for data in self._data]).reshape(-1, 4)

    def advance(self, actions: np.ndarray, steps: int) -> np.ndarray:
        """Hold (count, 2) actions for `steps` steps; the (count, steps, 2) positions after each."""
        positions = np.empty((len(self._data), steps, 2))
        for data, action, path in zip(self._data, np.clip(actions, -1, 1), positions, strict=True):
            data.ctrl[:] = action
            position, velocity = data.qpos, data.qvel
            for step in range(steps):
                for axis, speed in enumerate(velocity.tolist()):
                    if abs(speed) > VELOCITY_LIMIT:
                        velocity[axis] = VELOCITY_LIMIT if speed > 0 else -VELOCITY_LIMIT
                mujoco.mj_step(self.model, data)
                path[step] = position
        return positions
