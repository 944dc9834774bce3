"""Episodes that are in memory already. Their libraries are recognised without importing them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from temporal_vendi.core.names import STATE_KEYS, is_a
from temporal_vendi.core.rollouts import Rollouts
from temporal_vendi.io.formats.arrow import Frame
from temporal_vendi.io.formats.minari import read_minari
from temporal_vendi.io.formats.saved import from_stored
from temporal_vendi.io.layout.groups import from_groups
from temporal_vendi.io.layout.tabular import from_table
from temporal_vendi.io.request import Request
from temporal_vendi.io.table import Joined
from temporal_vendi.io.views import Arrays, in_memory

_EPISODE = *STATE_KEYS, "actions", "acts", "rewards", "rews"
_FIELDS = {*_EPISODE, "next_observations", "next_obs", "dones", "timeouts", "episode_starts"}
_FIELDS |= {"pos", "full", "_meta", "_size", "_lengths", "_offset", "last_index"}


def read_object(source: Any, request: Request) -> Rollouts:
    if is_a(source, "DataFrame") and hasattr(source, "index"):
        return from_table(Frame(source, request), request)
    if is_a(source, "MinariDataset"):
        return read_minari(Path(source.storage.data_path), request, list(source.episode_indices))
    if is_a(source, "BaseBuffer"):
        return _read_sb3(source, request)
    if is_a(source, "Transitions") or hasattr(source, "last_index"):  # imitation's, or Tianshou's
        return from_stored(in_memory(_fields(source)), request)
    if isinstance(source, Mapping | np.ndarray):
        return from_stored(_episode(source), request)
    episodes = getattr(source, "episodes", source)  # d3rlpy's buffers have them
    if not isinstance(episodes, Iterable) or not (episodes := list(episodes)):
        raise ValueError("there are no episodes in it")
    if all(is_a(episode, "DataFrame") for episode in episodes):
        request.whole = True
        frames = {f"table {k}": Frame(frame, request) for k, frame in enumerate(episodes)}
        return from_table(Joined(frames, request), request)
    return from_groups(map(_episode, episodes), request)


def _fields(source: Any) -> dict[str, Any]:
    return {name: v for name, v in vars(source).items() if name in _FIELDS and v is not None}


def _read_sb3(buffer: Any, request: Request) -> Rollouts:
    values, space = _fields(buffer), buffer.action_space
    if "dones" in values and is_a(space, "Box"):  # off-policy actions are stored within [-1, 1]
        low, high = space.low.ravel(), space.high.ravel()
        values["actions"] = low + (buffer.actions + 1) / 2 * (high - low)
    rollouts = from_stored(in_memory(values), request)
    if "dones" not in values:  # on-policy training adds value estimates to the rewards
        rollouts.rewards, rollouts.returns = [], []
    return rollouts


def _episode(episode: Any) -> Arrays:
    """Of a dict, an array, or an object such as imitation's Trajectory."""
    if isinstance(episode, Mapping):
        return in_memory(episode)
    values = {name: v for name in _EPISODE if (v := getattr(episode, name, None)) is not None}
    if is_a(episode, "Episode") and isinstance(values.get("observations"), list | tuple):
        values["observations"] = dict(enumerate(episode.observations))  # d3rlpy's tuple of parts
    return in_memory(values if values.keys() & STATE_KEYS else {"array": episode})
