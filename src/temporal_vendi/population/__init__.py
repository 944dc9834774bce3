"""Train a population of policies toward diversity. Learners and signals are plug-in parts."""

import lazy_loader

from temporal_vendi.core.extras import check_installed

check_installed("gymnasium", "rl")
check_installed("torch", "rl")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
