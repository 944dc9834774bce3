"""Gymnasium's FrozenLake-v1, not slippery. The stock step samples its one outcome, slowly."""

from typing import Any

from gymnasium.envs.toy_text import FrozenLakeEnv

_TIME_LIMIT = 100


class Lake(FrozenLakeEnv):
    def __init__(self, layout: str, hole_reward: float = 0.0) -> None:
        super().__init__(desc=layout.split(), is_slippery=False)
        self._hole_reward = hole_reward

    def reset(self, **options: Any) -> Any:
        self._steps = 0
        return super().reset(**options)

    def step(self, a: Any) -> Any:
        ((chance, self.s, reward, terminated),) = self.P[self.s][a]
        self._steps += 1
        if terminated and not reward:
            reward = self._hole_reward
        return self.s, reward, terminated, self._steps >= _TIME_LIMIT, {"prob": chance}
