"""Results in words, for the command and the report."""

import math

from temporal_vendi.analysis.comparison import LEVEL, Pair
from temporal_vendi.metric.result import Result

MOST_MODES = 8
DIFFERENCE = (
    "Behaviours counts groups that are clearly apart; TVS also counts pace and spread within them."
)


def number(value: float) -> str:
    if math.isnan(value):
        return "undefined"
    return "unbounded" if math.isinf(value) else f"{value:.2f}"


def interval_text(result: Result) -> str:
    return " to ".join(map(number, result.interval))


def settings_text(result: Result) -> str:
    band = "none" if result.band is None else f"{result.band:g}"
    return f"q={result.q:g}, sigma={result.sigma:.6g}, band={band}, timing={result.timing}"


def behaviours_text(result: Result) -> str:
    low, high = map(number, result.behaviours_range)
    sure = "the same" if low == high else f"{low} to {high}"
    return f"{number(result.behaviours)}  ({sure} under resampling)"


def modes_text(result: Result) -> str:
    listed = [f"{m.share:.0%} like episode {m.representative}" for m in result.modes[:MOST_MODES]]
    if len(result.modes) > MOST_MODES:
        listed.append(f"{len(result.modes) - MOST_MODES:,} smaller ones")
    return f"{len(result.modes):,}: " + ", ".join(listed)


def verdict(pair: Pair, pair_count: int) -> str:
    test = f"p={pair.p_value:.2g}"
    if pair_count > 1:
        test += f", {pair.p_adjusted:.2g} after Holm's correction"
    if pair.p_adjusted >= LEVEL:
        gap = number(abs(pair.difference))
        return f"{pair.a} and {pair.b}: no clear difference in diversity (gap {gap}, {test})."
    more, less = (pair.a, pair.b) if pair.difference > 0 else (pair.b, pair.a)
    return f"{more} is more diverse than {less} (by {number(abs(pair.difference))}, {test})."
