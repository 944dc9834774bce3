"""Whole episodes, and how they are played."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Env

from temporal_vendi.core import limits
from temporal_vendi.population.spaces import Spaces


@dataclass(eq=False)
class Episode:
    """One whole episode of T steps. `len(episode)` is T.

    Attributes:
        states: (T + 1,) ids or (T + 1, d) flat states.
        actions: (T,) indices, or (T, a) vectors with the bounds at -1 and 1.
        rewards: (T,) rewards.
        terminated: False if the episode was cut off.
        info: What the environment said at the last step.
        success: Whether the diversity signal counts the episode.
    """

    states: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    terminated: bool
    info: dict[str, Any]
    success: bool = True

    def __len__(self) -> int:
        return len(self.rewards)


def reported_success(episode: Episode) -> bool:
    """What the last info says. Where a task has no notion of success, every episode counts."""
    return bool(episode.info.get("is_success", episode.info.get("success", True)))


class _Game:
    def __init__(self, env: Env, spaces: Spaces) -> None:
        self.env, self._spaces = env, spaces
        self.states = [spaces.state(env.reset()[0])]
        self._actions: list[Any] = []
        self._rewards: list[Any] = []

    def step(self, action: Any, env_action: Any) -> Episode | None:
        seen, reward, terminated, truncated, info = self.env.step(env_action)
        self.states.append(self._spaces.state(seen))
        self._actions.append(action)
        self._rewards.append(reward)
        if not (terminated or truncated):
            limits.check_length(0, len(self.states))
            return None
        states, rewards = np.array(self.states), np.array(self._rewards, float)
        if not (np.isfinite(states).all() and np.isfinite(rewards).all()):
            raise ValueError("the environment returned a NaN or infinite observation or reward")
        return Episode(states, np.array(self._actions), rewards, bool(terminated), info)


def play(
    envs: Sequence[Env], spaces: Spaces, act: Callable[[np.ndarray], Any], steps: int = 0
) -> list[Episode]:
    """An episode in each environment, and more until there are `steps` steps. None is cut short."""
    episodes: list[Episode] = []
    games = [_Game(env, spaces) for env in envs]
    while games:
        actions = act(spaces.features([game.states[-1] for game in games]))
        steps -= len(games)
        running = []
        for game, action, sent in zip(games, actions, spaces.env_actions(actions), strict=True):
            if (episode := game.step(action, sent)) is None:
                running.append(game)
            else:
                episodes.append(episode)
                if steps > 0:
                    running.append(_Game(game.env, spaces))
        games = running
    return episodes
