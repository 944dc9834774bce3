"""Episodes that are in memory already. Their libraries are recognised without importing them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from temporal_vendi.core.names import STATE_KEYS, is_a
from temporal_vendi.core.rollouts import Rollouts
from temporal_vendi.io.formats.arrow import Frame
from temporal_vendi.io.formats.minari import read_minari
from temporal_vendi.io.formats.saved import from_npz
from temporal_vendi.io.layout.arrays import from_arrays
from temporal_vendi.io.layout.entries import Arrays, flatten
from temporal_vendi.io.layout.groups import Lazy, from_groups
from temporal_vendi.io.layout.tabular import from_table
from temporal_vendi.io.request import Request
from temporal_vendi.io.table import Joined

_BUFFER = "observations", "next_observations", "dones", "timeouts", "episode_starts", "pos", "full"
_FACTS = "actions", "acts", "rewards", "rews"


def read_object(source: Any, request: Request) -> Rollouts:
    if is_a(source, "DataFrame") and hasattr(source, "index"):
        return from_table(Frame(source, request), request)
    if is_a(source, "MinariDataset"):
        return read_minari(Path(source.storage.data_path), request, list(source.episode_indices))
    if is_a(source, "BaseBuffer"):
        request.reasons.append("it is a buffer of stable-baselines3")
        # On-policy training adds value estimates to its buffer's rewards.
        keys = [*_BUFFER, "actions", *["rewards"] * hasattr(source, "dones")]
        return from_arrays(
            _arrays({k: getattr(source, k) for k in keys if hasattr(source, k)}), request
        )
    if isinstance(source, Mapping | np.ndarray):
        return from_npz(
            _arrays(source if isinstance(source, Mapping) else {"array": source}), request
        )
    episodes = getattr(source, "episodes", source)  # d3rlpy's buffers have them
    if not isinstance(episodes, Iterable) or not (episodes := list(episodes)):
        raise ValueError("there are no episodes in it")
    if all(is_a(episode, "DataFrame") for episode in episodes):
        request.whole = True
        frames = {f"table {k}": Frame(frame, request) for k, frame in enumerate(episodes)}
        return from_table(Joined(frames, request), request)
    return from_groups(map(_episode, episodes), request)


def _episode(episode: Any) -> Arrays:
    """Of a dict, an array, or an object such as imitation's Trajectory."""
    if isinstance(episode, Mapping):
        return _arrays(episode)
    states = {key: getattr(episode, key) for key in STATE_KEYS if hasattr(episode, key)}
    told = {key: getattr(episode, key) for key in _FACTS if getattr(episode, key, None) is not None}
    return _arrays(states | told if states else {"array": episode})


def _arrays(values: Mapping[Any, Any]) -> Arrays:
    flat = flatten(values)

    def opened(name: str) -> Any:
        if isinstance(getattr(flat[name], "dtype", None), np.dtype):
            return flat[name]
        try:
            return np.asarray(flat[name])
        except ValueError:  # ragged, which matters only if it is the state
            return None

    return Lazy({name: name for name in flat}, opened)
