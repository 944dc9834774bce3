"""The whole `score` call against three peers, per pair of episodes, in one run."""

from common import embedded, maze_paths, on_grid, publish, seconds

# isort: split
from collections.abc import Callable
from functools import partial

import numpy as np
from aeon.distances import soft_dtw_pairwise_distance
from dtaidistance import dtw_ndim
from scipy.spatial.distance import cdist
from tslearn.metrics import cdist_gak

import temporal_vendi as tv

SIGMA = 300.0
ROUNDS = 3

Run = tuple[int, float, Callable[[], object]]  # episodes, band, and the call


def cells_per_pair(paths: list[np.ndarray], band: float) -> float:
    lengths = [len(path) for path in paths[:48]]
    gaps = np.abs(np.subtract.outer(np.arange(max(lengths)), np.arange(max(lengths))))
    return float(
        np.mean([(gaps[:a, :b] <= band * max(a, b)).sum() for a in lengths for b in lengths])
    )


def modes_cost(count: int, length: int, by_table: bool) -> dict[str, object]:
    paths = maze_paths(count, length)
    arguments = (*on_grid(paths, 0.25), SIGMA) if by_table else (paths,)

    def both() -> tuple[float, float]:
        results = []
        scoring = seconds(lambda: results.append(tv.score(*arguments, threads=1, progress=False)))
        return scoring, seconds(lambda: results[0].modes)

    scoring, modes = np.min([both() for _ in range(3)], axis=0)
    return {
        "distance": "table" if by_table else "default",
        "episodes": count,
        "steps": length,
        "score_seconds": scoring,
        "modes_seconds": modes,
        "modes_over_score": modes / scoring,
    }


def peers(paths: list[np.ndarray]) -> dict[str, Run]:
    few = [path.astype(float) for path in paths[:32]]
    columns = [path.T for path in few]
    return {
        # tslearn also computes each episode with itself, as if there were one more.
        "tslearn cdist_gak": (33, 1, lambda: cdist_gak(few, sigma=SIGMA)),
        "aeon soft-DTW": (32, 0.2, lambda: soft_dtw_pairwise_distance(columns, window=0.2)),
        "dtaidistance DTW": (
            32,
            0.2,
            lambda: dtw_ndim.distance_matrix_fast(few, window=49, parallel=False),
        ),
    }


def compared(paths: list[np.ndarray], ours: dict[str, Run]) -> list[dict[str, object]]:
    runs = peers(paths) | ours
    # Rounds are interleaved and the best is kept, so a busy neighbour slows all rows or none.
    times = np.min([[seconds(work) for *_, work in runs.values()] for _ in range(ROUNDS)], axis=0)
    per_pair = times / [n * (n - 1) / 2 for n, *_ in runs.values()]
    return [
        {
            "dimensions": paths[0].shape[1],
            "run": name,
            "episodes": count,
            "us_per_pair": 1e6 * time,
            "ns_per_cell": 1e9 * time / cells_per_pair(paths, band),
            "times_tslearn": per_pair[0] / time,
            "times_aeon": per_pair[1] / time,
            "times_dtaidistance": per_pair[2] / time,
        }
        for (name, (count, band, _)), time in zip(runs.items(), per_pair, strict=True)
    ]


def main() -> None:
    paths = maze_paths(1024)
    coarse, fine, wide = on_grid(paths, 0.25), on_grid(paths, 0.1), embedded(paths[:128], 17)
    score = partial(tv.score, sigma=SIGMA, threads=1, progress=False)
    learned = tv.Quasimetric.fit(paths[:128], steps=100)
    underflowing = partial(tv.log_gak, sigma=1e-4, threads=1)
    usual = f"table of {len(coarse[1]):,} states"
    in_the_plane: dict[str, Run] = {
        usual: (1024, 0.2, lambda: score(*coarse)),
        f"{usual}, 256 episodes": (256, 0.2, lambda: score(coarse[0][:256], coarse[1])),
        f"{usual}, two threads": (1024, 0.2, lambda: score(*coarse, threads=2)),
        f"{usual}, no band": (1024, 1, lambda: score(*coarse, band=None)),
        f"{usual}, float64": (1024, 0.2, lambda: score(*coarse, q=0.5)),
        f"table of {len(fine[1]):,} states": (1024, 0.2, lambda: score(*fine)),
        "graph and sigma fitted": (1024, 0.2, lambda: score(paths, "graph", sigma=None)),
        "Euclidean": (128, 0.2, lambda: score(paths[:128], "euclidean")),
        "quasimetric": (64, 0.2, lambda: score(paths[:64], learned, sigma=2e4)),
        "every pair underflows": (64, 0.2, lambda: underflowing(coarse[0][:64], coarse[1])),
    }
    in_17_dimensions: dict[str, Run] = {
        "Euclidean": (128, 0.2, lambda: score(wide, "euclidean")),
        "Euclidean, float64": (128, 0.2, lambda: score(wide, "euclidean", q=0.5)),
        "a function": (32, 0.2, lambda: score(wide[:32], cdist)),
    }
    publish("speed", compared(paths, in_the_plane) + compared(wide, in_17_dimensions))
    sizes = [(64, 40), (256, 240), (1024, 240), (5000, 40)]
    publish("modes", [modes_cost(*size, table) for table in (False, True) for size in sizes])


if __name__ == "__main__":
    main()
