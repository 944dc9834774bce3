"""The whole of `tvs score --report`, beside a process that only loads the file with numpy."""

from common import TVS, loading, maze_paths, process, publish

# isort: split
import tempfile
from pathlib import Path

import numpy as np

ROUNDS = 3


def gaits(count: int, steps: int = 1000, joints: int = 17) -> list[np.ndarray]:
    """Three noisy gaits, each episode at a phase of its own."""
    rng = np.random.default_rng(0)
    periods, lags = [20, 31, 47], rng.uniform(0, 2 * np.pi, (3, joints))
    phases = 2 * np.pi * (np.arange(steps)[:, None] + rng.uniform(0, 50, (count, 1, 1)))
    return [
        np.sin(phase / periods[k % 3] + lags[k % 3]) + rng.normal(0, 0.1, (steps, joints))
        for k, phase in enumerate(phases)
    ]


def best(*command: object) -> dict[str, float]:
    """The first round may have to compile."""
    return min((process(*command)[0] for _ in range(ROUNDS)), key=lambda cost: cost["seconds"])


def main() -> None:
    cases = {
        "256 routes of 240 steps": lambda: maze_paths(256),
        "2,560 routes of 240 steps": lambda: maze_paths(2560),
        "256 gaits of 1,000 steps in 17 dimensions": lambda: gaits(256),
    }
    rows: list[dict[str, object]] = []
    with tempfile.TemporaryDirectory() as folder:
        for name, episodes in cases.items():
            np.savez(path := Path(folder, "episodes.npz"), *episodes())
            ours = best(TVS, "score", path, "--report", path.with_suffix(".html"))
            peer = best(*loading(path))["seconds"]
            rows.append({"run": name, **ours, "times_loading": ours["seconds"] / peer})
    publish("command", rows)


if __name__ == "__main__":
    main()
