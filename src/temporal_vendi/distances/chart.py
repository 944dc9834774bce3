"""Coordinates for (T, d) states in which the dimensions count alike, whatever their units."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from temporal_vendi.core.checks import listed
from temporal_vendi.core.episodes import Episodes
from temporal_vendi.distances.base import check_width
from temporal_vendi.distances.cleaning import reach
from temporal_vendi.distances.dimensions import (
    dimension_weights,
    travelling,
    turn_periods,
    velocities,
)

WIDTH = 16  # the most coordinates for a path, and as many for the rest; more keep their main axes
_MOST_FITTED_VALUES = 2**24
_CLIP = 3  # times the usual reach, for the fit alone
_LINEAR = 4  # standard deviations, beyond which coordinates grow as a logarithm
_CHUNK = 65_536


@dataclass(frozen=True, eq=False)
class Chart:
    """periods: (d,) a full turn for an angle that wraps, and otherwise 0.

    centre, weights: (e,) for the dimensions, with each angle as two. axes: (e, width).
    positions: how many coordinates, the first ones, make up a path. The rest are velocities, and
    with `walking` also the joints of a gait that carries the body along the path.
    faint: the dimensions that move, but count for little because they are tiny.
    """

    periods: np.ndarray
    centre: np.ndarray
    weights: np.ndarray
    axes: np.ndarray
    positions: int
    walking: bool
    faint: np.ndarray

    @classmethod
    def fit(cls, episodes: Episodes) -> Chart:
        """`episodes` is a sample of a few hundred at most."""
        episodes = _thinned(episodes)
        episodes = episodes.with_states(episodes.states.reshape(len(episodes.states), -1))
        periods = turn_periods(episodes)
        episodes = episodes.with_states(_on_circles(episodes.states, periods))
        found = reach(episodes)
        bound = np.where(found.usual > 0, _CLIP * found.usual, np.inf)
        states = np.clip(episodes.states - found.middle, -bound, bound)
        mean = states.mean(axis=0)
        states -= mean
        weights, faint = dimension_weights(episodes.with_states(states), np.flatnonzero(periods))
        rates = velocities(episodes.with_states(states + mean + found.middle))
        scaled = _compressed(states * weights)
        travel = travelling(
            episodes.with_states(scaled), ~rates & (weights * states.std(axis=0) > 0.5)
        )
        places = travel if travel.any() else ~rates
        blocks = [_axes(scaled, chosen) for chosen in (places, ~places)]
        faint = faint[faint < len(periods)]
        return cls(
            periods,
            found.middle + mean,
            weights,
            np.hstack(blocks),
            blocks[0].shape[1],
            bool(travel.any()),
            faint,
        )

    @classmethod
    def of_frames(cls, episodes: Episodes) -> Chart:
        """The features of frames share one unit, so none is scaled apart from the others."""
        states = _thinned(episodes).states.astype(np.float64)
        mean, width = states.mean(axis=0), states.shape[1]
        states -= mean
        axes, unit = principal_axes(states), states.std(axis=0).max() or 1.0
        weights, none = np.full(width, 1 / unit), np.empty(0, np.int64)
        return cls(np.zeros(width), mean, weights, axes, axes.shape[1], False, none)

    def points(self, states: np.ndarray) -> np.ndarray:
        """(n, width) float32 coordinates of (n, d) states."""
        states = check_width(states, len(self.periods), "this distance")
        points = np.empty((len(states), self.axes.shape[1]), np.float32)
        for first in range(0, len(states), _CHUNK):
            part = _on_circles(states[first : first + _CHUNK], self.periods)
            points[first : first + _CHUNK] = (
                _compressed((part - self.centre) * self.weights) @ self.axes
            )
        return points

    def warnings(self) -> list[str]:
        if not len(self.faint):
            return []
        return [
            f"state dimensions {listed(self.faint.tolist())} only drift, by under a hundredth "
            "of the larger ones, and count for little: rescale them if they are behaviour"
        ]


def principal_axes(centred: np.ndarray) -> np.ndarray:
    """(m, WIDTH) the directions in which (n, m) points vary most; fewer if there are no more."""
    if centred.shape[1] > len(centred):
        return np.linalg.svd(centred, full_matrices=False)[2][:WIDTH].T
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :WIDTH]


def _axes(centred: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """(e, at most WIDTH) from the dimensions that are `chosen`, (e,) bool, to coordinates."""
    count = int(chosen.sum())
    own = np.eye(count) if count <= WIDTH else principal_axes(centred[:, chosen])
    axes = np.zeros((len(chosen), own.shape[1]))
    axes[chosen] = own
    return axes


def _thinned(episodes: Episodes) -> Episodes:
    """Fewer episodes, if they are long and wide. Fewer steps would hide what is only noise."""
    stride = min(math.ceil(episodes.states.size / _MOST_FITTED_VALUES), 1 + len(episodes) // 16)
    return episodes.take(range(0, len(episodes), stride))


def _compressed(values: np.ndarray) -> np.ndarray:
    return _LINEAR * np.arcsinh(np.clip(values / _LINEAR, -1e30, 1e30).astype(np.float32))


def _on_circles(states: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """Each angle's cosine in its place and its sine at the end, with arcs as long as they were."""
    angles, states = np.flatnonzero(periods), states.astype(np.float64)
    if not len(angles):
        return states
    radii = periods[angles] / (2 * math.pi)
    turned = states[:, angles] / radii
    states[:, angles] = radii * np.cos(turned)
    return np.hstack([states, radii * np.sin(turned)])
