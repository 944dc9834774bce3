"""PPO on whole episodes, so that each step's advantage can take its episode's contribution."""

from collections.abc import Mapping

import numpy as np
import stable_baselines3
import torch
from scipy.signal import lfilter
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.running_mean_std import RunningMeanStd

from temporal_vendi.population.episode import Episode
from temporal_vendi.population.learners.base import Guidance
from temporal_vendi.population.learners.sb3 import Sb3Learner
from temporal_vendi.population.options import PPO
from temporal_vendi.population.spaces import Spaces

_LEAST_CONTRIBUTION = 1e-3
_LEAST_SPREAD = 0.05  # below this, the episodes are as good as equal, and the term fades out


class PpoLearner(Sb3Learner):
    def __init__(self, options: PPO, spaces: Spaces, rng: np.random.Generator) -> None:
        super().__init__(
            stable_baselines3.PPO,
            spaces,
            rng,
            learning_rate=options.learning_rate,
            n_epochs=options.epochs,
            ent_coef=options.entropy,
            normalize_advantage=False,  # done here, before the diversity term is added
            policy_kwargs={
                "net_arch": [options.hidden] * 2,
                "activation_fn": torch.nn.Tanh,
                "optimizer_kwargs": {"eps": 1e-5, "fused": True},
            },
        )
        self._options, self.envs, self.steps = options, options.envs, options.batch_size
        self._states, self._returns = RunningMeanStd(shape=(spaces.state_width,)), RunningMeanStd()

    def _normalised(self, features: np.ndarray) -> torch.Tensor:
        scaled = (features - self._states.mean) / np.sqrt(self._states.var + 1e-8)
        return torch.from_numpy(scaled.clip(-10, 10).astype(np.float32))

    def _outputs(self, features: np.ndarray) -> torch.Tensor:
        """Logits, or mean actions."""
        policy = self.model.policy
        return policy.action_net(policy.mlp_extractor.forward_actor(self._normalised(features)))

    @torch.no_grad()
    def act(self, features: np.ndarray, explore: bool) -> np.ndarray:
        outputs = self._outputs(features).numpy()
        if self._spaces.discrete:
            noise = self._rng.gumbel(size=outputs.shape) if explore else 0
            return (outputs + noise).argmax(axis=1)
        if explore:
            outputs += self.model.policy.log_std.exp().numpy() * self._rng.normal(
                size=outputs.shape
            )
        return outputs

    def behaviour(self, features: np.ndarray) -> torch.Tensor:
        outputs = self._outputs(features)
        return outputs.softmax(1) if self._spaces.discrete else outputs.clamp(-1, 1)

    def update(self, episodes: list[Episode], guidance: Guidance) -> None:
        features = np.concatenate([self._spaces.features(e.states[:-1]) for e in episodes])
        buffer = self._buffer(episodes, features)
        buffer.advantages -= buffer.advantages.mean()
        buffer.advantages /= buffer.advantages.std() + 1e-8
        if guidance.contributions is not None:
            term = guidance.weight * _standardised_logs(guidance.contributions)
            buffer.advantages[:, 0] += np.repeat(term, [len(e) for e in episodes])
        minibatches = max(1, len(features) // self._options.minibatch_size)
        self.model.rollout_buffer = buffer
        self.model.batch_size = -(-len(features) // minibatches)
        with self._guided(self.model.policy.optimizer, guidance):
            self.model.train()
        self._states.update(features)  # last, as the batch was played under the old statistics

    @torch.no_grad()
    def _buffer(self, episodes: list[Episode], features: np.ndarray) -> RolloutBuffer:
        model, gamma = self.model, self._options.gamma
        self._returns.update(
            np.concatenate([lfilter([1], [1, -gamma], e.rewards) for e in episodes])
        )
        rewards = np.concatenate([e.rewards for e in episodes]) / np.sqrt(self._returns.var + 1e-8)
        ends = np.cumsum([len(e) for e in episodes])
        finals = self._normalised(self._spaces.features([e.states[-1] for e in episodes]))
        cut_off = np.array([not e.terminated for e in episodes])
        rewards[ends - 1] += gamma * cut_off * model.policy.predict_values(finals).numpy()[:, 0]

        observed, actions = (
            self._normalised(features),
            np.concatenate([e.actions for e in episodes]),
        )
        values, log_probs, _ = model.policy.evaluate_actions(observed, torch.from_numpy(actions))
        spaces = model.observation_space, model.action_space
        buffer = RolloutBuffer(len(rewards), *spaces, "cpu", self._options.gae_lambda, gamma)
        buffer.observations[:, 0] = observed.numpy()
        buffer.actions[:, 0] = actions.reshape(len(actions), -1)
        buffer.rewards[:, 0], buffer.values[:] = rewards, values.numpy()
        buffer.log_probs[:, 0] = log_probs.numpy()
        buffer.episode_starts[ends[:-1]] = 1
        buffer.full = True
        buffer.compute_returns_and_advantage(torch.zeros(1), np.ones(1))
        return buffer

    def weights(self) -> dict[str, np.ndarray]:
        states = self._states
        moments = {"mean": states.mean, "var": states.var, "count": states.count}
        return super().weights() | {f"states.{k}": np.array(v) for k, v in moments.items()}

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        super().set_weights(weights)
        self._states.mean, self._states.var = weights["states.mean"], weights["states.var"]
        self._states.count = float(weights["states.count"])


def _standardised_logs(contributions: np.ndarray) -> np.ndarray:
    """On the scale of the normalised advantages; 0 where there is no contribution."""
    logs = np.log(np.maximum(contributions, _LEAST_CONTRIBUTION))
    known = logs[~np.isnan(logs)]
    if not len(known):
        return np.zeros(len(logs))
    return np.nan_to_num((logs - known.mean()) / max(known.std(), _LEAST_SPREAD))
