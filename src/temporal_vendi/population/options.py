"""The options of the learners and of DDM's encoder, which the pipeline's configuration takes too.

The first fields of each are from Tables 5 to 8 of DDM's appendix. Nothing here loads torch.
"""

from dataclasses import dataclass, fields
from typing import Any

from temporal_vendi.core.checks import check_integer, check_positive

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
    """A learner for Discrete actions, with one hidden layer and an update for each step played.

    Attributes:
        learning_rate: Of Adam.
        gamma: The discount.
        greedy: The chance of the greedy action while it explores.
        batch_size: The steps in an update.
        hidden: The units in the hidden layer.
        buffer_size: The steps that it remembers.
        target_period: The updates between copies to the target network.
        envs: The episodes that it plays side by side between updates.
        entropy: The weight of an entropy bonus. Above 0 it is soft Q-learning, which explores by
            the softmax of its values.
    """

    learning_rate: float = 1e-3
    gamma: float = 0.9
    greedy: float = 0.9
    batch_size: int = 32
    hidden: int = 10
    buffer_size: int = 2000
    target_period: int = 100
    envs: int = 4
    entropy: float = 0.0

    def __post_init__(self) -> None:
        check_fields(self)


@dataclass(frozen=True)
class PPO:
    """A learner for Discrete or Box actions, with normalised states and rewards.

    Attributes:
        batch_size: The fewest steps that it plays between updates.
        minibatch_size: The steps in a gradient step.
        gae_lambda: Of generalised advantage estimation.
        gamma: The discount.
        learning_rate: Of Adam.
        hidden: The units in each of two hidden layers.
        epochs: The passes over each batch.
        entropy: The weight of the entropy bonus.
        envs: The episodes that it plays side by side.
        deviation: The standard deviation with which it starts to explore Box actions.
    """

    batch_size: int = 2048
    minibatch_size: int = 256
    gae_lambda: float = 0.97
    gamma: float = 0.995
    learning_rate: float = 3e-4
    hidden: int = 64
    epochs: int = 10
    entropy: float = 0.0
    envs: int = 16
    deviation: float = 1.0

    def __post_init__(self) -> None:
        check_fields(self)


@dataclass(frozen=True)
class TD3:
    """A learner for Box actions, with an update for each step played.

    Attributes:
        learning_rate: Of Adam.
        gamma: The discount.
        batch_size: The steps in an update.
        target_noise: The standard deviation of the noise on the target's actions.
        buffer_size: The steps that it remembers.
        hidden: The units in each of two hidden layers.
        action_noise: The standard deviation of the noise with which it explores.
        random_steps: The steps that it plays at random before its first update.
        tau: The share by which the target networks follow at each update.
    """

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


@dataclass(frozen=True)
class Encoder:
    """The transformer with which `DDM` embeds an episode. The defaults are for FrozenLake.

    Attributes:
        dim: The width of a token and of the embedding.
        heads: The attention heads in a block.
        depth: The number of blocks.
        learning_rate: Of its optimiser.
        dropout: The share of units that are dropped in training.
        tokens: Longer episodes are thinned evenly to this many steps.
        period: The iterations between its training steps, U in the appendix.
        batch: The episodes of each learner in a training step, N in the appendix.
    """

    dim: int = 125
    heads: int = 8
    depth: int = 6
    learning_rate: float = 3e-4
    dropout: float = 0.1
    tokens: int = 64
    period: int = 5
    batch: int = 4

    def __post_init__(self) -> None:
        check_fields(self)
