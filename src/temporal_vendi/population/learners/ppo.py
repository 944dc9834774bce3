"""PPO on whole episodes, so that each step's advantage can take its episode's contribution."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import stable_baselines3
import torch
from scipy.signal import lfilter
from stable_baselines3.common.running_mean_std import RunningMeanStd

from temporal_vendi.population.episode import Episode
from temporal_vendi.population.learners.base import Guidance
from temporal_vendi.population.learners.ppo_gradient import Gradient, Steps
from temporal_vendi.population.learners.sb3 import Sb3Learner
from temporal_vendi.population.options import PPO
from temporal_vendi.population.spaces import Spaces

_LEAST_CONTRIBUTION = 1e-3  # keeps the logarithm finite
_LEAST_SPREAD = 0.05  # below this, the episodes are as good as equal, and the term fades out


class PpoLearner(Sb3Learner):
    def __init__(self, options: PPO, spaces: Spaces, rng: np.random.Generator) -> None:
        super().__init__(
            stable_baselines3.PPO,
            spaces,
            rng,
            learning_rate=options.learning_rate,
            policy_kwargs={
                "net_arch": [options.hidden] * 2,
                "activation_fn": torch.nn.Tanh,
                "log_std_init": np.log(options.deviation),
                "optimizer_kwargs": {"eps": 1e-5, "fused": True},
            },
        )
        self._options, self.envs, self.steps = options, options.envs, options.batch_size
        self._states, self._returns = RunningMeanStd(shape=(spaces.state_width,)), RunningMeanStd()
        self._gradient = Gradient(self.model.policy, options.entropy)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # The gradient's views of the weights are copies now.
        self._gradient = Gradient(self.model.policy, self._options.entropy)

    def _normalised(self, features: np.ndarray) -> torch.Tensor:
        scaled = (features - self._states.mean) / np.sqrt(self._states.var + 1e-8)
        return torch.from_numpy(scaled.clip(-10, 10).astype(np.float32))

    def _outputs(self, features: np.ndarray) -> torch.Tensor:
        """Logits, or mean actions."""
        policy = self.model.policy
        return policy.action_net(policy.mlp_extractor.forward_actor(self._normalised(features)))

    def act(self, features: np.ndarray, explore: bool) -> np.ndarray:
        outputs = self._gradient.actor(self._normalised(features).numpy())
        if self._spaces.discrete:
            noise = self._rng.gumbel(size=outputs.shape) if explore else 0
            return (outputs + noise).argmax(axis=1)
        if explore:
            deviation = np.exp(self.model.policy.log_std.detach().numpy())
            outputs += deviation * self._rng.normal(size=outputs.shape)
        return outputs

    def behaviour(self, features: np.ndarray) -> torch.Tensor:
        outputs = self._outputs(features)
        return outputs.softmax(1) if self._spaces.discrete else outputs.clamp(-1, 1)

    def update(self, episodes: list[Episode], guidance: Guidance) -> None:
        features = np.concatenate([self._spaces.features(e.states[:-1]) for e in episodes])
        steps = self._steps(episodes, features)
        advantages = steps.advantages
        advantages[:] = _standardised(advantages)
        if guidance.contributions is not None:
            term = guidance.weight * _standardised_logs(guidance.contributions)
            advantages += np.repeat(term, [len(e) for e in episodes])
        if guidance.state_values is not None:
            # The value of the state that a step leaves is its baseline, so no critic is needed.
            pairs = zip(episodes, guidance.state_values, strict=True)
            rises = [np.zeros(len(e)) if v is None else np.diff(v) for e, v in pairs]
            advantages += guidance.weight * _standardised(self._discounted(rises))
        minibatches = max(1, len(features) // self._options.minibatch_size)
        for _ in range(self._options.epochs):
            for rows in np.array_split(self._rng.permutation(len(features)), minibatches):
                self._gradient.set(Steps(*(column[rows] for column in steps)))
                guidance.add_gradient()
                self.model.policy.optimizer.step()
        self._states.update(features)  # last, as the batch was played under the old statistics

    @torch.no_grad()
    def _steps(self, episodes: list[Episode], features: np.ndarray) -> Steps:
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
        values = values.numpy()[:, 0]
        following = np.roll(values, -1)
        following[ends - 1] = 0
        advantages = self._discounted(np.split(rewards + gamma * following - values, ends[:-1]))
        if self._spaces.discrete:
            actions = self._spaces.action_features(actions)
        columns = observed.numpy(), actions, log_probs.numpy(), advantages, advantages + values
        return Steps(*(column.astype(np.float32) for column in columns))

    def _discounted(self, surprises: list[np.ndarray]) -> np.ndarray:
        """Each step's generalised advantage, from each episode's (T,) one-step ones."""
        decay = [1, -self._options.gamma * self._options.gae_lambda]
        return np.concatenate([lfilter([1], decay, errors[::-1])[::-1] for errors in surprises])

    def weights(self) -> dict[str, np.ndarray]:
        states = self._states
        moments = {"mean": states.mean, "var": states.var, "count": states.count}
        return super().weights() | {f"states.{k}": np.array(v) for k, v in moments.items()}

    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        super().set_weights(weights)
        self._states.mean, self._states.var = weights["states.mean"], weights["states.var"]
        self._states.count = float(weights["states.count"])


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 1e-8)


def _standardised_logs(contributions: np.ndarray) -> np.ndarray:
    """On the scale of the normalised advantages; 0 where there is no contribution."""
    logs = np.log(np.maximum(contributions, _LEAST_CONTRIBUTION))
    known = logs[~np.isnan(logs)]
    if not len(known):
        return np.zeros(len(logs))
    return np.nan_to_num((logs - known.mean()) / max(known.std(), _LEAST_SPREAD))
