"""Rows of the claims table, and the kinds of claim that both parts of the paper make."""

from typing import Any

import pandas as pd

TOLERANCE = 0.05
Claim = dict[str, str]


def tested(name: str, source: str, paper: Any, ours: Any, holds: Any, test: str) -> Claim:
    """A qualitative claim, with the test that decides it as its note."""
    paper, ours = (v if isinstance(v, str) else f"{v:.5g}" for v in (paper, ours))
    verdict = "reproduced" if holds else "differs"
    return {
        "id": name,
        "source": source,
        "paper": paper,
        "ours": ours,
        "verdict": verdict,
        "note": test,
    }


def number(name: str, source: str, paper: float, ours: float, note: str) -> Claim:
    gap = ours / paper - 1
    return tested(
        name, source, paper, ours, abs(gap) <= TOLERANCE, f"{note}; {gap:+.1%} from the paper"
    )


def calibration_claims(table: pd.DataFrame) -> list[Claim]:
    notes = {"length": "L, in steps", "median_distance": "median distance", "sigma": "by Eq. 7"}
    return [
        number(f"a1_{row['environment']}_{key}", "A.1", row[f"paper_{key}"], row[key], note)
        for row in table.dropna(subset="paper_sigma").to_dict("records")
        for key, note in notes.items()
    ]


def stability(name: str, source: str, convergence: pd.DataFrame, rollouts: float) -> Claim:
    ours = convergence[convergence.sigma_source != "paper"]
    means = ours.pivot_table("tvs", "n", ["environment", "agent"])
    unsettled = ((means / means.iloc[-1] - 1).abs() > TOLERANCE).any(axis=1)
    settled = min(n for n in means.index if not unsettled.loc[n:].any())
    test = (
        "the rollouts from which every mean score stays within 5% of its last; at most the paper's"
    )
    return tested(name, source, rollouts, settled, settled <= rollouts < means.index[-1], test)


def eigenvalue_claim(name: str, sets: pd.DataFrame, magnitude: float) -> Claim:
    lowest = min(0.0, sets.lowest_eigenvalue.min())
    test = "the lowest eigenvalue of K/N in any set; at most ten times the paper's in size"
    return tested(name, "A.3", -magnitude, f"{lowest:.1e}", -lowest <= 10 * magnitude, test)


def jitter_claims(part: str, jitter: pd.DataFrame, paper: dict[str, float]) -> list[Claim]:
    claims = []
    stated = {
        "small": paper["small_jitter_percent"],
        "large": paper[f"{part}_large_jitter_percent"],
    }
    for size, percent in stated.items():
        epsilon = paper[f"{size}_jitter"]
        for divisor, suffix in (("trace", ""), ("n", "_divided_by_n")):
            rows = jitter[(jitter.epsilon == epsilon) & (jitter.divisor == divisor)]
            if len(rows):
                note = f"% change with K + {epsilon:g} I divided by {divisor.replace('n', 'N')}"
                name = f"fig8_{part}_{size}_jitter{suffix}"
                claims.append(number(name, "Fig. 8", percent, rows.change_percent.mean(), note))
    return claims
