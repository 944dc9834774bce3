"""What every GAK back end computes.

With a = sqrt(2) - 1 and w(i, j) = a * kappa(i, j), a back end runs

    G(i, j) = w(i, j) * (G(i-1, j) + G(i, j-1) + a * G(i-1, j-1)) + FLOOR,    G(-1, -1) = 1.

That is Eq. 2 times a^(T + T'). As 2a + a^2 = 1, no cell exceeds 1, and an error in one cell
reaches the result with a weight of at most 1. FLOOR keeps denormals, which are slow, out of the
loop and adds at most FLOOR a cell. So a result above TRUSTED is exact to rounding, and one below
it goes to the log-space path.
"""

import math
from typing import Protocol

import numpy as np

from temporal_vendi.core.episodes import Episodes

STEP_WEIGHT = math.sqrt(2) - 1
FLOOR = 1e-300
TRUSTED = 1e-275


class Backend(Protocol):
    def __call__(
        self,
        weights: np.ndarray,
        rows: Episodes,
        columns: Episodes,
        widths: np.ndarray,
        wanted: np.ndarray,
    ) -> np.ndarray:
        """G at the last cell of each wanted pair, as (R, C); other entries are undefined.

        weights: (B, A) w for B column states and A row states.
        rows, columns: R and C episodes of ids into `weights`.
        widths: (R,) each row's band half-width.
        wanted: (R, C) bool. A wanted column is at most `width` shorter than its row, never longer.
        """


def step_weights(distances: np.ndarray, sigma: float) -> np.ndarray:
    """Turn an array of distances into w, in place."""
    with np.errstate(over="ignore"):
        np.divide(distances, -sigma, out=distances)
    distances += math.log(STEP_WEIGHT)
    np.maximum(distances, math.log(FLOOR), out=distances)
    return np.exp(distances, out=distances)
