"""At N=64: how often the 95% interval covers the truth, and `compare` finds a difference."""

from common import maze_paths, on_grid, publish

# isort: split
import numpy as np

import temporal_vendi as tv
from temporal_vendi.metric.intervals import matrix_overlap

N, TRIALS, COMPARISONS = 64, 4000, 300


def coverage(name: str, similarity: np.ndarray, shares: np.ndarray) -> dict[str, object]:
    """The policy draws from a finite set of episodes, so its true score is known exactly."""
    rng, truth = np.random.default_rng(0), 1 / (shares @ similarity**2 @ shares)
    samples = []
    for _ in range(TRIALS):
        rows, counts = np.unique(rng.choice(len(shares), N, p=shares), return_counts=True)
        samples.append(
            matrix_overlap(similarity[np.ix_(rows, rows)], np.arange(len(rows)).repeat(counts))
        )
    low, high = np.array([sample.interval for sample in samples]).T
    return {
        "policy": name,
        "truth": truth,
        "mean_tvs": np.mean([N / (1 + (N - 1) * sample.mean) for sample in samples]),
        "mean_estimate": np.mean([sample.estimate for sample in samples]),
        "median_low": np.median(low),
        "median_high": np.median(high),
        "coverage": np.mean((low <= truth) & (truth <= high)),
    }


def spokes(shares: list[float], rng: np.random.Generator) -> list[np.ndarray]:
    """Noisy episodes along four spokes from one start."""
    t = np.linspace(0, 1, 24)[:, None]
    angles = rng.choice(4, N, p=shares) * np.pi / 2 + 0.4
    return [t * [np.cos(a), np.sin(a)] + rng.normal(0, 0.015, (24, 2)) for a in angles]


def rejections(name: str, a: list[float], b: list[float]) -> dict[str, object]:
    rng = np.random.default_rng(0)
    pairs = [tv.compare([spokes(a, rng), spokes(b, rng)]).pairs[0] for _ in range(COMPARISONS)]
    return {"sets": name, "share_with_p_below_0.05": np.mean([p.p_value < 0.05 for p in pairs])}


def main() -> None:
    modes = {
        "2 equal modes": [0.5] * 2,
        "8 equal modes": [1 / 8] * 8,
        "32 equal modes": [1 / 32] * 32,
        "modes of 70, 20 and 10%": [0.7, 0.2, 0.1],
        "a rare mode of 3%": [0.97, 0.03],
    }
    rows = [coverage(name, np.eye(len(shares)), np.array(shares)) for name, shares in modes.items()]
    episodes, table = on_grid(maze_paths(1000, 60), 0.25)
    for sigma in (15, 75, 400):
        graded = tv.score(episodes, table, sigma).similarity
        rows.append(coverage(f"8 overlapping routes, sigma {sigma}", graded, np.full(1000, 1e-3)))
    publish("coverage", rows)
    publish(
        "comparison",
        [
            rejections("equal: the same single route", [1, 0, 0, 0], [1, 0, 0, 0]),
            rejections("equal: another single route", [1, 0, 0, 0], [0, 0, 1, 0]),
            rejections("equal: two routes, and two others", [0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5]),
            rejections("equal: 75/25, on other routes", [0.75, 0.25, 0, 0], [0, 0, 0.75, 0.25]),
            rejections("unequal: 2 routes and 3", [0.5, 0.5, 0, 0], [1 / 3, 1 / 3, 1 / 3, 0]),
        ],
    )


if __name__ == "__main__":
    main()
