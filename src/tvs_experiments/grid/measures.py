"""Every diversity metric of the paper's Table 1, for a population of grid policies."""

from typing import Any, NamedTuple

import numpy as np

import temporal_vendi as tv
from temporal_vendi import baselines
from tvs_experiments.envs.grid_maze import PICK_UP
from tvs_experiments.grid.agents import Sampler

_SINGULAR = 1e-12  # the root of a determinant's rounding error would not be small


class Played(NamedTuple):
    """policies: (M, S, A). For each episode: its policy, (T, 2) cells and (T - 1,) state ids."""

    policies: np.ndarray
    skills: np.ndarray
    paths: list[np.ndarray]
    visited: list[list[int]]


def play(
    solved: dict[str, Any],
    policies: list[str],
    count: int,
    rng: np.random.Generator,
    noise: float = 0.0,
    pause: float = 0.0,
) -> Played:
    """The policies take turns. `noise` is the chance of a random action. Only the last pauses."""
    tables = np.array([solved["policies"][name] for name in policies])
    uniform = np.full(PICK_UP + 1, 1 / (PICK_UP + 1))
    tables[tables.sum(axis=2) == 0] = uniform  # states from which its route has no way on
    tables += noise * (uniform - tables)
    tables[-1] += pause * (np.eye(PICK_UP + 1)[PICK_UP] - tables[-1])
    sampler = Sampler(solved, dict(enumerate(tables)), 10_000)
    skills = np.arange(count) % len(tables)
    runs = [sampler.episode(skill, rng) for skill in skills]
    cells = solved["states"][:, :2].astype(np.int16)
    return Played(tables, skills, [cells[run] for run in runs], [run[:-1] for run in runs])


def measure(
    played: Played, distance: tv.Distance, sigma: float | None, band: float | None, q: float
) -> tuple[dict[str, float], float]:
    """The metrics, and the sigma."""
    policies, skills, paths, visited = played
    acted = np.concatenate([policies[k, states] for k, states in zip(skills, visited, strict=True)])
    shared, count = policies[:, np.concatenate(visited)], len(policies)
    kept = tv.score(paths, distance, sigma, band, q)
    accuracy = baselines.diayn_accuracy(paths, skills) if count > 1 else 1.0
    determinant = baselines.dvd(shared)
    values = {
        "policy_entropy": baselines.policy_entropy(acted),
        "state_entropy": baselines.state_entropy(paths),
        "coverage": baselines.coverage(paths),
        "pairwise_dtw": baselines.pairwise_dtw([path.astype(float) for path in paths]),
        "dtw_time_to_reach": baselines.pairwise_dtw(paths, distance),
        # Chance accuracy and a determinant both fall with each added policy. Corrected for that,
        # each is `count` if the policies are wholly different.
        "diayn_accuracy": accuracy,
        "diayn_skills": count * accuracy,
        "snd": baselines.snd(shared) if count > 1 else 0.0,
        "dvd": determinant,
        "dvd_policies": count * determinant ** (1 / count) * (determinant > _SINGULAR),
        "tvs": kept.value,
        "tvs_timing_ignored": tv.score(paths, distance, kept.sigma, band, q, timing="ignore").value,
    }
    return values, kept.sigma
