"""`tvs score --report` on 64 episodes of 200 frames of Atari's size, beside only loading them."""

from common import TVS, loading, process, publish

# isort: split
import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np

EPISODES, STEPS, SHAPE = 64, 200, (210, 160, 3)


def write(path: Path) -> None:
    """A sprite crosses a textured screen by one of three routes."""
    rng, t = np.random.default_rng(0), np.linspace(0, 1, STEPS)
    background = rng.integers(0, 90, SHAPE, np.uint8)
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(EPISODES):
            frames = np.repeat(background[None], STEPS, 0)
            sideways = 75 + 55 * (number % 3 - 1) * np.sin(np.pi * t) + rng.normal(0, 1.5, STEPS)
            for frame, x, y in zip(
                frames, sideways.astype(int), (195 * t).astype(int), strict=True
            ):
                frame[y : y + 12, x : x + 10] = 255, 220, 40
            with archive.open(f"arr_{number}.npy", "w") as file:
                np.save(file, frames)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "frames.npz"))
        peer = process(*loading(path))[0]
        command = TVS, "score", path, "--json", "--report", path.with_suffix(".html")
        process(*command)  # compiles
        ours, output = process(*command)
    modes = len(json.loads(output)["modes"])
    publish("pixels", [{"call": "numpy.load"} | peer, {"call": "tvs", "modes": modes} | ours])


if __name__ == "__main__":
    main()
