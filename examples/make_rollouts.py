"""Writes rollouts.csv: synthetic episodes that pass an obstacle on the left, right or far right."""

from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)
lines = ["episode,step,x,y"]
for episode in range(64):
    bend = rng.choice([-3.0, 3.0, 7.0], p=[0.5, 0.3, 0.2])
    progress = np.linspace(0, 1, rng.integers(38, 42))
    path = np.column_stack([bend * np.sin(np.pi * progress), 10 * progress])
    path += rng.normal(0, 0.04, path.shape)
    lines += [f"{episode},{step},{x:.3f},{y:.3f}" for step, (x, y) in enumerate(path)]
Path(__file__).with_name("rollouts.csv").write_text("\n".join(lines) + "\n")
