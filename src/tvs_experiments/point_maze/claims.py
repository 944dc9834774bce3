"""The paper's claims about the PointMaze."""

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

_ROUTE_SHARE = 0.1  # an agent "takes" a route that holds this share of its successes


def claims(
    scores: list[Any],
    calibrations: list[Any],
    routes: pd.DataFrame,
    checks: pd.DataFrame,
    shortcuts: pd.DataFrame,
    runtimes: pd.DataFrame,
    paper: dict[str, Any],
) -> pd.DataFrame:
    values, sets = paper["values"], tables.summary(scores)
    convergence = tables.concatenate(scores, "convergence")
    return pd.DataFrame(
        [
            *_score_claims(sets, values),
            stability("fig5_convergence", "Fig. 5", convergence, values["point_stable_rollouts"]),
            _entropy_claim(routes),
            *_quasimetric_claims(checks),
            eigenvalue_claim("a3_point_eigenvalues", sets, values["point_negative_eigenvalue"]),
            *jitter_claims("point", tables.concatenate(scores, "jitter"), values),
            *_shortcut_claims(shortcuts, values),
            *_runtime_claims(runtimes, values),
            *calibration_claims(tables.sigma(calibrations, paper["calibration"])),
        ]
    )


def _score_claims(sets: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    found = []
    for source, rows in sets.groupby("sigma_source"):
        suffix = "_paper_sigma" if source == "paper" else ""
        low, high = rows.set_index("agent").tvs[["low", "high"]]
        found += [
            tested(
                f"fig5_low{suffix}",
                "Fig. 5",
                "two overlapping paths",
                low,
                low < 2,
                "TVS; must be under 2",
            ),
            tested(
                f"fig5_high{suffix}",
                "Fig. 5",
                "almost all paths",
                high,
                high >= 2 * low,
                "TVS of the route specialists; must be at least twice the low set's",
            ),
        ]
    for agent, steps in sets.groupby("agent", sort=False).median_steps.first().items():
        stated = paper[f"{agent}_median_length"]
        found.append(number(f"fig10_{agent}_length", "Fig. 10", stated, steps, "median steps"))
    return found


def _entropy_claim(routes: pd.DataFrame) -> Claim:
    sweep = routes[routes.agent.str.startswith("entropy_")]
    shares = sweep.episodes / sweep.groupby(["agent", "seed"]).episodes.transform("sum")
    taken = (shares >= _ROUTE_SHARE).groupby([sweep.agent, sweep.seed], sort=False).sum()
    means = taken.groupby("agent", sort=False).mean()
    test = (
        "mean routes with 10% of an agent's successes, at the best entropy coefficient; "
        "must reach 2 and exceed the first coefficient's"
    )
    holds = means.max() >= 2 and means.max() > means.iloc[0]
    return tested("entropy_adds_routes", "5.3", "several routes a side", means.max(), holds, test)


def _quasimetric_claims(checks: pd.DataFrame) -> list[Claim]:
    found = []
    for name, data in (("learned", "agents' and random"), ("ppo_only", "the paper's PPO-only")):
        rows = checks[checks.distance == name]
        scales = rows[["scale", "scale_across_walls"]]
        holds = (rows.spearman >= 0.95).all() and ((scales - 1).abs() <= 0.15).all(axis=None)
        test = (
            f"scale to the geodesic, with {data} data; each seed needs Spearman 0.95 (mean "
            f"{rows.spearman.mean():.3f}) and scale within 15%, also across walls (mean "
            f"{rows.scale_across_walls.mean():.2f})"
        )
        found.append(
            tested(
                f"quasimetric_{name}", "2.3, 5.3", "time-to-reach", rows.scale.mean(), holds, test
            )
        )
    return found


def _shortcut_claims(shortcuts: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    resolution, band, stride = (
        shortcuts[shortcuts.shortcut == name].pivot_table("change_percent", "setting", "agent")
        for name in ("resolution", "band", "stride")
    )
    limit, found = paper["resolution_percent"], []
    for name, table, setting in (
        ("resolution", resolution, paper["resolution"]),
        ("band", band, paper["harmless_band"]),
    ):
        if setting in table.index:
            worst = table.loc[setting].abs().max()
            test = f"largest mean % change at {name} {setting:g}; must be under {limit:g}"
            found.append(tested(f"fig9_{name}", "Fig. 9", "negligible", worst, worst < limit, test))
    inflates = (np.diff(band, axis=0) <= 0).all() and (band.iloc[0] > 0).all()
    lowers = (np.diff(stride, axis=0) < 0).all() and (stride < 0).all(axis=None)
    steady = "both sets must move that way at every step"
    return [
        *found,
        tested(
            "fig9_narrow_band",
            "Fig. 9",
            "raises TVS",
            band.iloc[0].mean(),
            inflates,
            f"mean % change at the narrowest; {steady}",
        ),
        tested(
            "fig9_subsampling",
            "Fig. 9",
            "lowers TVS",
            stride.iloc[-1].mean(),
            lowers,
            f"mean % change at the largest stride; {steady}",
        ),
    ]


def _runtime_claims(runtimes: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    seconds = runtimes.pivot_table("seconds", "n", "agent")
    growth = np.log(seconds.iloc[-1] / seconds.iloc[-2]).mean() / np.log(
        seconds.index[-1] / seconds.index[-2]
    )
    test = "the exponent of N in the time, between the two largest N; must round to 2"
    found = [tested("fig10_quadratic", "Fig. 10", 2, growth, round(growth) == 2, test)]
    measured = {"table": (runtimes.table_seconds.max(), paper["table_seconds"])}
    if (n := paper["point_stable_rollouts"]) in seconds.index:
        measured[f"{n:g}_rollouts"] = seconds.loc[n].max(), paper["seconds_for_stable_rollouts"]
    test = "seconds on one CPU thread, for the slower set; at most the paper's"
    for name, (ours, limit) in measured.items():
        found.append(tested(f"fig10_{name}", "A.4", f"under {limit:g}", ours, ours < limit, test))
    return found
