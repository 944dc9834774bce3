"""The ways in which two episodes can differ, from which the modes are found."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.distances.default.windows import TICKS, Clock, Windows
from temporal_vendi.distances.euclidean import squared_gaps

_PATH_TICKS, _PATH_WIDTH = 32, 0.01  # finer than the score's, for a short detour or a last turn
_PATH_GAIN = 2  # chosen on the development sets of docs/counting.md


@dataclass(frozen=True, eq=False)
class Views:
    """Of N episodes. features: (N, m), whose distances are close to those of the first view.

    gaps: from n indices to each view's (n, n) squared gaps.
    cycling: (N,) as in `Clock`. starts: (N, d) on the scale of the features, if there are any.
    """

    features: np.ndarray
    gaps: Callable[[np.ndarray], list[np.ndarray]]
    cycling: np.ndarray
    starts: np.ndarray | None = None


def of_points(episodes: Episodes, scale: Windows) -> Views:
    """Episodes of (T, d) points without pauses, in which straight lines are distances.

    The views are the path with its patterns, the whole episode's pattern, the path and its end.
    """
    width, rows, cycling = episodes.states.shape[1], [], np.empty(len(episodes))
    for number, points in enumerate(episodes):
        clock = Clock.of(points)
        cycling[number] = clock.cycling
        path = clock.windows(_PATH_TICKS, _PATH_WIDTH) @ scale.states(points, clock.times)
        windows = np.vstack([clock.windows(TICKS), clock.windows(1, np.inf)])
        *patterns, whole = scale.patterns(points, clock, windows, turns=True)
        parts = path.ravel() / np.sqrt(_PATH_TICKS), np.ravel(patterns) / np.sqrt(TICKS), whole
        rows.append(np.concatenate(parts, dtype=np.float32))
    table, path_end = np.array(rows), _PATH_TICKS * width
    features, wholes, paths = table[:, : -len(whole)], table[:, -len(whole) :], table[:, :path_end]
    # Routes that run side by side differ by little, and the paths of gaits only by their phase.
    paths = paths * (1 - cycling.mean())
    views = features, wholes, paths * _PATH_GAIN, paths[:, -width:] * np.sqrt(_PATH_TICKS)
    # Where a gait starts is only its phase.
    starts = episodes.heads().states * (1 - cycling[:, None]) / np.sqrt(scale.variance)
    return Views(
        features, lambda rows: [squared_gaps(v[rows], v[rows]) for v in views], cycling, starts
    )
