"""The whole `score` call against tslearn and aeon, per pair of episodes, in one run."""

from common import maze_paths, on_grid, publish, seconds

# isort: split
from collections.abc import Callable
from functools import partial

import numpy as np
from aeon.distances import soft_dtw_pairwise_distance
from numba import njit
from tslearn.metrics import cdist_gak

import temporal_vendi as tv
from temporal_vendi.gak.lanes import LANES, multiply_add, splat, store

SIGMA = 300.0
ROUNDS = 6


@njit
def multiply_adds(rounds: int, out: np.ndarray) -> None:
    """Seven independent chains: the most that AVX2's registers hold."""
    k = splat(0.5)
    a, b, c, d = splat(2.0), splat(3.0), splat(4.0), splat(5.0)
    e, f, g = splat(6.0), splat(7.0), splat(8.0)
    for _ in range(rounds):
        a, b, c = multiply_add(a, k, k), multiply_add(b, k, k), multiply_add(c, k, k)
        d, e, f = multiply_add(d, k, k), multiply_add(e, k, k), multiply_add(f, k, k)
        g = multiply_add(g, k, k)
    for index, value in enumerate((a, b, c, d, e, f, g)):
        store(out, index, value)


def cells_per_pair(paths: list[np.ndarray], band: float) -> float:
    lengths = [len(path) for path in paths[:48]]
    gaps = np.abs(np.subtract.outer(np.arange(max(lengths)), np.arange(max(lengths))))
    return float(
        np.mean([(gaps[:a, :b] <= band * max(a, b)).sum() for a in lengths for b in lengths])
    )


def modes_cost(count: int, length: int, by_table: bool) -> dict[str, object]:
    """The default distance finds the modes while it scores, which leaves only their stability."""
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


def main() -> None:
    paths = maze_paths(1024)
    coarse, fine = on_grid(paths, 0.25), on_grid(paths, 0.1)
    few = paths[:32]
    score = partial(tv.score, sigma=SIGMA, threads=1, progress=False)
    usual = f"score, table of {len(coarse[1]):,} states"
    # name: episodes, band, and the call. tslearn also computes each episode with itself.
    runs: dict[str, tuple[int, float, Callable[[], object]]] = {
        "tslearn cdist_gak": (33, 1, lambda: cdist_gak(few, sigma=SIGMA)),
        "aeon soft-DTW, banded": (
            32,
            0.2,
            lambda: soft_dtw_pairwise_distance([p.T for p in few], window=0.2),
        ),
        usual: (1024, 0.2, lambda: score(*coarse)),
        f"{usual}, 256 episodes": (256, 0.2, lambda: score(coarse[0][:256], coarse[1])),
        f"{usual}, two threads": (1024, 0.2, lambda: score(*coarse, threads=2)),
        f"{usual}, unbanded": (1024, 1, lambda: score(*coarse, band=None)),
        f"score, table of {len(fine[1]):,} states": (1024, 0.2, lambda: score(*fine)),
        "score, graph and sigma fitted": (1024, 0.2, lambda: score(paths, "graph", sigma=None)),
        "score, Euclidean, no table": (64, 0.2, lambda: score(paths[:64], "euclidean")),
        "log_gak, every pair underflows": (
            32,
            0.2,
            lambda: tv.log_gak(coarse[0][:32], coarse[1], 1e-4, threads=1),
        ),
    }
    # Rounds are interleaved and the best is kept, so a busy neighbour slows all rows or none.
    times = np.min([[seconds(work) for *_, work in runs.values()] for _ in range(ROUNDS)], axis=0)
    per_pair = times / [n * (n - 1) / 2 for n, *_ in runs.values()]
    rows: list[dict[str, object]] = [
        {
            "run": name,
            "us_per_pair": 1e6 * time,
            "ns_per_cell": 1e9 * time / cells_per_pair(paths, band),
            "times_tslearn": per_pair[0] / time,
            "times_aeon": per_pair[1] / time,
        }
        for (name, (_, band, _)), time in zip(runs.items(), per_pair, strict=True)
    ]
    peak = min(seconds(lambda: multiply_adds(10**7, np.empty(7 * LANES))) for _ in range(ROUNDS))
    limit = 1e9 * 2 * peak / (7 * 10**7 * LANES)
    rows.append({"run": "the core's limit: two multiply-adds a cell", "ns_per_cell": limit})
    publish("speed", rows)
    sizes = [(64, 40), (256, 240), (1024, 240), (5000, 40)]
    publish("modes", [modes_cost(*size, table) for table in (False, True) for size in sizes])


if __name__ == "__main__":
    main()
