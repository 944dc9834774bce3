"""The contributions that the paper lists in its introduction, as far as grid mazes test them."""

import pandas as pd

from tvs_experiments.grid.layout_tables import METRICS, correlations, tracking
from tvs_experiments.shared.verdicts import (
    SIGNIFICANCE,
    TOLERANCE,
    Claim,
    not_comparable,
    p_of_beating,
    tested,
)

# By case of Table 1: the row's name and source, and what the paper says of the metric.
_CASES = {
    "same_cells_in_another_order": ("contribution1_order", "Contribution 1", "sees order"),
    "wall_between_near_routes": ("contribution1_geometry", "Contribution 1", "sees geometry"),
    "action_noise": ("q2_discounts_noise", "4.2", "discounts action noise"),
}
_WHAT = "Spearman of TVS with the number of routes"
_RIVALS = ["coverage", "occupancy_entropy", "policy_entropy"]


def case_claims(changes: pd.DataFrame) -> list[Claim]:
    found = []
    for row in changes[(changes.metric == "tvs") & changes.case.isin(_CASES)].itertuples():
        name, source, stated = _CASES[row.case]
        test = f"% change in TVS in Table 1's case '{row.case}'; it must {row.should}"
        rise = 100 * (row.after / row.before - 1)
        found.append(tested(name, source, stated, rise, row.right, test.replace("_", " ")))
    return found


def _listed(spearman: pd.DataFrame) -> str:
    return ", ".join(f"{METRICS[name]} ({spearman[name].mean():.2f})" for name in _RIVALS)


def tracking_claims(layouts: pd.DataFrame) -> list[Claim]:
    """Mazes, or their kinds, take the place of seeds."""
    source, by_maze = "Contribution 2", correlations(layouts)
    what = f"{_WHAT}, within each generated maze"
    test = f"{what}; must be positive in every maze"
    identifies = tested(
        "contribution2_identifies",
        source,
        "identifies diversity",
        by_maze.tvs,
        (by_maze.tvs > 0).all(),
        test,
    )
    p_value = p_of_beating(by_maze, "tvs", _RIVALS)
    name, stated = "contribution2_correlates_better", "correlates better than coverage or entropy"
    test = f"{what}; must beat {_listed(by_maze)}"
    better = tested(name, source, stated, by_maze.tvs, p_value < SIGNIFICANCE, test)
    across = tracking(layouts).pivot_table("across", "family", "metric")
    leads = across.tvs.mean() > across[_RIVALS].mean().max() + TOLERANCE
    test = f"{_WHAT}, across each kind of maze; must lead {_listed(across)} by {TOLERANCE}"
    pooled = tested(f"{name}_across", source, stated, across.tvs, leads, test, "variant")
    intuition = tested(
        "contribution2_intuition", source, "agrees with human intuition", [], None, "people's ranks"
    )
    return [
        identifies,
        better | {"p_value": p_value},
        pooled,
        not_comparable(intuition, "the paper reports none, and we asked nobody"),
    ]
