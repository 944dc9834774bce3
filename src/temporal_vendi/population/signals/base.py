"""The plug-in interface, and what every signal may look at."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from temporal_vendi.population.episode import Episode
from temporal_vendi.population.learners.base import Guidance, Learner
from temporal_vendi.population.spaces import Spaces

Latest = Sequence[Sequence[Episode]]  # for each learner, the episodes that it has just played
_BUFFERED = 64
_RECENT = 16


class Team:
    """The learners, the shared buffer of their last episodes, and the signal's own generator."""

    def __init__(
        self, learners: Sequence[Learner], spaces: Spaces, rng: np.random.Generator
    ) -> None:
        self.learners, self.spaces, self.rng = learners, spaces, rng
        self.buffer: list[deque[Episode]] = [deque(maxlen=_BUFFERED) for _ in learners]
        self.iteration = 0

    def recent(self, learner: int) -> list[Episode]:
        return list(self.buffer[learner])[-_RECENT:]

    def pick(self, episodes: Sequence[Episode]) -> Episode:
        return episodes[int(self.rng.integers(len(episodes)))]

    def representatives(self) -> dict[int, Episode]:
        """A random recent success of each learner that has one."""
        successes = ([e for e in self.recent(m) if e.success] for m in range(len(self.learners)))
        return {m: self.pick(episodes) for m, episodes in enumerate(successes) if episodes}

    def mean_returns(self) -> np.ndarray:
        """(M,) over each learner's recent episodes."""
        learners = range(len(self.learners))
        return np.array([np.mean([e.rewards.sum() for e in self.recent(m)]) for m in learners])

    def probe_states(self, count: int) -> np.ndarray:
        """(count, d) features of states drawn from all learners' recent episodes."""
        episodes = [e for m in range(len(self.learners)) for e in self.recent(m)]
        states = np.concatenate([e.states[:-1] for e in episodes])
        return self.spaces.features(self.rng.choice(states, count))


@dataclass
class Signal:
    """As it stands, no signal: independent learners. A subclass overrides `guide`.

    Each learner maximises (1 - beta) return + beta diversity.
    """

    beta: float = 0.5

    def __post_init__(self) -> None:
        if not (isinstance(self.beta, Real) and 0 <= float(self.beta) < 1):
            raise ValueError(f"beta must be a number from 0 to below 1, not {self.beta!r}")

    @property
    def weight(self) -> float:
        return self.beta / (1 - self.beta)

    def start(self, team: Team) -> None:
        """Called once, on a population's own copy of the signal."""
        self.team = team

    def guide(self, latest: Latest) -> list[Guidance]:
        """Each learner's guidance for its next update. `latest` is in the buffer already."""
        return [Guidance() for _ in latest]


def contributions(
    team: Team,
    latest: Latest,
    similarity: Callable[[list[Episode]], np.ndarray],
    gain: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> list[np.ndarray]:
    """What each new success adds to the other learners' representatives; NaN for a failure.

    gain: from their (k, k) similarities and the (n, k) of n episodes to them, (n,) values.
    """
    values = [np.array([1.0 if e.success else np.nan for e in episodes]) for episodes in latest]
    chosen = team.representatives()
    successes = [e for episodes in latest for e in episodes if e.success]
    if not (successes and chosen):
        return values
    matrix, start = similarity([*chosen.values(), *successes]), len(chosen)
    for learner, own in enumerate(values):
        others = [k for k, owner in enumerate(chosen) if owner != learner]
        won = np.flatnonzero(own == 1)
        if others and len(won):
            rows = matrix[start : start + len(won)]
            own[won] = gain(matrix[others][:, others], rows[:, others]).clip(0, 1)
        start += len(won)
    return values
