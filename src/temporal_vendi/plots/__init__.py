"""Plots of results."""

from temporal_vendi.plots.modes import courses, episode_map, film, trajectories
from temporal_vendi.plots.numbers import convergence, methods, profile, returns, scores, similarity
from temporal_vendi.plots.style import COLOURS
from temporal_vendi.plots.style import OTHER as OTHER
from temporal_vendi.plots.style import mode_colour as mode_colour

__all__ = [
    "COLOURS",
    "convergence",
    "courses",
    "episode_map",
    "film",
    "methods",
    "profile",
    "returns",
    "scores",
    "similarity",
    "trajectories",
]
