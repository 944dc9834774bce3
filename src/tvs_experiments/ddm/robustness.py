"""What diversity is for: how the best member of a population copes when its task changes.

No member learns again. Each tries the changed task, and the one that earns most is judged on other
episodes, so that a population gains nothing from its luckiest draw.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, combinations, product
from typing import Any

import numpy as np
import pandas as pd
from gymnasium import Env
from scipy.ndimage import label

from tvs_experiments.ddm.training import restored
from tvs_experiments.envs.layout import Cell, Layout
from tvs_experiments.envs.population_tasks import GymTask, PointMazeTask, task_of
from tvs_experiments.shared.seeding import derived_seed

Record = dict[str, Any]  # what `training.train` returns
Change = tuple[str, Env]  # its kind, and the changed task
_JUDGED = 2  # episodes of the chosen member, after one of each to choose by


def robustness(batches: list[list[Record]]) -> pd.DataFrame:
    """A row for each population and kind of change, with its means over those changes."""
    rows, changes = [], {}
    for record in chain(*batches):
        run, task = record["run"], task_of(**record["task"])
        has_goal = isinstance(task, PointMazeTask)
        if run["task"] not in changes:
            changes[run["task"]] = list(blocked(task) if has_goal else damaged(task))
        population = restored(record)
        policies = [population.policy(m) for m in range(len(population))]
        for kind, env in changes[run["task"]]:
            earned, arrived = best_member(env, policies, derived_seed(run["seed"], "robustness"))
            success = arrived if has_goal else np.nan
            rows.append({**run, "change": kind, "success": success, "mean_return": earned})
        population.close()
    groups = pd.DataFrame(rows).groupby([*batches[0][0]["run"], "change"], sort=False)
    return groups.mean().assign(changes=groups.size()).reset_index()


def best_member(env: Env, policies: list[Callable[[Any], Any]], seed: int) -> tuple[float, float]:
    """Its mean return, and the share of its episodes that end before the time limit."""
    best = max(policies, key=lambda policy: _play(env, policy, seed)[0])
    earned, arrived = np.mean([_play(env, best, seed + 1 + k) for k in range(_JUDGED)], axis=0)
    return earned, arrived


def _play(env: Env, policy: Callable[[Any], Any], seed: int) -> tuple[float, bool]:
    state, earned, terminated, truncated = env.reset(seed=seed)[0], 0.0, False, False
    while not (terminated or truncated):
        state, reward, terminated, truncated, _ = env.step(policy(state))
        earned += float(reward)
    return earned, terminated


def blocked(maze: Any) -> Iterator[Change]:
    """The maze as it was, and with gaps walled up in every way of each kind that leaves a route."""
    layout = Layout(maze.task["layout"])
    rows = [[cell for cell in layout.find(".") if cell[0] == row] for row in maze.gate_rows]
    gaps = list(chain(*rows))
    kinds: dict[str, Iterable[Iterable[Cell]]] = {
        "none": [()],
        "one gap walled up": combinations(gaps, 1),
        "two gaps walled up": combinations(gaps, 2),
        "one route left": (set(gaps) - set(route) for route in product(*rows)),
    }
    for kind, choices in kinds.items():
        for cells in choices:
            if _has_a_way(walled := _walled(layout, cells)):
                yield kind, replace(maze, task=maze.task | {"layout": walled.text}).make()


def _walled(layout: Layout, cells: Iterable[Cell]) -> Layout:
    symbols = layout.symbols.copy()
    for cell in cells:
        symbols[cell] = "#"
    return Layout("\n".join(map("".join, symbols)))


def _has_a_way(layout: Layout) -> bool:
    rooms = label(layout.walkable)[0]
    return bool(rooms[layout.start] == rooms[layout.find("G")[0]])


def damaged(cheetah: GymTask) -> Iterator[Change]:
    """The cheetah as it was, with each motor dead, on a slippery floor, and under a load."""
    env: Any = cheetah.make()
    yield "none", env
    for motor in range(env.model.nu):
        env = cheetah.make()
        env.model.actuator_gear[motor] = 0
        yield "one dead motor", env
    env = cheetah.make()
    env.model.geom_friction[:, 0] /= 4
    yield "a quarter of the friction", env
    env = cheetah.make()
    env.model.body("torso").mass *= 2
    yield "twice the torso's mass", env
