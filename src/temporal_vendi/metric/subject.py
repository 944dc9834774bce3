"""One set of episodes as it will be scored: which of them, with what mass, and as which states."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from temporal_vendi.core.checks import listed
from temporal_vendi.core.episodes import Episodes, Trajectories, as_episodes, listed_episodes
from temporal_vendi.distances.auto import embeds_frames, is_default
from temporal_vendi.distances.cleaning import diverged
from temporal_vendi.io.joining import joined
from temporal_vendi.io.load import as_trajectories
from temporal_vendi.io.matching import columns_of, matched
from temporal_vendi.io.rollouts import Rollouts, fact, hashable, known, label, meeting, with_states

Encoder = Callable[[Any], Any]
PerEpisode = str | Sequence[Any] | np.ndarray | None  # a name, or a value for each episode


@dataclass(frozen=True)
class Choice:
    """The options of `score` that say which episodes count, and for how much."""

    groups: Any = None
    weights: Any = None
    successes_only: bool = False
    min_return: float | None = None


@dataclass(frozen=True, eq=False)
class Subject:
    """`episodes`, `weights` and `groups` are of the n episodes that count, and the rest of all N.

    notes: warnings from reading. columns: the names of the state's dimensions, if it has any.
    names: what to call them in any case. options: what chose the episodes and their states.
    """

    episodes: Episodes
    weights: np.ndarray
    given: int
    groups: list[Any] | None = None
    returns: np.ndarray | None = None
    success: np.ndarray | None = None
    labels: dict[str, list[Any]] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def numbers(self) -> np.ndarray:
        """(n,) each one's index among the N."""
        numbers = self.episodes.numbers
        return np.arange(len(self.episodes)) if numbers is None else numbers

    def quality(self, chosen: np.ndarray | slice) -> dict[str, float | None]:
        """The mean return and success rate of some of the N, where they are known."""
        facts = {"mean_return": self.returns, "success_rate": self.success}
        means = {k: math.nan if v is None else float(v[chosen].mean()) for k, v in facts.items()}
        return {name: mean if math.isfinite(mean) else None for name, mean in means.items()}

    def take(self, members: Sequence[int] | np.ndarray) -> Subject:
        episodes = replace(self.episodes, numbers=self.numbers).take(members)
        groups = self.groups and [self.groups[k] for k in members]
        return replace(self, episodes=episodes, weights=self.weights[members], groups=groups)


def subjects(
    sets: Mapping[str, Trajectories],
    distance: object,
    choices: Sequence[Choice] = (),
    include: str | Sequence[str] = (),
    encoder: Encoder | None = None,
    keep_diverged: bool = False,
) -> list[Subject]:
    """One for each set, all with the same dimensions. An error names its set, if it has a name."""

    def each(work: Callable[..., Any], *others: Sequence[Any]) -> dict[str, Any]:
        done = {}
        for name, *arguments in zip(sets, sets.values(), *others, strict=True):
            try:
                done[name] = work(*arguments)
            except ValueError as error:
                if name:
                    raise ValueError(f"{name}: {error}") from error
                raise
        return done

    sets = each(as_trajectories)
    if encoder is not None:
        sets = each(lambda episodes: _encoded(episodes, encoder))
    include = [include] if isinstance(include, str) else list(include)
    if include:
        sets = joined(matched(sets), include, distance)
    sets = matched(sets, distance)
    embed = embeds_frames(distance)
    made = each(
        lambda given, choice: _subject(given, choice, embed), choices or [Choice()] * len(sets)
    )
    states = {"include": include, "encoder": encoder and name_of(encoder)}
    found = [replace(subject, options=subject.options | states) for subject in made.values()]
    return found if keep_diverged or not is_default(distance) else list(map(_sound, found))


def name_of(function: object) -> str:
    return getattr(function, "__qualname__", type(function).__qualname__)


def _sound(subject: Subject) -> Subject:
    """Without the episodes that diverged, which a warning names."""
    lost = diverged(subject.episodes)
    if not lost.any():
        return subject
    note = (
        f"{lost.sum():,} of the {len(lost):,} episodes diverged, and were left out: "
        f"{listed(subject.numbers[lost].tolist())}. Each leaps far beyond all that the others do"
    )
    return replace(subject, notes=[*subject.notes, note]).take(np.flatnonzero(~lost))


def _encoded(trajectories: Trajectories, encoder: Encoder) -> Trajectories:
    episodes = []
    for number, episode in enumerate(listed_episodes(trajectories)):
        features = encoder(episode)
        features = np.asarray(features.detach().cpu() if hasattr(features, "detach") else features)
        if features.shape[:1] != (len(episode),):
            raise ValueError(
                f"the encoder gave shape {features.shape} for the {len(episode)} states of episode "
                f"{number}: it must give a row for each"
            )
        episodes.append(features.reshape(len(features), -1) if features.ndim > 2 else features)
    if not isinstance(trajectories, Rollouts):
        return episodes
    encoded = with_states(trajectories, episodes)
    encoded.columns, encoded.dims = [], []
    return encoded


def _subject(given: Trajectories, choice: Choice, embed: bool) -> Subject:
    episodes = as_episodes(given, embed)
    returns, success = (known(given, name) for name in ("returns", "success"))
    own = given.labels if isinstance(given, Rollouts) else {}
    subject = Subject(
        episodes,
        _weights(given, len(episodes), choice),
        len(episodes),
        _groups(given, len(episodes), choice.groups),
        None if returns is None else np.array(returns, float),
        None if success is None else np.array(success, float),
        {name: label(given, name) for name in own if known(given, name) is not None},
        columns_of(given),
        list(given.warnings) if isinstance(given, Rollouts) else [],
        columns_of(given) or [f"dimension {k}" for k in getattr(given, "dims", ())],
        {key: _recorded(value) for key, value in vars(choice).items()},
    )
    return subject if subject.weights.all() else subject.take(np.flatnonzero(subject.weights))


def _recorded(option: Any) -> Any:
    """A name or a number as it is. A value for each episode is too long for a recipe."""
    option = option.item() if isinstance(option, np.generic) else option
    return option if option is None or isinstance(option, str | int | float) else "given"


def per_episode(given: Trajectories, count: int, values: Any, what: str) -> np.ndarray:
    """(N,) numbers of at least 0, which are given or are named as a fact or a label."""
    if values is None:
        return np.ones(count)
    if isinstance(values, str):
        name = "returns" if values == "return" else values
        values = fact(given, name) if name in ("returns", "success") else label(given, name)
    try:
        numbers = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be numbers: {error}") from error
    if numbers.shape != (count,):
        raise ValueError(
            f"{what} must be one number for each of the {count:,} episodes, not of shape "
            f"{numbers.shape}"
        )
    if (wrong := ~(np.isfinite(numbers) & (numbers >= 0))).any():
        first = int(wrong.argmax())
        raise ValueError(
            f"{what} must be finite and at least 0, and that of episode {first} is "
            f"{numbers[first]:g}"
        )
    if not numbers.any():
        raise ValueError(f"{what} must not be 0 for every episode")
    return numbers / numbers.max()


def _weights(given: Trajectories, count: int, choice: Choice) -> np.ndarray:
    weights = per_episode(given, count, choice.weights, "weights")
    if choice.successes_only or choice.min_return is not None:
        weights = weights * meeting(given, choice.successes_only or None, choice.min_return, {})
        if not weights.any():
            raise ValueError("every episode that passes the filter has a weight of 0")
    return weights


def _groups(given: Trajectories, count: int, groups: Any) -> list[Any] | None:
    if groups is None:
        return None
    if isinstance(groups, str):
        return label(given, groups)
    if not isinstance(groups, Sized) or isinstance(groups, Mapping):
        raise ValueError("groups must be a label's name, or a list with each episode's group")
    values = list(hashable(groups if hasattr(groups, "tolist") else list(groups)))  # type: ignore[call-overload]
    if len(values) != count:
        labels = given.labels if isinstance(given, Rollouts) else {}
        if 0 < len(values) <= len(labels) and all(isinstance(name, str) for name in values):
            return list(zip(*(label(given, name) for name in values), strict=True))
        raise ValueError(
            f"groups must name the group of each of the {count:,} episodes, not {len(values):,}"
        )
    if blank := [k for k, value in enumerate(values) if _is_blank(value)]:
        raise ValueError(f"episode {blank[0]} has no group: it is {values[blank[0]]}")
    return values


def _is_blank(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(_is_blank, value))
    return value is None or (value == value) is not True
