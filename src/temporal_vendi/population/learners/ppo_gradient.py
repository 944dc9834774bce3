"""The gradient of stable-baselines3's PPO loss for its MLP policy, without autograd.

At 64 units, autograd's overhead is three quarters of the training. A test holds this equal to SB3.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch

from temporal_vendi.population.learners.network import Network

_CLIP_RANGE, _VALUE_WEIGHT, _LARGEST_NORM = 0.2, 0.5, 0.5  # SB3's defaults


class Steps(NamedTuple):
    """n steps, in float32. `actions` is (n, action_width), and one-hot for Discrete ones."""

    observed: np.ndarray
    actions: np.ndarray
    log_probs: np.ndarray
    advantages: np.ndarray
    returns: np.ndarray


class Gradient:
    """Valid while the policy's parameters are only changed in place."""

    def __init__(self, policy: Any, entropy: float) -> None:
        self.actor = Network(policy.mlp_extractor.policy_net, policy.action_net)
        self._critic = Network(policy.mlp_extractor.value_net, policy.value_net)
        spread = [policy.log_std] if hasattr(policy, "log_std") else []
        self._tensors = [*self.actor.tensors, *self._critic.tensors, *spread]
        self._log_std = spread[0].detach().numpy() if spread else None
        self._entropy = entropy

    def set(self, steps: Steps) -> None:
        """Put the clipped gradient of these steps' loss in each parameter's `grad`."""
        outputs, n = self.actor(steps.observed), len(steps.observed)
        if self._log_std is None:
            logs = outputs - np.logaddexp.reduce(outputs, axis=1, keepdims=True)
            chances, pull = np.exp(logs), _pull(steps, (logs * steps.actions).sum(axis=1))
            centred = logs - (chances * logs).sum(axis=1, keepdims=True)
            slope = pull * (steps.actions - chances) + self._entropy / n * chances * centred
            spread = []
        else:
            deviation = np.exp(self._log_std)
            z = (steps.actions - outputs) / deviation
            logs = -z * z / 2 - (self._log_std + math.log(math.tau) / 2)
            pull = _pull(steps, logs.sum(axis=1))
            slope, spread = pull * z / deviation, [pull[:, 0] @ (z * z - 1) - self._entropy]
        errors = 2 * _VALUE_WEIGHT / n * (self._critic(steps.observed) - steps.returns[:, None])
        parts = [*self.actor.backward(slope), *self._critic.backward(errors), *spread]
        norm = math.sqrt(sum(np.vdot(part, part) for part in parts))
        for tensor, part in zip(self._tensors, parts, strict=True):
            tensor.grad = torch.from_numpy(part * min(1.0, _LARGEST_NORM / (norm + 1e-6)))


def _pull(steps: Steps, log_probs: np.ndarray) -> np.ndarray:
    """(n, 1) the loss's slope in each log probability. It is 0 where the ratio is clipped."""
    ratios = np.exp(log_probs - steps.log_probs)
    is_free = (ratios - 1) * np.sign(steps.advantages) <= _CLIP_RANGE
    return (-steps.advantages * ratios * is_free / len(ratios))[:, None]
