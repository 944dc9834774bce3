"""Names of columns and labels, as they are compared and as messages list them."""

import re
from collections.abc import Sequence

STATE_KEYS = ("observations", "observation", "obs", "states", "state")


def plain(name: str) -> str:
    """In lower case with underscores, so that "Goal X" and goal_x are one name."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def listed(items: Sequence[object], most: int = 20) -> str:
    """The first items, and how many more there are."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(str(item) or "''" for item in items[:most]) + more


def name_of(function: object) -> str:
    return getattr(function, "__qualname__", type(function).__qualname__)
