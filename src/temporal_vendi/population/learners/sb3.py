"""What PPO and TD3 share: SB3 holds the networks, and we play the episodes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import Env
from gymnasium.spaces import Box, Discrete
from stable_baselines3.common.logger import Logger

from temporal_vendi.population.learners.base import Learner, reseed_globals
from temporal_vendi.population.spaces import Spaces


class _FlatSpaces(Env):
    def __init__(self, spaces: Spaces) -> None:
        self.observation_space = Box(-np.inf, np.inf, (spaces.state_width,))
        width = spaces.action_width
        self.action_space = Discrete(width) if spaces.discrete else Box(-1, 1, (width,))


class Sb3Learner(Learner):
    def __init__(
        self, algorithm: Any, spaces: Spaces, rng: np.random.Generator, **options: Any
    ) -> None:
        self._spaces, self._rng = spaces, rng
        reseed_globals(rng)
        self.model = algorithm("MlpPolicy", _FlatSpaces(spaces), device="cpu", **options)
        self.model.set_logger(Logger(None, []))

    def weights(self) -> dict[str, np.ndarray]:
        return {name: t.numpy().copy() for name, t in self.model.policy.state_dict().items()}

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        policy = self.model.policy
        policy.load_state_dict({name: torch.tensor(weights[name]) for name in policy.state_dict()})
