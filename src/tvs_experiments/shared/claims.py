"""The claims that both parts of the paper make."""

from typing import Any

import pandas as pd

from tvs_experiments.shared.verdicts import TOLERANCE, Claim, not_comparable, number, tested

UNSEEN_MAZE = "it depends on the paper's PointMaze and agents, which are not known"


def calibration_claims(calibrations: pd.DataFrame, paper: dict[str, Any]) -> list[Claim]:
    found = []
    for maze, rows in calibrations.groupby("environment", sort=False):
        if not (stated := paper.get(maze)):
            continue
        is_grid = maze != "point_maze"
        title = f"{maze.replace('_', '-')} maze" if is_grid else "PointMaze"
        for key, column, note, kind in [
            ("length", "length", "L, in steps", "by_construction" if is_grid else "claim"),
            ("median_distance", "median_distance", "median distance", "claim"),
            ("median_distance", "median_of_means", "median of two walks' mean distance", "variant"),
            ("sigma", "sigma", "sigma by Eq. 7", "variant"),
        ]:
            if column in rows:
                name, test = f"a1_{maze}_{column}", f"{note}, in the {title}"
                claim = number(name, "A.1", stated[key], rows[column], test, kind)
                found.append(claim if is_grid else not_comparable(claim, UNSEEN_MAZE))
    return found


def stability(name: str, source: str, convergence: pd.DataFrame, rollouts: float) -> Claim:
    def settled(rows: pd.DataFrame) -> int:
        means = rows.pivot_table("tvs", "n", ["environment", "agent"])
        unsettled = ((means / means.iloc[-1] - 1).abs() > TOLERANCE).any(axis=1)
        return int(min(n for n in means.index if not unsettled.loc[n:].any()))

    ours = convergence[convergence.sigma_source != "paper"]
    by_seed, mean = [settled(rows) for _, rows in ours.groupby("seed")], settled(ours)
    test = (
        "the rollouts from which every mean score stays within 5% of its last; at most the paper's"
    )
    holds = mean <= rollouts < ours.n.max()
    return tested(name, source, rollouts, by_seed, holds, test) | {"ours": str(mean)}


def eigenvalue_claim(name: str, mazes: str, sets: pd.DataFrame, magnitude: float) -> Claim:
    lowest = sets.groupby("seed").lowest_eigenvalue.min().clip(upper=0)
    test = f"the lowest eigenvalue of K/N in any {mazes} set; at most ten times the paper's in size"
    return tested(name, "A.3", -magnitude, lowest, -lowest.min() <= 10 * magnitude, test)


def jitter_claims(part: str, jitter: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    """Divided by the trace, the change is close to (1 + epsilon)^2 - 1 whatever K is."""
    claims = []
    stated = {
        "small": paper["small_jitter_percent"],
        "large": paper[f"{part}_large_jitter_percent"],
    }
    readings = ("trace", "", "by_construction"), ("n", "_divided_by_n", "variant")
    for size, percent in stated.items():
        epsilon = paper[f"{size}_jitter"]
        for divisor, suffix, kind in readings:
            rows = jitter[(jitter.epsilon == epsilon) & (jitter.divisor == divisor)]
            if len(rows):
                note = f"% change with K + {epsilon:g} I divided by {divisor.replace('n', 'N')}"
                name, ours = (
                    f"fig8_{part}_{size}_jitter{suffix}",
                    rows.groupby("seed").change_percent,
                )
                claims.append(number(name, "Fig. 8", percent, ours.mean(), note, kind))
    return claims
