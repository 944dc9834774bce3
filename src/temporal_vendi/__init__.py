"""The Temporal Vendi Score: how many really different things an agent does.

An episode is a (T,) array of integer state ids or a (T, d) array of states, and episodes may differ
in length. `score` measures one set of them, and `compare` tests several against each other. Bad
input raises `ValueError`, which names the cause.
"""

import lazy_loader

# The public names are in __init__.pyi. Each loads on first use, so that a workflow can read the
# learners' options without loading numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
