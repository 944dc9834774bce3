"""The paper's Table 1, computed: which metric responds to which controlled change."""

from typing import Any

import numpy as np
import pandas as pd

import temporal_vendi as tv
from temporal_vendi import baselines
from tvs_experiments.envs.grid_maze import PICK_UP
from tvs_experiments.envs.layout import Layout
from tvs_experiments.grid.agents import Sampler, solve
from tvs_experiments.shared.seeding import stream

_CHANGE = 0.1  # a metric responds when it moves by more than this share


def compare_metrics(
    cases: dict[str, dict[str, Any]],
    mazes: dict[str, dict[str, Any]],
    episodes: int,
    temperature: float,
    sigma: float | None,
    band: float | None,
    q: float,
    seeds: list[int],
) -> pd.DataFrame:
    rows = []
    for name, case in cases.items():
        sides = {side: case[side] for side in ("before", "after")}
        solved = {
            side: solve(mazes[p["maze"]]["layout"], mazes[p["maze"]]["policies"], temperature)
            for side, p in sides.items()
        }
        for seed in seeds:
            kept = sigma  # or calibrated before the change, and kept after it
            for side, population in sides.items():
                rng = stream(seed, "table 1", name, side)
                values, kept = _measure(solved[side], population, episodes, kept, band, q, rng)
                facts = {"case": name, "should": case["should"], "side": side}
                rows += [{**facts, "metric": key, "value": value} for key, value in values.items()]
    table = pd.DataFrame(rows).pivot_table(
        "value", ["case", "should", "metric"], "side", sort=False
    )
    table = table.round(6).reset_index().rename_axis(columns=None)
    margin = _CHANGE * table.before
    moves = [table.after > table.before + margin, table.after < table.before - margin]
    table["response"] = np.select(moves, ["rise", "fall"], "stay")
    return table.assign(right=table.response == table.should)


def _measure(
    solved: dict[str, Any],
    population: dict[str, Any],
    count: int,
    sigma: float | None,
    band: float | None,
    q: float,
    rng: np.random.Generator,
) -> tuple[dict[str, float], float]:
    policies = np.array([solved["policies"][name] for name in population["policies"]])
    uniform = np.full(PICK_UP + 1, 1 / (PICK_UP + 1))
    policies[policies.sum(axis=2) == 0] = uniform  # states from which its route has no way on
    policies += population["noise"] * (uniform - policies)
    policies[-1] += population["pause"] * (np.eye(PICK_UP + 1)[PICK_UP] - policies[-1])
    sampler = Sampler(solved["layout"], solved["states"], dict(enumerate(policies)), 10_000)
    skills = np.arange(count) % len(policies)
    runs = [sampler.episode(skill, rng) for skill in skills]
    paths = [run[:, :2] for run in runs]
    number = {state: k for k, state in enumerate(map(tuple, solved["states"].tolist()))}
    visited = [[number[tuple(state)] for state in run[:-1].tolist()] for run in runs]
    own = np.concatenate([policies[k, states] for k, states in zip(skills, visited, strict=True)])
    shared = policies[:, np.concatenate(visited)]
    distance = tv.GridDistance(Layout(solved["layout"]).walkable)
    kept = tv.score(paths, distance, sigma, band, q)
    values = {
        "policy_entropy": baselines.policy_entropy(own),
        "state_entropy": baselines.state_entropy(paths),
        "coverage": baselines.coverage(paths),
        "pairwise_dtw": baselines.pairwise_dtw([path.astype(float) for path in paths]),
        "diayn_accuracy": baselines.diayn_accuracy(paths, skills),
        "snd": baselines.snd(shared),
        "dvd": baselines.dvd(shared),
        "tvs": kept.value,
        "tvs_timing_ignored": tv.score(paths, distance, kept.sigma, band, q, timing="ignore").value,
    }
    return values, kept.sigma
