"""From what a user passes as `learner` to a Learner."""

from collections.abc import Callable

import numpy as np

from temporal_vendi.core.extras import require
from temporal_vendi.population.learners.base import Learner
from temporal_vendi.population.learners.dqn import DqnLearner
from temporal_vendi.population.options import DQN, PPO, TD3
from temporal_vendi.population.spaces import Spaces

LearnerLike = DQN | PPO | TD3 | Callable[[Spaces, np.random.Generator], Learner]


def _ppo(options: PPO, spaces: Spaces, rng: np.random.Generator) -> Learner:
    require("stable_baselines3", "rl")  # imported late, as it takes seconds
    from temporal_vendi.population.learners.ppo import PpoLearner

    return PpoLearner(options, spaces, rng)


def _td3(options: TD3, spaces: Spaces, rng: np.random.Generator) -> Learner:
    require("stable_baselines3", "rl")
    from temporal_vendi.population.learners.td3 import Td3Learner

    return Td3Learner(options, spaces, rng)


_BUILT_IN: dict[type, Callable[..., Learner]] = {DQN: DqnLearner, PPO: _ppo, TD3: _td3}


def build_learner(learner: LearnerLike, spaces: Spaces, rng: np.random.Generator) -> Learner:
    for options, build in _BUILT_IN.items():
        if isinstance(learner, options):
            return build(learner, spaces, rng)
    if callable(learner) and learner not in list(_BUILT_IN):
        built = learner(spaces, rng)
        if isinstance(built, Learner):
            return built
    raise ValueError(
        "learner must be DQN(), PPO(), TD3(), or a class or function that makes a Learner from "
        f"(spaces, rng), not {learner!r}"
    )
