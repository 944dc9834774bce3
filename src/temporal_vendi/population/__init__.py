"""Train a population of policies toward diversity, with the diversity signal as a plug-in part."""

from temporal_vendi.extras import require

require("gymnasium", "rl")
require("torch", "rl")

from temporal_vendi.population.episode import Episode
from temporal_vendi.population.learners.base import Guidance
from temporal_vendi.population.learners.options import DQN, PPO, TD3
from temporal_vendi.population.signals.base import Signal, Team
from temporal_vendi.population.signals.baselines import P3S, QD, DvD
from temporal_vendi.population.signals.ddm import DDM
from temporal_vendi.population.signals.encoder import Encoder
from temporal_vendi.population.signals.tvs import TVS
from temporal_vendi.population.trainer import Population

__all__ = [
    "DDM",
    "DQN",
    "P3S",
    "PPO",
    "QD",
    "TD3",
    "TVS",
    "DvD",
    "Encoder",
    "Episode",
    "Guidance",
    "Population",
    "Signal",
    "Team",
]
