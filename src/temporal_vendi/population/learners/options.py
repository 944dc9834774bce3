"""The learners' settings. The first fields of each are from Tables 6 to 8 of DDM's appendix."""

from dataclasses import dataclass, fields
from typing import Any

from temporal_vendi.checks import check_integer, check_positive

_SHARES = ("gamma", "gae_lambda", "greedy", "beta", "dropout", "tau")
_MAY_BE_ZERO = ("entropy", "target_noise", "action_noise", "random_steps")


def check_fields(options: Any) -> None:
    """Every numeric field of a dataclass is positive, unless it is a share or may be zero."""
    for field in fields(options):
        name, value = field.name, getattr(options, field.name)
        if field.type not in (int, float) or (name in _SHARES + _MAY_BE_ZERO and value == 0):
            continue
        label = f"{type(options).__name__}'s {name}"
        if field.type is int:
            check_integer(label, value, 1)
        check_positive(label, value)
        if name in _SHARES and value > 1:
            raise ValueError(f"{label} must lie from 0 to 1, not {value}")


@dataclass(frozen=True)
class DQN:
    """For Discrete actions. One hidden layer, compiled; an update for each step played."""

    learning_rate: float = 1e-3
    gamma: float = 0.9
    greedy: float = 0.9  # the chance of the greedy action
    batch_size: int = 32
    hidden: int = 10
    buffer_size: int = 2000
    target_period: int = 100
    envs: int = 4

    def __post_init__(self) -> None:
        check_fields(self)


@dataclass(frozen=True)
class PPO:
    """For Discrete or Box actions, on stable-baselines3, with normalised states and rewards."""

    batch_size: int = 2048
    minibatch_size: int = 256
    gae_lambda: float = 0.97
    gamma: float = 0.995
    learning_rate: float = 3e-4
    hidden: int = 64
    epochs: int = 10
    entropy: float = 0.0
    envs: int = 16

    def __post_init__(self) -> None:
        check_fields(self)


@dataclass(frozen=True)
class TD3:
    """For Box actions, on stable-baselines3; an update for each step after `random_steps`."""

    learning_rate: float = 3e-4
    gamma: float = 0.99
    batch_size: int = 256
    target_noise: float = 0.2
    buffer_size: int = 1_000_000
    hidden: int = 256
    action_noise: float = 0.1
    random_steps: int = 10_000
    tau: float = 0.005

    def __post_init__(self) -> None:
        check_fields(self)
