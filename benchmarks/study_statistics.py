"""How often the test across seeds is wrong, and grouped or weighted intervals cover the truth."""

from common import maze_paths, on_grid, publish

# isort: split
from collections.abc import Callable
from functools import partial

import numpy as np

import temporal_vendi as tv

TRIALS, EPISODES, ROUTES = 1000, 32, 8
APART = 99 * (1 - np.eye(ROUTES))

Training = Callable[[np.random.Generator], np.ndarray]  # a seed's share of each route


def evenly(count: int) -> np.ndarray:
    return (np.arange(ROUTES) < count) / count


TRAININGS: dict[str, Training] = {
    "1 to 4 routes": lambda rng: evenly(rng.integers(1, 5)),
    "1 or 2 routes": lambda rng: evenly(rng.integers(1, 3)),
    "1 route, and 4 in a fifth of the seeds": lambda rng: evenly(4 if rng.random() < 0.2 else 1),
    "uneven shares of 8 routes": lambda rng: rng.dirichlet(np.full(ROUTES, 0.5)),
}


def played(shares: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    return [np.full(2, route) for route in rng.choice(ROUTES, EPISODES, p=shares)]


def rejections(name: str, a: Training, b: Training, seeds: int) -> dict[str, object]:
    rng, across, pooled, labelled = np.random.default_rng(seeds), [], [], []
    for _ in range(TRIALS):
        runs = {
            k: [played(train(rng), rng) for _ in range(seeds)] for k, train in (("a", a), ("b", b))
        }
        across.append(tv.compare_methods(runs, APART, 1).pairs[0].p_value < 0.05)
        sets = [[episode for run in of_method for episode in run] for of_method in runs.values()]
        pooled.append(tv.compare(sets, APART, 1).pairs[0].p_value < 0.05)
        sets = [tv.Rollouts(s, labels={"seed": np.arange(seeds).repeat(EPISODES)}) for s in sets]
        labelled.append(tv.compare(sets, APART, 1).pairs[0].p_value < 0.05)
    rates = {"across": np.mean(across), "pooled": np.mean(pooled), "labelled": np.mean(labelled)}
    return {"methods": name, "seeds": seeds, **rates}


def interval_rows() -> list[dict[str, object]]:
    """The policy draws from a finite set of episodes, so its true score is known exactly."""
    episodes, table = on_grid(maze_paths(200, 30), 0.25)
    score, rng = partial(tv.score, distance=table, sigma=40), np.random.default_rng(0)
    squares = score(episodes).similarity ** 2

    def row(name: str, truth: float, draw: Callable[[], tv.Result]) -> dict[str, object]:
        low, high = np.array([draw().interval for _ in range(TRIALS)]).T
        return {"case": name, "truth": truth, "coverage": np.mean((low <= truth) & (truth <= high))}

    def grouped(count: int, size: int) -> dict[str, object]:
        pools = [rng.choice(len(episodes), rng.integers(1, 7)) for _ in range(count)]
        truth = 1 / np.mean([squares[np.ix_(pool, pool)].mean() for pool in pools])

        def draw() -> tv.Result:
            picks = np.concatenate([rng.choice(pool, size) for pool in pools])
            return score([episodes[k] for k in picks], groups=np.arange(count).repeat(size))

        return row(f"{count} groups of {size}", truth, draw)

    def weighted(name: str, weights: np.ndarray) -> dict[str, object]:
        def draw() -> tv.Result:
            picks = rng.choice(len(episodes), 64)
            return score([episodes[k] for k in picks], weights=weights[picks])

        return row(name, weights.sum() ** 2 / (weights @ squares @ weights), draw)

    return [
        *(grouped(count, size) for count, size in [(4, 16), (8, 8), (16, 4), (32, 2)]),
        weighted("64, of which half succeed", rng.integers(0, 2, len(episodes))),
        weighted("64 with log-normal weights", rng.lognormal(size=len(episodes))),
    ]


def main() -> None:
    cases = [(f"equal: {name}", train, train) for name, train in TRAININGS.items()]
    cases.append(
        (
            "unequal: 1 or 2 routes, and 3 or 4",
            TRAININGS["1 or 2 routes"],
            lambda rng: evenly(rng.integers(3, 5)),
        )
    )
    publish("seed_test", [rejections(*case, seeds) for case in cases for seeds in (3, 5, 10)])
    publish("grouped_coverage", interval_rows())


if __name__ == "__main__":
    main()
