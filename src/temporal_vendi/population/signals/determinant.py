"""Diversity as the determinant of a kernel between embeddings."""

from collections.abc import Callable

import numpy as np
import torch

from temporal_vendi.population.learners.base import Guidance
from temporal_vendi.population.signals.base import Latest, Team

JITTER = 1e-3  # on the diagonal, so that equal embeddings leave a gradient
PROBES = 20  # random states, as in DDM's appendix
Kernel = Callable[[torch.Tensor], torch.Tensor]  # from (M, k) embeddings to (M, M)


def cosine_kernel(embeddings: torch.Tensor) -> torch.Tensor:
    """exp(cos - 1). The appendix's k x k covariance is singular for M <= k embeddings."""
    units = torch.nn.functional.normalize(embeddings, dim=1)
    return torch.exp(units @ units.T - 1)


def covariance_kernel(embeddings: torch.Tensor) -> torch.Tensor:
    """The M x M covariance of the embeddings, across their k coordinates."""
    return torch.atleast_2d(torch.cov(embeddings))


def rbf_kernel(embeddings: torch.Tensor) -> torch.Tensor:
    return torch.exp(-(embeddings[:, None] - embeddings).square().sum(2) / 2)


def determinant(kernel: Kernel, others: torch.Tensor, member: torch.Tensor) -> torch.Tensor:
    """Of the kernel between (M - 1, k) embeddings and one more, (k,)."""
    matrix = kernel(torch.cat([others, member[None]]).double())
    return torch.linalg.det(matrix + JITTER * torch.eye(len(matrix)))


def determinant_gain(others: np.ndarray, new: np.ndarray) -> np.ndarray:
    """(n,) the factor on the determinant of `others`, (k, k), when one of `new`, (n, k), joins."""
    solved = np.linalg.solve(others + JITTER * np.eye(len(others)), new.T)
    return 1 + JITTER - (new * solved.T).sum(axis=1)


def behaviour_guidance(team: Team, latest: Latest, kernel: Kernel, weight: float) -> list[Guidance]:
    """Each learner climbs the determinant, with its actions at random states as its embedding.

    As with contributions, only successes count: the weight is scaled by their share.
    """
    probes = team.probe_states(PROBES)
    with torch.no_grad():
        everyone = torch.stack([learner.behaviour(probes).ravel() for learner in team.learners])

    def guidance(m: int) -> Guidance:
        if not (successes := sum(e.success for e in latest[m])):
            return Guidance()
        others, behaviour = torch.cat([everyone[:m], everyone[m + 1 :]]), team.learners[m].behaviour
        return Guidance(
            weight * successes / len(latest[m]),
            None,
            lambda: determinant(kernel, others, behaviour(probes).ravel()),
        )

    return [guidance(m) for m in range(len(everyone))]
