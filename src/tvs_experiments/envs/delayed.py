"""Non-Markovian reward."""

from typing import Any

import gymnasium


class DelayedReward(gymnasium.Wrapper):
    """Pays the reward gathered so far every `period` steps, and at the episode's end."""

    def __init__(self, env: gymnasium.Env, period: int) -> None:
        super().__init__(env)
        self._period, self._steps, self._owed = period, 0, 0.0

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        self._steps, self._owed = 0, 0.0
        return self.env.reset(**options)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._steps += 1
        self._owed += float(reward)
        paid = 0.0
        if terminated or truncated or self._steps % self._period == 0:
            paid, self._owed = self._owed, 0.0
        return observation, paid, terminated, truncated, info
