"""Episodes that diverged, which are left out, and those that go far, which set no scale."""

import numpy as np

from temporal_vendi.core.episodes import Episodes, Frames
from temporal_vendi.distances.default.dimensions import (
    SAMPLE,
    bounded_dimensions,
    moving_dimensions,
)

_DIVERGED = 30  # times as far as the median episode, in a step as many times the usual
_FAR = 10  # times as far as most episodes: beyond this, one has no say in the scale
_RARE = 0.1  # of the episodes: more than this in one far place are a behaviour


def diverged(episodes: Episodes) -> np.ndarray:
    """(N,) bool: the episodes that leap far beyond the others, as a failed simulation does.

    A runner among agents that stand still goes as far, but by steps of one size. Only a rare
    episode that lies as much farther again needs no leap.
    """
    found = np.zeros(len(episodes), bool)
    if episodes.states.ndim == 1 or isinstance(episodes, Frames):
        return found
    beyond = _beyond(episodes, _DIVERGED, 0.5)
    if not beyond.any():
        return found
    sample = episodes.cleaned.sample(SAMPLE, 0)
    unbounded = moving_dimensions(sample) & ~bounded_dimensions(sample)
    beyond &= unbounded
    usual_leap = np.median([_step_sizes(episode).max(axis=0) for episode in sample], axis=0)
    for number in np.flatnonzero(beyond.any(axis=1)).tolist():
        steps = _step_sizes(episodes.cleaned[number])
        pace = np.maximum(usual_leap, np.quantile(steps, 0.25, axis=0))
        found[number] = (beyond[number] & (steps.max(axis=0) > _DIVERGED * pace)).any()
    lost = (_beyond(episodes, _DIVERGED**2, 0.5) & unbounded).any(axis=1)
    found |= lost & (lost.mean() <= _RARE)
    return found & ~found.all()


def without_far(sample: Episodes) -> Episodes:
    """The episodes that set the scale. A few that go far would shrink the others to a point."""
    far = (_beyond(sample, _FAR, 0.75) & moving_dimensions(sample)).any(axis=1)
    return sample if far.all() else sample.take(np.flatnonzero(~far))


def _beyond(episodes: Episodes, factor: float, quantile: float) -> np.ndarray:
    """(N, d) bool: where an episode gets `factor` times as far from the middle as that quantile."""
    low, high = episodes.bounds()
    middle = np.median((low + high) / 2, axis=0)
    reach = np.maximum(high - middle, middle - low)
    usual = np.quantile(reach, quantile, axis=0, method="higher")
    return (reach > factor * usual) & (usual > 0)


def _step_sizes(episode: np.ndarray) -> np.ndarray:
    return np.abs(np.diff(episode.astype(np.float64), axis=0, prepend=episode[:1]))
