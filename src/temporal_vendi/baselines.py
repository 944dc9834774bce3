"""The other diversity metrics of the paper's Table 1."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from temporal_vendi.checks import check_positive
from temporal_vendi.distances.base import encode_episodes, symmetrised
from temporal_vendi.distances.coarse import round_states
from temporal_vendi.distances.resolve import DistanceLike, resolve_distance
from temporal_vendi.episodes import Trajectories, as_episodes, distinct_states
from temporal_vendi.extras import require

_DVD_STATES = 20


def coverage(trajectories: Trajectories, resolution: float | None = None) -> int:
    """How many different states, or cells of a grid with this spacing, were visited."""
    return len(_visits(trajectories, resolution))


def state_entropy(trajectories: Trajectories, resolution: float | None = None) -> float:
    """The entropy of the occupancy measure, in nats."""
    visits = _visits(trajectories, resolution)
    return float(_entropy(visits / visits.sum()))


def policy_entropy(probabilities: ArrayLike) -> float:
    """The mean entropy, in nats, of (n, A) action probabilities at n visited states."""
    return float(_entropy(_distributions(probabilities, 2)).mean())


def pairwise_dtw(trajectories: Trajectories, distance: DistanceLike = "euclidean") -> float:
    """The mean, over pairs of episodes, of the summed distance along their best alignment."""
    episodes = as_episodes(trajectories)
    if len(episodes) < 2:
        raise ValueError("pairwise DTW needs at least two episodes")
    measure = resolve_distance(distance, episodes, 0)
    distinct, index = encode_episodes(episodes, measure).distinct()
    counts = np.bincount(index)
    total = sum(
        counts[i] * counts[j] * _dtw(symmetrised(measure, distinct[i], distinct[j]))
        for i in range(len(distinct))
        for j in range(i)
    )
    return float(2 * total / (len(episodes) * (len(episodes) - 1)))


def diayn_accuracy(trajectories: Trajectories, skills: ArrayLike, seed: int = 0) -> float:
    """How often a classifier names an episode's skill from one state, on held-out episodes.

    Skills count equally, so chance is 1 / (number of skills).
    """
    forest = require("sklearn.ensemble", "baselines").RandomForestClassifier(50, random_state=seed)
    episodes = as_episodes(trajectories)
    _, labels, sizes = np.unique(np.asarray(skills), return_inverse=True, return_counts=True)
    if labels.shape != (len(episodes),) or len(sizes) < 2 or sizes.min() < 2:
        raise ValueError("skills needs a label an episode: two or more skills, each at least twice")
    held_out, rng = np.zeros(len(episodes), bool), np.random.default_rng(seed)
    for skill in range(len(sizes)):
        held_out[rng.permutation(np.flatnonzero(labels == skill))[::2]] = True
    states = episodes.states.reshape(len(episodes.states), -1)
    labels, held_out = np.repeat(labels, episodes.lengths), np.repeat(held_out, episodes.lengths)
    guesses = forest.fit(states[~held_out], labels[~held_out]).predict(states[held_out])
    truth = labels[held_out]
    return float((np.bincount(truth, guesses == truth) / np.bincount(truth)).mean())


def snd(policies: ArrayLike, stds: ArrayLike | None = None) -> float:
    """System Neural Diversity: the mean Wasserstein distance over pairs of policies and states.

    policies: (M, n, A) action probabilities at n shared states, with a cost of 1 between different
    actions; or, with `stds` of the same shape, the means of diagonal Gaussians.
    """
    if stds is None:
        points, order = _distributions(policies, 3) / 2, 1
    else:
        points, order = np.concatenate([_finite(policies, 3), _finite(stds, 3)], axis=2), 2
    if len(points) < 2:
        raise ValueError("SND needs at least two policies")
    pairs = [(i, j) for i in range(len(points)) for j in range(i)]
    return float(np.mean([np.linalg.norm(points[i] - points[j], order, axis=1) for i, j in pairs]))


def dvd(actions: ArrayLike, length_scale: float = 1.0, seed: int = 0) -> float:
    """Diversity via Determinants: the determinant of an RBF kernel on behaviour embeddings.

    actions: (M, n, A) each policy's actions or action probabilities at n shared states, of which
    20 are drawn at random.
    """
    check_positive("length_scale", length_scale)
    values = _finite(actions, 3)
    drawn = np.random.default_rng(seed).permutation(values.shape[1])[:_DVD_STATES]
    embeddings = values[:, drawn].reshape(len(values), -1)
    squares = ((embeddings[:, None] - embeddings) ** 2).sum(axis=2)
    return max(0.0, float(np.linalg.det(np.exp(-squares / (2 * length_scale**2)))))


def _visits(trajectories: Trajectories, resolution: float | None) -> np.ndarray:
    states = as_episodes(trajectories).states
    cells = states if resolution is None else round_states(states, resolution)
    return np.bincount(distinct_states(cells)[1])


def _entropy(probabilities: np.ndarray) -> np.ndarray:
    return (probabilities * np.log(1 / np.maximum(probabilities, 1e-300))).sum(axis=-1)


def _finite(values: ArrayLike, dimensions: int) -> np.ndarray:
    array = np.asarray(values, np.float64)
    if array.ndim != dimensions or not array.size or not np.isfinite(array).all():
        raise ValueError(f"expected finite values in {dimensions} dimensions, not {array.shape}")
    return array


def _distributions(values: ArrayLike, dimensions: int) -> np.ndarray:
    array = _finite(values, dimensions)
    if array.min() < 0 or not np.allclose(array.sum(axis=-1), 1, atol=1e-4):
        raise ValueError("action probabilities must be non-negative and sum to 1")
    return array


@njit(nogil=True, cache=True)
def _dtw(costs: np.ndarray) -> float:
    front = np.full(costs.shape[1] + 1, np.inf)
    front[0] = 0.0
    for row in costs:
        corner, front[0] = front[0], np.inf
        for j, cost in enumerate(row):
            corner, front[j + 1] = front[j + 1], cost + min(corner, front[j], front[j + 1])
    return front[-1]
