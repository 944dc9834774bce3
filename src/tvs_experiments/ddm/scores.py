"""Each trained population's return, routes and TVS."""

from collections import Counter
from itertools import chain, compress
from typing import Any

import numpy as np

import temporal_vendi as tv
from tvs_experiments.envs.routes import NO_ROUTE

Record = dict[str, Any]  # what `training.train` returns


def usual_route(final: dict[str, Any]) -> str:
    """The route of at least half of a learner's final episodes."""
    route, count = Counter(final["routes"]).most_common(1)[0]
    return str(route) if 2 * count >= len(final["routes"]) else NO_ROUTE


def score_task(
    batches: list[list[Record]],
    has_goal: bool,
    has_routes: bool,
    kind: str,
    sigma: float | None,
    band: float | None,
    q: float,
) -> list[dict[str, Any]]:
    """A row for each population. All are scored under one sigma, and one distance of this `kind`.

    Only successful episodes are scored, as in the paper; a population with none has no score.
    """
    records = list(chain(*batches))
    sets = [
        [path for final in r["final"] for path in compress(final["paths"], final["success"])]
        for r in records
    ]
    scores = [np.nan] * len(sets)
    if pooled := [path for paths in sets for path in paths]:
        fits: dict[str, Any] = {"graph": tv.GraphDistance.fit, "auto": tv.AutoDistance.fit}
        distance = fits[kind](pooled) if kind in fits else kind
        sigma = sigma or tv.calibrate(pooled, distance).sigma
        scores = [tv.score(s, distance, sigma, band, q).value if s else np.nan for s in sets]
    rows = []
    for record, score in zip(records, scores, strict=True):
        routes = [route for route in map(usual_route, record["final"]) if route != NO_ROUTE]
        goals = np.mean([success.sum() for success in record["training"]["success"]])
        returns = [np.mean(final["returns"]) for final in record["final"]]
        won = np.concatenate([final["success"] for final in record["final"]])
        costs = np.concatenate([final["costs"] for final in record["final"]])[won]
        losses = record["encoder_losses"]
        rows.append(
            {
                **record["run"],
                "goals": goals if has_goal else np.nan,
                "mean_return": np.mean(returns),
                "best_return": np.max(returns),
                "success": won.mean() if has_goal else np.nan,
                "path_cost": costs.mean() if len(costs) else np.nan,
                "learners_at_goal": len(routes) if has_routes else np.nan,
                "routes": len(set(routes)) if has_routes else np.nan,
                "tvs": score,
                "encoder_loss": losses[len(losses) // 2 :].mean() if len(losses) else np.nan,
            }
        )
    return rows
