"""What Fig. 5's scores consist of: the episodes' lengths, the band, and the distances."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.spatial import KDTree

import temporal_vendi as tv
from temporal_vendi.steps import round_states, visited_cells
from tvs_experiments.envs.geodesic import Geodesic
from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.point_maze import Balls
from tvs_experiments.point_maze.quasimetric import restore
from tvs_experiments.shared.metric import Entry, cell_ids, identity

_NOWHERE = np.zeros((1, 1))  # the table of distances of a world with one state


def split(
    populations: list[Entry],
    quasimetric: dict[str, Any],
    calibration: list[Entry],
    layout: str,
    episodes: int,
    resolution: float,
    sigma: float | None,
    band: float | None,
    q: float,
) -> list[Entry]:
    """A row for the first so many `episodes` of each set under each change. Sigma is unchanged."""
    model, sigma = restore(quasimetric), sigma or calibration[0]["sigma"]
    rows = []
    for entry in populations:
        exact = entry["episodes"][:episodes]
        played = [round_states(episode, resolution) for episode in exact]
        length = round(np.median([len(episode) for episode in played]))
        ids, geodesic = _on_the_geodesic(played, Layout(layout), resolution)
        changes: dict[str, tuple[Any, Any, float | None, str]] = {
            "as_played": (played, model, band, "keep"),
            "no_band": (played, model, None, "keep"),
            "geodesic": (ids, geodesic, band, "keep"),
            "geodesic_no_band": (ids, geodesic, None, "keep"),
            "zero_distances": (_standing(map(len, played)), _NOWHERE, band, "keep"),
            "equal_length": ([stretched(e, length) for e in played], model, band, "keep"),
            "even_pace": (played, model, band, "ignore"),
        }
        facts = {**identity(entry), "n": len(played), "median_steps": length - 1}
        facts["halving_gap"] = halving_gap(length)
        for change, (paths, distance, width, timing) in changes.items():
            result = tv.score(paths, distance, sigma, width, q, timing=timing, method="exact")
            lowest = np.linalg.eigvalsh(result.similarity / len(paths))[0]
            rows.append(
                {**facts, "change": change, "tvs": result.value, "lowest_eigenvalue": lowest}
            )
        rows.append({**facts, "change": "default_score", "tvs": tv.score(exact, q=q).value})
    return rows


def halving_gap(length: int) -> int:
    """By how many steps a longer episode is only half similar, though every distance is 0."""

    def is_halved(gap: int) -> bool:
        pair = _standing([length, length + gap])
        return bool(tv.score(pair, _NOWHERE, 1.0, None).similarity[0, 1] < 0.5)

    return bisect_left(range(10 * length), True, key=is_halved)


def _standing(lengths: Iterable[int]) -> list[np.ndarray]:
    """Episodes in one state, between which GAK only counts the alignments."""
    return [np.zeros(length, int) for length in lengths]


def stretched(episode: np.ndarray, length: int) -> np.ndarray:
    """(length, d) of its own states, evenly in time, so that its changes of pace stay."""
    return episode[np.linspace(0, len(episode) - 1, length).round().astype(int)]


def _on_the_geodesic(
    episodes: list[np.ndarray], layout: Layout, resolution: float
) -> tuple[list[np.ndarray], np.ndarray]:
    """The episodes as ids, and the table of the true time-to-reach between those."""
    balls, cells = Balls(layout, 1), visited_cells(episodes, resolution)
    geodesic = Geodesic(layout, balls.radius, balls.longest_step)
    nearest = KDTree(geodesic.points).query(cells)[1]
    ids = cell_ids(episodes, {"cells": cells, "resolution": resolution})
    return ids, geodesic.steps_from(nearest)[:, nearest]
