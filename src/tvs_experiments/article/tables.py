"""The article's own tables, from the published ones. Each is shown with its index and columns."""

import numpy as np
import pandas as pd

from tvs_experiments.config.ddm import CONTROLS
from tvs_experiments.ddm.figures import METHODS
from tvs_experiments.grid.layout_tables import METRICS
from tvs_experiments.point_maze.claims import SET_SHARE, routes_taken

VERDICTS = ("reproduced", "attainable", "differs", "not_comparable")
_FAMILIES = {"two_sides": "Two sides", "four_goals": "Four goals", "five_keys": "Five keys"}
_RECIPES = {"euclidean": "Euclidean", "ppo_only": "The paper's recipe", "learned": "Our recipe"}


def tally(claims: pd.DataFrame) -> pd.Series:
    return claims[claims.kind == "claim"].verdict.value_counts().reindex(VERDICTS, fill_value=0)


def matching(claims: pd.DataFrame, pattern: str) -> pd.DataFrame:
    """The counted claims whose ids begin with the pattern."""
    return claims[claims.index.str.match(pattern) & (claims.kind == "claim")]


def by_first_key(fig04: pd.DataFrame) -> pd.DataFrame:
    """Each metric's % rise from one key to all of them."""
    last = fig04[fig04["keys"] == fig04["keys"].max()]
    rises = last.pivot_table("rise_percent", "metric", last.order.str.split().str[0])
    names = {key: METRICS[key] for key in ("tvs", "coverage", "occupancy_entropy")}
    return rises.loc[list(names)].rename(names).add_prefix("From key ")


def responses(table1: pd.DataFrame) -> pd.DataFrame:
    """Whether each metric does what it should under each change."""
    names = {"tvs": "TVS", "tvs_timing_ignored": "TVS, timing ignored"} | METRICS
    table = table1.assign(
        metric=table1.metric.replace("state_entropy", "occupancy_entropy"),
        case=table1.case.str.replace("_", " ").str.capitalize() + ": " + table1.should,
        mark=np.where(table1.right, "✓", "✗"),
    )
    marks = table.pivot(index="metric", columns="case", values="mark")
    return marks.loc[list(names), table.case.unique()].rename(names)


def tracking(table: pd.DataFrame) -> pd.DataFrame:
    columns = {
        f"{title}, {scope}": table[table.family == family].set_index("metric")[scope]
        for scope in ("within", "across")
        for family, title in _FAMILIES.items()
    }
    return pd.DataFrame(columns).rename(METRICS)


def sets(scores: pd.DataFrame, routes: pd.DataFrame) -> pd.DataFrame:
    """The PointMaze's sets, as means over seeds."""
    ours = scores.query("environment == 'point_maze' and sigma_source != 'paper'")
    taken = routes_taken(routes, "set", SET_SHARE).groupby("set").mean()
    return ours.set_index("agent")[["median_steps", "tvs"]].assign(routes=taken)


def split(table: pd.DataFrame, column: str = "tvs", summary: str = "mean") -> pd.DataFrame:
    """A row for each change, and a column for each set."""
    return table.pivot_table(column, "change", "agent", summary, sort=False)


def quasimetrics(table: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "spearman_visited": "Spearman",
        "spearman_across_walls_visited": "Spearman across walls",
        "scale_visited": "Scale",
        "scale_across_walls_visited": "Scale across walls",
        "tvs_low": "TVS, low set",
        "tvs_high": "TVS, high set",
    }
    means = table.groupby("distance").mean().loc[list(_RECIPES), list(columns)]
    return means.rename(index=_RECIPES, columns=columns)


def sigmas(table: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "paper_length": "L, paper",
        "length": "L, ours",
        "paper_median_distance": "Median, paper",
        "median_distance": "Median, ours",
        "median_of_means": "Median of means",
        "paper_sigma": "σ, paper",
        "sigma": "σ, ours",
    }
    names = table.environment.str.replace("_", " ").str.capitalize()
    return table.set_index(names)[list(columns)].rename(columns=columns)


def goals(table: pd.DataFrame, by: str) -> pd.DataFrame:
    """Table 3 (by method) or 4 (by size) of DDM's appendix: ours, and its own in brackets."""
    is_control, names = table.method == "independent", table[by].astype(str)
    names = "M = " + names if by == "size" else names.replace("ddm", "pseudo task")
    cells = table.goals.map("{:,.0f}".format)
    cells += table.paper.map(" ({:,.0f})".format).mask(table.paper.isna(), "")
    lakes = table.task.str.replace("_", " ").str.capitalize()
    columns = names.mask(is_control, "independent").str.capitalize()
    wide = pd.DataFrame({"lake": lakes, "column": columns, "cell": cells})
    return wide.pivot(index="lake", columns="column", values="cell")[columns.unique()]


def populations(summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each method of one task."""
    columns = {"seeds": "Seeds", "strength": "Weight", "routes": "Routes"}
    columns |= {"learners_at_goal": "Learners at the goal", "goals": "Goals"}
    if summary.goals.isna().all():
        columns |= {"mean_return": "Return", "mean_return_std": "Its deviation over seeds"}
    table = summary.assign(strength=summary.strength.mask(summary.method.isin(CONTROLS)))
    table = table.set_index("method")[list(columns)].dropna(axis="columns", how="all")
    return table.rename(index=METHODS, columns=columns)
