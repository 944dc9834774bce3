"""The cheetah's gaits, told by what touches the floor. The training signal never sees that."""

from itertools import chain
from typing import Any

import mujoco
import numpy as np
import pandas as pd

from tvs_experiments.ddm.training import restored
from tvs_experiments.envs.cheetah import PARTS, Cheetah

Record = dict[str, Any]  # what `training.train` returns
APART = 0.2  # two gaits differ if some part is on the floor for this much more of the time in one
LEAST_RETURN = 0.9  # of the independent learners' mean


def gaits(batches: list[list[Record]]) -> pd.DataFrame:
    """A row for each learner, with the share of the time for which each part is on the floor."""
    records = list(chain(*batches))
    env = Cheetah(**records[0]["task"]["options"])
    rows = []
    for record in records:
        for member, final in enumerate(record["final"]):
            settled = np.concatenate([path[len(path) // 5 :] for path in final["paths"]])
            duties = dict(zip(PARTS, env.contacts(settled).mean(axis=0), strict=True))
            earned = np.mean(final["returns"])
            rows.append({**record["run"], "member": member, "mean_return": earned, **duties})
    return judged(pd.DataFrame(rows))


def judged(table: pd.DataFrame) -> pd.DataFrame:
    """Add which learners' gaits count, by one rule for every method.

    gap: to the most alike of all independent learners outside the learner's own population.
    is_distinct: it earns enough, and differs from each earlier such gait of its population.
    is_new: the same, among the gaits that also differ from all those independent learners'.
    """
    duties, is_control = table[list(PARTS)].to_numpy(), (table.method == "independent").to_numpy()
    gaps = np.abs(duties[:, None] - duties).max(axis=2)
    populations = table.groupby(["method", "seed"]).ngroup().to_numpy()
    together = populations[:, None] == populations
    gap = np.where(is_control & ~together, gaps, np.inf).min(axis=1)
    gap[np.isinf(gap)] = np.nan  # with one seed, the control has nothing to differ from
    usual = table.mean_return[is_control].mean()
    share = 1 + (table.mean_return - usual) / abs(usual)

    def unrepeated(counted: pd.Series) -> np.ndarray:
        kept = np.zeros(len(table), bool)
        for k in np.flatnonzero(counted):
            kept[k] = (gaps[k, kept & together[k]] >= APART).all()
        return kept

    earns = share >= LEAST_RETURN
    counts = {"is_distinct": unrepeated(earns), "is_new": unrepeated(earns & (gap >= APART))}
    return table.assign(share_of_return=share, earns=earns, gap=gap, **counts)


def film(batches: list[list[Record]]) -> list[dict[str, Any]]:
    """An episode of each learner of each batch's first seed, as what a video draws.

    limbs: (T, G, 2, 2) the ends of G capsules, as x and height. touching: (T, G).
    """
    scenes = []
    for record, *_ in batches:
        env, population = Cheetah(**record["task"]["options"]), restored(record)
        for member in range(len(population)):
            policy, state, is_over = population.policy(member), env.reset(seed=0)[0], False
            poses = []
            while not is_over:
                state, _, _, is_over, _ = env.step(policy(state))
                poses.append(_pose(env.model, env.data))
            limbs, touching = map(np.array, zip(*poses, strict=True))
            earned = np.mean(record["final"][member]["returns"])
            scene = {"return": earned, "seconds": env.dt, "limbs": limbs, "touching": touching}
            scenes.append(record["run"] | scene)
        population.close()
    return scenes


def _pose(model: Any, data: Any) -> tuple[np.ndarray, np.ndarray]:
    """The first geom is the floor."""
    mujoco.mj_fwdPosition(model, data)
    centres, halves = data.geom_xpos[1:, ::2], data.geom_xmat[1:, 2::6] * model.geom_size[1:, 1:2]
    touching = np.isin(np.arange(1, model.ngeom), data.contact.geom)
    return np.stack([centres - halves, centres + halves], axis=1), touching
