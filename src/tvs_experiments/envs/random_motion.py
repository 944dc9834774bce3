"""Random rollouts in the PointMaze."""

import numpy as np

from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.point_maze import Balls


def random_paths(
    layout: Layout, count: int, steps: int, hold: int, anywhere: bool, rng: np.random.Generator
) -> list[np.ndarray]:
    """(steps + 1, 2) paths under random actions, each held for `hold` steps.

    From the start, actions are uniform. With `anywhere`, paths start all over the maze and push
    at full force, so that they show the top speed in every direction.
    """
    balls = Balls(layout, count)
    free = layout.to_xy(np.argwhere(layout.walkable))
    margin = 0.5 - balls.radius
    for ball in range(count):
        scattered = rng.choice(free) + rng.uniform(-margin, margin, 2)
        balls.place(ball, scattered if anywhere else balls.noisy_start(rng))
    parts = [balls.states()[:, None, :2]]
    for done in range(0, steps, hold):
        actions = rng.uniform(-1, 1, (count, 2))
        parts.append(
            balls.advance(np.sign(actions) if anywhere else actions, min(hold, steps - done))
        )
    return list(np.concatenate(parts, axis=1))
