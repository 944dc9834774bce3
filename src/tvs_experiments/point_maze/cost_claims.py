"""The paper's claims about its shortcuts (Fig. 9) and its costs (Fig. 10)."""

import numpy as np
import pandas as pd

from tvs_experiments.shared.verdicts import Claim, about, tested

_LARGEST_STRIDE = 8  # beyond it, so few states are left that their count decides the score
_DOUBLINGS = 4


def shortcut_claims(shortcuts: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    def changes(name: str) -> pd.DataFrame:
        rows = shortcuts[shortcuts.shortcut == name]
        return rows.pivot_table("change_percent", "setting", ["agent", "seed"])

    limit, found = paper["resolution_percent"], []
    for name, setting in (("resolution", paper["resolution"]), ("band", paper["harmless_band"])):
        if setting in changes(name).index:
            row = changes(name).loc[setting]
            worst = row[row.groupby("agent").mean().abs().idxmax()]
            test = f"% change at {name} {setting:g}, in the set that moves more; under {limit:g}"
            holds = abs(worst.mean()) < limit
            found.append(tested(f"fig9_{name}", "Fig. 9", "negligible", worst, holds, test))
    strides = changes("stride")
    for name, what, table, sign, kind in [
        ("narrow_band", "band", changes("band")[::-1], 1, "claim"),
        ("subsampling", "stride", strides.loc[:_LARGEST_STRIDE], -1, "claim"),
        ("subsampling_any_stride", "stride", strides, -1, "variant"),
    ]:
        if len(table):
            means = sign * table.T.groupby("agent").mean().T
            holds = (np.diff(means, axis=0) >= 0).all() and (means.iloc[-1] > 0).all()
            test = (
                f"% change at {what} {table.index[-1]:g}, in the set that moves less; each set "
                "must move that way up to there, and never back"
            )
            stated = "raises TVS" if sign > 0 else "lowers TVS"
            least = table.iloc[-1][means.iloc[-1].idxmin()]
            found.append(tested(f"fig9_{name}", "Fig. 9", stated, least, holds, test, kind))
    return found


def runtime_claims(runtimes: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    seconds = runtimes.pivot_table("seconds", "n", "seed").tail(_DOUBLINGS + 1)
    slopes = np.polyfit(np.log(seconds.index), np.log(seconds), 1)[0]
    fewest, most = seconds.index[[0, -1]]
    note = f"the power of N in the time of the pairs alone, from {fewest:,} to {most:,} episodes"
    found = [about("fig10_quadratic", "Fig. 10", 2, slopes, note)]
    slowest = runtimes.groupby(["n", "seed"]).max(numeric_only=True)
    measured = {"table": (slowest.table_seconds.groupby("seed").max(), paper["table_seconds"])}
    if (n := paper["point_stable_rollouts"]) in slowest.index:
        whole = slowest.seconds[n] + slowest.weights_seconds[n]
        measured[f"{n:g}_rollouts"] = whole, paper["seconds_for_stable_rollouts"]
    for name, (ours, limit) in measured.items():
        test = (
            f"seconds for the {name.replace('_', ' ')} of the slower set, on one CPU thread, but "
            "the paper's code and GPU are not ours"
        )
        found.append(tested(f"fig10_{name}", "A.4", f"under {limit:g}", ours, None, test))
    return found
