"""The methods that DDM's appendix compares with. It gives no settings for them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial.distance import cdist

from temporal_vendi.population.episode import Episode
from temporal_vendi.population.learners.base import Guidance
from temporal_vendi.population.options import check_fields
from temporal_vendi.population.signals.base import Latest, Signal, Team
from temporal_vendi.population.signals.determinant import PROBES, behaviour_guidance, rbf_kernel


@dataclass
class DvD(Signal):
    """The determinant of an RBF kernel between actions at random states (Parker-Holder et al.).

    Attributes:
        beta: The weight of diversity against return, from 0 to below 1.
        period: Every so many iterations, Thompson sampling turns the signal on or off, by which of
            the two has raised the return.
    """

    period: int = 10

    def start(self, team: Team) -> None:
        super().start(team)
        check_fields(self)
        self._counts = np.ones((2, 2))  # for off and on: how often the return rose, and did not
        self._on, self._last_return = 1, np.nan

    def guide(self, latest: Latest) -> list[Guidance]:
        team = self.team
        if team.iteration % self.period == 0:
            mean_return = team.mean_returns().mean()
            if team.iteration:
                self._counts[self._on, int(mean_return <= self._last_return)] += 1
                self._on = int(np.argmax(team.rng.beta(*self._counts.T)))
            self._last_return = mean_return
        if not self._on:
            return super().guide(latest)
        return behaviour_guidance(team, latest, rbf_kernel, self.weight)


@dataclass
class P3S(Signal):
    """Learners that earn less than the best one are drawn toward its actions (Jung et al.).

    Attributes:
        beta: The weight of diversity against return, from 0 to below 1.
        period: Every so many iterations the best is chosen anew, and the pull doubles or halves.
        target: The mean squared difference of actions that the pull aims at.
    """

    period: int = 10
    target: float = 0.05

    def start(self, team: Team) -> None:
        super().start(team)
        check_fields(self)
        self._returns, self._pull = np.zeros(len(team.learners)), 0.01

    def guide(self, latest: Latest) -> list[Guidance]:
        team = self.team
        probes, due = team.probe_states(PROBES), team.iteration % self.period == 0
        if due:
            self._returns = team.mean_returns()
        behind = np.flatnonzero(self._returns < self._returns.max()).tolist()
        leader = team.learners[int(self._returns.argmax())].behaviour(probes).detach()

        def gap(m: int) -> torch.Tensor:
            return (team.learners[m].behaviour(probes) - leader).square().sum(1).mean()

        def guidance(m: int) -> Guidance:
            return Guidance(self.weight * self._pull, None, lambda: -gap(m))

        if due and behind:
            ratio = sum(gap(m).item() for m in behind) / len(behind) / self.target
            factor = 2 if ratio > 1.5 else 0.5 if ratio < 1 / 1.5 else 1
            self._pull = min(max(self._pull * factor, 1e-4), 100)
        return [guidance(m) if m in behind else Guidance() for m in range(len(latest))]


@dataclass
class QD(Signal):
    """Quality and diversity: a success is novel if its mean state is far from earlier ones.

    Attributes:
        beta: The weight of diversity against return, from 0 to below 1.
        neighbours: Novelty is the distance to so many nearest ones in the archive.
        archive_size: The number of earlier mean states that are kept.
    """

    neighbours: int = 10
    archive_size: int = 500

    def start(self, team: Team) -> None:
        super().start(team)
        check_fields(self)
        self._archive = np.empty((0, team.spaces.state_width))
        self._novelties = np.empty(0)

    def guide(self, latest: Latest) -> list[Guidance]:
        guidance = [Guidance(self.weight, self._novelty(episodes)) for episodes in latest]
        for episodes in latest:
            if successes := [e for e in episodes if e.success]:
                added = self._describe(self.team.pick(successes))
                self._archive = np.vstack([self._archive, added])[-self.archive_size :]
        return guidance

    def _describe(self, episode: Episode) -> np.ndarray:
        return self.team.spaces.features(episode.states).mean(axis=0)

    def _novelty(self, episodes: Sequence[Episode]) -> np.ndarray:
        """From 0 to 1, with the usual novelty at 1/2; NaN for a failure."""
        values, won = np.full(len(episodes), np.nan), [e.success for e in episodes]
        if any(won) and len(self._archive):
            gaps = cdist([self._describe(e) for e in episodes if e.success], self._archive)
            novelty = np.sort(gaps)[:, : self.neighbours].mean(axis=1)
            self._novelties = np.append(self._novelties, novelty)[-self.archive_size :]
            values[won] = novelty / (novelty + self._novelties.mean() + 1e-12)
        return values
