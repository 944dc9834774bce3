"""The steps of a Gymnasium environment, vector environment or SB3 VecEnv, copy by copy."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from temporal_vendi.collecting.taps import RawEnv

Policy = Callable[[Any], Any]
_SUCCESS = "is_success", "success"


class Event(NamedTuple):
    """An observation of one copy, with what led to it unless it is an episode's first."""

    number: int
    observation: Any
    action: Any = None
    reward: Any = 0.0
    success: Any = None
    final: bool = False


def events(raw: RawEnv, act: Policy, seed: int) -> Iterator[Event]:
    """Without end. Copy k is first reset with `seed` + k."""
    env = raw.env
    source = (
        _sb3 if hasattr(env, "env_method") else _vector if hasattr(env, "num_envs") else _single
    )
    for event in source(raw, act, seed):
        observation, reward = raw.recorded(
            event.number, event.observation, event.reward, event.final
        )
        yield event._replace(observation=observation, reward=reward)


def _single(env: RawEnv, act: Policy, seed: int) -> Iterator[Event]:
    observation, _ = env.reset(seed=seed)
    while True:
        final = False
        yield Event(0, observation)
        while not final:
            observation, reward, terminated, truncated, info = env.step(action := act(env.seen))
            final = bool(terminated or truncated)
            yield Event(0, observation, action, reward, _success(info), final)
        observation, _ = env.reset()


def _vector(env: RawEnv, act: Policy, seed: int) -> Iterator[Event]:
    # In Gymnasium 1.1, all vector environments share one `metadata`.
    mode = env.env.metadata.get("autoreset_mode", "NextStep")
    mode = getattr(env.env.unwrapped, "autoreset_mode", mode)
    mode = getattr(mode, "value", mode)
    batch, _ = env.reset(seed=seed)
    yield from (Event(k, _member(batch, k)) for k in range(env.env.num_envs))
    while True:
        batch, rewards, terminated, truncated, info = env.step(actions := act(env.seen))
        ended = terminated | truncated
        for k in range(env.env.num_envs):
            replaced = ended[k] and mode == "SameStep"
            observation = _told(info, k, "final_obs") if replaced else _member(batch, k)
            within = ["final_info"] if replaced else []
            outcomes = (_told(info, k, *within, name) for name in _SUCCESS)
            success = next((outcome for outcome in outcomes if outcome is not None), None)
            yield Event(k, observation, _member(actions, k), rewards[k], success, ended[k])
        if ended.any() and mode != "NextStep":  # there, the next step brings the first observation
            if mode == "Disabled":
                batch, _ = env.reset(options={"reset_mask": ended})
            yield from (Event(k, _member(batch, k)) for k in np.flatnonzero(ended).tolist())


def _sb3(env: RawEnv, act: Policy, seed: int) -> Iterator[Event]:
    env.env.seed(seed)
    batch = env.reset()
    yield from (Event(k, _member(batch, k)) for k in range(env.env.num_envs))
    while True:
        batch, rewards, ended, infos = env.step(actions := act(env.seen))
        for k, info in enumerate(infos):
            observation = info["terminal_observation"] if ended[k] else _member(batch, k)
            yield Event(k, observation, _member(actions, k), rewards[k], _success(info), ended[k])
        yield from (Event(k, _member(batch, k)) for k in np.flatnonzero(ended).tolist())


def _told(infos: Any, k: int, *keys: str) -> Any:
    """Copy k's entry, or None. The infos are a dict of batches, or a list under DictInfoToList."""
    is_listed = not isinstance(infos, Mapping)
    entry = infos[k] if is_listed else infos
    for key in keys:
        if (entry := entry.get(key)) is None:
            return None
    return entry if is_listed else entry[k]


def _success(info: Mapping[str, Any]) -> Any:
    return next((info[name] for name in _SUCCESS if name in info), None)


def _member(batch: Any, k: int) -> Any:
    if isinstance(batch, Mapping):
        return {name: _member(value, k) for name, value in batch.items()}
    if isinstance(batch, tuple) and not isinstance(batch[0], str):
        return tuple(_member(value, k) for value in batch)
    return batch[k]
