"""What the paper's shortcuts change (Fig. 9), and what a score costs (Fig. 10)."""

import time
from typing import Any

import numpy as np

import temporal_vendi as tv
from temporal_vendi.steps import prepared_kernel, round_states
from tvs_experiments.point_maze.metric import distance_table
from tvs_experiments.point_maze.quasimetric import papers_sets, restore
from tvs_experiments.shared.metric import Entry, cell_ids, identity, sample_sizes

_LOADING = 512  # episodes, which are enough to load the kernels of both precisions
_WARM_UP = 32
_COPIES = 4  # at most, so that the lengths hardly change


def approximations(
    populations: list[Entry],
    quasimetric: dict[str, Any],
    calibration: list[Entry],
    resolution: float,
    sigma: float | None,
    band: float | None,
    q: float,
    grid: dict[str, Any],
) -> list[Entry]:
    """Resolutions against undiscretised states; bands and strides against the usual grid."""
    model, sigma = restore(quasimetric), sigma or calibration[0]["sigma"]

    def tvs(episodes: list[np.ndarray], band: float | None = band) -> float:
        return tv.score(episodes, model, sigma, band, q, progress=True).value

    rows = []
    for entry in papers_sets(populations):
        exact = entry["episodes"][: grid["episodes"]]
        coarse = [round_states(episode, resolution) for episode in exact]
        undiscretised, usual = tvs(exact), tvs(coarse)
        variants = {
            "resolution": {
                r: usual if r == resolution else tvs([round_states(e, r) for e in exact])
                for r in grid["resolutions"]
            },
            "band": {width: tvs(coarse, width) for width in grid["bands"]},
            "stride": {k: tvs([episode[::k] for episode in coarse]) for k in grid["strides"]},
        }
        for shortcut, values in variants.items():
            baseline = undiscretised if shortcut == "resolution" else usual
            rows += [
                {
                    **identity(entry),
                    "shortcut": shortcut,
                    "setting": setting,
                    "tvs": value,
                    "baseline": baseline,
                    "change_percent": 100 * (value / baseline - 1),
                }
                for setting, value in values.items()
            ]
    return rows


def runtimes(
    populations: list[Entry],
    quasimetric: dict[str, Any],
    calibration: list[Entry],
    resolution: float,
    sigma: float | None,
    band: float | None,
    most: int,
) -> list[Entry]:
    """CPU seconds for the table of distances, for its weights, and for the pairs of n episodes.

    A pair's cost depends only on its lengths, so more episodes need not be played: up to `most`,
    each is used again, and begins a state later each time, as equal ones are aligned only once.
    """
    sigma, clock = sigma or calibration[0]["sigma"], time.process_time

    def timed(entry: Entry) -> list[Entry]:
        start = clock()
        distances = distance_table([entry], quasimetric, resolution)
        once = {"table_seconds": clock() - start, "state_pairs": distances["table"].size}
        ids = cell_ids(entry["episodes"], distances)
        episodes = [episode[k:] for k in range(_COPIES) for episode in ids][:most]
        start = clock()
        similarities = prepared_kernel(episodes, distances["table"], sigma, band, threads=1)
        similarities(np.arange(min(_WARM_UP, len(episodes))))  # which converts the weights too
        once["weights_seconds"], rows = clock() - start, []
        for n in sample_sizes(len(episodes)):
            start = clock()
            similarities(np.arange(n))
            rows.append({**identity(entry), "n": n, "seconds": clock() - start, **once})
        return rows

    sets = papers_sets(populations)
    timed({**sets[0], "episodes": sets[0]["episodes"][: _LOADING // _COPIES]})
    return [row for entry in sets for row in timed(entry)]
