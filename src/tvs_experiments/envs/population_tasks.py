"""The tasks on which populations train: each one's environment, success and routes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from temporal_vendi.population import Episode
from tvs_experiments.envs.lake import Lake
from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.point import Point
from tvs_experiments.envs.point_shape import GOAL, GOAL_RADIUS, WALL_Y
from tvs_experiments.envs.routes import NO_ROUTE, classify


@dataclass
class GymTask:
    """A registered environment with no notion of success, or of routes."""

    env: str

    def make(self) -> gymnasium.Env:
        return gymnasium.make(self.env)

    def success(self, episode: Episode) -> bool:
        return True

    def route(self, episode: Episode) -> str:
        return NO_ROUTE


@dataclass
class LakeTask(GymTask):
    layout: str

    def make(self) -> gymnasium.Env:
        return Lake(self.layout)

    def success(self, episode: Episode) -> bool:
        return bool(episode.rewards.sum() > 0)

    def route(self, episode: Episode) -> str:
        """The cells of a successful episode, without its loops."""
        cells: list[int] = []
        for cell in episode.states.tolist():
            cells = [*cells[: cells.index(cell) if cell in cells else len(cells)], cell]
        return "-".join(map(str, cells)) if self.success(episode) else NO_ROUTE


class PointTask(GymTask):
    """Every episode counts for the signal, since leaving the wall comes before any success."""

    def make(self) -> gymnasium.Env:
        return Point()

    def route(self, episode: Episode) -> str:
        if np.linalg.norm(episode.states[-1, :2] - GOAL) > GOAL_RADIUS:
            return NO_ROUTE
        x, y, _ = episode.states.T
        return "left" if x[np.flatnonzero(y < WALL_Y)[-1]] < 0 else "right"


@dataclass
class PointMazeTask(GymTask):
    task: dict[str, Any]
    gate_rows: Sequence[int]

    def make(self) -> gymnasium.Env:
        from tvs_experiments.envs.single_ball import SingleBall  # the lakes need no MuJoCo

        return SingleBall(**self.task)

    def success(self, episode: Episode) -> bool:
        return episode.terminated

    def route(self, episode: Episode) -> str:
        maze = Layout(self.task["layout"])
        return (
            classify(episode.states[:, :2], maze, self.gate_rows) if episode.success else NO_ROUTE
        )


def task_of(env: str, **details: Any) -> GymTask:
    kinds = {"lake": LakeTask, "point": PointTask, "point_maze": PointMazeTask}
    return kinds.get(env, GymTask)(env, **details)
