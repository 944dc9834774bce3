"""The claims of DDM's appendix, followed by this project's own."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import label

from tvs_experiments.config.ddm import BASELINES, FIGURE_5_LAKES
from tvs_experiments.ddm.own_claims import (
    all_routes,
    by_seed,
    coping_claims,
    gait_claims,
    own_claims,
)
from tvs_experiments.shared import verdicts
from tvs_experiments.shared.claims import not_comparable
from tvs_experiments.shared.verdicts import SIGNIFICANCE, Claim, number, p_of_beating, tested

_UNKNOWN_BUDGET = "the appendix does not state the budget behind its counts"


def claims(
    runs: pd.DataFrame,
    robustness: list[pd.DataFrame],
    gaits: list[pd.DataFrame],
    layouts: dict[str, str],
    size: int,
    maze_routes: int,
    beta: float,
    paper: dict[str, Any],
) -> pd.DataFrame:
    """Only what was run gets a row. `robustness` and `gaits` hold a table each, or none."""
    runs, lake = runs.astype({"delay": int}), FIGURE_5_LAKES[0]
    plain = runs[runs.delay == runs.groupby("task").delay.transform("min")]
    lakes = plain[plain.learner == "dqn"]
    usual = lakes[lakes["size"] == size]
    drawn = plain[plain.task.isin(FIGURE_5_LAKES) & (plain["size"] == size)]
    return verdicts.table(
        [
            *figure_5(drawn, layouts, paper["fig5"]),
            *all_routes(usual[usual.task == lake], "ddm", "Fig. 5", 1, "claim"),
            *all_routes(usual[usual.task == lake], "covariance", "Fig. 5", 1, "variant"),
            *table_3(usual, paper["table3"]),
            *table_4(lakes[lakes.method == "ddm"], paper["table4"]),
            *against_baselines(lakes[lakes.task == lake], size),
            theorem(beta, size),
            *own_claims(runs, size, maze_routes),
            *(row for table in robustness for row in coping_claims(table)),
            *(row for table in gaits for row in gait_claims(table)),
        ]
    )


def has_several_routes(layout: str) -> bool:
    """Routes differ by the side on which they pass a hole, so one must lie apart from the shore."""
    holes = np.pad([[cell == "H" for cell in row] for row in layout.split()], 1, constant_values=1)
    return bool(label(holes, np.ones((3, 3)))[1] > 1)


def figure_5(
    runs: pd.DataFrame, layouts: dict[str, str], paper: dict[str, dict[str, list[int]]]
) -> list[Claim]:
    rows = []
    for learner, methods in paper.items():
        for method, (fewest, most) in methods.items():
            if len(chosen := runs[(runs.learner == learner) & (runs.method == method)]):
                stated = str(most) if fewest == most else f"{fewest} to {most}"
                test = f"routes to the goal on {chosen.task.iloc[0]}; the median seed decides"
                holds = fewest <= chosen.routes.median() <= most
                kind = "variant" if method == "ddm" else "claim"  # of all_routes_ddm
                name = f"fig5_{method}_{learner}"
                row = tested(name, "Fig. 5", stated, chosen.routes, holds, test, kind)
                can_fail = has_several_routes(layouts[chosen.task.iloc[0]])
                rows.append(row if can_fail else not_comparable(row, "that lake has one route"))
    if len(chosen := runs[(runs.learner == "dqn") & (runs.method == "ddm")]):
        share = chosen.learners_at_goal / chosen["size"]
        rows.append(number("fig5_ddm_at_goal", "Fig. 5", 1, share, "share of policies at the goal"))
    return rows


def _counts(table: int, task: str, goals: pd.DataFrame, stated: dict[Any, float]) -> list[Claim]:
    source, note = f"Table {table}", "training goals for each learner"
    return [
        not_comparable(
            number(
                f"table{table}_{task}_{key}",
                source,
                stated[key],
                goals[key].dropna(),
                note,
                "variant",
            ),
            _UNKNOWN_BUDGET,
        )
        for key in stated
        if key in goals
    ]


def table_3(runs: pd.DataFrame, paper: dict[str, dict[str, float]]) -> list[Claim]:
    """An unknown budget cancels in the ratio of two embeddings' goals."""
    rows = []
    for task, stated in paper.items():
        if len(of_task := runs[runs.task == task]):
            goals = by_seed(of_task, "goals")
            rows += _counts(3, task, goals, stated)
            for method, name in (
                ("autoencoder", "pseudo_task_best"),
                ("behaviour", "over_behaviour"),
            ):
                if {"ddm", method} <= set(goals):
                    ratio, ours = (
                        stated["ddm"] / stated[method],
                        (goals.ddm / goals[method]).dropna(),
                    )
                    test = f"the pseudo task's goals over the {method}'s; above 1.05 in every seed"
                    holds = (ours > 1 + verdicts.TOLERANCE).all()
                    rows.append(
                        tested(f"table3_{task}_{name}", "Table 3", ratio, ours, holds, test)
                    )
    return rows


def table_4(runs: pd.DataFrame, paper: dict[str, dict[str, float]]) -> list[Claim]:
    rows = []
    for task, by_size in paper.items():
        if len(of_task := runs[runs.task == task]):
            stated = {int(key[1:]): value for key, value in by_size.items()}
            goals = of_task.pivot_table("goals", "seed", "size").dropna()
            rows += _counts(4, task, goals, stated)
            if goals.shape[1] > 1:
                means, note = goals.mean(), "goals at the worst size over those at the best"
                ratio = min(stated.values()) / max(stated.values())
                ours, name = (
                    goals[means.idxmin()] / goals[means.idxmax()],
                    f"table4_{task}_insensitive",
                )
                rows.append(
                    tested(
                        name, "Table 4", ratio, ours, ours.mean() >= 0.9, f"{note}; at least 0.9"
                    )
                )
    return rows


def against_baselines(runs: pd.DataFrame, size: int) -> list[Claim]:
    goals = by_seed(runs[runs["size"] == size], "goals")
    if not {"ddm", *BASELINES} <= set(goals):
        return []
    best = goals[list(BASELINES)].mean().idxmax()
    p_value, gains = p_of_beating(goals, "ddm", list(BASELINES)), (goals.ddm - goals[best]).dropna()
    others = runs[(runs.method == "ddm") & runs["size"].isin([3, 7])].groupby("size").goals.mean()
    test = f"DDM's goals less those of {best}, the best; must beat each, and lead at M = 3 and 7"
    holds = p_value < SIGNIFICANCE and (others > goals[best].mean()).all()
    claim = tested("table4_beats_baselines", "Table 4", "better", gains, holds, test)
    return [claim | {"p_value": p_value}]


def theorem(beta: float, size: int) -> Claim:
    """Our S has a diagonal of 1.001, whose product is Hadamard's bound."""
    needed = beta / (1 - beta) * math.pow(1.001, size)
    test = (
        "the gap in return above which only optimal policies maximise the objective; a lake's gap "
        "is 1 at most, and a proof about the optimum says nothing of what training finds"
    )
    return tested("theorem_3_1", "A.3.1", "a bound", needed, None, test, "by_construction")
