"""The paper's claims about the grid mazes."""

from typing import Any

import numpy as np
import pandas as pd

from tvs_experiments.shared import tables
from tvs_experiments.shared.verdicts import (
    Claim,
    calibration_claims,
    eigenvalue_claim,
    jitter_claims,
    number,
    stability,
    tested,
)

_SIGMAS = {
    "calibrated": ("", "calibrated sigma"),
    "given": ("", "given sigma"),
    "paper": ("_paper_sigma", "paper's sigma"),
}
_SIZES = ("small", "medium", "large")


def claims(
    scores: list[Any],
    calibrations: list[Any],
    keys_table: pd.DataFrame,
    matrices: pd.DataFrame,
    paper: dict[str, Any],
) -> pd.DataFrame:
    values, sets = paper["values"], tables.summary(scores)
    fig3 = tables.convergence(scores, [[maze, "all"] for maze in (*_SIZES, "multi_goal")])
    return pd.DataFrame(
        [
            *_score_claims(sets, paper),
            stability("fig3_convergence", "Fig. 3", fig3, values["grid_stable_rollouts"]),
            *_key_claims(keys_table, values),
            eigenvalue_claim("a3_grid_eigenvalues", sets, values["grid_negative_eigenvalue"]),
            *jitter_claims("grid", tables.concatenate(scores, "jitter"), values),
            _block_claim(matrices),
            *calibration_claims(tables.sigma(calibrations, paper["calibration"])),
        ]
    )


def _score_claims(sets: pd.DataFrame, paper: dict[str, Any]) -> list[Claim]:
    stated, values = paper["scores"], paper["values"]
    fig2 = zip("abcd", ("one_path", "left_paths", "two_paths", "all"), strict=True)
    goals = {2 * k: f"goals_{k}" for k in (1, 2, 3)}
    listed = [
        *((f"fig2_{p}", "Fig. 2", "small", a, stated["small"][a]) for p, a in fig2),
        ("fig3_multi_goal", "Fig. 3", "multi_goal", "all", stated["multi_goal"]["all"]),
        *((f"fig3_{m}", "Figs. 3, 7", m, "all", values["single_goal_score"]) for m in _SIZES),
        *(
            (f"fig6_{n}_paths", "Fig. 6", "multi_goal", a, stated["multi_goal"][a])
            for n, a in goals.items()
        ),
        ("fig6_8_paths", "Fig. 6", "multi_goal", "all", values["eight_path_score"]),
    ]
    ours = sets.set_index(tables.SET).tvs
    return [
        number(name + suffix, source, value, ours[maze, agent, sigma], f"TVS at the {note}")
        for name, source, maze, agent, value in listed
        for sigma, (suffix, note) in _SIGMAS.items()
        if (maze, agent, sigma) in ours
    ]


def _key_claims(keys: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    rises = keys.pivot_table("rise_percent", "keys", "metric")
    last, limit = rises.iloc[-1], paper["coverage_rise_percent"]
    return [
        tested(
            "fig4_tvs",
            "Fig. 4",
            "rises steadily",
            last.tvs,
            (np.diff(rises.tvs) > 0).all(),
            "% rise from 1 to 5 keys; each key must raise TVS",
        ),
        tested(
            "fig4_coverage",
            "Fig. 4",
            f"under {limit:g}",
            last.coverage,
            last.coverage < limit,
            "% rise from 1 to 5 keys; here each key's door is one more cell",
        ),
        tested(
            "fig4_entropy",
            "Fig. 4",
            "rises marginally",
            last.occupancy_entropy,
            0 < last.occupancy_entropy < 5,
            "% rise from 1 to 5 keys; must lie between 0 and 5",
        ),
    ]


def _block_claim(matrices: pd.DataFrame) -> Claim:
    similarity = matrices[matrices.quantity == "similarity"].value
    gap = np.diff(np.sort(similarity)).max()
    test = "the widest gap between sorted similarities; must exceed a quarter of their 0-1 range"
    return tested("fig11_blocks", "Fig. 11", "block structure", gap, gap > 0.25, test)
