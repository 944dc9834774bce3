"""Actions and rewards as further dimensions of the state."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from temporal_vendi.core.checks import check_choice
from temporal_vendi.core.episodes import Trajectories
from temporal_vendi.core.names import naming
from temporal_vendi.core.rollouts import Rollouts, fact, with_states

_MOST_CHOICES = 256  # whole numbers with more values measure something


def joined(
    sets: Mapping[str, Trajectories], kinds: Sequence[str], fitted: Sequence[str]
) -> dict[str, Trajectories]:
    """Each state with the action taken in it, or the reward that followed.

    A discrete action gets a dimension for each value, so that action 2 is no nearer to 1 than 0 is.
    fitted: the columns of a fitted distance, which fix those values.
    """
    for kind in kinds:
        check_choice("include", kind, ("actions", "rewards"))
    found = dict(sets)
    for kind in dict.fromkeys(kinds):
        steps = {name: _by_state(name, episodes, kind) for name, episodes in found.items()}
        choices = _choices(steps, fitted) if kind == "actions" else []
        found = {name: _widened(found[name], steps[name], kind[:-1], choices) for name in found}
    return found


def _by_state(name: str, episodes: Trajectories, kind: str) -> list[np.ndarray]:
    """A value for each state. The final state, in which nothing is done, repeats the last one."""
    with naming(name):
        steps = [np.asarray(values) for values in fact(episodes, kind)]
        for number, (episode, values) in enumerate(zip(episodes, steps, strict=True)):
            if not len(values) or abs(len(episode) - len(values)) > 1:
                raise ValueError(
                    f"episode {number} has {len(episode)} states and {len(values)} {kind}"
                )
            steps[number] = values[np.minimum(np.arange(len(episode)), len(values) - 1)]
    return steps


def _choices(steps: dict[str, list[np.ndarray]], columns: Sequence[str]) -> list[str]:
    """The values of a discrete action, which are those of a fitted distance if it has them."""
    parts = list(chain(*steps.values()))
    if any(part.ndim > 1 or part.dtype.kind == "f" for part in parts):
        return []
    seen = list(map(str, np.unique(np.concatenate(parts)).tolist()))
    fitted = [name.removeprefix("action=") for name in columns if name.startswith("action=")]
    is_measure = len(seen) > _MOST_CHOICES and parts[0].dtype.kind in "iu"
    return [] if is_measure else list(dict.fromkeys(fitted + seen))


def _widened(
    episodes: Trajectories, steps: list[np.ndarray], name: str, choices: list[str]
) -> Rollouts:
    assert isinstance(episodes, Rollouts)
    pairs, first = list(zip(map(np.asarray, episodes), steps, strict=True)), np.asarray(episodes[0])
    if first.ndim > 2:
        raise ValueError(f"frames can be joined by the {name} only after an encoder")
    if first.ndim == 1 and first.dtype.kind != "f":
        if name == "action" and not choices:
            raise ValueError("state ids and strings can be joined only by discrete actions")
        spelled = ([f"{a} {name}={b}" for a, b in zip(*pair, strict=True)] for pair in pairs)
        return with_states(episodes, (np.array(texts, object) for texts in spelled))
    if choices:
        pairs = [
            (states, taken.astype(str)[:, None] == np.array(choices)) for states, taken in pairs
        ]
    widened = with_states(
        episodes,
        (np.column_stack([states, taken.reshape(len(taken), -1)]) for states, taken in pairs),
    )
    width = first[0].size
    added = [f"{name}={choice}" for choice in choices]
    added = added or [f"{name}_{k}" for k in range(widened[0].shape[1] - width)]
    columns = episodes.columns or [f"state_{k}" for k in episodes.dims or range(width)]
    widened.columns = columns + (added if len(added) > 1 or choices else [name])
    return widened
