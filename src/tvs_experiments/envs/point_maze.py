"""gymnasium-robotics' PointMaze, stepped in MuJoCo directly: the stock wrapper is much slower."""

import contextlib
import copy
import io
import tempfile
from typing import Any
from unittest import mock

import mujoco
import numpy as np

from tvs_experiments.envs.free_flight import fly
from tvs_experiments.envs.layout import Layout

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


class Ball:
    """One ball. `position` and `velocity` are (2,) views of MuJoCo's state."""

    def __init__(self, model: Any, layout: Layout) -> None:
        self._model, self._data = model, mujoco.MjData(model)
        self.position, self.velocity = self._data.qpos, self._data.qvel
        constants = (
            model.opt.timestep,
            model.actuator_gear[0, 0],
            model.dof_damping[0],
            model.body("particle").mass[0],
            VELOCITY_LIMIT,
            model.geom("particle_geom").size[0] + 3 * model.geom_margin.max(),
        )
        self._flight = layout.walkable, tuple(map(float, constants))

    def place(self, position: np.ndarray) -> None:
        mujoco.mj_resetData(self._model, self._data)
        self.position[:] = position

    def state(self) -> np.ndarray:
        """(4,) the position and the velocity."""
        return np.concatenate([self.position, self.velocity])

    def push(self, action: np.ndarray, path: np.ndarray) -> None:
        """Hold a (2,) action, and fill (T, 2) `path` with the position after each step."""
        self._data.ctrl[:] = action  # MuJoCo clips it to the motors' range
        flight, done = (self.position, self.velocity, self._data.ctrl, *self._flight, path), 0
        while (done := fly(*flight, done)) < len(path):
            mujoco.mj_step(self._model, self._data)
            path[done] = self.position
            done += 1


class Balls:
    """Independent balls in the stock environment's MuJoCo model."""

    def __init__(self, layout: Layout, count: int) -> None:
        env = stock_env(layout)
        self.model = copy.copy(env.model)
        env.close()
        self.start = layout.to_xy(np.array(layout.start))
        self.goal = layout.to_xy(np.array(layout.find("G")[0]))
        self._balls = [Ball(self.model, layout) for _ in range(count)]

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
        self._balls[ball].place(position)

    def states(self) -> np.ndarray:
        """(count, 4) positions and velocities."""
        return np.array([(ball.position, ball.velocity) for ball in self._balls]).reshape(-1, 4)

    def advance(self, actions: np.ndarray, steps: int) -> np.ndarray:
        """Hold (count, 2) actions for `steps` steps; the (count, steps, 2) positions after each."""
        positions = np.empty((len(self._balls), steps, 2))
        for ball, action, path in zip(self._balls, actions, positions, strict=True):
            ball.push(action, path)
        return positions
