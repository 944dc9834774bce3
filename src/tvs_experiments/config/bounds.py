"""Bounds on the numbers in the configuration."""

import math
from dataclasses import field, fields, is_dataclass
from typing import Any

TINY = 1e-12


def within(low: float, high: float = math.inf, **options: Any) -> Any:
    """A number, or a list of different numbers, from `low` to `high`."""
    return field(metadata={"bounds": (low, high)}, **options)


def check_bounds(group: Any, prefix: str) -> None:
    for entry in fields(group):
        name, value = prefix + entry.name, getattr(group, entry.name)
        if is_dataclass(value):
            check_bounds(value, f"{name}.")
        elif "bounds" in entry.metadata and value is not None:
            low, high = entry.metadata["bounds"]
            values = value if isinstance(value, list) else [value]
            if not values or len(set(values)) < len(values):
                raise ValueError(f"{name} needs one or more different values, not {value}")
            if not all(low <= number <= high for number in values):
                raise ValueError(f"{name} must lie from {low:g} to {high:g}, not {value}")
