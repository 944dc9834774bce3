"""Checks of single numbers and names."""

import math
from collections.abc import Sequence
from numbers import Integral, Real


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def check_positive(name: str, value: float) -> None:
    if not (_is_number(value) and 0 < value < math.inf):
        raise ValueError(f"{name} must be a positive, finite number, not {value!r}")


def check_integer(name: str, value: int, least: int) -> None:
    if not (_is_number(value) and isinstance(value, Integral) and value >= least):
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_band(band: float | None) -> None:
    if band is not None and not (_is_number(band) and 0 <= band <= 1):
        raise ValueError(
            f"band must be a share of the episode's length from 0 to 1, or None, not {band!r}"
        )


def check_order(q: float) -> None:
    if not (_is_number(q) and q >= 0):
        raise ValueError(f"the order q must be a number of at least 0, not {q!r}")


def finite_or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
