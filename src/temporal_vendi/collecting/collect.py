"""Collect episodes from a Gymnasium environment, vector environment or SB3 VecEnv."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from temporal_vendi.collecting.acting import Actor
from temporal_vendi.collecting.environments import make
from temporal_vendi.collecting.playing import Event, events
from temporal_vendi.collecting.taps import MINIGRID_PLACE, RawEnv, is_hidden_minigrid
from temporal_vendi.core import limits
from temporal_vendi.core.checks import check_integer
from temporal_vendi.core.rollouts import RESET, Rollouts
from temporal_vendi.core.runtime import Runtime
from temporal_vendi.core.seeding import seeded
from temporal_vendi.io.layout.groups import from_groups
from temporal_vendi.io.layout.review import finished
from temporal_vendi.io.request import Request
from temporal_vendi.io.views import flatten

Arrays = dict[str, np.ndarray]

_FEWEST_TO_REPEAT = 16  # four resets of four episodes
_MINIGRID = {"observations/mission", f"observations/{MINIGRID_PLACE}"}


def collect(
    env: Any,
    policy: Any,
    episodes: int = 128,
    *,
    repeats: int | None = None,
    key: str | None = None,
    dims: Sequence[int] | None = None,
    deterministic: bool = False,
    seed: int = 0,
    progress: bool | None = None,
) -> Rollouts:
    """Play whole episodes, from the first observation to the final one.

    Normalising and frame stacking are applied for the policy only, so states and rewards stay
    raw. A model acts as in training: gSDE draws new noise, a maskable one gets the environment's
    masks, and a recurrent one keeps its memory through an episode. The model is left as it was.
    A policy that would get its observations on another scale than in training is refused.

    Args:
        env: A Gymnasium environment or its id, a Gymnasium vector environment, or an SB3 `VecEnv`.
        policy: An SB3 model, or a function from an observation to an action. For a vector
            environment, it takes and returns a batch.
        episodes: How many to play in all.
        repeats: How many of them share each reset seed, and so their start, goal and layout. The
            label `reset_seed` holds it, so that `score` can tell the policy's variety from that of
            its starts. By default it is about the root of `episodes`, or 1 for fewer than 16.
        key: The entry of a dict observation to take as state. For MiniGrid, the default is the
            agent's cell.
        dims: The dimensions of the state to keep.
        deterministic: Whether an SB3 model takes its most likely action instead of sampling one.
        seed: For the environment, the policy, and the global generators of Python, numpy and torch,
            which are put back afterwards.
        progress: Whether to show a bar on stderr. By default it does on a terminal.

    Returns:
        The episodes, with their actions and rewards, and with their success and goal if the
        environment tells them.
    """
    check_counts(episodes, repeats)
    repeats = repeats or (_default_repeats(episodes) if episodes >= _FEWEST_TO_REPEAT else 1)
    request = Request([key] if key else (), dims=dims, is_reviewed=True)
    played: dict[int, Arrays] = {}
    with ExitStack() as stack:
        if isinstance(env, str):
            env = stack.enter_context(make(env))
        stack.enter_context(seeded(seed))
        bar = stack.enter_context(Runtime(progress=progress).bar(episodes, "collecting", "episode"))
        act = Actor(env, policy, deterministic)
        raw = RawEnv(env, stack)
        if not key and is_hidden_minigrid(env):
            raise ValueError(
                "a MiniGrid agent's cell cannot be read from another process: run the copies in a "
                "DummyVecEnv or a SyncVectorEnv"
            )
        stack.enter_context(act.borrowed(seed))
        env.action_space.seed(seed)
        for offset, slots in _rounds(episodes, repeats, act.count):
            for slot, arrays in _play(events(raw, act, seed + offset), act, slots):
                played[slot] = arrays
                bar.update()
    # Some environments tell of success only when it comes.
    if not any(arrays["success"].size for arrays in played.values()):
        for arrays in played.values():
            del arrays["success"]
    if not key and played[0].keys() >= _MINIGRID:
        request = replace(request, key=[MINIGRID_PLACE])
    read = from_groups(map(played.pop, range(episodes)), request)
    if repeats > 1:
        read.labels[RESET] = [seed + slot // repeats for slot in range(episodes)]
    return finished(read, request)


def check_counts(episodes: int, repeats: int | None) -> None:
    check_integer("episodes", episodes, 1)
    if repeats is None:
        return
    check_integer("repeats", repeats, 1)
    if episodes % repeats:
        raise ValueError(f"{episodes} episodes cannot be divided into groups of {repeats} repeats")


def _default_repeats(episodes: int) -> int:
    """About as many as there are resets, and never so that the last is played only once."""
    return next(k for k in range(math.isqrt(episodes), episodes) if episodes % k != 1)


def _rounds(episodes: int, repeats: int, count: int) -> Iterator[tuple[int, list[list[int]]]]:
    """What to add to the seed, and the episodes that each copy then plays."""
    if repeats == 1:
        # Each copy owes a fixed share: taking the first episodes to end would favour short ones.
        yield 0, [list(range(k, episodes, count)) for k in range(count)]
        return
    for first, repeat in product(range(0, math.ceil(episodes / repeats), count), range(repeats)):
        slots = [(first + k) * repeats + repeat for k in range(count)]
        if slots[0] < episodes:
            yield first, [[slot] * (slot < episodes) for slot in slots]


def _play(
    source: Iterator[Event], act: Actor, slots: list[list[int]]
) -> Iterator[tuple[int, Arrays]]:
    paths: list[list[Event]] = [[] for _ in slots]
    ended, done = np.ones(len(slots), bool), [0] * len(slots)
    for event in source:
        number, path = event.number, paths[event.number]
        act.starting[number] |= ended[number]
        ended[number] = event.final
        if done[number] == len(slots[number]):
            continue
        path.append(copy.deepcopy(event))  # an environment may reuse its arrays
        limits.check_length(slot := slots[number][done[number]], len(path))
        if event.final:
            yield slot, _arrays(path)
            path.clear()
            done[number] += 1
            if done == list(map(len, slots)):
                return


def _arrays(path: list[Event]) -> Arrays:
    return {
        **_stacked("observations", [event.observation for event in path]),
        **_stacked("actions", [event.action for event in path[1:]]),
        "rewards": np.array([event.reward for event in path[1:]]),
        "success": np.array([event.success for event in path[1:] if event.success is not None]),
    }


def _stacked(name: str, values: list[Any]) -> Arrays:
    steps = [flatten({name: dict(enumerate(v)) if isinstance(v, tuple) else v}) for v in values]
    stacked = {}
    for leaf in steps[0]:
        try:
            stacked[leaf] = np.array([step.get(leaf) for step in steps])
        except ValueError:  # its size changes, so it is no state
            stacked[leaf] = np.empty(len(steps), object)
    return stacked
