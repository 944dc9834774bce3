"""The tasks on which populations train: each one's environment, success, routes and costs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np

from temporal_vendi.population import Episode
from tvs_experiments.envs.lake import Lake
from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.point import Point
from tvs_experiments.envs.point_shape import GOAL, GOAL_RADIUS, WALL_Y
from tvs_experiments.envs.routes import NO_ROUTE, classify

_LEAST_SWING, _BENT = 0.1, 0.5  # radians


@dataclass
class GymTask:
    """A registered environment with no notion of success, or of routes."""

    env: str
    options: dict[str, Any] = field(default_factory=dict, kw_only=True)

    def make(self) -> gymnasium.Env:
        return gymnasium.make(self.env, **self.options)

    def success(self, episode: Episode) -> bool:
        return True

    def route(self, episode: Episode) -> str:
        return NO_ROUTE

    def cost(self, episode: Episode) -> float:
        """What a successful episode's path costs, apart from the goal's bonus."""
        return np.nan


@dataclass
class LakeTask(GymTask):
    layout: str

    def make(self) -> gymnasium.Env:
        return Lake(self.layout, **self.options)

    def success(self, episode: Episode) -> bool:
        return bool(episode.rewards.sum() > 0)

    def cost(self, episode: Episode) -> float:
        return len(episode)

    def route(self, episode: Episode) -> str:
        """The side on which a successful episode passes each hole."""
        cells = np.array([list(row) for row in self.layout.split()])
        rows, columns = np.divmod(episode.states, cells.shape[1])
        upper = np.minimum(rows[:-1], rows[1:])[np.diff(rows) != 0]
        crossed = columns[1:][np.diff(rows) != 0]
        sides = [((upper == r) & (crossed < c)).sum() % 2 for r, c in np.argwhere(cells == "H")]
        return "sides-" + "".join(map(str, sides)) if self.success(episode) else NO_ROUTE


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

    def cost(self, episode: Episode) -> float:
        return float(self.task["goal_reward"] - episode.rewards.sum())

    def route(self, episode: Episode) -> str:
        maze = Layout(self.task["layout"])
        return (
            classify(episode.states[:, :2], maze, self.gate_rows) if episode.success else NO_ROUTE
        )


class SwimmerTask(GymTask):
    """Its routes are gaits, told by a rule that has nothing of TVS in it."""

    def make(self) -> gymnasium.Env:
        return gymnasium.make("Swimmer-v5", **self.options)

    def route(self, episode: Episode) -> str:
        """Whether each joint is mostly bent left, straight or right, and the period's octave."""
        joints = episode.states[len(episode) // 5 :, 1:3]
        if joints.std(axis=0).max() < _LEAST_SWING or episode.rewards.sum() <= 0:
            return NO_ROUTE
        power = np.square(np.abs(np.fft.rfft(joints, axis=0))).sum(axis=1)
        period = len(joints) / (1 + power[1:].argmax())
        bends = "".join("LSR"[k] for k in np.digitize(joints.mean(axis=0), [-_BENT, _BENT]))
        return f"{bends}-{2 ** round(np.log2(period))}"


class CheetahTask(GymTask):
    """Its gaits are told apart later, by comparison with those of other learners."""

    def make(self) -> gymnasium.Env:
        from tvs_experiments.envs.cheetah import Cheetah

        return Cheetah(**self.options)


def task_of(env: str, **details: Any) -> GymTask:
    kinds = {
        "lake": LakeTask,
        "point": PointTask,
        "point_maze": PointMazeTask,
        "swimmer": SwimmerTask,
        "cheetah": CheetahTask,
    }
    return kinds.get(env, GymTask)(env, **details)
