"""A policy gets its observations on the scale of its training, or it is refused.

On another scale it acts nearly at random, with no sign of it.
"""

from contextlib import ExitStack
from typing import Any

import numpy as np

from temporal_vendi.collecting.taps import hidden_wrappers, layers, scalers
from temporal_vendi.core.names import is_a

SB3, GYMNASIUM = "VecNormalize", "NormalizeObservation"
_REMEDY = (
    "wrap the environment with VecNormalize.load(FILE, env), or with "
    "VecNormalize(env, norm_obs=False) if only its rewards were normalised"
)


def normalise_as_in_training(policy: Any, env: Any, stack: ExitStack) -> Any:
    """Lend `env` the statistics of the policy's own environment, until `stack` closes.

    Returns the policy's VecNormalize if `env` has none, so that the caller applies it.
    """
    require_vec_normalize(policy, env)
    home = _own_env(policy)
    for kind in (SB3, GYMNASIUM):
        own, given = scalers(home, kind), scalers(env, kind)
        if kind == SB3:
            _check_vec_normalize(policy, env, own, given)
        elif not given and (own or kind in hidden_wrappers(home)):
            raise ValueError(f"the policy was trained under {kind}: wrap the environment in it too")
        if own and not _is_unfitted(own[0]):
            for scaler in (scaler for scaler in given if scaler not in own):
                stack.callback(setattr, scaler, "obs_rms", scaler.obs_rms)
                scaler.obs_rms = own[0].obs_rms
        is_untrained = own and getattr(policy, "num_timesteps", None) == 0
        if not is_untrained and any(map(_is_unfitted, given or own)):
            raise ValueError(
                f"{kind} has seen no observations yet, so the policy would get them on another "
                "scale than in training: give it the statistics of the training, or leave it out "
                "if the policy was not trained under it"
            )
    return None if scalers(env, SB3) else next(iter(scalers(home, SB3)), None)


def require_vec_normalize(
    policy: Any, env: Any, remedy: str = _REMEDY, is_suspected: bool = False
) -> None:
    """A saved model keeps no statistics. `is_suspected` decides where it does not show its own."""
    wrapped = [layer for one in (env, _own_env(policy)) if one is not None for layer in layers(one)]
    if any(is_a(layer, SB3) for layer in wrapped):
        return
    was = _had_vec_normalize(policy)
    if was or (was is None and is_suspected):
        raise ValueError(
            f"the model {'was' if was else 'may have been'} trained under VecNormalize, whose "
            f"statistics are not saved with it: {remedy}"
        )


def _own_env(policy: Any) -> Any:
    return policy.get_env() if hasattr(policy, "get_env") else None


def _had_vec_normalize(policy: Any) -> bool | None:
    """From the last observation that a stable-baselines3 model kept. None if that cannot tell."""
    if not hasattr(policy, "_last_original_obs"):
        return None
    original, seen = policy._last_original_obs, policy._last_obs
    if original is None:
        return False if policy.num_timesteps else None
    if not hasattr(policy, "replay_buffer"):
        return True
    # An off-policy model keeps an original observation whether it normalises or not.
    if seen is None:
        return None
    space = policy.observation_space
    if isinstance(seen, dict):
        parts = [(original[key], seen[key], space[key]) for key in seen]
    else:
        parts = [(original, seen, space)]
    return any(_is_rescaled(*part) for part in parts) or None


def _is_rescaled(original: np.ndarray, seen: np.ndarray, space: Any) -> bool:
    """Normalising gives float32, and heeds no bounds."""
    low, high = getattr(space, "low", -np.inf), getattr(space, "high", np.inf)
    if original.dtype != seen.dtype or original.shape != seen.shape:
        return True
    was_inside, is_inside = (((low <= one) & (one <= high)).all() for one in (original, seen))
    return bool(was_inside and not is_inside)


def _check_vec_normalize(policy: Any, env: Any, own: list[Any], given: list[Any]) -> None:
    if (own or given) and _had_vec_normalize(policy) is False:
        raise ValueError("the model was trained without VecNormalize: leave it out here too")
    if own:
        space = getattr(env, "single_observation_space", env.observation_space)
        shape = (given[0].observation_space if given else space).shape
        if shape != (known := own[0].observation_space.shape):
            raise ValueError(
                f"the model normalises observations of shape {known}, not {shape}: wrap the "
                "environment as in training, with VecNormalize in the same place"
            )


def _is_unfitted(scaler: Any) -> bool:
    statistics = scaler.obs_rms
    parts = statistics.values() if isinstance(statistics, dict) else [statistics]
    return all(part.count < 1 for part in parts)
