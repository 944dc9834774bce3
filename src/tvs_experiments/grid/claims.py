"""The paper's claims about the grid mazes."""

from typing import Any

import numpy as np
import pandas as pd

from tvs_experiments.shared import tables, verdicts
from tvs_experiments.shared.claims import (
    calibration_claims,
    eigenvalue_claim,
    jitter_claims,
    stability,
)
from tvs_experiments.shared.verdicts import Claim, about, number, tested

_SIGMAS = {
    "calibrated": ("", "calibrated sigma"),
    "given": ("", "given sigma"),
    "paper": ("_paper_sigma", "paper's sigma"),
}
_SIZES = ("small", "medium", "large")
# One path scores 1 under any kernel. The other two repeat fig2_d and fig3_multi_goal.
_KINDS = {"fig2_a": "by_construction", "fig3_small": "variant", "fig6_8_paths": "variant"}
_MARGINAL = 5  # percent


def claims(
    scores: list[Any],
    calibrations: list[Any],
    keys_table: pd.DataFrame,
    matrices: pd.DataFrame,
    paper: dict[str, Any],
) -> pd.DataFrame:
    values, sets = paper["values"], tables.whole_sets(scores)
    fig3 = tables.convergence(scores, [[maze, "all"] for maze in (*_SIZES, "multi_goal")])
    return verdicts.table(
        [
            *score_claims(sets, paper),
            stability("fig3_convergence", "Fig. 3", fig3, values["grid_stable_rollouts"]),
            *key_claims(keys_table, values),
            eigenvalue_claim("a3_grid_eigenvalues", sets, values["grid_negative_eigenvalue"]),
            *jitter_claims("grid", tables.concatenate(scores, "jitter"), values),
            block_claim(matrices),
            *calibration_claims(tables.concatenate(calibrations), paper["calibration"]),
        ]
    )


def score_claims(sets: pd.DataFrame, paper: dict[str, Any]) -> list[Claim]:
    stated, values = paper["scores"], paper["values"]
    fig2 = zip("abcd", ("one_path", "left_paths", "two_paths", "all"), strict=True)
    goals = {2 * k: f"goals_{k}" for k in (1, 2, 3)}
    listed = [
        *((number, f"fig2_{p}", "Fig. 2", "small", a, stated["small"][a]) for p, a in fig2),
        (number, "fig3_multi_goal", "Fig. 3", "multi_goal", "all", stated["multi_goal"]["all"]),
        *(
            (about, f"fig3_{m}", "Figs. 3, 7", m, "all", values["single_goal_score"])
            for m in _SIZES
        ),
        *(
            (about, f"fig6_{n}_paths", "Fig. 6", "multi_goal", a, stated["multi_goal"][a])
            for n, a in goals.items()
        ),
        (about, "fig6_8_paths", "Fig. 6", "multi_goal", "all", values["eight_path_score"]),
    ]
    ours = dict(list(sets.groupby(tables.SET).tvs))
    return [
        rule(
            name + suffix,
            source,
            value,
            ours[maze, agent, sigma],
            f"TVS at the {note}",
            "variant" if suffix else _KINDS.get(name, "claim"),
        )
        for rule, name, source, maze, agent, value in listed
        for sigma, (suffix, note) in _SIGMAS.items()
        if (maze, agent, sigma) in ours
    ]


def key_claims(keys: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    rises = keys.pivot_table("rise_percent", "keys", ["metric", "seed"])
    last, limit = rises.iloc[-1], paper["coverage_rise_percent"]
    what, steady = "% rise from 1 to 5 keys", (np.diff(rises.tvs.mean(axis=1)) > 0).all()
    test = f"{what}; each key must raise TVS"
    found = [tested("fig4_tvs", "Fig. 4", "rises steadily", last.tvs, steady, test)]
    for column, suffix, reading, kind in [
        ("_without_doors", "", "without door cells, as in section 4.1.2", "claim"),
        ("", "_with_doors", "with door cells", "variant"),
    ]:
        cells, entropy = last[f"coverage{column}"], last[f"occupancy_entropy{column}"]
        note, marginal = f"{what}, {reading}", 0 < entropy.mean() < _MARGINAL
        found += [
            tested(
                f"fig4_coverage{suffix}",
                "Fig. 4",
                f"under {limit:g}",
                cells,
                cells.mean() < limit,
                note,
                kind,
            ),
            tested(
                f"fig4_entropy{suffix}",
                "Fig. 4",
                "rises marginally",
                entropy,
                marginal,
                f"{note}; must lie between 0 and {_MARGINAL}",
                kind,
            ),
        ]
    return found


def block_claim(matrices: pd.DataFrame) -> Claim:
    similarity = matrices[matrices.quantity == "similarity"].value
    gap = np.diff(np.sort(similarity)).max()
    test = "the widest gap between sorted similarities; must exceed a quarter of their 0-1 range"
    return tested("fig11_blocks", "Fig. 11", "block structure", gap, gap > 0.25, test)
