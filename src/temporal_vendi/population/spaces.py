"""Between an environment's spaces and the flat arrays that learners and signals work on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Env, spaces


class Spaces:
    """An environment's spaces, as learners and signals see them.

    A state is an id or a flat vector. An action is an index, or a vector scaled to [-1, 1].

    Args:
        env: An environment with Discrete or bounded Box actions.

    Attributes:
        discrete: Whether actions are indices.
        state_width: The length of a state's features.
        action_width: The number of actions, or the length of an action vector.
    """

    def __init__(self, env: Env) -> None:
        self._observed: Any = env.observation_space
        self._acted: Any = env.action_space
        self.discrete = isinstance(self._acted, spaces.Discrete)
        if not (
            self.discrete or (isinstance(self._acted, spaces.Box) and self._acted.is_bounded())
        ):
            raise ValueError(f"actions must be Discrete or a bounded Box, not {self._acted}")
        if not self._observed.is_np_flattenable:
            raise ValueError(f"observations must flatten to a vector, unlike {self._observed}")
        self.state_width = spaces.flatdim(self._observed)
        self.action_width = spaces.flatdim(self._acted)
        self._ids = isinstance(self._observed, spaces.Discrete)
        self._first_id = int(getattr(self._observed, "start", 0)) if self._ids else 0
        if isinstance(self._acted, spaces.Discrete):
            self._first_action = int(self._acted.start)
        elif isinstance(self._acted, spaces.Box):
            low, high = self._acted.low, self._acted.high
            self._middle, self._reach = (low + high) / 2, (high - low) / 2

    def state(self, observation: Any) -> Any:
        """Flatten an observation.

        Args:
            observation: As the environment gives it.

        Returns:
            An id from 0, or a (state_width,) vector.
        """
        if self._ids:
            return int(observation) - self._first_id
        if not isinstance(self._observed, spaces.Box):
            observation = spaces.flatten(self._observed, observation)
        return np.array(observation, np.float32).ravel()

    def features(self, states: Sequence[Any] | np.ndarray) -> np.ndarray:
        """Turn states into what a network takes.

        Args:
            states: n ids or vectors, such as an `Episode`'s.

        Returns:
            (n, state_width) float32 features. Ids become one-hot.
        """
        return _one_hot(states, self.state_width) if self._ids else np.asarray(states)

    def action_features(self, actions: np.ndarray) -> np.ndarray:
        """Turn actions into what a network takes.

        Args:
            actions: (n,) indices or (n, action_width) vectors.

        Returns:
            (n, action_width) float32 features. Indices become one-hot.
        """
        if self.discrete:
            return _one_hot(actions, self.action_width)
        return np.clip(actions, -1, 1).astype(np.float32)

    def env_action(self, action: Any) -> Any:
        """Scale a learner's action for the environment.

        Args:
            action: An index from 0, or a vector from -1 to 1.

        Returns:
            A member of the environment's action space.
        """
        return self.env_actions(np.asarray(action)[None])[0]

    def env_actions(self, actions: np.ndarray) -> Sequence[Any] | np.ndarray:
        """Scale n actions at once, which is faster than one by one.

        Args:
            actions: (n,) indices, or (n, action_width) vectors.

        Returns:
            n members of the environment's action space.
        """
        if self.discrete:
            return [int(action) + self._first_action for action in actions.tolist()]
        space = self._acted
        scaled = self._middle + actions.reshape(-1, *space.shape) * self._reach
        return np.minimum(np.maximum(scaled, space.low), space.high).astype(space.dtype)


def _one_hot(indices: Sequence[Any] | np.ndarray, width: int) -> np.ndarray:
    rows = np.zeros((len(indices), width), np.float32)
    for row, index in enumerate(indices):  # for the usual single row, twice as fast as indexing
        rows[row, index] = 1
    return rows
