"""The stages that the grid and the continuous experiments share: similarities, then scores."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

import temporal_vendi as tv
from temporal_vendi.steps import (
    distinct_episodes,
    effective_number,
    eigenvalues,
    lost_share,
    round_states,
)

Entry = dict[str, Any]


def identity(entry: Entry) -> Entry:
    keys = ("environment", "agent", "seed", "sigma_source")
    return {key: entry[key] for key in keys if key in entry}


def calibration_entry(baseline: Entry, distance: tv.Distance, walks: list[np.ndarray]) -> Entry:
    found = tv.calibrate(baseline["episodes"], distance, walks=walks, seed=baseline["seed"])
    return {
        "environment": baseline["environment"],
        "seed": baseline["seed"],
        "length": found.length,
        "median_distance": found.median_distance,
        "sigma": found.sigma,
    }


def cell_ids(episodes: list[np.ndarray], distances: dict[str, Any]) -> list[np.ndarray]:
    """Episodes of (T, 2) states as (T,) ids into a distance table's `cells`."""
    rounded = round_states(np.concatenate(episodes), distances["resolution"])
    gaps, ids = KDTree(distances["cells"]).query(rounded)
    if gaps.any():
        raise ValueError("an episode visits a cell that the distance table lacks")
    return np.split(ids, np.cumsum([len(episode) for episode in episodes])[:-1])


def similarities(
    rollouts: list[Entry],
    distances: dict[str, Any],
    calibration: list[Entry],
    sigma: float | None,
    paper_sigma: float | None,
    band: float | None,
) -> list[Entry]:
    """For each sigma: `similarity`, (M, M) between distinct episodes, and `index`, (N,) into it."""
    calibrated = {entry["seed"]: entry["sigma"] for entry in calibration}
    origin = "calibrated" if sigma is None else "given"
    entries = []
    for entry in rollouts:
        distinct, index = distinct_episodes(cell_ids(entry["episodes"], distances))
        lengths = np.array([len(episode) for episode in entry["episodes"]])
        for source, value in ((origin, sigma or calibrated[entry["seed"]]), ("paper", paper_sigma)):
            if value is not None:
                result = tv.score(distinct, distances["table"], value, band, method="exact")
                entries.append(
                    {
                        **identity(entry),
                        "sigma_source": source,
                        "sigma": value,
                        "similarity": result.similarity,
                        "index": index,
                        "median_steps": np.median(lengths) - 1,
                        "pairs_lost_to_band": lost_share(lengths, band),
                    }
                )
    return entries


def sample_sizes(count: int) -> list[int]:
    return sorted({*(2**k for k in range(1, count.bit_length())), count})


def scores(kernels: list[Entry], q: float, jitters: list[float]) -> dict[str, list[Entry]]:
    """Rows for the score at each sample size, and for its change under diagonal jitter."""
    convergence, jittered = [], []
    for entry in kernels:
        total = len(entry["index"])
        facts = {key: entry[key] for key in ("sigma", "median_steps", "pairs_lost_to_band")}
        for n in sample_sizes(total):
            rows, counts = np.unique(entry["index"][:n], return_counts=True)
            values = eigenvalues(entry["similarity"][np.ix_(rows, rows)], counts)
            tvs = effective_number(values, q)
            convergence.append(
                {**identity(entry), "n": n, "tvs": tvs, "lowest_eigenvalue": values.min(), **facts}
            )
        if entry["sigma_source"] != "paper":
            values = np.pad(values, (0, total - len(values)))
            for epsilon in jitters:
                for divisor, scale in (("trace", 1 + epsilon), ("n", 1)):
                    moved = effective_number((values + epsilon / total) / scale, q)
                    change = {"divisor": divisor, "change_percent": 100 * (moved / tvs - 1)}
                    jittered.append({**identity(entry), "epsilon": epsilon, **change})
    return {"convergence": convergence, "jitter": jittered}
