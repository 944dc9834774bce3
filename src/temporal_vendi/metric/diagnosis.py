"""What a score depends on, found by scoring a sample again: sigma and pace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from temporal_vendi.core.runtime import Runtime
from temporal_vendi.gak.matrices import Similarities
from temporal_vendi.metric.methods import METHODS, Outcome, choose_method
from temporal_vendi.metric.problem import Aligned, Problem

SIGMA_FACTORS = 2.0 ** np.arange(-3, 4)
SAMPLE = 512
_PACE_FACTOR = 1.25
_MANY_LOST = 0.01  # of the pairs; the score moves by about as much


class Profile(NamedTuple):
    """The score against the bandwidth, as two arrays of one length."""

    sigma: np.ndarray
    tvs: np.ndarray


@dataclass(frozen=True, eq=False)
class Rescorer:
    problem: Problem
    q: float
    method: str
    runtime: Runtime

    def over(self, sigmas: Sequence[float] | np.ndarray, most: int = SAMPLE) -> list[Outcome]:
        aligned = self.problem.aligned(most=most)
        return [self._outcome(aligned, sigma, "exact") for sigma in sigmas]

    def with_timing(self, timing: str, most: int) -> float:
        aligned = self.problem.aligned(timing, most)
        method = self.method if len(aligned.episodes) > SAMPLE else "exact"
        return self._outcome(aligned, self.problem.sigma, method).value

    def crowding(self) -> np.ndarray:
        """(N,) each episode's sum of K^2 with all, estimated from a sample of them."""
        aligned = self.problem.aligned()
        similarities = Similarities(
            aligned.kernel(self.problem.sigma, self.runtime), aligned.weights
        )
        index, mass = similarities.gak.index, similarities.mass
        sample = np.sort(np.random.default_rng(self.problem.seed).permutation(len(mass))[:SAMPLE])
        sums = np.zeros(len(mass))
        for rows in np.array_split(np.arange(len(mass)), 1 + len(mass) // (16 * SAMPLE)):
            others = similarities.between(rows, sample) * (rows[:, None] != sample)
            sums[rows] = np.square(others) @ mass[sample]
        return (mass + sums * len(mass) / len(sample))[index]

    def _outcome(self, aligned: Aligned, sigma: float, method: str) -> Outcome:
        gak = aligned.kernel(sigma, self.runtime, self.q)
        method = choose_method(len(gak), self.q) if method == "auto" else method
        rng = np.random.default_rng(self.problem.seed)
        return replace(
            METHODS[method](Similarities(gak, aligned.weights), self.q, rng), matrix=None
        )


def pace_notes(lost: float, keep: float, ignore: float) -> tuple[list[str], list[str]]:
    """Warnings and details, from the share of pairs with no alignment and the two scores."""
    found = []
    if lost:
        found.append(
            f"{100 * lost:.3g}% of episode pairs differ in length by more than the band, so they "
            "have no alignment and count as wholly different"
        )
    if keep >= _PACE_FACTOR * ignore:
        found.append(f"pace drives the score: it is {keep:.2f}, and {ignore:.2f} for routes alone")
    elif lost < _MANY_LOST:
        return [], found
    return ["; ".join(found) + '. If pace is not behaviour, set timing to "ignore"'], []
