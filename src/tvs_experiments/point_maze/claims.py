"""The paper's claims about the PointMaze."""

from typing import Any

import numpy as np
import pandas as pd

from tvs_experiments.point_maze.cost_claims import runtime_claims, shortcut_claims
from tvs_experiments.shared import tables, verdicts
from tvs_experiments.shared.claims import (
    calibration_claims,
    eigenvalue_claim,
    jitter_claims,
    not_comparable,
    stability,
)
from tvs_experiments.shared.verdicts import Claim, number, tested

# An agent or a set takes a route that holds this share of its successes, and no set has over eight.
_AGENT_SHARE, _SET_SHARE = 0.1, 0.05
_ALMOST_ALL = 0.75
_SPEARMAN, _WALL_ERROR = 0.95, 0.15
_CONSISTENT = "the low set must round to 1, and the high one lie from 2 to its number of routes"


def claims(
    scores: list[Any],
    calibrations: list[Any],
    routes: pd.DataFrame,
    sets: pd.DataFrame,
    checks: pd.DataFrame,
    shortcuts: pd.DataFrame,
    runtimes: pd.DataFrame,
    maze_routes: int,
    paper: dict[str, Any],
) -> pd.DataFrame:
    values, whole = paper["values"], tables.whole_sets(scores)
    convergence = tables.concatenate(scores, "convergence").query("agent != 'specialists'")
    taken = routes_taken(sets, "set", _SET_SHARE).unstack("set")
    return verdicts.table(
        [
            *route_claims(taken, maze_routes),
            *score_claims(whole, taken.high),
            *length_claims(whole, values),
            stability("fig5_convergence", "Fig. 5", convergence, values["point_stable_rollouts"]),
            entropy_claim(routes),
            *quasimetric_claims(checks, taken.high),
            eigenvalue_claim("a3_point_eigenvalues", whole, values["point_negative_eigenvalue"]),
            *jitter_claims("point", tables.concatenate(scores, "jitter"), values),
            *shortcut_claims(shortcuts, values),
            *runtime_claims(runtimes, values),
            *calibration_claims(tables.concatenate(calibrations), paper["calibration"]),
        ]
    )


def routes_taken(counts: pd.DataFrame, owner: str, share: float) -> pd.Series:
    """By owner and seed."""
    shares = counts.episodes / counts.groupby([owner, "seed"]).episodes.transform("sum")
    return (shares >= share).groupby([counts[owner], counts.seed], sort=False).sum()


def route_claims(taken: pd.DataFrame, maze_routes: int) -> list[Claim]:
    """taken: by seed, a column for each set."""
    what, most = f"routes with {_SET_SHARE:.0%} of the set", _ALMOST_ALL * maze_routes
    is_two, is_most = round(taken.low.mean()) == 2, taken.high.mean() >= most
    return [
        tested(
            "fig5_low",
            "Fig. 5",
            "two overlapping paths",
            taken.low,
            is_two,
            f"{what}; must round to 2",
        ),
        tested(
            "fig5_high",
            "Fig. 5",
            "almost all paths",
            taken.high,
            is_most,
            f"{what}; at least {most:g} of {maze_routes}",
        ),
    ]


def _consistent(
    name: str, low: pd.Series, high: pd.Series, routes: pd.Series, note: str, kind: str
) -> Claim:
    holds = round(low.mean()) == 1 and 2 <= high.mean() <= routes.mean()
    test = f"TVS of the high set {note} (the low one has {low.mean():.2f}); {_CONSISTENT}"
    return tested(name, "Fig. 5", "consistent with the routes", high, holds, test, kind)


def score_claims(sets: pd.DataFrame, high_routes: pd.Series) -> list[Claim]:
    found = []
    for source, rows in sets.groupby("sigma_source"):
        suffix, kind = ("_paper_sigma", "variant") if source == "paper" else ("", "claim")
        tvs, note = rows.pivot_table("tvs", "seed", "agent"), f"at the {source} sigma"
        found.append(
            _consistent(f"fig5_scores{suffix}", tvs.low, tvs.high, high_routes, note, kind)
        )
    return found


def length_claims(sets: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    steps = sets.pivot_table("median_steps", "seed", "agent")
    stated = {name: paper[f"{name}_median_length"] for name in ("low", "high")}
    found = [
        not_comparable(
            number(
                f"fig10_{name}_length", "Fig. 10", value, steps[name], "median steps", "variant"
            ),
            "the paper's PointMaze is not known",
        )
        for name, value in stated.items()
    ]
    note, ratio = "the high set's median steps over the low set's", stated["high"] / stated["low"]
    return [*found, number("fig10_longer", "Fig. 10", ratio, steps.high / steps.low, note)]


def entropy_claim(routes: pd.DataFrame) -> Claim:
    taken = routes_taken(routes[routes.agent.str.startswith("entropy_")], "agent", _AGENT_SHARE)
    entropies = taken.index.get_level_values("agent").str.split("_").str[1].astype(float)
    least, most = taken[entropies == entropies.min()], taken[entropies == entropies.max()]
    test = (
        f"routes with {_AGENT_SHARE:.0%} of an agent's successes, at the highest coefficient; the "
        "median agent must take 2, and more than at the lowest"
    )
    holds = most.median() >= 2 and most.median() > least.median()
    by_seed = most.groupby("seed").mean()
    return tested("entropy_adds_routes", "5.3", "several routes a side", by_seed, holds, test)


def quasimetric_claims(checks: pd.DataFrame, high_routes: pd.Series) -> list[Claim]:
    """A uniform scale cancels in sigma, so only its change across walls counts."""
    found = []
    for name, recipe, kind in [
        ("ppo_only", "the paper's recipe", "claim"),
        ("learned", "random motion and reversed steps", "variant"),
    ]:
        rows = checks[checks.distance == name]
        walls = np.mean(rows.scale_across_walls_visited / rows.scale_visited)
        holds = rows.spearman_visited.mean() >= _SPEARMAN and abs(walls - 1) <= _WALL_ERROR
        test = (
            f"Spearman with the geodesic on visited states, with {recipe}; at least {_SPEARMAN}, "
            f"and the scale across walls ({walls:.2f} of the usual) within {_WALL_ERROR:.0%}"
        )
        found.append(
            tested(
                f"quasimetric_{name}",
                "2.3, 5.3",
                "time-to-reach",
                rows.spearman_visited,
                holds,
                test,
                kind,
            )
        )
    rows, note = checks[checks.distance == "ppo_only"], "under the paper's recipe"
    return [
        *found,
        _consistent(
            "fig5_scores_ppo_only", rows.tvs_low, rows.tvs_high, high_routes, note, "variant"
        ),
    ]
