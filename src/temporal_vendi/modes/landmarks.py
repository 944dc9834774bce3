"""Coordinates that follow any distance, walls included, by landmark multidimensional scaling."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from temporal_vendi.core.episodes import Episodes, distinct_states
from temporal_vendi.distances.base import Distance, encode_episodes, symmetrised
from temporal_vendi.distances.default.chart import AXES

_LANDMARKS = 64
_CANDIDATES = 8192  # states among which the landmarks are picked, to bound the time
_LANDMARK_ROUNDS = 60
_STATE_ROUNDS = 8
_CHUNK = 4096  # states at a time, to bound memory


@dataclass(frozen=True, eq=False)
class Landmarks:
    """codes: the L landmarks. beyond: what stands for unreachable, and is the coordinates' unit.

    anchors: (L, width) their coordinates. A flat distance, like the Euclidean one, is matched by
    `(centre - squared distances) @ axes`; for any other, `axes` is None.
    """

    distance: Distance
    codes: np.ndarray
    beyond: float
    anchors: np.ndarray
    centre: np.ndarray
    axes: np.ndarray | None

    @classmethod
    def fit(cls, distance: Distance, codes: np.ndarray) -> Landmarks:
        """From different codes, each landmark being the farthest from those before it."""
        codes = codes[:: 1 + len(codes) // _CANDIDATES]
        chosen, rows, gaps = [0], [], np.full(len(codes), np.inf)
        while True:
            rows.append(symmetrised(distance, codes[chosen[-1:]], codes)[0])
            gaps = np.minimum(gaps, rows[-1])
            gaps[chosen] = 0
            if len(chosen) == _LANDMARKS or not gaps.any():
                break
            chosen.append(int(gaps.argmax()))
        table = np.array(rows)
        beyond = 2 * float(table[np.isfinite(table)].max(initial=0)) or 1.0
        table = np.minimum(table[:, chosen] / beyond, 1)
        np.fill_diagonal(table, 0)
        centre = np.square(table).mean(axis=0)
        values, vectors = np.linalg.eigh((centre + centre[:, None] - centre.mean() - table**2) / 2)
        # Loops round walls give negative eigenvalues, whose directions tell states apart too.
        sizes, noise = np.abs(values) + 1e-30, 1e-7 * values[-1]
        kept = np.argsort(-sizes)[: np.clip(np.count_nonzero(sizes > noise), 1, AXES)]
        anchors = vectors[:, kept] * np.sqrt(sizes[kept])
        if noise > 0 and values[0] > -noise:
            return cls(distance, codes[chosen], beyond, anchors, centre, anchors / sizes[kept] / 2)
        weights = _weights(table) * (1 - np.eye(len(table))) + 1e-30
        for _ in range(_LANDMARK_ROUNDS):
            anchors = (anchors + _relaxed(anchors, anchors, table, weights)) / 2
        return cls(distance, codes[chosen], beyond, anchors, centre, None)

    def points(self, codes: np.ndarray) -> np.ndarray:
        """(n, width) coordinates of n codes."""
        points = np.empty((len(codes), self.anchors.shape[1]))
        for first in range(0, len(codes), _CHUNK):
            gaps = symmetrised(self.distance, codes[first : first + _CHUNK], self.codes)
            points[first : first + _CHUNK] = self._place(np.minimum(gaps / self.beyond, 1))
        return points

    def _place(self, gaps: np.ndarray) -> np.ndarray:
        if self.axes is not None:
            return (self.centre - gaps**2) @ self.axes
        weights = _weights(gaps)
        points = weights @ self.anchors / weights.sum(axis=1, keepdims=True)
        for _ in range(_STATE_ROUNDS):
            points = _relaxed(points, self.anchors, gaps, weights)
        return points


def as_points(episodes: Episodes, distance: Distance) -> Episodes:
    """The episodes in coordinates whose straight lines approximate `distance`."""
    codes, index = distinct_states(encode_episodes(episodes, distance).states)
    return episodes.with_states(Landmarks.fit(distance, codes).points(codes)[index])


def _weights(gaps: np.ndarray) -> np.ndarray:
    """Short distances matter most: they are what tells near routes apart."""
    return 1 / (gaps**2 + 1e-12)


def _relaxed(
    points: np.ndarray, anchors: np.ndarray, gaps: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """(n, width) points after a step of stress majorisation toward their (n, L) `gaps`."""
    from scipy.spatial.distance import cdist

    pushes = weights * gaps / (cdist(points, anchors) + 1e-12)
    moved = (weights - pushes) @ anchors + pushes.sum(axis=1, keepdims=True) * points
    return moved / weights.sum(axis=1, keepdims=True)
