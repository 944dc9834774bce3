"""A saved stable-baselines3 model in its environment. Loading it runs the code pickled in it."""

import json
import pickle
import zipfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from temporal_vendi.collecting.normalising import require_vec_normalize
from temporal_vendi.core.extras import MissingExtraError, require

ALGORITHMS = {
    **dict.fromkeys(("A2C", "DDPG", "DQN", "PPO", "SAC", "TD3"), "stable_baselines3"),
    **dict.fromkeys(
        ("ARS", "CrossQ", "MaskablePPO", "QRDQN", "RecurrentPPO", "TQC", "TRPO"), "sb3_contrib"
    ),
}
# A file does not name its algorithm. The first of these settings that it holds tells which it is.
_SETTINGS = {
    "top_quantiles_to_drop_per_net": "TQC",
    "n_quantiles": "QRDQN",
    "exploration_fraction": "DQN",
    "n_delta": "ARS",
    "cg_max_steps": "TRPO",
    "_last_lstm_states": "RecurrentPPO",
    "clip_range": "PPO",
    "target_policy_noise": "TD3",  # DDPG is a case of it
    "target_entropy": "SAC",
    "gae_lambda": "A2C",
}
_POLICY_MODULES = {"maskable": "MaskablePPO", "crossq": "CrossQ"}
NO_STATISTICS = "none"


def load_model(
    path: Path,
    make: Callable[[], Any],
    algorithm: str | None,
    statistics: str | None,
    frame_stack: int | None,
) -> Any:
    """The model, whose `get_env()` is wrapped as in training. `statistics` are VecNormalize's."""
    settings = _settings(path)
    name = algorithm or _algorithm(path, settings)
    vec_env = require("stable_baselines3.common.vec_env", "rl")
    if not find_spec(ALGORITHMS[name]):
        raise MissingExtraError(
            f"{path} is a {name} model, which needs sb3-contrib: run pip install sb3-contrib"
        )
    kind = getattr(require(ALGORITHMS[name], "rl"), name)
    normaliser = None if statistics in (None, NO_STATISTICS) else _normaliser(Path(str(statistics)))
    env = vec_env.DummyVecEnv([make])
    # The RL Zoo normalises and then stacks. Others do it the other way round.
    is_first = normaliser and _shapes(normaliser.observation_space) == _shapes(
        env.observation_space
    )
    if frame_stack and not is_first:
        env = vec_env.VecFrameStack(env, frame_stack)
    if normaliser:
        if _shapes(normaliser.observation_space) != _shapes(env.observation_space):
            raise ValueError(
                f"{statistics} is for observations of shape {_shapes(normaliser.observation_space)}"
                f", not {_shapes(env.observation_space)}: check --env, --wrapper and --frame-stack"
            )
        normaliser.set_venv(env)
        env = normaliser
    if frame_stack and is_first:
        env = vec_env.VecFrameStack(env, frame_stack)
    if statistics == NO_STATISTICS:
        env = vec_env.VecNormalize(env, norm_obs=False, norm_reward=False)
    unused = {"buffer_size": 1, "verbose": 0}
    try:  # a forced reset would drop the last observation, which can show a VecNormalize
        model = kind.load(path, env, device="cpu", custom_objects=unused, force_reset=False)
    except Exception as error:  # pickled code can raise anything
        raise ValueError(
            f"{path} cannot be loaded as {name} in this environment; check --env, --wrapper, "
            f"--frame-stack and --algorithm: {error}"
        ) from error
    nearby = [*path.parent.glob("*.pkl"), *path.parent.glob("*/vecnormalize.pkl")]
    nearby = sorted(file for file in nearby if "norm" in file.name.lower())
    remedy = (
        f"pass them, as in --vec-normalize {nearby[0] if nearby else 'FILE.pkl'}, or "
        f"--vec-normalize {NO_STATISTICS} if its observations were not normalised"
    )
    require_vec_normalize(model, env, remedy, is_suspected=bool(nearby))
    return model


def _shapes(space: Any) -> Any:
    return space.shape or {name: part.shape for name, part in getattr(space, "spaces", {}).items()}


def _settings(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            return dict(json.loads(archive.read("data")))
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
        raise ValueError(f"{path} is not a model that stable-baselines3 saved") from error


def _algorithm(path: Path, settings: dict[str, Any]) -> str:
    module = str(settings.get("policy_class", {}).get("__module__"))
    found = [name for word, name in _POLICY_MODULES.items() if word in module]
    found += [name for setting, name in _SETTINGS.items() if setting in settings]
    if not found:
        raise ValueError(f"{path} does not show its algorithm: name it with --algorithm")
    return found[0]


def _normaliser(path: Path) -> Any:
    with path.open("rb") as file:
        try:
            normaliser = pickle.load(file)
        except Exception as error:  # as above
            raise ValueError(f"{path} is not a file that VecNormalize saved: {error}") from error
    if type(normaliser).__name__ != "VecNormalize":
        raise ValueError(f"{path} holds a {type(normaliser).__name__}, not a VecNormalize")
    return normaliser
