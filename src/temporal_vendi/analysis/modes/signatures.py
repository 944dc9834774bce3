"""Two descriptions of each episode: its path, free of pace, and its gait, free of phase."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from temporal_vendi.analysis.modes import curves

_VARIANCE_FLOOR = 0.1  # of the mean variance: directions with less barely count in a gait
_POSTURE_WEIGHT = 0.25
_SETTLING = 8  # an episode's first eighth is left out of its gait
_CHUNK = 512
_LAG_SAMPLE = 64
_LOOP_SAMPLE = 24


@dataclass(frozen=True, eq=False)
class Signatures:
    """A row for each of N episodes.

    paths: (N, POINTS, d). extents: (N,) root-mean-square distances from an episode's own mean.
    grains: (N,) the least gap between paths that their steps and points can show.
    cyclic: (N,) bool.
    rhythms: (N, m) the matrix logarithm of the covariance of states and steps.
    postures: (N, d) mean states, on the scale of `rhythms`.
    wobbles: (N,) how far a rhythm moves when its episode is cut elsewhere in the cycle.
    """

    paths: np.ndarray
    extents: np.ndarray
    grains: np.ndarray
    cyclic: np.ndarray
    rhythms: np.ndarray
    postures: np.ndarray
    wobbles: np.ndarray

    @property
    def gaits(self) -> np.ndarray:
        return np.hstack([self.rhythms, self.postures])


def typical(values: Sequence[float] | np.ndarray) -> float:
    """The upper quartile, which neither a still majority nor one diverged episode decides."""
    return float(np.quantile(values, 0.75, method="lower") or np.max(values))


def describe(points: list[np.ndarray], positions: int) -> Signatures:
    """Each episode is (T, d) float32 coordinates, in which straight lines are distances.

    Those after the first `positions` would bring pace or phase back into a path.
    """
    places = (np.ascontiguousarray(episode[:, :positions]) for episode in points)
    active = [curves.active_part(episode) for episode in places]
    paths = np.empty((len(active), curves.POINTS, positions), np.float32)
    grains = np.empty(len(active))
    for k, episode in enumerate(active):
        paths[k], way = curves.even_path(episode)
        places_seen = 1 + np.count_nonzero((episode[1:] != episode[:-1]).any(axis=1))
        grains[k] = max(way / places_seen / 2, way / curves.POINTS / 3)
    variances = np.array([curves.variance(episode) for episode in active])
    cyclic = np.array([curves.is_cyclic(episode) for episode in active])
    # A gait seen for one cycle is a closed path, which other episodes begin elsewhere.
    gaps = np.square(paths[:, 0] - paths[:, -1]).sum(axis=1)
    closed = np.flatnonzero(~cyclic & (gaps < variances))
    others = paths[closed[:: 1 + len(closed) // _LOOP_SAMPLE]]
    cyclic[closed] = [any(curves.loops_out_of_step(paths[k], p) for p in others) for k in closed]
    return Signatures(paths, np.sqrt(variances), grains, cyclic, *_gaits(points))


def _gaits(episodes: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Logarithms make twice the amplitude one same difference, for a gentle gait or a wild one."""
    sample = episodes[:: 1 + len(episodes) // _LAG_SAMPLE]
    lag, width = _lag(sample), episodes[0].shape[1]
    variance = typical([curves.variance(episode) for episode in sample]) or 1.0
    step_variance = typical([_moved(episode, lag) for episode in sample]) or 1.0
    units = np.sqrt(np.repeat([variance, step_variance], width) / width)
    rows, columns = np.triu_indices(2 * width)
    weights = np.where(rows == columns, 1, np.sqrt(2)) / (2 * np.sqrt(2 * width))

    def logarithms(parts: list[np.ndarray]) -> np.ndarray:
        moments = np.array([curves.covariance(part, lag) for part in parts])
        values, axes = np.linalg.eigh(moments / np.outer(units, units))
        logs = (axes * np.log(values.clip(0) + _VARIANCE_FLOOR)[:, None]) @ axes.mT
        return logs[:, rows, columns] * weights

    episodes = _settled(episodes)
    rhythms, wobbles = np.empty((len(episodes), len(rows)), np.float32), np.empty(len(episodes))
    for first in range(0, len(episodes), _CHUNK):
        part = slice(first, first + _CHUNK)
        rhythms[part] = logarithms(episodes[part])
        wobbles[part] = np.linalg.norm(rhythms[part] - logarithms(_settled(episodes[part])), axis=1)
    means = np.concatenate([curves.window_means(episode, 1) for episode in episodes])
    return rhythms, (_POSTURE_WEIGHT * means / np.sqrt(variance)).astype(np.float32), wobbles


def _settled(episodes: list[np.ndarray]) -> list[np.ndarray]:
    return [episode[len(episode) // _SETTLING :] for episode in episodes]


def _lag(episodes: list[np.ndarray]) -> int:
    """The steps that it takes to move about an eighth of a cycle, whatever the sampling rate."""
    enough = sum(curves.variance(episode) for episode in episodes) / 2
    lag, longest = 1, np.median([len(episode) for episode in episodes]) // 4
    while lag < longest and sum(_moved(episode, lag) for episode in episodes) < enough:
        lag += 1 + lag // 4
    return lag


def _moved(episode: np.ndarray, lag: int) -> float:
    lag = min(lag, len(episode) // 2)
    return float(
        np.square(episode[lag:] - episode[: len(episode) - lag]).sum() / (len(episode) - lag)
    )
