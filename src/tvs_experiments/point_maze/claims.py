"""The paper's claims about the PointMaze."""

from typing import Any

import pandas as pd

from tvs_experiments.point_maze.cost_claims import runtime_claims, shortcut_claims
from tvs_experiments.shared import tables, verdicts
from tvs_experiments.shared.claims import (
    UNSEEN_MAZE,
    calibration_claims,
    eigenvalue_claim,
    jitter_claims,
    stability,
)
from tvs_experiments.shared.verdicts import Claim, not_comparable, number, tested

# An agent or a set takes a route that holds this share of its successes, and no set has over eight.
_AGENT_SHARE, SET_SHARE = 0.1, 0.05
_CONSISTENT = "the low set must round to 1, and the high one lie from 2 to its number of routes"


def claims(
    scores: list[Any],
    calibrations: list[Any],
    routes: pd.DataFrame,
    clipped: pd.DataFrame,
    split: pd.DataFrame,
    sets: pd.DataFrame,
    checks: pd.DataFrame,
    shortcuts: pd.DataFrame,
    runtimes: pd.DataFrame,
    maze_routes: int,
    paper: dict[str, Any],
) -> pd.DataFrame:
    values, whole = paper["values"], tables.whole_sets(scores)
    convergence = tables.concatenate(scores, "convergence").query("agent != 'specialists'")
    taken = routes_taken(sets, "set", SET_SHARE).unstack("set")
    return verdicts.table(
        [
            scaling_claim(whole),
            *route_claims(taken, maze_routes),
            *score_claims(whole, taken.high),
            *split_claims(split, taken.high),
            *length_claims(whole, values),
            stability("fig5_convergence", "Fig. 5", convergence, values["point_stable_rollouts"]),
            entropy_claim("entropy_adds_routes_clipped", clipped, "clipped", "claim"),
            entropy_claim("entropy_adds_routes", routes, "squashed by tanh", "variant"),
            *quasimetric_claims(checks, taken.high),
            eigenvalue_claim(
                "a3_point_eigenvalues", "PointMaze", whole, values["point_negative_eigenvalue"]
            ),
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


def scaling_claim(sets: pd.DataFrame) -> Claim:
    tvs = sets[sets.sigma_source != "paper"].pivot_table("tvs", "seed", "agent")
    stated, ratio = "scales to continuous states", tvs.high / tvs.low
    test = "TVS of the PointMaze's high set over that of its low set; above 1 in every seed"
    return tested("contribution3_scales", "Contribution 3", stated, ratio, (ratio > 1).all(), test)


def route_claims(taken: pd.DataFrame, maze_routes: int) -> list[Claim]:
    """taken: by seed, a column for each set."""
    found = []
    for name, stated in (("low", "two overlapping paths"), ("high", "almost all paths")):
        note = f"routes, of {maze_routes}, that hold {SET_SHARE:.0%} of the {name} set"
        row = tested(f"fig5_{name}", "Fig. 5", stated, taken[name], None, note)
        found.append(not_comparable(row, UNSEEN_MAZE))
    return found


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
        row = _consistent(f"fig5_scores{suffix}", tvs.low, tvs.high, high_routes, note, kind)
        found.append(not_comparable(row, "that is in another model's units") if suffix else row)
    return found


def split_claims(split: pd.DataFrame, high_routes: pd.Series) -> list[Claim]:
    def scores(change: str) -> pd.DataFrame:
        return split[split.change == change].pivot_table("tvs", "seed", "agent")

    found = []
    for change, note in (("equal_length", "at one length"), ("even_pace", "at an even pace")):
        tvs, name = scores(change), f"fig5_scores_{change}"
        found.append(_consistent(name, tvs.low, tvs.high, high_routes, note, "variant"))
    note = (
        "TVS of the high set with every distance 0, which is 1 if the counts of alignments cancel"
    )
    return [*found, number("a1_alignments_cancel", "A.1", 1, scores("zero_distances").high, note)]


def length_claims(sets: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    steps = sets.pivot_table("median_steps", "seed", "agent")
    stated = {name: paper[f"{name}_median_length"] for name in ("low", "high")}
    found = [
        number(
            f"fig10_{name}_length",
            "Fig. 10",
            value,
            steps[name],
            f"the {name} set's median steps",
            "variant",
        )
        for name, value in stated.items()
    ]
    note, ratio = "the high set's median steps over the low set's", stated["high"] / stated["low"]
    found.append(number("fig10_longer", "Fig. 10", ratio, steps.high / steps.low, note))
    return [not_comparable(row, UNSEEN_MAZE) for row in found]


def entropy_claim(name: str, routes: pd.DataFrame, actions: str, kind: str) -> Claim:
    taken = routes_taken(routes[routes.agent.str.startswith("entropy_")], "agent", _AGENT_SHARE)
    entropies = taken.index.get_level_values("agent").str.split("_").str[1].astype(float)
    least, most = taken[entropies == entropies.min()], taken[entropies == entropies.max()]
    test = (
        f"routes with {_AGENT_SHARE:.0%} of an agent's successes, at the highest coefficient, with "
        f"actions {actions}; the median agent must take 2, and more than at the lowest"
    )
    holds = most.median() >= 2 and most.median() > least.median()
    by_seed = most.groupby("seed").mean()
    return tested(name, "5.3", "several routes a side", by_seed, holds, test, kind)


def quasimetric_claims(checks: pd.DataFrame, high_routes: pd.Series) -> list[Claim]:
    """The paper wants time-to-reach because a straight line is blind to walls."""
    columns = ["spearman_visited", "spearman_across_walls_visited"]
    fits, found = checks.set_index(["distance", "seed"])[columns], []
    straight = fits.loc["euclidean"]
    for name, recipe, kind in [
        ("ppo_only", "the paper's recipe", "claim"),
        ("learned", "our recipe", "variant"),
    ]:
        rows = fits.loc[name]
        test = (
            f"Spearman of the quasimetric with the geodesic, under {recipe}; in every seed, it "
            "must exceed the Euclidean distance's, over all visited pairs "
            f"({straight.spearman_visited.mean():.2f}) and over those that a wall separates"
        )
        ours, holds = rows.spearman_visited, (rows > straight).all(axis=None)
        found.append(
            tested(f"quasimetric_{name}", "2.3, 5.3", "time-to-reach", ours, holds, test, kind)
        )
    rows, note = checks[checks.distance == "ppo_only"], "under the paper's recipe"
    return [
        *found,
        _consistent(
            "fig5_scores_ppo_only", rows.tvs_low, rows.tvs_high, high_routes, note, "variant"
        ),
    ]
