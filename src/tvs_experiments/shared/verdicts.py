"""Rows of the claims tables, and the rules that decide them, which are the same for every method.

A row's kind is `claim` (the only one that is tallied), `variant` (a row under another sigma or
reading), `by_construction` (it could not have failed) or `own` (a goal of this project).
Its verdict is `reproduced`, `attainable` (it holds in a chosen case, but not in the usual one),
`differs` or `not_comparable`.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import permutation_test

TOLERANCE = 0.05
SIGNIFICANCE = 0.05
COLUMNS = [
    "id",
    "source",
    "paper",
    "ours",
    "verdict",
    "note",
    "kind",
    "seeds",
    "low",
    "high",
    "p_value",
    "generated",
]
Claim = dict[str, Any]


def tested(
    name: str, source: str, paper: Any, ours: Any, holds: Any, test: str, kind: str = "claim"
) -> Claim:
    """`ours` has a value for each seed. `holds` is None where the two cannot be compared."""
    values = pd.Series(np.atleast_1d(np.asarray(ours, float)))
    return {
        "id": name,
        "source": source,
        "paper": paper if isinstance(paper, str) else f"{paper:.5g}",
        "ours": _text(values.mean()),
        "verdict": "not_comparable" if holds is None else "reproduced" if holds else "differs",
        "note": test,
        "kind": kind,
        "seeds": len(values),
        "low": _text(values.min()),
        "high": _text(values.max()),
    }


def _text(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.5g}"


def not_comparable(claim: Claim, reason: str) -> Claim:
    return claim | {"verdict": "not_comparable", "note": f"{claim['note']}, but {reason}"}


def usual_or_chosen(claim: Claim, usually: Any, when_chosen: Any) -> Claim:
    verdict = "reproduced" if usually else "attainable" if when_chosen else "differs"
    return claim | {"verdict": verdict}


def number(
    name: str, source: str, paper: float, ours: Any, note: str, kind: str = "claim"
) -> Claim:
    gap = np.mean(ours) / paper - 1
    note = f"{note}; {gap:+.1%} from the paper"
    return tested(name, source, paper, ours, abs(gap) <= TOLERANCE, note, kind)


def about(name: str, source: str, paper: float, ours: Any, note: str, kind: str = "claim") -> Claim:
    """For a whole number that the paper gives as approximate."""
    holds = abs(np.mean(ours) - paper) < 0.5
    return tested(name, source, f"about {paper:g}", ours, holds, f"{note}; must round to it", kind)


def p_of_gain(gains: Any) -> float:
    """One-sided, by flipping the sign of each seed's gain in every possible way."""
    moved = np.asarray(gains, float)[np.asarray(gains) != 0]
    if len(moved) < 2:
        return 0.5 if moved.sum() > 0 else 1.0
    options = {"alternative": "greater", "n_resamples": 2**20, "batch": 2**14, "rng": 0}
    return float(permutation_test([moved], np.mean, permutation_type="samples", **options).pvalue)


def p_of_beating(by_seed: pd.DataFrame, method: str, rivals: list[str]) -> float:
    """The largest p against any rival, on the seeds that the two share. A column is a method."""
    return max(p_of_gain((by_seed[method] - by_seed[rival]).dropna()) for rival in rivals)


def table(claims: list[Claim]) -> pd.DataFrame:
    return pd.DataFrame(claims, columns=COLUMNS)
