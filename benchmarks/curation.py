"""How many rare behaviours `select` covers, beside as many random picks.

Given a folder of labelled npz files, it measures those and publishes nothing.
"""

from common import maze_paths, publish, show

# isort: split
import time
from pathlib import Path
from sys import argv

import numpy as np
from labelled_sets import Labelled, generate, read

import temporal_vendi as tv

SEED, DRAWS, RARE = 2029, 5, 2


def covered(data: Labelled, rng: np.random.Generator) -> dict[str, float]:
    """One behaviour keeps all its episodes and the others two each. There is a pick for each."""
    episodes, labels = data
    names = rng.permutation(np.unique(labels))[:8]
    by_label = [rng.permutation(np.flatnonzero(labels == name)) for name in names]
    pool = np.concatenate([by_label[0], *(members[:RARE] for members in by_label[1:])])
    return shares([episodes[k] for k in pool], labels[pool], len(names), rng)


def shares(
    episodes: list[np.ndarray], labels: np.ndarray, n: int, rng: np.random.Generator
) -> dict[str, float]:
    start = time.perf_counter()
    picks = tv.select(episodes, n, progress=False)
    seconds, kinds = time.perf_counter() - start, len(set(labels))
    random = [len(set(rng.choice(labels, n, replace=False))) for _ in range(1000)]
    return {
        "episodes": len(episodes),
        "picks": n,
        "select": len(set(labels[picks])) / kinds,
        "random": float(np.mean(random)) / kinds,
        "seconds": seconds,
    }


def many(n: int, rng: np.random.Generator) -> dict[str, float]:
    """10,000 paths, in which six of the eight routes are taken ten times each."""
    paths = maze_paths(44_000, 60)
    lanes = np.array([[path[len(path) // 3, 0], path[2 * len(path) // 3, 0]] for path in paths])
    labels = (np.abs(lanes) > 2) @ [1, 2] + 4 * (lanes[:, 0] > 0)
    counts = [4970, 10, 10, 10, 10, 10, 10, 4970]
    pool = np.concatenate([np.flatnonzero(labels == k)[:count] for k, count in enumerate(counts)])
    return shares([paths[k] for k in pool], labels[pool], n, rng)


def main() -> None:
    rng, rows = np.random.default_rng(SEED), []
    given = {
        path.stem: read(path) for name in argv[1:] for path in sorted(Path(name).glob("*.npz"))
    }
    for name, data in (given or generate(SEED)).items():
        draws = [covered(data, rng) for _ in range(DRAWS)]
        rows.append({"set": name} | {k: np.mean([draw[k] for draw in draws]) for k in draws[0]})
    if argv[1:]:
        show("curation", rows)
    else:
        publish("curation", rows + [{"set": "many paths"} | many(n, rng) for n in (8, 100)])


if __name__ == "__main__":
    main()
