"""PPO whose actions pass through tanh, and whose entropy is that of the squashed action.

A clipped Gaussian earns entropy for noise that the motors never see, so its deviation grows without
end. SB3 squashes only under gSDE, and then has no entropy to differentiate.
"""

import math
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.distributions import DiagGaussianDistribution
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

_NODES, _WEIGHTS = (torch.tensor(a).float() for a in np.polynomial.hermite_e.hermegauss(9))
_WIDEST = 20.0  # SB3 wants bounds, and tanh is flat long before these


class _Distribution(DiagGaussianDistribution):
    """Of the action before tanh, whose slope cancels in PPO's ratio but not in the entropy."""

    def entropy(self) -> torch.Tensor:
        normal = self.distribution
        sizes = (normal.mean[..., None] + normal.stddev[..., None] * _NODES).abs()
        log_slopes = 2 * (math.log(2) - sizes - torch.log1p(torch.exp(-2 * sizes)))
        return (normal.entropy() + log_slopes @ _WEIGHTS / _WEIGHTS.sum()).sum(dim=1)


class SquashedPolicy(ActorCriticPolicy):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.action_dist = _Distribution(self.log_std.numel())


class Squashed(VecEnvWrapper):
    def __init__(self, env: VecEnv) -> None:
        super().__init__(env, action_space=spaces.Box(-_WIDEST, _WIDEST, env.action_space.shape))

    def reset(self) -> Any:
        return self.venv.reset()

    def step_async(self, actions: np.ndarray) -> None:
        self.venv.step_async(np.tanh(actions))

    def step_wait(self) -> Any:
        return self.venv.step_wait()
