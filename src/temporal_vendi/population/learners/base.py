"""What a learner provides, and the ways in which a signal can guide it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from temporal_vendi.population.episode import Episode


@dataclass(frozen=True)
class Guidance:
    """What a signal tells one learner for one update. By default it changes nothing.

    Attributes:
        weight: The weight of diversity, where the task has a weight of 1.
        contributions: For each new episode, what it adds to the population, from 0 to 1. NaN
            marks an episode that the signal does not count.
        objective: Returns a scalar to maximise, differentiable through the learner's `behaviour`.
        state_values: For each new episode, (T + 1,) what each of its states adds, with a mean of
            about 0 and a spread of about 1 over them all. None marks one that is not counted.
        parent: Another learner, whose weights this one takes once both are updated.
    """

    weight: float = 0.0
    contributions: np.ndarray | None = None
    objective: Callable[[], torch.Tensor] | None = None
    state_values: Sequence[np.ndarray | None] | None = None
    parent: int | None = None

    def shaped_rewards(self, number: int, episode: Episode) -> np.ndarray:
        """Add an episode's contribution, and its states' values, to its rewards.

        Args:
            number: The episode's place among the learner's new ones.
            episode: That episode.

        Returns:
            (T,) rewards, each moved by weight times their mean size times a bonus. The bonus is
            the contribution less 1/2, plus half the value of the state that the step reaches.
        """
        bonus = np.zeros(len(episode))
        if self.contributions is not None and not np.isnan(self.contributions[number]):
            bonus += self.contributions[number] - 0.5
        if self.state_values is not None and (values := self.state_values[number]) is not None:
            bonus += values[1:] / 2
        return episode.rewards + self.weight * bonus * np.abs(episode.rewards).mean()

    def add_gradient(self) -> None:
        """Add the objective's part of the loss to the gradients of the learner's parameters."""
        if self.objective is not None:
            with torch.enable_grad():
                (-self.weight * self.objective()).backward()


class Learner(ABC):
    """One policy and its training. To write your own, subclass this.

    `Population` calls the class with a `Spaces` and the learner's own numpy random generator.

    Attributes:
        envs: The environments that it plays side by side.
        steps: The fewest steps that it plays between updates. With 0, it plays one episode in each
            environment.
        deterministic: Whether its actions are a differentiable function of the state.
    """

    envs = 1
    steps = 0
    deterministic = False

    @abstractmethod
    def act(self, features: np.ndarray, explore: bool) -> np.ndarray:
        """Choose an action in each of n states.

        Args:
            features: (n, state_width) features of the states.
            explore: False when the policy is being evaluated.

        Returns:
            (n,) indices, or (n, action_width) vectors from -1 to 1.
        """

    def behaviour(self, features: np.ndarray) -> torch.Tensor:
        """Describe the policy for signals that compare actions, such as DvD and P3S.

        Args:
            features: (n, state_width) features of some states.

        Returns:
            (n, action_width) action probabilities or mean actions, differentiable in the weights.
        """
        raise ValueError(
            f"this signal needs {type(self).__name__} to define `behaviour`; TVS and QD do not"
        )

    @abstractmethod
    def update(self, episodes: list[Episode], guidance: Guidance) -> None:
        """Learn from new episodes.

        Args:
            episodes: Those that it has just played.
            guidance: Use its `shaped_rewards` in place of the episodes' rewards, and call its
                `add_gradient` before each step of a torch optimiser.
        """

    @abstractmethod
    def weights(self) -> dict[str, np.ndarray]:
        """Return a copy of all that `act` depends on, by name, for `Population.save`."""

    @abstractmethod
    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None:
        """Take up saved weights, for `Population.restore`.

        Args:
            weights: What `weights` returned.
        """


def reseed_globals(rng: np.random.Generator) -> None:
    """SB3 and dropout use the global generators. Reseeding keeps each part's draws its own."""
    seed = int(rng.integers(2**31))
    np.random.seed(seed)  # noqa: NPY002
    torch.default_generator.manual_seed(seed)
