"""Fitting the PointMaze's quasimetric."""

from typing import Any

from temporal_vendi import Quasimetric
from tvs_experiments.envs.layout import Layout
from tvs_experiments.envs.random_motion import random_paths
from tvs_experiments.shared.seeding import stream


def papers_sets(populations: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [entry for entry in populations if entry["agent"] != "specialists"]


def fit(
    populations: list[dict[str, Any]],
    layout: str,
    episodes: int,
    random: dict[str, int] | None,
    reversible: bool,
    steps: int,
    tolerance: float,
    horizon: float | None,
    seed: int,
) -> dict[str, Any]:
    """The paper's recipe has no `random` motion (`steps`, `hold`), and is not `reversible`."""
    sets = papers_sets(populations)
    data = [e for entry in sets for e in entry["episodes"][: episodes // len(sets)]]
    if random:
        rng = stream(seed, "quasimetric")
        data += random_paths(Layout(layout), episodes, random["steps"], random["hold"], True, rng)
    loss: dict[str, Any] = {"tolerance": tolerance, "horizon": horizon}
    model = Quasimetric.fit(
        data, steps=steps, reversible=reversible, seed=seed, progress=True, **loss
    )
    layers = [{"weight": weight, "bias": bias} for weight, bias in model.layers]
    return {"layers": layers, "max_weight": model.max_weight}


def restore(record: dict[str, Any]) -> Quasimetric:
    layers = [(layer["weight"], layer["bias"]) for layer in record["layers"]]
    return Quasimetric(layers, record["max_weight"])
