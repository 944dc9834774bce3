"""This project's own goals. Each needs a paired test against both controls, whatever the method."""

from typing import Any

import pandas as pd

from tvs_experiments.config.ddm import (
    BASELINES,
    CONTROLS,
    FIGURE_5_LAKES,
    GAIT_TASK,
    MAZE_TASK,
    ROUTE_TASK,
)
from tvs_experiments.shared.verdicts import SIGNIFICANCE, Claim, p_of_beating, p_of_gain, tested

_LAKE_ROUTES, _FEWEST_SEEDS = 3, 8
_MOST_SEEDS, _MOST_ROUTES = 0.9, 7.5 / 8
_KEPT_GOALS, _KEPT_RETURN, _KEPT_IN_A_GAIT = 0.85, 0.95, 0.9
_RIVALS = ("ddm", *BASELINES)
_OURS, _NOT_STATED = "this project", "not stated"


def own_claims(runs: pd.DataFrame, size: int, maze_routes: int) -> list[Claim]:
    controls = runs[runs.method == "independent"].groupby("task")["size"].first()
    usual = runs[runs["size"] == runs.task.map(controls).fillna(size)]
    plain = usual[usual.delay == usual.groupby("task").delay.transform("min")]
    names = ROUTE_TASK, FIGURE_5_LAKES[0], MAZE_TASK, "swimmer", GAIT_TASK
    on_lake, unaided, in_maze, swimming, running = (plain[plain.task == name] for name in names)
    unaided, least = unaided[unaided.learner == "dqn"], _MOST_ROUTES * maze_routes
    rows = [
        *all_routes(on_lake, "tvs", _OURS, _NOT_STATED, "own"),
        *(
            row | {"id": "all_routes_tvs_no_restarts"}
            for row in all_routes(unaided, "tvs", _OURS, _NOT_STATED, "own")
        ),
        *(row for control in CONTROLS for row in _control_misses(on_lake, control)),
        *_kept("goals_kept_tvs", on_lake, "goals", _KEPT_GOALS),
        *_beats("tvs_beats_baselines_lake", unaided, "tvs", "routes", _RIVALS),
        *_beats("point_maze_routes_tvs", in_maze, "tvs", "routes", CONTROLS, least),
        *_beats("tvs_beats_baselines_point_maze", in_maze, "tvs", "routes", _RIVALS),
        *_kept("point_maze_return_tvs", in_maze, "mean_return", _KEPT_RETURN),
        *_beats("swimmer_gaits_tvs", swimming, "tvs", "routes", CONTROLS),
        *_kept("swimmer_return_tvs", swimming, "mean_return", _KEPT_IN_A_GAIT),
        *_kept("cheetah_return_tvs", running, "mean_return", _KEPT_IN_A_GAIT),
    ]
    for (task, delay, _), group in usual.groupby(["task", "delay", "learner"], sort=False):
        name = f"ddm_beats_control_{task}" + (f"_delay_{delay}" if delay > 1 else "")
        measure = "goals" if group.goals.notna().all() else "mean_return"
        rows += _beats(name, group, "ddm", measure, CONTROLS, as_gain=True)
    return rows


def gait_claims(learners: pd.DataFrame) -> list[Claim]:
    runs = learners.groupby(["method", "seed"], as_index=False).agg(new_gaits=("is_new", "sum"))
    return _beats("cheetah_new_gaits_tvs", runs, "tvs", "new_gaits", CONTROLS)


def coping_claims(table: pd.DataFrame) -> list[Claim]:
    """A row for each kind of change."""
    rows = []
    for (task, change), runs in table[table.change != "none"].groupby(["task", "change"]):
        name = "_".join(["copes_tvs", task, *change.replace("'", "").split()])
        measure = "success" if runs.success.notna().all() else "mean_return"
        rows += _beats(name, runs, "tvs", measure, CONTROLS)
    return rows


def by_seed(runs: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A column for each method."""
    return runs.pivot_table(measure, "seed", "method") if len(runs) else pd.DataFrame()


def _own(name: str, ours: pd.Series, holds: Any, p_value: float, test: str) -> Claim:
    if len(ours) < _FEWEST_SEEDS:
        holds, test = None, f"{test}, but a verdict needs {_FEWEST_SEEDS} seeds"
    return tested(name, _OURS, _NOT_STATED, ours, holds, test, "own") | {"p_value": p_value}


def all_routes(runs: pd.DataFrame, method: str, source: str, paper: Any, kind: str) -> list[Claim]:
    found = by_seed(runs.assign(found=1.0 * (runs.routes >= _LAKE_ROUTES)), "found")
    if method not in found or not (controls := [name for name in CONTROLS if name in found]):
        return []
    ours, p_value = found[method].dropna(), p_of_beating(found, method, controls)
    test = (
        f"share of seeds that take all three routes; at least {_MOST_SEEDS}, and beats each control"
    )
    holds = ours.mean() >= _MOST_SEEDS and p_value < SIGNIFICANCE
    row = _own(f"all_routes_{method}", ours, holds, p_value, test)
    return [row | {"source": source, "paper": paper, "kind": kind}]


def _control_misses(runs: pd.DataFrame, control: str) -> list[Claim]:
    found = by_seed(runs.assign(found=1.0 * (runs.routes >= _LAKE_ROUTES)), "found")
    if not {control, "tvs"} <= set(found):
        return []
    ours, p_value = found[control].dropna(), p_of_beating(found, "tvs", [control])
    test = f"the control's share of seeds; below {_MOST_SEEDS}, and beaten by TVS"
    holds = ours.mean() < _MOST_SEEDS and p_value < SIGNIFICANCE
    return [_own(f"all_routes_{control}", ours, holds, p_value, test)]


def _beats(
    name: str,
    runs: pd.DataFrame,
    method: str,
    measure: str,
    rivals: tuple[str, ...],
    least: float | None = None,
    as_gain: bool = False,
) -> list[Claim]:
    values = by_seed(runs, measure)
    if method not in values or not (known := [rival for rival in rivals if rival in values]):
        return []
    values = values[[method, *known]].dropna()
    p_value, means = p_of_beating(values, method, known), values.mean()
    others = ", ".join(f"{rival} ({means[rival]:.4g})" for rival in known)
    test = f"{measure}{f' less those of {known[0]}' * as_gain}; must beat {others}"
    test += "" if least is None else f", and reach {least:g}"
    holds = p_value < SIGNIFICANCE and (least is None or means[method] >= least)
    return [_own(name, values[method] - as_gain * values[known[0]], holds, p_value, test)]


def _kept(name: str, runs: pd.DataFrame, measure: str, least: float) -> list[Claim]:
    values = by_seed(runs, measure)
    if not {"tvs", "independent"} <= set(values) or values.independent.mean() <= 0:
        return []
    values = values[["tvs", "independent"]].dropna()
    shares, p_value = (
        values.tvs / values.independent.mean(),
        p_of_gain(values.tvs - least * values.independent),
    )
    test = f"{measure} as a share of the independent learners' mean; must beat {least} of theirs"
    return [_own(name, shares, p_value < SIGNIFICANCE, p_value, test)]
