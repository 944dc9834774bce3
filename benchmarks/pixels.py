"""`tvs score --report` on 64 episodes of 200 frames of Atari's size, beside only loading them."""

from common import publish

# isort: split
import json
import os
import subprocess
import sys
import tempfile
import time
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


def measured(*arguments: object) -> tuple[dict[str, object], bytes]:
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, arguments)), stdout=subprocess.PIPE) as process:
        output, usage = process.stdout.read(), os.wait4(process.pid, 0)[2]
    return {"seconds": time.perf_counter() - start, "peak_mb": usage.ru_maxrss // 1024}, output


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "frames.npz"))
        code = "import numpy, sys; dict(numpy.load(sys.argv[1]))"
        peer = measured(sys.executable, "-c", code, path)[0]
        tvs = Path(sys.executable).with_name("tvs")
        command = tvs, "score", path, "--json", "--report", path.with_suffix(".html")
        measured(*command)  # compiles
        ours, output = measured(*command)
    modes = len(json.loads(output)["modes"])
    publish("pixels", [{"call": "numpy.load"} | peer, {"call": "tvs", "modes": modes} | ours])


if __name__ == "__main__":
    main()
