"""A policy as it acts in training, whether it is a function or a stable-baselines3 model."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from temporal_vendi.collecting.normalising import normalise_as_in_training
from temporal_vendi.collecting.taps import layers


class Actor:
    """Gives the actions for `count` copies of an environment.

    starting: (count,) the copies whose next observation is the first of an episode.
    """

    def __init__(self, env: Any, policy: Any, deterministic: bool) -> None:
        if not (hasattr(policy, "predict") or callable(policy)):
            raise ValueError("policy must be an SB3 model or a function from observation to action")
        self.env, self._normaliser = env, None
        self._policy, self._deterministic = policy, deterministic
        self.count = getattr(env, "num_envs", 1)
        self.starting = np.ones(self.count, bool)
        self._ages, self._memory = np.zeros(self.count, int), None
        network = getattr(policy, "policy", policy)
        self._network, self._is_recurrent = network, hasattr(network, "lstm_actor")
        predict = getattr(policy, "predict", None)
        self._is_masked = bool(predict and "action_masks" in inspect.signature(predict).parameters)
        distribution = getattr(getattr(network, "actor", network), "action_dist", None)
        self._noise = distribution if hasattr(distribution, "sample_weights") else None

    @contextmanager
    def borrowed(self, seed: int) -> Iterator[None]:
        """Check and seed the model, and afterwards leave it as its training had it."""
        with ExitStack() as stack:
            self._normaliser = normalise_as_in_training(self._policy, self.env, stack)
            self._check(self._policy)
            # DQN explores with this space's generator, and an environment may share the space.
            if (space := getattr(self._policy, "action_space", None)) is not None:
                stack.callback(vars(space).update, dict(vars(space)))
                space.seed(seed)
            if self._noise is not None:
                stack.callback(vars(self._noise).update, dict(vars(self._noise)))
            if hasattr(self._network, "set_training_mode"):
                stack.callback(self._network.set_training_mode, self._network.training)
            yield

    def _check(self, policy: Any) -> None:
        given = getattr(self.env, "single_observation_space", self.env.observation_space).shape
        known = getattr(getattr(policy, "observation_space", None), "shape", None)
        if known and given and hasattr(policy, "policy") and sorted(known) != sorted(given):
            raise ValueError(
                f"the model takes observations of shape {known}, and this environment gives "
                f"{given}: wrap it as in training, such as with its frame stack"
            )

    def __call__(self, seen: Any) -> Any:
        if self._normaliser:
            seen = self._normaliser.normalize_obs(seen)
        if not hasattr(self._policy, "predict"):
            return self._policy(seen)
        options: dict[str, Any] = {"deterministic": self._deterministic}
        if self._is_recurrent:
            options |= {"state": self._memory, "episode_start": self.starting.copy()}
        if self._is_masked:
            options["action_masks"] = self._masks()
        if self._noise is not None and not self._deterministic:
            self._renew_noise(self._noise)
        action, self._memory = self._policy.predict(seen, **options)
        self.starting[:] = False
        return action if np.ndim(action) else action.item()

    def _masks(self) -> np.ndarray:
        try:
            if hasattr(self.env, "env_method"):
                return np.stack(self.env.env_method("action_masks"))
            if hasattr(core := layers(self.env)[-1], "call"):
                return np.stack(core.call("action_masks"))
            return np.asarray(self.env.get_wrapper_attr("action_masks")())
        except AttributeError as error:
            raise ValueError(
                "a maskable model needs an environment with action_masks(): wrap it as in training"
            ) from error

    def _renew_noise(self, noise: Any) -> None:
        """gSDE keeps its noise until it is told otherwise, and `predict` never tells it."""
        self._ages = np.where(self.starting, 0, self._ages + 1)
        period = getattr(self._policy, "sde_sample_freq", -1)
        if not (due := self._ages % period == 0 if period > 0 else self.starting).any():
            return
        kept = noise.exploration_matrices
        with sys.modules["torch"].no_grad():
            self._network.reset_noise(self.count)
            for k in np.flatnonzero(~due):
                noise.exploration_matrices[k] = kept[k]
