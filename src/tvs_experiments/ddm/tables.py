"""The tables of DDM's appendix, and those behind its figures."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from tvs_experiments.envs.routes import NO_ROUTE

Record = dict[str, Any]  # what `training.train` returns
GROUP = ["task", "delay", "learner", "method", "size", "strength", "entropy"]
_CURVE_POINTS = 40


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    """Means over seeds."""
    groups = runs.groupby(GROUP, sort=False)
    spreads = groups[["goals", "mean_return", "tvs", "routes"]].std().add_suffix("_std")
    table = groups.mean().assign(seed=groups.seed.count()).rename(columns={"seed": "seeds"})
    return table.join(spreads).reset_index()


def summary_of_parts(parts: list[list[dict[str, Any]]]) -> pd.DataFrame:
    return summary(pd.DataFrame(chain(*parts)))


def curves(batches: list[list[Record]]) -> pd.DataFrame:
    """Goals so far in training, for the mean learner."""
    frames = []
    for record in chain(*batches):
        shortest = min(map(len, record["training"]["success"]))
        goals = np.mean([s[:shortest].cumsum() for s in record["training"]["success"]], axis=0)
        episodes = np.unique(np.linspace(0, shortest, _CURVE_POINTS + 1).astype(int))[1:]
        columns = {"episode": episodes, "goals": goals[episodes - 1]}
        frames.append(pd.DataFrame({**record["run"], **columns}))
    return pd.concat(frames, ignore_index=True)


def goals(curves: pd.DataFrame, paper: dict[str, Any], by: str) -> pd.DataFrame:
    """Table 3 (by method) or 4 (by size): training goals for each learner, over seeds."""
    last = curves[curves.episode == curves.groupby(GROUP).episode.transform("max")]
    table = last.groupby(GROUP, sort=False, as_index=False).agg(
        seeds=("seed", "count"), goals=("goals", "mean"), goals_std=("goals", "std")
    )
    keys = table.method if by == "method" else "m" + table["size"].astype(str)
    numbers = paper["table3" if by == "method" else "table4"]
    stated = [numbers.get(task, {}).get(key) for task, key in zip(table.task, keys, strict=True)]
    return table.assign(paper=pd.Series(stated, dtype=float).mask(table.method == "independent"))


def paths(batches: list[list[Record]], lakes: dict[str, str]) -> pd.DataFrame:
    """Each learner's first final episode. On the `lakes`, (x, y) is (column, row)."""
    frames = []
    for record, *_ in batches:  # the first seed of each
        for member, final in enumerate(record["final"]):
            path = final["paths"][0]
            if path.ndim == 1:  # a learner that is stuck repeats its last cells to the time limit
                width = len(lakes[record["run"]["task"]].split()[0])
                first_visits = np.sort(np.unique(path, return_index=True)[1])
                path = np.stack(np.divmod(path[first_visits], width)[::-1], 1)
            x, y = path[:, :2].T.astype(float).round(2)
            columns = {"member": member, "route": final["routes"][0], "x": x, "y": y}
            frames.append(pd.DataFrame({**record["run"], **columns}))
    table = pd.concat(frames, ignore_index=True)
    return table.assign(at_goal=table.pop("route") != NO_ROUTE)
