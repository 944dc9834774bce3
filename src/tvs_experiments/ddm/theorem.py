"""Theorem 3.1 of DDM's appendix, by enumerating every population on a small lake."""

from collections.abc import Iterator
from itertools import chain, combinations_with_replacement
from math import comb

import numpy as np
import pandas as pd

from tvs_experiments.envs.lake import Lake

_JITTER = 1e-3  # on the diagonal of S, as in training
_MOST_ENDINGS, _MOST_POPULATIONS = 10**4, 10**6


def behaviours(layout: str, gamma: float) -> dict[frozenset[int], float]:
    """The discounted return of each set of cells that a deterministic policy can visit.

    Such a policy ends in a hole or the goal, or comes back to a cell and circles for ever.
    """
    moves, start = Lake(layout).P, "".join(layout.split()).index("S")

    def endings(path: list[int]) -> Iterator[tuple[frozenset[int], float]]:
        for ((_, cell, reward, terminated),) in moves[path[-1]].values():
            if terminated or cell in path:
                yield frozenset([*path, cell]), reward * gamma ** (len(path) - 1)
            else:
                yield from endings([*path, cell])

    best: dict[frozenset[int], float] = {}
    for count, (cells, earned) in enumerate(endings([start])):
        if count > _MOST_ENDINGS:
            raise ValueError("this lake has too many policies to enumerate: take a smaller one")
        best[cells] = max(earned, best.get(cells, 0))
    return best


def enumerate_populations(layout: str, gamma: float, sizes: list[int]) -> pd.DataFrame:
    """For each size, the beta up to which the theorem promises optimal policies, and the true one.

    A policy's embedding marks the cells that it visits, and S is the embeddings' covariance.
    """
    found, cells = behaviours(layout, gamma), len("".join(layout.split()))
    returns = np.array(list(found.values()))
    covariance = np.cov([[cell in visited for cell in range(cells)] for visited in found])
    rows = []
    for size in sizes:
        if comb(len(found) + size - 1, size) > _MOST_POPULATIONS:
            raise ValueError(f"this lake has too many populations of {size} to enumerate")
        members = combinations_with_replacement(range(len(found)), size)
        populations = np.fromiter(chain.from_iterable(members), int).reshape(-1, size)
        matrices = covariance[populations[:, :, None], populations[:, None]]
        matrices += _JITTER * np.eye(size)
        diversity = np.linalg.det(matrices)
        loss = (returns.max() - returns[populations]).sum(axis=1)
        gain = diversity - diversity[loss == 0].max()
        # Each is a value of beta / (1 - beta).
        promised = loss[loss > 0].min() / matrices.diagonal(0, 1, 2).prod(axis=1).max()
        actual = np.min(loss[gain > 0] / gain[gain > 0], initial=np.inf)
        rows.append(
            {
                "size": size,
                "policies": len(found),
                "populations": len(populations),
                "promised_beta": 1 - 1 / (1 + promised),
                "actual_beta": 1 - 1 / (1 + actual),
            }
        )
    return pd.DataFrame(rows)
