"""Episodes whose behaviour is known, because a scripted controller for it made them.

A name starts with `route` or `cyclic` for the reader. No method is told which it is.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise, product
from pathlib import Path

import gymnasium
import numpy as np
from omegaconf import OmegaConf

import temporal_vendi as tv
from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.routes import classify, route_name
from tvs_experiments.envs.single_ball import SingleBall

Labelled = tuple[list[np.ndarray], np.ndarray]
Rng = np.random.Generator
Policy = Callable[[np.ndarray, int], object]  # an observation and its step, to an action

EACH = 16  # episodes of a behaviour
_CONF = Path(__file__).parent.parent / "conf"


def read(path: Path) -> Labelled:
    """An npz with `states` (every episode, concatenated), `lengths` and `labels`."""
    with np.load(path) as file:
        if missing := {"states", "lengths", "labels"} - set(file):
            raise ValueError(f"{path} has no {', '.join(sorted(missing))}")
        states, lengths, labels = file["states"], file["lengths"], file["labels"]
    if lengths.sum() != len(states) or len(labels) != len(lengths):
        raise ValueError(f"{path}: lengths must sum to the states, and have a label each")
    return np.split(states, np.cumsum(lengths)[:-1]), labels


def _labelled(behaviours: Iterable[Callable[[], np.ndarray]]) -> Labelled:
    episodes = [roll() for roll in behaviours for _ in range(EACH)]
    return episodes, np.arange(len(episodes)) // EACH


def _rollout(
    env: gymnasium.Env, policy: Policy, steps: int, rng: Rng, **reset: object
) -> np.ndarray:
    states = [env.reset(seed=int(rng.integers(2**31)), options=reset or None)[0]]
    for step in range(steps):
        state, _, ended, _, _ = env.step(policy(states[-1], step))
        states.append(state)
        if ended:
            break
    return np.array(states)


def point_maze(rng: Rng) -> Labelled:
    """The pipeline's PointMaze: eight routes, each at speeds that differ by up to a half."""
    maze = OmegaConf.load(_CONF / "point_maze/islands.yaml")
    layout, env = (
        Layout(maze.layout),
        SingleBall(layout=maze.layout, action_repeat=4, max_steps=4000),
    )

    def roll(columns: list[int]) -> np.ndarray:
        gates = zip(maze.gate_rows, columns, strict=True)
        cells = [(row + side, column) for row, column in gates for side in (1, -1)]
        cells = [(12, columns[0]), *cells, (2, columns[1]), layout.find("G")[0]]
        ahead = list(layout.to_xy(np.array(cells)) + rng.normal(0, 0.1, (len(cells), 2)))
        speed = rng.uniform(2, 3)

        def steer(state: np.ndarray, step: int) -> np.ndarray:
            if len(ahead) > 1 and np.linalg.norm(ahead[0] - state[:2]) < 0.5:
                ahead.pop(0)
            heading = (ahead[0] - state[:2]) / np.linalg.norm(ahead[0] - state[:2])
            return np.clip(speed * heading - state[2:] + rng.normal(0, 0.3, 2), -1, 1)

        episode = _rollout(env, steer, 1000, rng)
        assert classify(episode[:, :2], layout, maze.gate_rows) == route_name(columns)
        return episode

    return _labelled(partial(roll, columns) for columns in maze.routes)


def grid_maze(rng: Rng, as_ids: bool) -> Labelled:
    """The pipeline's medium maze: eight routes, with one action in ten taken at random."""
    layout = Layout(OmegaConf.load(_CONF / "maze/medium.yaml").layout)
    grid, moves = tv.GridDistance(layout.walkable), np.array([[0, 1], [1, 0], [0, -1], [-1, 0]])

    def roll(waypoints: list[tuple[int, int]]) -> np.ndarray:
        path = [np.array(layout.start)]
        for target in [*waypoints, layout.find("G")[0]]:
            while tuple(path[-1]) != target:
                near = [c if layout.walkable[tuple(c)] else path[-1] for c in path[-1] + moves]
                best = grid.pairwise(near, [target]).argmin()
                path.append(near[rng.integers(4) if rng.random() < 0.1 else best])
        return np.array(path) @ [len(layout.symbols[0]), 1] if as_ids else np.array(path)

    columns = [pair for side in ((1, 5), (9, 13)) for pair in product(side, side)]
    return _labelled(partial(roll, [(11, low), (3, high)]) for low, high in columns)


def thin_walls(rng: Rng) -> Labelled:
    """A noisy point in one of four slanted lanes, 10 long and 0.3 wide, with walls of 0.05."""
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])

    def roll(lane: int) -> np.ndarray:
        middle, speed, path = 0.35 * (lane - 1.5), rng.uniform(0.08, 0.12), [np.zeros(2)]
        while path[-1][1] < 12:
            x, y = path[-1]
            if y < 1 or y > 11:
                x += 0.4 * (middle * (y < 1) - x) + rng.normal(0, 0.03)
            else:
                x = np.clip(x + rng.normal(0, 0.04), middle - 0.15, middle + 0.15)
            path.append(np.array([x, y + speed + rng.normal(0, 0.03)]))
        return np.array(path) @ turn

    return _labelled(partial(roll, lane) for lane in range(4))


def gaits(rng: Rng, env_id: str, count: int, steps: int, force: float) -> Labelled:
    """Sine waves on every joint. A gait has its own period and lags, and starts at any phase."""
    ending = (
        {} if env_id in ("HalfCheetah-v5", "Swimmer-v5") else {"terminate_when_unhealthy": False}
    )
    env = gymnasium.make(env_id, **ending)
    joints = env.action_space.shape

    def roll(period: float, lags: np.ndarray) -> np.ndarray:
        phase = rng.uniform(0, 2 * np.pi)

        def swing(state: np.ndarray, step: int) -> np.ndarray:
            wave = np.sin(2 * np.pi * step / period + phase + lags)
            return force * (wave + rng.normal(0, 0.1, joints))

        return _rollout(env, swing, steps, rng)

    periods = rng.permutation(np.geomspace(10, 30, count))
    return _labelled(partial(roll, p, rng.uniform(0, 2 * np.pi, joints)) for p in periods)


def reacher(rng: Rng) -> Labelled:
    """Reacher's joint angles and speeds, on the way to one of eight poses at a varied gain."""
    env = gymnasium.make("Reacher-v5")

    def roll(pose: tuple[float, float]) -> np.ndarray:
        gain, goal = rng.uniform(0.15, 0.3), pose + rng.normal(0, 0.1, 2)

        def reach(state: np.ndarray, step: int) -> np.ndarray:
            error = goal - np.arctan2(state[2:4], state[:2])
            return gain * error - 0.05 * state[6:8] + rng.normal(0, 0.02, 2)

        return _rollout(env, reach, 50, rng)[:, [0, 1, 2, 3, 6, 7]]

    return _labelled(partial(roll, pose) for pose in product((-2.2, -1, 1, 2.2), (-1.5, 1.5)))


def cartpole(rng: Rng) -> Labelled:
    """The pole is balanced while the cart visits two places in turn."""
    env = gymnasium.make("CartPole-v1")

    def roll(places: tuple[float, float]) -> np.ndarray:
        switch = rng.integers(170, 230)

        def balance(state: np.ndarray, step: int) -> int:
            error = state - [places[int(step > switch)], 0, 0, 0]
            return int(error @ [0.5, 1, 15, 3] + rng.normal(0, 0.2) > 0)

        return _rollout(env, balance, 400, rng)

    return _labelled(partial(roll, places) for places in pairwise([0, 1, -1, 1, 0]))


def mountain_car(rng: Rng) -> Labelled:
    """The car rocks to the flag, and its first push is to the left or to the right."""
    env = gymnasium.make("MountainCarContinuous-v0")

    def roll(first: float) -> np.ndarray:
        def rock(state: np.ndarray, step: int) -> np.ndarray:
            return (first if step < 10 else np.sign(state[1])) + rng.normal(0, 0.2, 1)

        return _rollout(env, rock, 500, rng, low=-0.55, high=-0.5)

    return _labelled(partial(roll, first) for first in (-1, 1))


def pendulum(rng: Rng) -> Labelled:
    """From any angle, the pendulum spins either way, or swings widely or narrowly."""
    env = gymnasium.make("Pendulum-v1")

    def roll(energy: float, direction: int) -> np.ndarray:
        def pump(state: np.ndarray, step: int) -> np.ndarray:
            lacking = energy - state[2] ** 2 / 2 - 15 * state[0]
            return np.clip(lacking * np.sign(state[2]), -2, 2) + rng.normal(0, 0.2, 1)

        while True:  # a spin's direction depends on the start
            episode = _rollout(env, pump, 300, rng)
            if direction * episode[-1, 2] >= 0:
                return episode

    return _labelled(partial(roll, *b) for b in [(18, 1), (18, -1), (5, 0), (-10, 0)])


GENERATORS: dict[str, Callable[[Rng], Labelled]] = {
    "route_point_maze": point_maze,
    "route_grid_cells": partial(grid_maze, as_ids=False),
    "route_grid_ids": partial(grid_maze, as_ids=True),
    "route_thin_walls": thin_walls,
    "route_reacher": reacher,
    "route_cartpole": cartpole,
    "route_mountain_car": mountain_car,
    "cyclic_pendulum": pendulum,
    "cyclic_swimmer": partial(gaits, env_id="Swimmer-v5", count=8, steps=300, force=0.8),
    "cyclic_cheetah": partial(gaits, env_id="HalfCheetah-v5", count=8, steps=300, force=0.4),
    "cyclic_ant": partial(gaits, env_id="Ant-v5", count=4, steps=200, force=0.3),
    "cyclic_humanoid": partial(gaits, env_id="Humanoid-v5", count=4, steps=200, force=0.3),
}


def generate(seed: int) -> dict[str, Labelled]:
    return {name: make(np.random.default_rng(seed)) for name, make in GENERATORS.items()}
