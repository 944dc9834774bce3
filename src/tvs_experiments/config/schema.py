"""The types and bounds of the whole configuration."""

import sys
from dataclasses import dataclass, field
from typing import Any

from tvs_experiments.config.bounds import TINY, check_bounds, within
from tvs_experiments.config.ddm import Ddm, validate_ddm
from tvs_experiments.config.study import Study, validate_study
from tvs_experiments.envs.layout import Layout
from tvs_experiments.grid.panels import PANELS

POINT_MAZE = "point_maze"


@dataclass
class Metric:
    band: float | None = within(0, 1)
    q: float = within(0)
    calibration_walks: int = within(2)
    jitters: list[float] = within(TINY)
    sigma: float | None = within(TINY, sys.float_info.max, default=None)


@dataclass
class Grid:
    temperature: float = within(TINY, 0.5)  # above 1 / ln 5, soft values need not converge
    rollouts: int = within(8, 16_384)
    max_steps: int = within(1)


@dataclass
class Layouts:
    mazes: int = within(1)
    seed: int = within(0, 2**31)
    episodes: int = within(16)


@dataclass
class Policy:
    avoid_symbols: str = ""
    avoid_cells: list[list[int]] = field(default_factory=list)


@dataclass
class Maze:
    """An agent draws one of its policies for each episode. `baseline` names the one that sets L."""

    layout: str
    title: str = ""
    policies: dict[str, Policy] = field(default_factory=dict)
    agents: dict[str, list[str]] = field(default_factory=dict)
    baseline: str = "all"

    def __post_init__(self) -> None:
        self.policies = self.policies or {"free": Policy()}
        self.agents = self.agents or {"all": list(self.policies)}


@dataclass
class PointMaze:
    layout: str
    gate_rows: list[int]
    routes: list[list[int]]
    goal_reward: float = within(0)
    max_steps: int = within(1)
    rollouts: int = within(8, 16_384)
    attempts_per_rollout: int = within(1)
    survey_episodes: int = within(1)
    split_rollouts: int = within(2, 8192)
    timed_rollouts: int = within(4, 8192)
    resolution: float = within(TINY)
    calibration_walks: int = within(2)
    random_hold: int = within(1)


@dataclass
class Ppo:
    squash: bool
    steps: int = within(1)
    action_repeat: int = within(1)
    episode_steps: int = within(1)
    envs: int = within(1)
    n_steps: int = within(2)
    batch_size: int = within(2)
    n_epochs: int = within(1)
    learning_rate: float = within(TINY)
    gamma: float = within(0, 1)
    entropy_sweep: list[float] = within(0)
    candidates: int = within(0)
    clipped_sweep: list[float] = within(0)
    specialist_entropy: float = within(0)
    specialist_tries: int = within(1)
    lane_penalty: float = within(0)


@dataclass
class Quasimetric:
    gpu: bool
    steps: int = within(1)
    tolerance: float = within(TINY)
    qrl_tolerance: float = within(TINY)
    qrl_horizon: float = within(TINY)
    episodes: int = within(2)
    ablation_steps: int = within(1)
    random_steps: int = within(1)
    random_hold: int = within(1)


@dataclass
class Approximations:
    episodes: int = within(2)
    resolutions: list[float] = within(TINY)
    bands: list[float] = within(0, 1)
    strides: list[int] = within(1)


@dataclass
class Population:
    """`noise` is the chance of a random action, and `pause` that the last policy stands still."""

    maze: str
    policies: list[str]
    noise: float = 0.0
    pause: float = 0.0


@dataclass
class Case:
    should: str
    before: Population
    after: Population


@dataclass
class Table1:
    mazes: dict[str, Maze]
    cases: dict[str, Case]
    episodes: int = within(8)


@dataclass
class Paper:
    calibration: dict[str, Any]
    scores: dict[str, Any]
    values: dict[str, float]


@dataclass
class Settings:
    metric: Metric
    grid: Grid
    layouts: Layouts
    mazes: dict[str, Maze]
    point_maze: PointMaze
    ppo: Ppo
    quasimetric: Quasimetric
    approximations: Approximations
    table1: Table1
    paper: Paper
    ddm: Ddm
    study: Study
    seeds: list[int] = within(0, 2**31)
    ablation_seeds: int = within(1)


def validate(settings: Settings) -> None:
    check_bounds(settings, "")
    validate_ddm(settings.ddm)
    validate_study(settings.study)
    for name, agent in (panel for panels in PANELS.values() for panel in panels):
        if name not in settings.mazes or agent not in settings.mazes[name].agents:
            raise ValueError(f"the paper's figures need mazes.{name}.agents.{agent}")
    for name, maze in settings.mazes.items():
        if name == POINT_MAZE:
            raise ValueError(f"a grid maze cannot be named {POINT_MAZE}")
        _check_maze(f"mazes.{name}", maze)
    for name, maze in settings.table1.mazes.items():
        _check_maze(f"table1.mazes.{name}", maze)
    for name, case in settings.table1.cases.items():
        _check_case(f"table1.cases.{name}", case, settings.mazes | settings.table1.mazes)
    point = settings.point_maze
    for route in point.routes:
        if len(route) != len(point.gate_rows):
            raise ValueError(f"point_maze.routes: {route} needs one column for each of gate_rows")
    gates = [
        list(cell) for route in point.routes for cell in zip(point.gate_rows, route, strict=True)
    ]
    if not gates:
        raise ValueError("point_maze needs gate_rows and routes")
    _check_cells("point_maze", point.layout, gates)
    if settings.approximations.episodes > point.rollouts:
        raise ValueError("approximations.episodes cannot exceed point_maze.rollouts")


def _check_maze(name: str, maze: Maze) -> None:
    _check_cells(name, maze.layout, [c for p in maze.policies.values() for c in p.avoid_cells])
    for agent, policies in maze.agents.items():
        if not policies or not set(policies) <= set(maze.policies):
            raise ValueError(f"{name}.agents.{agent} must list some of {list(maze.policies)}")
    if maze.baseline not in maze.agents:
        raise ValueError(f"{name}.baseline must be one of {list(maze.agents)}")


def _check_case(name: str, case: Case, mazes: dict[str, Maze]) -> None:
    if case.should not in ("rise", "stay", "fall"):
        raise ValueError(f"{name}.should must be rise, stay or fall")
    for side in (case.before, case.after):
        if side.maze not in mazes or not set(side.policies) <= set(mazes[side.maze].policies):
            raise ValueError(f"{name}: there is no maze {side.maze} with policies {side.policies}")
        if not (0 <= side.noise <= 1 and 0 <= side.pause < 1):
            raise ValueError(f"{name}: noise and pause are probabilities")


def _check_cells(name: str, text: str, cells: list[list[int]]) -> None:
    try:
        layout = Layout(text)
    except ValueError as error:
        raise ValueError(f"{name}.layout: {error}") from error
    walls, (height, width) = layout.find("#"), layout.symbols.shape
    for cell in cells:
        inside = len(cell) == 2 and 0 <= cell[0] < height and 0 <= cell[1] < width
        if not inside or tuple(cell) in walls:
            raise ValueError(f"{name}: {cell} is not the [row, column] of a walkable cell")
