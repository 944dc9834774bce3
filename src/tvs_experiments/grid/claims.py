"""The paper's claims about the grid mazes."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from tvs_experiments.grid.contributions import case_claims, tracking_claims
from tvs_experiments.grid.layout_tables import key_rises
from tvs_experiments.shared import tables, verdicts
from tvs_experiments.shared.claims import (
    calibration_claims,
    eigenvalue_claim,
    jitter_claims,
    stability,
)
from tvs_experiments.shared.verdicts import Claim, about, number, tested, usual_or_chosen

_SIGMAS = {
    "calibrated": ("", "calibrated sigma"),
    "given": ("", "given sigma"),
    "paper": ("_paper_sigma", "paper's sigma"),
}
_AGENTS = {
    "one_path": "one path",
    "left_paths": "four paths on one side",
    "two_paths": "a path on each side",
    "goals_1": "two paths",
    "goals_2": "four paths",
    "goals_3": "six paths",
    "all": "eight paths",
}
_SIZES = ("small", "medium", "large")
# One path scores 1 under any kernel. The other two repeat fig2_d and fig3_multi_goal.
_KINDS = {"fig2_a": "by_construction", "fig3_small": "variant", "fig6_8_paths": "variant"}
_FLAT = 100 * verdicts.TOLERANCE  # percent


def claims(
    scores: list[Any],
    calibrations: list[Any],
    keys_table: pd.DataFrame,
    matrices: pd.DataFrame,
    layouts: pd.DataFrame,
    changes: pd.DataFrame,
    paper: dict[str, Any],
) -> pd.DataFrame:
    values, sets = paper["values"], tables.whole_sets(scores)
    fig3 = tables.convergence(scores, [[maze, "all"] for maze in (*_SIZES, "multi_goal")])
    everyone, most = tables.concatenate(scores, "convergence"), values["point_stable_rollouts"]
    converges = stability("contribution3_converges", "Contribution 3", everyone, most)
    return verdicts.table(
        [
            *case_claims(changes),
            *tracking_claims(layouts),
            converges | {"kind": "variant"},  # of fig3_convergence, over every grid agent
            *score_claims(sets, layouts, paper),
            stability("fig3_convergence", "Fig. 3", fig3, values["grid_stable_rollouts"]),
            *key_claims(keys_table, key_rises(layouts), values),
            eigenvalue_claim(
                "a3_grid_eigenvalues", "grid", sets, values["grid_negative_eigenvalue"]
            ),
            *jitter_claims("grid", tables.concatenate(scores, "jitter"), values),
            block_claim(matrices),
            *calibration_claims(tables.concatenate(calibrations), paper["calibration"]),
        ]
    )


def judged_twice(selected: Claim, generated: Claim | None) -> Claim:
    """Our layouts were selected for their scores, so only the generated ones can reproduce one."""
    holds = [row is not None and row["verdict"] == "reproduced" for row in (generated, selected)]
    return usual_or_chosen(selected, *holds) | {"generated": generated and generated["ours"]}


def score_claims(sets: pd.DataFrame, layouts: pd.DataFrame, paper: dict[str, Any]) -> list[Claim]:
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
    medians, found = layouts.groupby(["family", "agent", "design"]).tvs.median(), []
    for rule, name, source, maze, agent, value in listed:
        family = "four_goals" if maze == "multi_goal" else "two_sides"
        # The design that is farthest off decides, so that our mix of designs does not.
        by_design = medians[family, agent]
        usual = rule(name, source, value, by_design[(by_design - value).abs().idxmax()], "")
        for sigma, (suffix, at) in _SIGMAS.items():
            if (maze, agent, sigma) in ours:
                note = f"TVS of {_AGENTS[agent]} in the {maze.replace('_', '-')} maze, at the {at}"
                kind = "variant" if suffix else _KINDS.get(name, "claim")
                row = rule(name + suffix, source, value, ours[maze, agent, sigma], note, kind)
                found.append(judged_twice(row, None if suffix else usual))
    return found


def key_claims(keys: pd.DataFrame, generated: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    """keys: the selected maze's rises in every order. generated: as `key_rises` gives them.

    The generated mazes' median reproduces a claim, and any one order attains it.
    """
    limit, most = paper["coverage_rise_percent"], keys["keys"].max()
    rules: dict[str, tuple[str, str, Callable[[pd.Series], Any]]] = {
        "tvs": ("rises steadily", "each key must raise it", lambda rise: rise.diff().min() > 0),
        "coverage": (f"under {limit:g}", f"under {limit:g}", lambda rise: rise[most] < limit),
        "entropy": ("nearly flat", f"within {_FLAT:g} of 0", lambda rise: abs(rise[most]) < _FLAT),
    }
    found, medians = [], generated.groupby("routes").median()
    for name, doors in [*product(rules, [""]), *product(list(rules)[1:], ["_without_doors"])]:
        stated, test, holds = rules[name]
        metric = name.replace("entropy", "occupancy_entropy") + doors
        rows, what = keys[keys.metric == metric], metric.replace("_", " ").replace("tvs", "TVS")
        note = f"% rise in {what} from 1 to {most} keys, as the mean over their orders; {test}"
        by_seed = rows[rows["keys"] == most].groupby("seed").rise_percent.mean()
        kind = "variant" if doors else "claim"
        row = tested(f"fig4_{name}{doors}", "Fig. 4", stated, by_seed, None, note, kind)
        in_some_order = rows.pivot_table("rise_percent", "keys", "order").apply(holds).any()
        row = usual_or_chosen(row, holds(medians[metric]), in_some_order)
        found.append(row | {"generated": f"{medians[metric][most]:.5g}"})
    return found


def block_claim(matrices: pd.DataFrame) -> Claim:
    similarity = matrices[matrices.quantity == "similarity"].value
    gap = np.diff(np.sort(similarity)).max()
    test = "the widest gap between sorted similarities; must exceed a quarter of their 0-1 range"
    return tested("fig11_blocks", "Fig. 11", "block structure", gap, gap > 0.25, test)
