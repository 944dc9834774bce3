"""The plug-in interface, and what every signal may look at."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from temporal_vendi.population.episode import Episode
from temporal_vendi.population.learners.base import Guidance, Learner
from temporal_vendi.population.spaces import Spaces

Latest = Sequence[Sequence[Episode]]  # for each learner, the episodes that it has just played
_BUFFERED = 64  # episodes of each learner; our choice, as DDM's appendix gives none
_RECENT = 16  # of those, from which its representative is drawn


class Team:
    """What a signal may look at.

    Attributes:
        learners: The population's M learners.
        spaces: The environment's spaces.
        rng: The signal's own random generator.
        buffer: Each learner's last 64 episodes.
        iteration: The number of updates so far.
    """

    def __init__(
        self, learners: Sequence[Learner], spaces: Spaces, rng: np.random.Generator
    ) -> None:
        self.learners, self.spaces, self.rng = learners, spaces, rng
        self.buffer: list[deque[Episode]] = [deque(maxlen=_BUFFERED) for _ in learners]
        self.iteration = 0

    def recent(self, learner: int) -> list[Episode]:
        """Look at what a learner has done lately.

        Args:
            learner: Its index.

        Returns:
            Its last 16 episodes.
        """
        return list(self.buffer[learner])[-_RECENT:]

    def pick(self, episodes: Sequence[Episode]) -> Episode:
        """Draw with the signal's own generator.

        Args:
            episodes: Those to draw from.

        Returns:
            One of them.
        """
        return episodes[int(self.rng.integers(len(episodes)))]

    def representatives(self) -> dict[int, Episode]:
        """Draw a recent success of each learner that has one, by the learner's index."""
        successes = ([e for e in self.recent(m) if e.success] for m in range(len(self.learners)))
        return {m: self.pick(episodes) for m, episodes in enumerate(successes) if episodes}

    def mean_returns(self) -> np.ndarray:
        """Return the (M,) mean returns of the learners' recent episodes."""
        learners = range(len(self.learners))
        return np.array([np.mean([e.rewards.sum() for e in self.recent(m)]) for m in learners])

    def probe_states(self, count: int) -> np.ndarray:
        """Draw states from all learners' recent episodes.

        Args:
            count: How many.

        Returns:
            Their (count, state_width) features.
        """
        episodes = [e for m in range(len(self.learners)) for e in self.recent(m)]
        states = np.concatenate([e.states[:-1] for e in episodes])
        return self.spaces.features(self.rng.choice(states, count))


@dataclass
class Signal:
    """A diversity signal. As it stands it does nothing, and a subclass overrides `guide`.

    Each learner maximises (1 - beta) * return + beta * diversity.

    Attributes:
        beta: The weight of diversity against return, from 0 to below 1.
    """

    beta: float = 0.5

    def __post_init__(self) -> None:
        if not (isinstance(self.beta, Real) and 0 <= float(self.beta) < 1):
            raise ValueError(f"beta must be a number from 0 to below 1, not {self.beta!r}")

    @property
    def weight(self) -> float:
        """The weight of diversity where return has a weight of 1: beta / (1 - beta)."""
        return self.beta / (1 - self.beta)

    def start(self, team: Team) -> None:
        """Prepare for training. A population calls this once, on its own copy of the signal.

        Args:
            team: Kept as `self.team`.
        """
        self.team = team

    def guide(self, latest: Latest) -> list[Guidance]:
        """Tell each learner how to be more diverse in its next update.

        Args:
            latest: Each learner's new episodes, which are in the team's buffer already.

        Returns:
            A `Guidance` for each learner.
        """
        return [Guidance() for _ in latest]
