"""Tables from the stages' rows."""

from typing import Any

import pandas as pd

Panels = list[list[str]]  # environment and agent
SET = ["environment", "agent", "sigma_source"]


def concatenate(parts: list[Any], key: str | None = None) -> pd.DataFrame:
    frames = [pd.DataFrame(part if key is None else part[key]) for part in parts]
    return pd.concat(frames, ignore_index=True)


def select(table: pd.DataFrame, panels: Panels) -> pd.DataFrame:
    """The rows of these environments and agents, in that order."""
    return pd.concat(table[(table.environment == e) & (table.agent == a)] for e, a in panels)


def whole_sets(scores: list[Any]) -> pd.DataFrame:
    """The rows for all of each set's rollouts."""
    table = concatenate(scores, "convergence")
    return table[table.n == table.groupby(SET).n.transform("max")]


def convergence(scores: list[Any], panels: Panels) -> pd.DataFrame:
    return select(concatenate(scores, "convergence"), panels)[[*SET, "seed", "sigma", "n", "tvs"]]


def final_scores(scores: list[Any], panels: Panels) -> pd.DataFrame:
    return select(whole_sets(scores), panels)[[*SET, "seed", "sigma", "n", "tvs"]]


def summary(scores: list[Any]) -> pd.DataFrame:
    """Each set's score over seeds."""
    return (
        whole_sets(scores)
        .groupby(SET, sort=False, as_index=False)
        .agg(
            n=("n", "max"),
            seeds=("seed", "count"),
            sigma=("sigma", "mean"),
            tvs=("tvs", "mean"),
            tvs_std=("tvs", "std"),
            median_steps=("median_steps", "mean"),
            pairs_lost_to_band=("pairs_lost_to_band", "mean"),
            lowest_eigenvalue=("lowest_eigenvalue", "min"),
        )
    )


def sigma(calibrations: list[Any], paper: dict[str, dict[str, float]]) -> pd.DataFrame:
    """The table of Appendix A.1: means over seeds, beside the paper's values."""
    groups = concatenate(calibrations).drop(columns="seed").groupby("environment", sort=False)
    table = groups.mean().assign(sigma_std=groups.sigma.std())
    return table.join(pd.DataFrame(paper).T.add_prefix("paper_")).reset_index()
