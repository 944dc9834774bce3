"""The paper's claims about its shortcuts (Fig. 9) and its costs (Fig. 10)."""

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from tvs_experiments.shared.verdicts import Claim, about, tested

_EXPONENTS = np.arange(0.5, 4, 0.01)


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
    for name, stated, where, table, sign in [
        ("narrow_band", "raises TVS", "narrowest", changes("band")[::-1], 1),
        ("subsampling", "lowers TVS", "largest stride", changes("stride"), -1),
    ]:
        means = sign * table.T.groupby("agent").mean().T
        holds = (np.diff(means, axis=0) >= 0).all() and (means.iloc[-1] > 0).all()
        test = f"% change at the {where}; both sets must move that way, and never back"
        last = table.iloc[-1].groupby("seed").mean()
        found.append(tested(f"fig9_{name}", "Fig. 9", stated, last, holds, test))
    return found


def exponent(sizes: np.ndarray, seconds: np.ndarray) -> float:
    """The p with which a + b N^p is nearest, in relative error, at all the sizes."""

    def error(power: float) -> float:
        terms = (sizes / sizes.max())[:, None] ** [0, power]
        return float(nnls(terms / seconds[:, None], np.ones(len(sizes)))[1])

    return float(min(_EXPONENTS, key=error))


def runtime_claims(runtimes: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    means = [rows.groupby("n").seconds.mean() for _, rows in runtimes.groupby("seed")]
    growth = [exponent(curve.index.to_numpy(), curve.to_numpy()) for curve in means]
    found = [
        about("fig10_quadratic", "Fig. 10", 2, growth, "the p of a + b N^p, fitted at every N")
    ]
    slowest = runtimes.groupby(["n", "seed"]).max(numeric_only=True)
    measured = {"table": (slowest.table_seconds.groupby("seed").max(), paper["table_seconds"])}
    if (n := paper["point_stable_rollouts"]) in slowest.index:
        measured[f"{n:g}_rollouts"] = slowest.seconds[n], paper["seconds_for_stable_rollouts"]
    test = "seconds on one CPU thread, for the slower set; the paper's code and GPU are not ours"
    for name, (ours, limit) in measured.items():
        found.append(tested(f"fig10_{name}", "A.4", f"under {limit:g}", ours, None, test))
    return found
