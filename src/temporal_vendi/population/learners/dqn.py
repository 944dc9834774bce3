"""DQN with a local replay buffer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from temporal_vendi.population.episode import Episode
from temporal_vendi.population.learners import q_network
from temporal_vendi.population.learners.base import Guidance, Learner
from temporal_vendi.population.options import DQN
from temporal_vendi.population.spaces import Spaces

_TEMPERATURE = 0.1  # of the softmax that stands in for the greedy policy where a gradient is needed


class DqnLearner(Learner):
    def __init__(self, options: DQN, spaces: Spaces, rng: np.random.Generator) -> None:
        if not spaces.discrete:
            raise ValueError("DQN needs Discrete actions: for a Box, use PPO or TD3")
        self._options, self._spaces, self._rng, self.envs = options, spaces, rng, options.envs
        d, h, a = spaces.state_width, options.hidden, spaces.action_width
        self._flat = np.concatenate(
            [rng.uniform(-1, 1, (n + 1) * out) / np.sqrt(n) for n, out in ((d, h), (h, a))]
        )
        self._tensor = torch.from_numpy(self._flat).requires_grad_()  # shares its memory
        self._target, self._moments = self._flat.copy(), np.zeros((2, len(self._flat)))
        self._replay: tuple[np.ndarray, ...] = ()
        self._stored = self._updates = 0

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._tensor = torch.from_numpy(self._flat).requires_grad_()  # pickle parts the two

    def act(self, features: np.ndarray, explore: bool) -> np.ndarray:
        if explore and self._options.entropy:
            values = q_network.q_values(self._flat, self._options.hidden, features)
            actions = (values + self._rng.gumbel(0, self._options.entropy, values.shape)).argmax(0)
        else:
            actions = q_network.greedy_actions(self._flat, self._options.hidden, features)
        for row, draw in enumerate(self._rng.random(len(actions)).tolist() if explore else ()):
            if draw >= self._options.greedy:
                actions[row] = self._rng.integers(self._spaces.action_width)
        return actions

    def behaviour(self, features: np.ndarray) -> torch.Tensor:
        d, h = self._spaces.state_width, self._options.hidden
        first, second = q_network.layers.py_func(self._tensor, d, h)
        hidden = torch.addmm(first[-1], torch.from_numpy(features).double(), first[:-1]).relu()
        return torch.softmax(torch.addmm(second[-1], hidden, second[:-1]) / _TEMPERATURE, 1)

    def update(self, episodes: list[Episode], guidance: Guidance) -> None:
        options = self._options
        for number, episode in enumerate(episodes):
            self._store(episode, guidance.shaped_rewards(number, episode))
        if self._stored < options.batch_size:
            return
        self._tensor.grad = None
        guidance.add_gradient()
        extra = self._tensor.grad
        shape = sum(map(len, episodes)), options.batch_size
        q_network.learn(
            self._flat,
            self._target,
            self._moments,
            options.hidden,
            self._replay,
            self._rng.integers(min(self._stored, options.buffer_size), size=shape),
            np.zeros(len(self._flat)) if extra is None else extra.numpy(),
            float(guidance.weight),
            self._updates,
            options.target_period,
            options.learning_rate,
            float(options.entropy),
        )
        self._updates += shape[0]

    def _store(self, episode: Episode, rewards: np.ndarray) -> None:
        features = self._spaces.features(episode.states)
        discounts = np.full(len(episode), self._options.gamma, float)
        discounts[-1] *= not episode.terminated
        spans, size = q_network.nonzero_spans(features), self._options.buffer_size
        columns = (
            features[:-1],
            spans[:-1],
            episode.actions,
            rewards,
            discounts,
            features[1:],
            spans[1:],
        )
        if not self._replay:
            self._replay = tuple(np.zeros((size, *c.shape[1:]), c.dtype) for c in columns)
        rows = (self._stored + np.arange(len(episode))) % size
        for stored, column in zip(self._replay, columns, strict=True):
            stored[rows] = column
        self._stored += len(episode)

    def weights(self) -> dict[str, np.ndarray]:
        return {"q_network": self._flat.copy()}

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        self._flat[:] = self._target[:] = weights["q_network"]
