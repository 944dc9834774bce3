"""Behavioural modes: the groups of episodes that the data itself separates."""

from temporal_vendi.analysis.modes.grouping import Grouping, Mode

__all__ = ["Grouping", "Mode"]
