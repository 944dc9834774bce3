"""Any distance on fewer states, so that one table serves every pair of episodes."""

from __future__ import annotations

import numpy as np

from temporal_vendi.core import limits
from temporal_vendi.core.checks import check_integer, check_positive
from temporal_vendi.core.clustering import kmeans, nearest, sample_states
from temporal_vendi.core.episodes import Episodes, Trajectories, as_episodes
from temporal_vendi.core.matching import in_order
from temporal_vendi.distances.base import Distance, check_width, fitted_columns, fitted_on
from temporal_vendi.distances.euclidean import EuclideanDistance

_SAMPLE_PER_CELL = 16  # states on which k-means is fitted
_CHUNK = 65_536  # states at a time, to bound memory


def round_states(states: np.ndarray, resolution: float) -> np.ndarray:
    """Move each state to the nearest point of a grid, as the paper's discretisation does.

    Args:
        states: An array of any shape.
        resolution: The grid's spacing.

    Returns:
        An array of the same shape.
    """
    check_positive("resolution", resolution)
    return np.round(states / resolution) * resolution + 0.0


class ClusteredDistance(Distance):
    """Another distance between k-means centres, so that one table serves any number of states.

    Make one with `fit`.

    Args:
        distance: The distance between the centres.
        centres: (cells, d) of the states, or of a quasimetric's latents.
    """

    def __init__(self, distance: Distance, centres: np.ndarray) -> None:
        self.distance, self.centres, self.symmetric = distance, centres, distance.symmetric

    @classmethod
    def fit(
        cls,
        trajectories: Trajectories,
        distance: Distance | None = None,
        cells: int = 1024,
        seed: int = 0,
    ) -> ClusteredDistance:
        """Cluster a sample of the states.

        Args:
            trajectories: Episodes of (T, d) states.
            distance: A `Quasimetric` or another distance on vectors. By default the Euclidean one.
            cells: The number of centres.
            seed: For the sample and for k-means.

        Returns:
            The fitted distance.
        """
        check_integer("cells", cells, 1)
        limits.check_matrix_side(cells, "cells", "ask for fewer")
        distance = EuclideanDistance() if distance is None else distance
        if not isinstance(distance, Distance):
            raise ValueError("distance must be a Distance, or None for the Euclidean one")
        trajectories = in_order(trajectories, fitted_columns(distance), "the set", "the distance")
        rng = np.random.default_rng(seed)
        sample = sample_states(as_episodes(trajectories), cells * _SAMPLE_PER_CELL, rng)
        codes = distance.encode(sample)
        if codes.ndim != 2:
            raise ValueError("only a distance on (T, d) states can be clustered, not one on ids")
        return fitted_on(cls(distance, kmeans(codes, cells, rng)), trajectories)

    def encode(self, states: np.ndarray) -> np.ndarray:
        cells = []
        for first in range(0, len(states), _CHUNK):
            codes = self.distance.encode(states[first : first + _CHUNK])
            codes = check_width(codes, self.centres.shape[1], "this clustered distance")
            cells.append(nearest(codes, self.centres))
        return np.concatenate(cells)

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self.distance.between(self.centres[a], self.centres[b])

    def warnings(self, episodes: Episodes) -> list[str]:
        return [
            f"an approximation: the states were clustered into {len(self.centres):,} cells. To see "
            "its error, score a few episodes without clustering too"
        ]
