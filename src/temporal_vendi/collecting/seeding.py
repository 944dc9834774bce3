"""Every global random generator from which an agent or its environment may draw."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

from temporal_vendi.core.seeding import seeded


@contextmanager
def all_seeded(seed: int) -> Iterator[None]:
    """Seed Python's, numpy's and torch's, and put them back afterwards."""
    state = random.getstate()
    try:
        random.seed(int(seed))
        with seeded(seed):
            yield
    finally:
        random.setstate(state)
