"""Coordinates for (T, d) states in which the dimensions count alike, whatever their units."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.distances.base import check_width
from temporal_vendi.distances.default.dimensions import (
    quaternion_starts,
    signal_shares,
    turn_periods,
    velocities,
)
from temporal_vendi.distances.default.open_ended import open_axes, open_weights
from temporal_vendi.distances.default.outliers import without_far
from temporal_vendi.distances.default.windows import Clock

AXES = 10  # the most coordinates; wider states keep their principal axes
LEAST_VARIANCE = 0.1  # a third of one full dimension's, so that what is left of noise stays small
_LINEAR = 4  # beyond this, coordinates grow as a logarithm, so that no square overflows
_MOST_FITTED_VALUES = 2**24  # 128 MiB of float64
_CHUNK = 2**18  # values at a time, which stay in the cache
_DENSE_SIDE = 512  # up to here, finding every axis is as quick as finding the first ones
_PRODUCTS = np.triu_indices(4, 1)


@dataclass(frozen=True, eq=False)
class Chart:
    """periods: (d,) a full turn for an angle that wraps, and otherwise 0.

    quaternions: where each one starts. centre, weights: (e,) for the dimensions, once angles and
    quaternions are unrolled. axes: (e, width).
    """

    periods: np.ndarray
    quaternions: np.ndarray
    centre: np.ndarray
    weights: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, sample: Episodes, open_ended: bool = False) -> Chart:
        """`sample` is a few hundred episodes at most, without pauses.

        open_ended: whether to leave room for later episodes that move where these do not.
        """
        sample = _thinned(sample)
        sample = sample.with_states(sample.states.reshape(len(sample.states), -1))
        periods, quaternions = turn_periods(sample), quaternion_starts(sample)
        periods[quaternions[:, None] + np.arange(4)] = 0
        states, sources = _unrolled(sample.states, periods, quaternions)
        sample = without_far(sample.with_states(states))

        low, high = sample.bounds()
        middles = (low + high) / 2
        centre = middles.mean(axis=0)
        squares = (np.square((high - low) / 2) + np.square(middles - centre)).mean(axis=0)
        squares[low.min(axis=0) == high.max(axis=0)] = 0
        # The parts of one angle or rotation share a unit.
        ranges = np.sqrt(np.bincount(sources, squares)[sources])
        weights = np.divide(1, ranges, out=np.zeros(len(ranges)), where=squares > 0)
        scaled = sample.with_states((sample.states - centre) * weights)

        shares, rates = signal_shares(scaled), velocities(scaled)
        if rates.any():  # on a route they are its pace, and in a gait they are part of it
            places = scaled.with_states(scaled.states[:, ~rates] * shares[~rates])
            shares[rates] *= np.mean([Clock.of(episode).cycling for episode in places])
        if open_ended:
            weights = open_weights(sample, ranges, shares)
            axes = open_axes(_principal_axes(_compressed((sample.states - centre) * weights)))
            return cls(periods, quaternions, centre, weights, axes)
        axes = _principal_axes(_compressed(scaled.states * shares))
        return cls(periods, quaternions, centre, weights * shares, axes)

    @classmethod
    def of_frames(cls, sample: Episodes, open_ended: bool = False) -> Chart:
        """The features of frames share one unit, so none is scaled apart from the others."""
        states = _thinned(sample).states.astype(np.float64)
        width, unit = states.shape[1], states.std(axis=0).max() or 1.0
        weights, none = np.full(width, 1 / unit), np.empty(0, np.int64)
        axes = open_axes(_principal_axes(states)) if open_ended else _principal_axes(states)
        return cls(np.zeros(width), none, states.mean(axis=0), weights, axes)

    def points(self, states: np.ndarray) -> np.ndarray:
        """(n, width) coordinates of (n, d) states."""
        states = check_width(states, len(self.periods), "this distance")
        points = np.empty((len(states), self.axes.shape[1]))
        count = 1 + _CHUNK // states.shape[1]
        for first in range(0, len(states), count):
            part = _unrolled(states[first : first + count], self.periods, self.quaternions)[0]
            points[first : first + count] = (
                _compressed((part - self.centre) * self.weights) @ self.axes
            )
        return points


def _principal_axes(points: np.ndarray) -> np.ndarray:
    """(m, AXES) the directions in which (n, m) points vary most; fewer if there are no more."""
    if points.shape[1] <= AXES:
        return np.eye(points.shape[1])
    centred = points - points.mean(axis=0)
    if min(centred.shape) > _DENSE_SIDE:
        return _first_axes(centred)
    if centred.shape[1] > len(centred):
        return np.linalg.svd(centred, full_matrices=False)[2][:AXES].T
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :AXES]


def _first_axes(centred: np.ndarray) -> np.ndarray:
    """By Lanczos iteration, whose cost grows with the size of the (n, m) points and no faster."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    width = centred.shape[1]
    # Adding the identity moves no axis, and keeps points that do not vary from stopping the solver.
    scatter = LinearOperator((width, width), lambda v: (centred @ v) @ centred + v, dtype=float)
    start = np.random.default_rng(0).normal(size=width)
    return eigsh(scatter, AXES, v0=start, ncv=3 * AXES, tol=1e-9)[1][:, ::-1]


def _thinned(episodes: Episodes) -> Episodes:
    """Fewer episodes, if they are long and wide. Fewer steps would hide what is only noise."""
    stride = min(math.ceil(episodes.states.size / _MOST_FITTED_VALUES), 1 + len(episodes) // 16)
    return episodes.take(range(0, len(episodes), stride))


def _compressed(values: np.ndarray) -> np.ndarray:
    """In place."""
    values /= _LINEAR
    np.arcsinh(np.clip(values, -1e30, 1e30, out=values), out=values)
    values *= _LINEAR
    return values


def _unrolled(
    states: np.ndarray, periods: np.ndarray, quaternions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(n, e) states with no seam, and (e,) the dimension that each of theirs comes from.

    An angle becomes its cosine and sine, and a quaternion the products of its parts, which q and -q
    share. The new dimensions come last.
    """
    angles, states = np.flatnonzero(periods), states.astype(np.float64)
    radii = periods[angles] / (2 * math.pi)
    turned = states[:, angles] / radii
    states[:, angles] = radii * np.cos(turned)
    columns, sources = [states, radii * np.sin(turned)], [np.arange(len(periods)), angles]
    for start in quaternions.tolist():
        parts = states[:, start : start + 4]
        columns.append(math.sqrt(2) * parts[:, _PRODUCTS[0]] * parts[:, _PRODUCTS[1]])
        parts *= parts
        sources[0][start : start + 4] = start
        sources.append(np.full(len(_PRODUCTS[0]), start))
    return np.hstack(columns), np.concatenate(sources)
