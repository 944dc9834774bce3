"""The tables behind Figs. 1, 3 and 11."""

from typing import Any

import numpy as np
import pandas as pd

import temporal_vendi as tv
from temporal_vendi.baselines import pairwise_dtw
from temporal_vendi.steps import distinct_episodes, half_widths
from tvs_experiments.shared.metric import Entry, cell_ids, identity
from tvs_experiments.shared.tables import Panels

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


def matrices(
    kernels: list[Entry], rollouts: list[Entry], distances: dict[str, Any], agent: str
) -> pd.DataFrame:
    """Some of the first seed's rollouts, in order of their similarity to the first one.

    The paper does not define its distance between rollouts. Ours owes nothing to GAK: it is the
    time-to-reach summed along the best alignment, as in DTW.
    """
    entry, played = (next(e for e in each if e["agent"] == agent) for each in (kernels, rollouts))
    index = entry["index"][:_MATRIX_EPISODES]
    order = np.lexsort([index, -entry["similarity"][index.min(), index]])
    ids = cell_ids([played["episodes"][k] for k in order], distances)
    distance = np.array([[pairwise_dtw([a, b], distances["table"]) for b in ids] for a in ids])
    similarity = entry["similarity"][np.ix_(index[order], index[order])]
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


def _long(arrays: dict[str, np.ndarray]) -> pd.DataFrame:
    rows = [
        (name, row, column, float(value))
        for name, array in arrays.items()
        for (row, column), value in np.ndenumerate(array)
    ]
    return pd.DataFrame(rows, columns=["quantity", "row", "column", "value"])
