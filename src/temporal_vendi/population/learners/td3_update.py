"""The update of stable-baselines3's TD3 for its MLP policy, without autograd or torch's optimiser.

At 64 units, their overhead is most of the training. A test holds this equal to SB3.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from temporal_vendi.population.learners.network import Network
from temporal_vendi.population.learners.q_network import adam_step
from temporal_vendi.population.options import TD3

_POLICY_DELAY, _NOISE_CLIP = 2, 0.5  # SB3's defaults


class Transitions(NamedTuple):
    """n steps, in float32. A pair is a state's features followed by an action."""

    pairs: np.ndarray  # (n, state_width + action_width)
    following: np.ndarray  # (n, state_width)
    rewards: np.ndarray  # (n, 1)
    discounts: np.ndarray  # (n, 1), and 0 where the episode terminated


class _Trained:
    """The actor or the critics, with their target and the state of Adam."""

    def __init__(self, online: torch.nn.Module, target: torch.nn.Module, options: TD3) -> None:
        self._online, self._target = _flattened(online), _flattened(target)
        self._modules, self._options = (online, target), options
        self._moments, self.steps = np.zeros((2, len(self._online))), 0

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._online, self._target = map(_flattened, self._modules)  # pickle copies the views

    def step(self, gradient: np.ndarray) -> None:
        self.steps += 1
        adam_step(self._online, gradient, self._moments, self.steps, self._options.learning_rate)

    def move_target(self) -> None:
        self._target += self._options.tau * (self._online - self._target)


class Update:
    """Trains an SB3 policy in place. Valid while its parameters are only changed in place."""

    def __init__(self, policy: Any, options: TD3) -> None:
        self._policy, self._target_noise = policy, options.target_noise
        self._acting = _Trained(policy.actor, policy.actor_target, options)
        self._judging = _Trained(policy.critic, policy.critic_target, options)
        self.link()

    def link(self) -> None:
        """Take views of the policy's parameters."""
        policy = self._policy
        self._actor, self._actor_target = Network(policy.actor), Network(policy.actor_target)
        self._critics = [Network(q) for q in policy.critic.q_networks]
        self._critic_targets = [Network(q) for q in policy.critic_target.q_networks]

    def actions(self, features: np.ndarray) -> np.ndarray:
        return np.tanh(self._actor(features))

    def __call__(self, batch: Transitions, noise: np.ndarray, extra: np.ndarray | float) -> None:
        """One step of the critics, and at every second call one of the actor and the targets.

        noise: (n, action_width) standard normal draws, for the target's actions.
        extra: What to add to the actor's flat gradient.
        """
        self._judging.step(self._critic_gradient(batch, noise))
        if self._judging.steps % _POLICY_DELAY == 0:
            self._acting.step(self._actor_gradient(batch) + extra)
            self._acting.move_target()
            self._judging.move_target()

    def _critic_gradient(self, batch: Transitions, noise: np.ndarray) -> np.ndarray:
        actions = np.tanh(self._actor_target(batch.following))
        actions += (self._target_noise * noise).clip(-_NOISE_CLIP, _NOISE_CLIP)
        later = np.concatenate([batch.following, actions.clip(-1, 1)], axis=1)
        least = np.minimum(*(critic(later) for critic in self._critic_targets))
        wanted = batch.rewards + batch.discounts * least
        parts = []
        for critic in self._critics:
            parts += critic.backward(2 / len(wanted) * (critic(batch.pairs) - wanted))
        return np.concatenate(parts, axis=None)

    def _actor_gradient(self, batch: Transitions) -> np.ndarray:
        (n, width), critic = batch.following.shape, self._critics[0]
        states = batch.pairs[:, :width]
        actions = self.actions(states)
        values = critic(np.concatenate([states, actions], axis=1))
        slope = critic.input_slope(np.full_like(values, -1 / n))[:, width:]
        return np.concatenate(self._actor.backward(slope * (1 - actions * actions)), axis=None)


def _flattened(module: torch.nn.Module) -> np.ndarray:
    """Make a module's parameters views of one vector, and return it."""
    flat = parameters_to_vector(module.parameters()).detach()
    vector_to_parameters(flat, module.parameters())
    return flat.numpy()
