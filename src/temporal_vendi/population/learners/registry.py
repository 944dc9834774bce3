"""From what a user passes as `learner` to a Learner."""

from collections.abc import Callable

import numpy as np

from temporal_vendi.core.extras import require
from temporal_vendi.population.learners.base import Learner
from temporal_vendi.population.learners.dqn import DqnLearner
from temporal_vendi.population.options import DQN, PPO, TD3
from temporal_vendi.population.spaces import Spaces

LearnerLike = DQN | PPO | TD3 | Callable[[Spaces, np.random.Generator], Learner]


def build_learner(learner: LearnerLike, spaces: Spaces, rng: np.random.Generator) -> Learner:
    if isinstance(learner, DQN):
        return DqnLearner(learner, spaces, rng)
    if isinstance(learner, PPO | TD3):
        require("stable_baselines3", "rl")  # imported late, as it takes seconds
        from temporal_vendi.population.learners.ppo import PpoLearner
        from temporal_vendi.population.learners.td3 import Td3Learner

        if isinstance(learner, PPO):
            return PpoLearner(learner, spaces, rng)
        return Td3Learner(learner, spaces, rng)
    if callable(learner) and learner not in (DQN, PPO, TD3):
        built = learner(spaces, rng)
        if isinstance(built, Learner):
            return built
    raise ValueError(
        "learner must be DQN(), PPO(), TD3(), or a class or function that makes a Learner from "
        f"(spaces, rng), not {learner!r}"
    )
