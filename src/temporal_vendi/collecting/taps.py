"""Listen beneath the wrappers that scale or stack what a policy sees, to record what happened."""

import copy
from contextlib import ExitStack
from typing import Any

import numpy as np

from temporal_vendi.core.names import is_a

# By name, so that the single and the vector versions are both found without importing either.
_FOR_OBSERVATIONS = {
    "FrameStackObservation",
    "NormalizeObservation",
    "VecFrameStack",
    "VecNormalize",
    "VecTransposeImage",
}
_FOR_REWARDS = {"NormalizeReward", "VecNormalize"}
MINIGRID_PLACE = "agent_pos"


def layers(env: Any) -> list[Any]:
    """An environment and those that it wraps, outermost first. Its copies are not among them."""
    inner = vars(env).get("venv", vars(env).get("env"))
    return [env] if inner is None or env is env.unwrapped else [env, *layers(inner)]


def copies(env: Any) -> list[Any]:
    """The single environments that it runs in this process."""
    return vars(layers(env)[-1]).get("envs", []) if hasattr(env, "num_envs") else [env]


def _all_layers(env: Any) -> list[Any]:
    return layers(env) + [
        layer for member in copies(env) if member is not env for layer in layers(member)
    ]


def scalers(env: Any, kind: str) -> list[Any]:
    """The wrappers of this class in this process that normalise observations, if `env` is any."""
    found = [] if env is None else [layer for layer in _all_layers(env) if is_a(layer, kind)]
    return [layer for layer in found if vars(layer).get("norm_obs", True)]


class Tap:
    """Keeps copies of what one layer last returned, as wrappers change results in place."""

    def __init__(self, layer: Any, stack: ExitStack) -> None:
        self._grid = layer.unwrapped if _is_minigrid(layer) else None
        self.started: Any = None
        self.stepped: Any = None
        self.latest: Any = None  # observation, of a single environment
        self._reward = 0.0
        for name in ("reset", "step_wait" if hasattr(layer, "env_method") else "step"):
            self._listen(layer, name, stack)

    def _listen(self, layer: Any, name: str, stack: ExitStack) -> None:
        method = getattr(layer, name)

        def recording(*arguments: Any, **options: Any) -> Any:
            kept = copy.deepcopy(returned := method(*arguments, **options))
            if self._grid:
                kept[0][MINIGRID_PLACE] = np.array(self._grid.agent_pos)
            if name == "reset":
                self.started = kept
            else:
                self.stepped = kept
            if not hasattr(layer, "num_envs"):
                self.latest = kept[0]
                self._reward += 0.0 if name == "reset" else kept[1]
            return returned

        if name in vars(layer):  # another tap's, which is put back
            stack.callback(setattr, layer, name, method)
        else:
            stack.callback(delattr, layer, name)
        setattr(layer, name, recording)

    def reward(self) -> float:
        """All that has been earned since the last call."""
        reward, self._reward = self._reward, 0.0
        return reward


class RawEnv:
    """An environment whose `reset` and `step` run every wrapper, and give what happened.

    seen: the observation as the policy gets it.
    """

    def __init__(self, env: Any, stack: ExitStack) -> None:
        self.env, self.seen = env, None
        _refuse_hidden(env)
        hold_statistics(env, stack)
        is_vector = hasattr(env, "num_envs")
        self._whole = _tap(env, _FOR_OBSERVATIONS | _FOR_REWARDS, stack) if is_vector else None
        self._of_copies = [
            (_observation_tap(member, stack), _tap(member, _FOR_REWARDS, stack))
            for member in copies(env)
        ]

    def reset(self, **options: Any) -> Any:
        returned = self.env.reset(**options)
        self.seen = returned if hasattr(self.env, "env_method") else returned[0]
        return self._whole.started if self._whole else returned

    def step(self, action: Any) -> Any:
        returned = self.env.step(action)
        self.seen = returned[0]
        return self._whole.stepped if self._whole else returned

    def recorded(self, number: int, observation: Any, reward: Any, final: bool) -> tuple[Any, Any]:
        """One copy's observation and reward, from beneath its own wrappers."""
        observations, rewards = self._of_copies[number] if self._of_copies else (None, None)
        if observations:
            observation = observations.stepped[0] if final else observations.latest
        return observation, rewards.reward() if rewards else reward


def _is_minigrid(env: Any) -> bool:
    """Whether it shows MiniGrid's own observation, which does not say where the agent is."""
    entries = getattr(env.observation_space, "spaces", ())
    return "mission" in entries and hasattr(env.unwrapped, "agent_pos")


def _observation_tap(env: Any, stack: ExitStack) -> Tap | None:
    chain = _beneath(env, _FOR_OBSERVATIONS)
    # Wrappers such as ImgObsWrapper leave one array of MiniGrid's entries.
    with_entries = (layer for layer in chain if hasattr(layer.observation_space, "spaces"))
    if (layer := next(with_entries, None)) is not None and _is_minigrid(layer):
        return Tap(layer, stack)
    return _tap(env, _FOR_OBSERVATIONS, stack)


def _beneath(env: Any, names: set[str]) -> list[Any]:
    """The layers beneath every wrapper of these classes."""
    chain = layers(env)
    found = [k for k, layer in enumerate(chain[:-1]) if is_a(layer, *names)]
    return chain[found[-1] + 1 :] if found else chain


def _tap(env: Any, names: set[str], stack: ExitStack) -> Tap | None:
    layer = _beneath(env, names)[0]
    return None if layer is env else Tap(layer, stack)


def _ask_hidden(env: Any, method: str, *arguments: Any) -> list[Any]:
    """What the copies that live in other processes answer, if there are any."""
    core = None if env is None else layers(env)[-1]
    ask = getattr(core, "env_method", None) or getattr(core, "call", None)
    if not ask or not hasattr(core, "processes") or vars(core).get("closed"):
        return []
    return list(ask(method, *arguments))


def hidden_wrappers(env: Any) -> list[str]:
    """The names of the wrappers that scale or stack, round copies that live in other processes."""
    text = "".join(_ask_hidden(env, "__str__"))
    return [name for name in sorted(_FOR_OBSERVATIONS | _FOR_REWARDS) if f"<{name}<" in text]


def is_hidden_minigrid(env: Any) -> bool:
    return all(any(_ask_hidden(env, "has_wrapper_attr", n)) for n in (MINIGRID_PLACE, "mission"))


def _refuse_hidden(env: Any) -> None:
    if names := hidden_wrappers(env):
        raise ValueError(
            f"what happens beneath {names[0]} cannot be recorded from another process: run the "
            "copies in a DummyVecEnv or a SyncVectorEnv"
        )


def hold_statistics(env: Any, stack: ExitStack) -> None:
    """Until `stack` closes. Statistics that drifted would make one policy act as many."""
    for layer in _all_layers(env):
        if is_a(layer, "NormalizeObservation", *_FOR_REWARDS):
            name = "training" if hasattr(layer, "venv") else "update_running_mean"
            stack.callback(setattr, layer, name, getattr(layer, name))
            setattr(layer, name, False)
