"""The claims of DDM's appendix, followed by this project's own."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import label

from tvs_experiments.config.ddm import BASELINES, FIGURE_5_LAKES, main_reading
from tvs_experiments.ddm.own_claims import (
    all_routes,
    by_seed,
    coping_claims,
    gait_claims,
    own_claims,
)
from tvs_experiments.shared import verdicts
from tvs_experiments.shared.verdicts import (
    SIGNIFICANCE,
    Claim,
    not_comparable,
    number,
    p_of_beating,
    p_of_gain,
    tested,
    usual_or_chosen,
)

_UNKNOWN_BUDGET = "the appendix does not state the budget behind its counts"
_NAMES = {
    "covariance": "DDM with the covariance",
    "ddm": "DDM with the cosine kernel",
    "dvd": "DvD",
    "p3s": "P3S",
    "qd": "QD",
}


def claims(
    runs: pd.DataFrame,
    robustness: list[pd.DataFrame],
    gaits: list[pd.DataFrame],
    enumerated: pd.DataFrame,
    layouts: dict[str, str],
    size: int,
    maze_routes: int,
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
            *route_claims(usual[usual.task == lake]),
            *table_3(usual, paper["table3"]),
            *table_4(lakes[lakes.method == main_reading(lakes.method)], paper["table4"]),
            *against_baselines(lakes[lakes.task == lake], size),
            theorem(enumerated),
            *own_claims(runs, size, maze_routes),
            *(row for table in robustness for row in coping_claims(table)),
            *(row for table in gaits for row in gait_claims(table)),
        ]
    )


def has_several_routes(layout: str) -> bool:
    """Routes differ by the side on which they pass a hole, so one must lie apart from the shore."""
    holes = np.pad([[cell == "H" for cell in row] for row in layout.split()], 1, constant_values=1)
    return bool(label(holes, np.ones((3, 3)))[1] > 1)


def route_claims(runs: pd.DataFrame) -> list[Claim]:
    main = main_reading(runs.method)
    readings = {"ddm": ("ddm_cosine", "variant")} | {main: ("ddm", "claim")}
    return [
        row | {"id": f"all_routes_{name}", "note": f"under {_NAMES[method]}, the {row['note']}"}
        for method, (name, kind) in reversed(readings.items())
        for row in all_routes(runs, method, "Fig. 5", 1, kind)
    ]


def _pictured(name: str, stated: str, alike: pd.Series, what: str, kind: str) -> Claim:
    """A picture shows one run, which may have been chosen."""
    test = f"share of seeds in which {what}; most reproduce the picture, and one attains it"
    row = tested(name, "Fig. 5", stated, alike, None, test, kind)
    return usual_or_chosen(row, alike.mean() > 0.5, alike.any())


def figure_5(
    runs: pd.DataFrame, layouts: dict[str, str], paper: dict[str, dict[str, list[int]]]
) -> list[Claim]:
    rows, main = [], main_reading(runs.method)
    for learner, methods in paper.items():
        for name, (fewest, most) in methods.items():
            method = main if name == "ddm" else name
            if len(chosen := runs[(runs.learner == learner) & (runs.method == method)]):
                count = str(most) if fewest == most else f"{fewest} to {most}"
                stated = f"{count} route{'s' * (most > 1)}"
                what = f"{learner.upper()} under {_NAMES[method]} takes {stated}"
                kind = "variant" if name == "ddm" else "claim"  # of all_routes_ddm
                alike = chosen.routes.between(fewest, most)
                row = _pictured(f"fig5_{name}_{learner}", stated, alike, what, kind)
                can_fail = has_several_routes(layouts[chosen.task.iloc[0]])
                rows.append(row if can_fail else not_comparable(row, "that lake has one route"))
    if len(chosen := runs[(runs.learner == "dqn") & (runs.method == main)]):
        alike, what = chosen.learners_at_goal == chosen["size"], "all of DDM's policies arrive"
        rows.append(_pictured("fig5_ddm_at_goal", "all at the goal", alike, what, "claim"))
    return rows


def _lake(task: str) -> str:
    return f"{task.removeprefix('lake_')} lake"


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
                    pair, lead = goals[["ddm", method]].dropna(), 1 + verdicts.TOLERANCE
                    p_value = p_of_gain(pair.ddm - lead * pair[method])
                    test = (
                        f"goals on the {_lake(task)} with the pseudo task, over those with the "
                        f"{method} embedding; must beat {lead} of theirs"
                    )
                    ratio, ours = stated["ddm"] / stated[method], pair.ddm / pair[method].mean()
                    holds = p_value < SIGNIFICANCE
                    row = tested(f"table3_{task}_{name}", "Table 3", ratio, ours, holds, test)
                    rows.append(row | {"p_value": p_value})
    return rows


def table_4(runs: pd.DataFrame, paper: dict[str, dict[str, float]]) -> list[Claim]:
    rows = []
    for task, by_size in paper.items():
        if len(of_task := runs[runs.task == task]):
            stated = {int(key[1:]): value for key, value in by_size.items()}
            goals = of_task.pivot_table("goals", "seed", "size").dropna()
            rows += _counts(4, task, goals, stated)
            if goals.shape[1] > 1:
                means = goals.mean()
                note = f"goals on the {_lake(task)} at the worst size, over those at the best"
                ratio = min(stated.values()) / max(stated.values())
                ours, name = goals[means.idxmin()] / means.max(), f"table4_{task}_insensitive"
                test = f"{note}; at least 0.9"
                rows.append(tested(name, "Table 4", ratio, ours, ours.mean() >= 0.9, test))
    return rows


def against_baselines(runs: pd.DataFrame, size: int) -> list[Claim]:
    goals = by_seed(runs[runs["size"] == size], "goals")
    if not {method := main_reading(goals), *BASELINES} <= set(goals):
        return []
    best = goals[list(BASELINES)].mean().idxmax()
    p_value = p_of_beating(goals, method, list(BASELINES))
    gains = (goals[method] - goals[best]).dropna()
    others = runs[(runs.method == method) & runs["size"].isin([3, 7])].groupby("size").goals.mean()
    test = (
        f"DDM's goals less those of {_NAMES[best]}, the best baseline; must beat each, and lead "
        "at M = 3 and 7"
    )
    holds = p_value < SIGNIFICANCE and (others > goals[best].mean()).all()
    claim = tested("table4_beats_baselines", "Table 4", "better", gains, holds, test)
    return [claim | {"p_value": p_value}]


def theorem(enumerated: pd.DataFrame) -> Claim:
    largest = enumerated.iloc[-1]
    test = (
        f"the beta up to which the best of all populations of {largest['size']:.0f} holds only "
        "optimal policies; at each size, it must reach the theorem's bound"
    )
    holds = (enumerated.actual_beta >= enumerated.promised_beta).all()
    stated = f"at least {largest.promised_beta:.4f}"
    return tested("theorem_3_1", "A.3.1", stated, largest.actual_beta, holds, test)
