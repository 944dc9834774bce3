"""An archive's novelty beside a score of it, its memory after many adds, and the example."""

from common import apart, embedded, maze_paths, on_grid, peak_mb, publish, seconds

# isort: split
import pickle
import runpy
from functools import partial
from pathlib import Path

import numpy as np

import temporal_vendi as tv

LENGTH, QUERIES = 100, 16
ADDS = 500, 2_000, 4_000
SEEDS = range(100, 112)  # the example's settings were chosen on 0 to 3
KINDS = {
    "plane": lambda paths: paths,
    "17 dimensions": partial(embedded, width=17),
    "state ids": lambda paths: on_grid(paths, 0.4)[0],
}


def speed(kind: str, count: int) -> dict[str, object]:
    """The best of three interleaved rounds. The first one also compiles."""
    episodes = KINDS[kind](maze_paths(count + QUERIES, LENGTH))
    members, queries = episodes[:count], episodes[count:]
    archive = tv.Archive(members)
    calls = lambda: tv.score(members, threads=1).value, lambda: list(map(archive.novelty, queries))
    score, novelty = 1000 * np.min([list(map(seconds, calls)) for _ in range(3)], axis=0)
    row = {"states": kind, "episodes": count, "score_ms": score, "novelty_ms": novelty / QUERIES}
    return row | {"ratio": novelty / QUERIES / score}


def memory() -> list[dict[str, object]]:
    archive, rows = tv.Archive(maze_paths(32, LENGTH)), []

    def add(seeds: range) -> None:
        for seed in seeds:
            archive.add(maze_paths(1, LENGTH, 1 + seed)[0])

    for done, adds in zip((0, *ADDS), ADDS, strict=False):
        taken = 1000 * seconds(partial(add, range(done, adds))) / (adds - done)
        size = len(pickle.dumps(archive)) / 1024
        rows.append({"adds": adds, "pickled_kb": size, "peak_mb": peak_mb(), "add_ms": taken})
    return rows


def routes() -> list[dict[str, object]]:
    example = runpy.run_path(str(Path(__file__).parent.parent / "examples/second_route.py"))
    return [
        {"seed": seed, "agent": agent} | example["shares"](episodes)
        for seed in SEEDS
        for agent, episodes in example["with_and_without"](seed).items()
    ]


if __name__ == "__main__":
    publish("novelty_memory", apart(memory))
    publish("novelty_speed", [speed(kind, count) for kind in KINDS for count in (32, 256, 2048)])
    publish("novelty_routes", routes())
