"""TD3 with a local replay buffer."""

import numpy as np
import stable_baselines3
import torch

from temporal_vendi.population.episode import Episode
from temporal_vendi.population.learners.base import Guidance, reseed_globals
from temporal_vendi.population.learners.sb3 import Sb3Learner
from temporal_vendi.population.options import TD3
from temporal_vendi.population.spaces import Spaces


class Td3Learner(Sb3Learner):
    deterministic = True

    def __init__(self, options: TD3, spaces: Spaces, rng: np.random.Generator) -> None:
        if spaces.discrete:
            raise ValueError("TD3 needs Box actions: for Discrete ones, use DQN or PPO")
        super().__init__(
            stable_baselines3.TD3,
            spaces,
            rng,
            learning_rate=options.learning_rate,
            buffer_size=options.buffer_size,
            tau=options.tau,
            gamma=options.gamma,
            target_policy_noise=options.target_noise,
            policy_kwargs={"net_arch": [options.hidden] * 2},
        )
        self._options, self._played = options, 0

    @torch.no_grad()
    def act(self, features: np.ndarray, explore: bool) -> np.ndarray:
        shape = len(features), self._spaces.action_width
        if explore and self._played < self._options.random_steps:
            return self._rng.uniform(-1, 1, shape)
        noise = self._rng.normal(0, self._options.action_noise, shape) if explore else 0
        return np.clip(self.behaviour(features).numpy() + noise, -1, 1)

    def behaviour(self, features: np.ndarray) -> torch.Tensor:
        return self.model.actor(torch.from_numpy(features))

    def update(self, episodes: list[Episode], guidance: Guidance) -> None:
        for number, episode in enumerate(episodes):
            features = self._spaces.features(episode.states)
            for t, reward in enumerate(guidance.shaped_rewards(number, episode)):
                done = episode.terminated and t == len(episode) - 1
                self.model.replay_buffer.add(
                    features[t], features[t + 1], episode.actions[t], reward, done, [{}]
                )
        steps = sum(map(len, episodes))
        self._played += steps
        if (updates := min(steps, self._played - self._options.random_steps)) > 0:
            reseed_globals(self._rng)
            optimiser = self.model.actor.optimizer
            with optimiser.register_step_pre_hook(lambda *_: guidance.add_gradient()):
                self.model.train(updates, self._options.batch_size)
