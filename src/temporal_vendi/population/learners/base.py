"""What a learner provides, and the two ways in which a signal can guide it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch

from temporal_vendi.population.episode import Episode


@dataclass(frozen=True)
class Guidance:
    """One learner's diversity term for one update, with `weight` against 1 for the task.

    contributions: for each new episode, what it adds to the population, from 0 to 1; NaN for none.
    objective: returns a scalar to maximise, differentiable through the learner's `behaviour`.
    """

    weight: float = 0.0
    contributions: np.ndarray | None = None
    objective: Callable[[], torch.Tensor] | None = None

    def shaped_rewards(self, number: int, episode: Episode) -> np.ndarray:
        """(T,) rewards, each moved by (contribution - 1/2) times their mean size."""
        if self.contributions is None or np.isnan(self.contributions[number]):
            return episode.rewards
        bonus = self.weight * (self.contributions[number] - 0.5)
        return episode.rewards + bonus * np.abs(episode.rewards).mean()

    def add_gradient(self) -> None:
        """Add the objective's part of the loss to the gradients of the learner's parameters."""
        if self.objective is not None:
            with torch.enable_grad():
                (-self.weight * self.objective()).backward()


class Learner(ABC):
    envs = 1  # environments that it plays side by side
    steps = 0  # the least that it plays between updates; 0 is one episode in each environment
    deterministic = False  # its actions are a differentiable function of the state

    @abstractmethod
    def act(self, features: np.ndarray, explore: bool) -> np.ndarray:
        """Actions for (n, d) features."""

    @abstractmethod
    def behaviour(self, features: np.ndarray) -> torch.Tensor:
        """(n, a) action probabilities or mean actions, differentiable in the parameters."""

    @abstractmethod
    def update(self, episodes: list[Episode], guidance: Guidance) -> None: ...

    @abstractmethod
    def weights(self) -> dict[str, np.ndarray]:
        """A copy of all that `act` depends on."""

    @abstractmethod
    def set_weights(self, weights: Mapping[str, np.ndarray]) -> None: ...


def reseed_globals(rng: np.random.Generator) -> None:
    """SB3 and dropout use the global generators. Reseeding keeps each part's draws its own."""
    seed = int(rng.integers(2**31))
    np.random.seed(seed)  # noqa: NPY002
    torch.default_generator.manual_seed(seed)
