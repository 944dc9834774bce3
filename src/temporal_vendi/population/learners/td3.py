"""TD3 with a local replay buffer."""

from typing import Any

import numpy as np
import stable_baselines3
import torch

from temporal_vendi.population.episode import Episode
from temporal_vendi.population.learners.base import Guidance
from temporal_vendi.population.learners.sb3 import Sb3Learner
from temporal_vendi.population.learners.td3_update import Transitions, Update
from temporal_vendi.population.options import TD3
from temporal_vendi.population.spaces import Spaces

_OBJECTIVE_PERIOD = 100  # the most updates that share a gradient of the signal's costly objective


class Td3Learner(Sb3Learner):
    deterministic = True

    def __init__(self, options: TD3, spaces: Spaces, rng: np.random.Generator) -> None:
        if spaces.discrete:
            raise ValueError("TD3 needs Box actions: for Discrete ones, use DQN or PPO")
        layers = {"net_arch": [options.hidden] * 2}
        super().__init__(stable_baselines3.TD3, spaces, rng, buffer_size=1, policy_kwargs=layers)
        self._options, self._played = options, 0
        self._update = Update(self.model.policy, options)
        widths = spaces.state_width + spaces.action_width, spaces.state_width, 1, 1
        self._replay = Transitions(*(np.zeros((0, width), np.float32) for width in widths))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._update.link()  # its views are copies now

    def act(self, features: np.ndarray, explore: bool) -> np.ndarray:
        shape = len(features), self._spaces.action_width
        if explore and self._played < self._options.random_steps:
            return self._rng.uniform(-1, 1, shape)
        noise = self._rng.normal(0, self._options.action_noise, shape) if explore else 0
        return np.clip(self._update.actions(features) + noise, -1, 1)

    def behaviour(self, features: np.ndarray) -> torch.Tensor:
        return self.model.actor(torch.from_numpy(features))

    def update(self, episodes: list[Episode], guidance: Guidance) -> None:
        for number, episode in enumerate(episodes):
            self._store(episode, guidance.shaped_rewards(number, episode))
        options, stored = self._options, min(self._played, self._options.buffer_size)
        updates = min(sum(map(len, episodes)), self._played - options.random_steps)
        for done in range(0, updates, _OBJECTIVE_PERIOD):
            shape = min(updates - done, _OBJECTIVE_PERIOD), options.batch_size
            batches = self._rng.integers(stored, size=shape)
            noises = self._rng.standard_normal((*shape, self._spaces.action_width), np.float32)
            extra = self._objective_gradient(guidance)
            for rows, noise in zip(batches, noises, strict=True):
                batch = Transitions(*(column.take(rows, axis=0) for column in self._replay))
                self._update(batch, noise, extra)

    def _objective_gradient(self, guidance: Guidance) -> np.ndarray | float:
        """Of the signal's part of the loss, in the actor's flat parameters."""
        if guidance.objective is None:
            return 0.0
        tensors = list(self.model.actor.parameters())
        for tensor in tensors:
            tensor.grad = torch.zeros_like(tensor)
        guidance.add_gradient()
        return np.concatenate([tensor.grad.numpy() for tensor in tensors], axis=None)

    def _store(self, episode: Episode, rewards: np.ndarray) -> None:
        features, size = self._spaces.features(episode.states), self._options.buffer_size
        discounts = np.full((len(episode), 1), self._options.gamma, np.float32)
        discounts[-1] *= not episode.terminated
        pairs = np.hstack([features[:-1], episode.actions])
        rows = (self._played + np.arange(len(episode))) % size
        self._played += len(episode)
        if (held := len(self._replay.pairs)) <= rows.max():  # it grows, to keep checkpoints small
            more = (0, min(2 * self._played, size) - held), (0, 0)
            self._replay = Transitions(*(np.pad(column, more) for column in self._replay))
        columns = pairs, features[1:], rewards[:, None], discounts
        for stored, column in zip(self._replay, columns, strict=True):
            stored[rows] = column
