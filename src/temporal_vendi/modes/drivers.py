"""Whether the task, and not the agent, is what makes episodes differ."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from temporal_vendi.core.names import plain
from temporal_vendi.core.rollouts import RESET, members
from temporal_vendi.distances.euclidean import squared_gaps

# Whole names. A place is a point, to which another can be near.
_PLACES = {
    "goal",
    "desired_goal",
    "target",
    "goal_pos",
    "goal_position",
    "target_pos",
    "target_position",
}
_TASKS = {
    *(
        f"{name}{end}"
        for name in ("task", "layout", "level", "maze", "map", "start", "goal", "target")
        for end in ("", "_id", "_index", "_name")
    ),
    *("instruction", "language_instruction", "mission", RESET, f"{RESET}_of_file"),
}
_MOST = 1024  # episodes, as every pair of them is compared
_FEWEST = 6
_EXPLAINED = 0.5  # of the squared gap between two episodes
# Of the same gap: starts this far apart can lead episodes apart, and are plainly apart themselves.
_SOME_SPREAD, _WIDE_SPREAD = 0.05, 0.5


def driver_warnings(
    features: np.ndarray, starts: np.ndarray | None, labels: Mapping[str, Sequence[Any]]
) -> list[str]:
    """features: (N, m). starts: (N, d) on their scale. labels: N values each.

    The test is whether an episode is much more like the one with the nearest task than like others.
    """
    if len(features) < _FEWEST:
        return []
    picks = np.random.default_rng(0).permutation(len(features))[:_MOST]
    gaps = squared_gaps(features[picks], features[picks])
    if not (usual := gaps.sum() / (gaps.size - len(gaps))):
        return []

    def explained(task_gaps: np.ndarray) -> float:
        np.fill_diagonal(task_gaps, np.inf)
        nearest = task_gaps == task_gaps.min(axis=1, keepdims=True)
        return float(1 - ((gaps * nearest).sum(axis=1) / nearest.sum(axis=1)).mean() / usual)

    tasks: dict[str, list[np.ndarray]] = {}
    for name, values in labels.items():
        whole = re.sub(r"[_.]([xyz]|\d+)$", "", name)  # goal_x and goal_y are one goal
        if plain(whole) in _TASKS | _PLACES:
            label_gaps = _label_gaps([values[k] for k in picks], plain(whole) in _PLACES)
            tasks.setdefault(whole, []).append(label_gaps)
    for name, parts in tasks.items():
        if explained(np.sum(parts, axis=0)) >= _EXPLAINED:
            return [
                f"the label {name} drives the score, as episodes with much the same {name} do much "
                f'the same: for the agent\'s own diversity, set groups to "{name}"'
            ]
    if starts is not None:
        start_gaps = squared_gaps(starts[picks], starts[picks])
        spread = start_gaps.mean() / usual
        if spread >= _WIDE_SPREAD or (
            spread >= _SOME_SPREAD and explained(start_gaps) >= _EXPLAINED
        ):
            return [
                "where the episodes start drives the score: if the task sets the start or the "
                "goal, play each several times, as collect does with repeats, and set groups"
            ]
    return []


def _label_gaps(values: list[Any], may_be_place: bool) -> np.ndarray:
    if may_be_place and len(set(map(np.shape, values))) == 1:
        places = np.array(values).reshape(len(values), -1)
        if places.dtype.kind in "iuf" and np.isfinite(places).all():
            return squared_gaps(places, places)
    gaps = np.ones((len(values), len(values)))
    for rows in members(values).values():
        gaps[np.ix_(rows, rows)] = 0
    return gaps
