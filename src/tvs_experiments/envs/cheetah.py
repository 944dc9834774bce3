"""HalfCheetah-v5 paid for speed only up to a pace, so that many gaits can earn nearly as much."""

from typing import Any

import mujoco
import numpy as np
from gymnasium.envs.mujoco.half_cheetah_v5 import HalfCheetahEnv

from tvs_experiments.envs.physics import untimed_data

PARTS = {
    "back foot": ("bfoot",),
    "front foot": ("ffoot",),
    "back knee": ("bthigh", "bshin"),
    "front knee": ("fthigh", "fshin"),
    "body": ("torso", "head"),
}


class Cheetah(HalfCheetahEnv):
    """A step pays the forward speed, up to `pace` in m/s, less the stock cost of its action.

    Speed pays nothing while the cheetah lies on its back.
    """

    def __init__(self, pace: float, steps: int) -> None:
        handler = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(lambda _: None)  # the stock model has a deprecated attribute
        super().__init__()
        mujoco.set_mju_user_warning(handler)
        self.data = untimed_data(self.model)
        self._pace, self._limit = pace, steps

    def reset(self, **options: Any) -> Any:
        self._steps = 0
        return super().reset(**options)

    def step(self, action: Any) -> Any:
        data, before = self.data, self.data.qpos[0]
        data.ctrl = action
        mujoco.mj_step(self.model, data, self.frame_skip)
        self._steps += 1
        speed = min((data.qpos[0] - before) / self.dt, self._pace)
        reward = speed * (abs(data.qpos[2]) < np.pi / 2) - self._ctrl_cost_weight * float(
            action @ action
        )
        state = np.concatenate([data.qpos[1:], data.qvel])
        return state, reward, False, self._steps >= self._limit, {}

    def contacts(self, states: np.ndarray) -> np.ndarray:
        """(T, len(PARTS)) whether each part touches the floor in each of (T, 17) states."""
        parts = [[self.model.geom(name).id for name in names] for names in PARTS.values()]
        touching = np.zeros((len(states), self.model.ngeom), bool)
        for row, state in zip(touching, states, strict=True):
            self.data.qpos[1:] = state[:8]
            mujoco.mj_fwdPosition(self.model, self.data)
            row[self.data.contact.geom.ravel()] = True
        return np.column_stack([touching[:, geoms].any(axis=1) for geoms in parts])
