"""The tables behind Figs. 1, 3, 4 and 11."""

from typing import Any

import numpy as np
import pandas as pd

import temporal_vendi as tv
from temporal_vendi.steps import distinct_episodes, half_widths
from tvs_experiments.shared.metric import Entry, cell_ids, identity
from tvs_experiments.shared.tables import Panels, select, whole_sets

_MATRIX_EPISODES = 48
_METHOD_EPISODES = 8


def method(
    rollouts: list[Entry],
    distances: dict[str, Any],
    calibration: list[Entry],
    sigma: float | None,
    band: float | None,
    q: float,
) -> pd.DataFrame:
    """Each step of the method on the first seed's different paths."""
    entry = next(entry for entry in rollouts if entry["agent"] == "all")
    paths = sorted(distinct_episodes(entry["episodes"])[0], key=lambda path: path[:, 1].sum())
    paths = paths[:_METHOD_EPISODES]
    ids = cell_ids(paths, distances)
    result = tv.score(ids, distances["table"], sigma or calibration[0]["sigma"], band, q)
    costs = distances["table"][np.ix_(ids[0], ids[-1])]
    steps = np.indices(costs.shape)
    arrays = {
        **{f"path_{k}": path for k, path in enumerate(paths)},
        "distance": costs,
        "band": np.abs(steps[0] - steps[1]) <= half_widths(np.max(costs.shape), band),
        "similarity": result.similarity,
        "eigenvalues": np.linalg.eigvalsh(result.similarity / len(paths))[::-1, None],
        "tvs": np.array([[result.value]]),
    }
    return _long(arrays)


def matrices(kernels: list[Entry], agent: str) -> pd.DataFrame:
    """Some of the first seed's rollouts, in order of their similarity to the first one.

    The distance is the mean time-to-reach a step that would give the similarity: -sigma ln K / T.
    """
    entry = next(entry for entry in kernels if entry["agent"] == agent)
    index = np.sort(entry["index"][:_MATRIX_EPISODES])
    index = index[np.argsort(-entry["similarity"][index[0], index], kind="stable")]
    similarity = entry["similarity"][np.ix_(index, index)]
    with np.errstate(divide="ignore"):
        distance = entry["sigma"] * np.log(1 / similarity) / (entry["median_steps"] + 1)
    return _long({"distance": distance, "similarity": similarity})


def visits(rollouts: list[list[Entry]], panels: Panels) -> pd.DataFrame:
    """Visits to each cell, over the first seed's rollouts."""
    tables = []
    for panel in panels:
        entry = next(
            e for maze in rollouts for e in maze if [e["environment"], e["agent"]] == panel
        )
        cells, counts = np.unique(np.concatenate(entry["episodes"]), axis=0, return_counts=True)
        columns = {"row": cells[:, 0], "column": cells[:, 1], "visits": counts}
        tables.append(pd.DataFrame({**identity(entry), **columns}))
    return pd.concat(tables)


def keys(scores: dict[str, Any], baselines: list[Entry], panels: Panels) -> pd.DataFrame:
    """Each metric by the number of keys used, and its rise from one key."""
    tvs = whole_sets([scores]).pivot(index=["agent", "seed"], columns="sigma_source", values="tvs")
    tvs = tvs.rename(columns={"calibrated": "tvs", "given": "tvs", "paper": "tvs_paper_sigma"})
    wide = select(pd.DataFrame(baselines), panels).join(tvs, on=["agent", "seed"])
    wide["keys"] = pd.factorize(wide.agent)[0] + 1
    table = wide.drop(columns=["environment", "agent"]).melt(["keys", "seed"], var_name="metric")
    one_key = table.groupby(["metric", "seed"]).value.transform("first")
    return table.assign(rise_percent=100 * (table.value / one_key - 1))


def _long(arrays: dict[str, np.ndarray]) -> pd.DataFrame:
    rows = [
        (name, row, column, float(value))
        for name, array in arrays.items()
        for (row, column), value in np.ndenumerate(array)
    ]
    return pd.DataFrame(rows, columns=["quantity", "row", "column", "value"])
