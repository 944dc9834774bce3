"""A learned time-to-reach: an MLP encoder under an interval quasimetric embedding (IQE) head.

Only fitting needs torch.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from temporal_vendi.distances.base import Distance, check_width
from temporal_vendi.episodes import Trajectories, as_episodes, distinct_states
from temporal_vendi.extras import require

COMPONENTS = 8
INTERVALS = 8  # a component
_BLOCK = 1024  # targets at a time, so that their latents stay in the cache


class Quasimetric(Distance):
    """layers: (weight (out, in), bias (out,)) pairs with ReLU between, from states to latents.

    The distance is `max_weight * max + (1 - max_weight) * mean` over the components.
    """

    def __init__(self, layers: Sequence[tuple[np.ndarray, np.ndarray]], max_weight: float) -> None:
        self.layers, self.max_weight = list(layers), float(max_weight)

    @classmethod
    def fit(
        cls,
        trajectories: Trajectories,
        *,
        steps: int = 15_000,
        reversible: bool = True,
        horizon: float | None = None,
        tolerance: float = 0.05,
        seed: int = 0,
        device: str | None = None,
        progress: bool | None = None,
    ) -> Quasimetric:
        """Fit by QRL on the transitions in (T, d) episodes; a lone transition is a (2, d) episode.

        reversible: assume that every step can be taken back. Without that, the data must itself
            move in all directions, or the way back is unconstrained and comes out far too long.
        horizon: about the largest distance, in steps; by default the median episode length.
        tolerance: by how much, in root mean square, an observed step may exceed 1.
        device: a torch device; by default CUDA when there is one.
        """
        require("torch", "quasimetric")
        from temporal_vendi.distances.qrl import train

        episodes = as_episodes(trajectories)
        return cls(*train(episodes, steps, reversible, horizon, tolerance, seed, device, progress))

    def encode(self, states: np.ndarray) -> np.ndarray:
        """(n, COMPONENTS * INTERVALS) latents."""
        states = check_width(states, self.layers[0][0].shape[1], "this quasimetric")
        # Equal states share one forward pass, so that they lie at a distance of exactly 0.
        distinct, index = distinct_states(states.astype(np.float64))
        starts = range(0, len(distinct), 4096)
        return np.concatenate([self._forward(distinct[k : k + 4096]) for k in starts])[index]

    def _forward(self, values: np.ndarray) -> np.ndarray:
        for weight, bias in self.layers[:-1]:
            values = np.maximum(values @ weight.T + bias, 0)
        weight, bias = self.layers[-1]
        return (values @ weight.T + bias).astype(np.float32)

    def between(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        sources = a.astype(np.float32).reshape(len(a), COMPONENTS, INTERVALS)
        order = np.argsort(sources, axis=2)
        rows = (order + INTERVALS * np.arange(COMPONENTS)[:, None]).astype(np.uint64)
        starts = np.take_along_axis(sources, order, axis=2)
        return _iqe(starts, rows, np.ascontiguousarray(b, np.float32), self.max_weight)


@njit(nogil=True, cache=True, fastmath={"nnan", "nsz"})  # lets max compile to one instruction
def _iqe(starts: np.ndarray, rows: np.ndarray, targets: np.ndarray, weight: float) -> np.ndarray:
    """A component's distance is the length of the union of its intervals [u_k, max(u_k, v_k)].

    starts: (A, COMPONENTS, INTERVALS) each u, sorted. rows: the same shape, where each u came
    from in the latent. targets: (B, COMPONENTS * INTERVALS) each v.
    """
    out = np.empty((len(starts), len(targets)), np.float32)
    ends = np.zeros((COMPONENTS * INTERVALS, _BLOCK + 16), np.float32)  # rows in unlike cache sets
    largest, total = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    for first in range(0, len(targets), _BLOCK):
        count = min(_BLOCK, len(targets) - first)
        for b in range(count):
            for k in range(COMPONENTS * INTERVALS):
                ends[k, b] = targets[first + b, k]
        for a in range(len(starts)):
            for b in range(count):
                largest[b] = total[b] = 0
            for c in range(COMPONENTS):
                # Unrolled by hand: only then does the loop over targets vectorise.
                u0, u1, u2, u3, u4, u5, u6, u7 = starts[a, c]
                r0, r1, r2, r3, r4, r5, r6, r7 = rows[a, c]
                for b in range(count):
                    reach, length = _cover(u0, np.float32(0), u0, ends[r0, b])
                    reach, length = _cover(reach, length, u1, ends[r1, b])
                    reach, length = _cover(reach, length, u2, ends[r2, b])
                    reach, length = _cover(reach, length, u3, ends[r3, b])
                    reach, length = _cover(reach, length, u4, ends[r4, b])
                    reach, length = _cover(reach, length, u5, ends[r5, b])
                    reach, length = _cover(reach, length, u6, ends[r6, b])
                    reach, length = _cover(reach, length, u7, ends[r7, b])
                    largest[b] = max(largest[b], length)
                    total[b] += length
            for b in range(count):
                mixed = weight * largest[b] + (1 - weight) / COMPONENTS * total[b]
                out[a, np.uint64(first + b)] = mixed
    return out


@njit(inline="always")
def _cover(reach: Any, length: Any, u: Any, v: Any) -> tuple[Any, Any]:
    start = max(reach, u)
    end = max(start, v)
    return end, length + (end - start)
