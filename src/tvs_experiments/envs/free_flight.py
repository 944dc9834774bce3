"""MuJoCo's Euler step for a ball that touches no wall, which is most steps, without its cost."""

import numpy as np
from numba import njit


@njit(cache=True)
def fly(
    position: np.ndarray,
    velocity: np.ndarray,
    action: np.ndarray,
    walkable: np.ndarray,
    constants: tuple[float, ...],
    path: np.ndarray,
    done: int,
) -> int:
    """Fill (T, 2) `path` from row `done`, until a wall is near, and return the next row.

    The (2,) position and velocity change in place. Near a wall, the velocity is left limited.
    """
    timestep, gear, damping, mass, speed_limit, clearance = constants
    height, width = walkable.shape
    for step in range(done, len(path)):
        for axis in range(2):
            velocity[axis] = min(max(velocity[axis], -speed_limit), speed_limit)
        for down in (-clearance, clearance):
            for right in (-clearance, clearance):
                row, column = height / 2 - position[1] + down, width / 2 + position[0] + right
                if not walkable[int(row), int(column)]:
                    return step
        for axis in range(2):
            force = gear * min(max(action[axis], -1.0), 1.0) - damping * velocity[axis]
            velocity[axis] += timestep * force / (mass + timestep * damping)
            position[axis] += timestep * velocity[axis]
        path[step] = position
    return len(path)
