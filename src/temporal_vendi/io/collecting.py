"""Collect episodes from a Gymnasium environment, vector environment or SB3 VecEnv."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from temporal_vendi.core import limits
from temporal_vendi.core.checks import check_integer
from temporal_vendi.core.episodes import as_episodes
from temporal_vendi.core.extras import require
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.core.seeding import seeded
from temporal_vendi.io.acting import Actor
from temporal_vendi.io.entries import flatten
from temporal_vendi.io.groups import Lazy, from_groups
from temporal_vendi.io.request import Request
from temporal_vendi.io.rollouts import Rollouts, with_ids

Policy = Callable[[Any], Any]
# For one copy of the environment: its number, an observation, the reward, and whether it is final.
Event = tuple[int, Any, float, bool]


def collect(
    env: Any,
    policy: Any,
    episodes: int = 128,
    *,
    key: str | None = None,
    dims: Sequence[int] | None = None,
    deterministic: bool = False,
    seed: int = 0,
    progress: bool | None = None,
) -> Rollouts:
    """Play whole episodes, from the first observation to the final one.

    `VecNormalize` statistics are applied for the policy only, so the states stay raw. A model
    acts as in training: gSDE draws new noise, a maskable one gets the environment's masks, and a
    recurrent one keeps its memory through an episode. The model is left as it was.

    Args:
        env: A Gymnasium environment or its id, a Gymnasium vector environment, or an SB3 `VecEnv`.
        policy: An SB3 model, or a function from an observation to an action. For a vector
            environment, it takes and returns a batch.
        episodes: How many to play.
        key: The entry of a dict observation to take as state.
        dims: The dimensions of the state to keep.
        deterministic: Whether an SB3 model takes its most likely action instead of sampling one.
        seed: For the environment and the policy.
        progress: Whether to show a bar on stderr. By default it does on a terminal.

    Returns:
        The episodes, with their total rewards in `returns`.
    """
    check_integer("episodes", episodes, 1)
    gymnasium = require("gymnasium", "rl")
    with ExitStack() as stack:
        if isinstance(env, str):
            env = stack.enter_context(gymnasium.make(env))
        stack.enter_context(seeded(seed))
        bar = stack.enter_context(Runtime(progress=progress).bar(episodes, "collecting", "episode"))
        act = Actor(env, policy, deterministic)
        stack.enter_context(act.borrowed(seed))
        env, count, ended = act.env, act.count, np.zeros(act.count, bool)
        if isinstance(env, gymnasium.Env):
            events = _single_events(env, act, seed)
        elif isinstance(env, gymnasium.vector.VectorEnv):
            events = _vector_events(env, act, seed)
        else:
            events = _sb3_events(env, act, seed)
        # Each copy owes a fixed share: taking the first episodes to end would favour short ones.
        slots, rewards = list(range(count)), np.zeros(episodes)
        paths: list[list[dict[str, Any]]] = [[] for _ in range(episodes)]
        for number, observation, reward, final in events:
            act.starting[number] |= ended[number]
            ended[number] = final
            if (slot := slots[number]) < episodes:
                paths[slot].append(_leaves(observation))
                limits.check_length(slot, len(paths[slot]))
                rewards[slot] += reward
                slots[number] += count * final
                bar.update(final)
                if min(slots) >= episodes:
                    break
    request = Request([key] if key else (), dims=dims)
    read = from_groups(map(_stacked, paths), request)
    rollouts = Rollouts(*with_ids(as_episodes(read), read.state))
    rollouts.returns, rollouts.columns, rollouts.reasons = (
        rewards.tolist(),
        read.columns,
        request.reasons,
    )
    return rollouts


def _stacked(steps: list[dict[str, Any]]) -> Lazy:
    return Lazy({name: name for name in steps[0]}, lambda name: np.array([s[name] for s in steps]))


def _leaves(observation: Any) -> dict[str, Any]:
    if isinstance(observation, tuple):
        observation = dict(enumerate(observation))
    return copy.deepcopy(flatten({"observations": observation}))  # an env may reuse its arrays


def _single_events(env: Any, act: Policy, seed: int) -> Iterator[Event]:
    observation, _ = env.reset(seed=seed)
    env.action_space.seed(seed)
    while True:
        final = False
        yield 0, observation, 0.0, False
        while not final:
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            final = bool(terminated or truncated)
            yield 0, observation, reward, final
        observation, _ = env.reset()


def _vector_events(env: Any, act: Policy, seed: int) -> Iterator[Event]:
    # In Gymnasium 1.1, all vector environments share one `metadata`.
    mode = getattr(env.unwrapped, "autoreset_mode", env.metadata.get("autoreset_mode", "NextStep"))
    mode = getattr(mode, "value", mode)
    batch, _ = env.reset(seed=seed)
    env.action_space.seed(seed)
    yield from ((k, _member(batch, k), 0.0, False) for k in range(env.num_envs))
    while True:
        batch, rewards, terminated, truncated, info = env.step(act(batch))
        ended = terminated | truncated
        for k in range(env.num_envs):
            replaced = ended[k] and mode == "SameStep"
            yield k, info["final_obs"][k] if replaced else _member(batch, k), rewards[k], ended[k]
        if ended.any() and mode != "NextStep":  # there, the next step brings the first observation
            if mode == "Disabled":
                batch, _ = env.reset(options={"reset_mask": ended})
            yield from ((k, _member(batch, k), 0.0, False) for k in np.flatnonzero(ended).tolist())


def _sb3_events(env: Any, act: Policy, seed: int) -> Iterator[Event]:
    env.seed(seed)
    batch, rewards, ended = env.reset(), np.zeros(env.num_envs), np.zeros(env.num_envs, bool)
    while True:
        for k in range(env.num_envs):
            yield k, _member(batch, k), 0.0 if ended[k] else rewards[k], False
        batch, rewards, ended, infos = env.step(act(batch))
        for k in np.flatnonzero(ended).tolist():
            yield k, infos[k]["terminal_observation"], rewards[k], True


def _member(batch: Any, k: int) -> Any:
    if isinstance(batch, Mapping):
        return {name: _member(value, k) for name, value in batch.items()}
    if isinstance(batch, tuple) and not isinstance(batch[0], str):
        return tuple(_member(value, k) for value in batch)
    return batch[k]
