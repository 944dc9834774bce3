"""The claims of DDM's appendix, and this project's own goals for TVS as a signal."""

from typing import Any

import pandas as pd

from tvs_experiments.shared.verdicts import TOLERANCE, Claim, number, tested

COLUMNS = ["id", "source", "paper", "ours", "verdict", "note"]
_LAKE_ROUTES = 3
_MOST_SEEDS, _KEPT_GOALS = 0.8, 0.85
_OURS, _NOT_STATED = "this project", "not stated"


def claims(
    runs: pd.DataFrame,
    lake: str,
    size: int,
    maze_routes: int,
    paper: dict[str, Any],
    table3: pd.DataFrame | None = None,
    table4: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Only what was run gets a row."""
    on_lake = runs[(runs.task == lake) & (runs["size"] == size) & (runs.delay == runs.delay.min())]
    rows = [
        *_all_routes(on_lake[on_lake.learner == "dqn"]),
        *_figure_5(on_lake, paper["fig5"]),
        *([] if table3 is None else _table_3(table3)),
        *([] if table4 is None else _table_4(table4)),
        *_against_control(runs[runs["size"] == size]),
        *_point_maze(runs[runs.task == "point_maze"], maze_routes),
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _all_routes(runs: pd.DataFrame) -> list[Claim]:
    by_method, rows = dict(list(runs.groupby("method"))), []
    shares = {method: (own.routes >= _LAKE_ROUTES).mean() for method, own in by_method.items()}
    for method, source, paper in (("tvs", _OURS, _NOT_STATED), ("ddm", "Fig. 5", 1)):
        if method in shares:
            share, seeds = shares[method], len(by_method[method])
            test = (
                f"share of {seeds} seeds whose greedy policies take all three routes; at least 0.8"
            )
            rows.append(
                tested(f"all_routes_{method}", source, paper, share, share >= _MOST_SEEDS, test)
            )
    if "independent" in shares:
        share, control = shares["independent"], by_method["independent"]
        test = f"the control's share of {len(control)} seeds; below 0.8, or no signal is needed"
        holds = share < _MOST_SEEDS
        rows.append(tested("all_routes_independent", _OURS, _NOT_STATED, share, holds, test))
        if "tvs" in shares and control.goals.any():
            kept = by_method["tvs"].goals.mean() / control.goals.mean()
            test = "training goals as a share of the control's; at least 0.85"
            rows.append(
                tested("goals_kept_tvs", _OURS, _NOT_STATED, kept, kept >= _KEPT_GOALS, test)
            )
    return rows


def _figure_5(runs: pd.DataFrame, paper: dict[str, dict[str, list[int]]]) -> list[Claim]:
    rows = []
    for learner, methods in paper.items():
        for method, (fewest, most) in methods.items():
            if len(own := runs[(runs.learner == learner) & (runs.method == method)]):
                name, routes = f"fig5_{method}_{learner}", own.routes.median()
                stated = str(most) if fewest == most else f"{fewest} to {most}"
                test = f"routes to the goal, median of {len(own)} seeds"
                rows.append(tested(name, "Fig. 5", stated, routes, fewest <= routes <= most, test))
    if len(own := runs[(runs.learner == "dqn") & (runs.method == "ddm")]):
        share = (own.learners_at_goal / own["size"]).mean()
        rows.append(number("fig5_ddm_at_goal", "Fig. 5", 1, share, "share of policies at the goal"))
    return rows


def _stated_goals(table: pd.DataFrame, number_in_paper: int, column: str) -> list[Claim]:
    note, source = "training goals for each learner", f"Table {number_in_paper}"
    return [
        number(
            f"table{number_in_paper}_{r['task']}_{r[column]}", source, r["paper"], r["goals"], note
        )
        for r in table.dropna(subset="paper").to_dict("records")
    ]


def _table_3(table: pd.DataFrame) -> list[Claim]:
    rows = _stated_goals(table, 3, "method")
    for task, own in table.dropna(subset="paper").groupby("task"):
        goals = own.set_index("method")[["paper", "goals"]]
        if "ddm" in goals.index and len(goals) > 1:
            paper, ours = goals.loc["ddm"] / goals.drop("ddm").max()
            test = "the pseudo task's goals over the better ablation's; above 1.05"
            name = f"table3_{task}_pseudo_task_best"
            rows.append(tested(name, "Table 3", paper, ours, ours > 1 + TOLERANCE, test))
    return rows


def _table_4(table: pd.DataFrame) -> list[Claim]:
    rows = _stated_goals(table, 4, "size")
    for task, own in table.dropna(subset="paper").groupby("task"):
        paper, ours = own[["paper", "goals"]].min() / own[["paper", "goals"]].max()
        test = "the fewest goals at any size over the most; at least 0.9"
        rows.append(tested(f"table4_{task}_insensitive", "Table 4", paper, ours, ours >= 0.9, test))
    return rows


def _against_control(runs: pd.DataFrame) -> list[Claim]:
    rows = []
    for (task, delay, _), own in runs.groupby(["task", "delay", "learner"], sort=False):
        measure = "goals" if own.goals.notna().all() else "mean_return"
        by_seed = own.pivot_table(measure, "seed", "method")
        if {"ddm", "independent"} <= set(by_seed):
            gains = (by_seed.ddm - by_seed.independent).dropna()
            name = f"ddm_beats_control_{task}" + (f"_delay_{delay}" if delay > 1 else "")
            test = (
                f"DDM's {measure} less the control's, {len(gains)} seeds; above two standard errors"
            )
            holds = gains.mean() > 2 * gains.sem()
            rows.append(tested(name, _OURS, _NOT_STATED, gains.mean(), holds, test))
    return rows


def _point_maze(runs: pd.DataFrame, routes: int) -> list[Claim]:
    means = runs.groupby("method").routes.mean()
    if not {"tvs", "independent"} <= set(means.index):
        return []
    test = f"routes of {routes}, mean over seeds; more than the control's {means.independent:.3g}"
    holds = means.tvs > means.independent
    return [tested("point_maze_routes_tvs", _OURS, _NOT_STATED, means.tvs, holds, test)]
