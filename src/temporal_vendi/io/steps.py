"""A table with a row a step: which columns are what, and which rows are which episode."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from temporal_vendi.io.boundaries import as_flags, split_at_flags
from temporal_vendi.io.cells import NumberReader
from temporal_vendi.io.rollouts import (
    END_FLAGS,
    TIMEOUT_FLAGS,
    Rollouts,
    Selection,
    natural_key,
    side_by_side,
)

_NUMBERED = r"_?(id|idx|index|no|num|number)?"
_EPISODE = re.compile(rf"(episode|eps?|trajectory|traj|rollout){_NUMBERED}")
_STEP = re.compile(rf"(episode_|ep_)?(step|time_?step|frame|t){_NUMBERED}")
_CLOCK = re.compile(r"time(_?stamp|_m?s)?|global_step")
_INDEX = re.compile(r"|index|idx|id|row|unnamed_\d+(_\d+)?|level_0|index_level_0")
_OBSERVATION = re.compile(r"(observations?|obs|states?)(_.*|\d+)?")
_NOT_STATE = re.compile(
    r"(actions?|act|rewards?|rew|returns?|infos?|next|(desired_)?goal|log_?probs?)(_.*|\d+)?"
    r"|.*_(rewards?|returns?|actions?|desired_goal(_\d+)?)|a_?\d*"
    r"|(is_)?(success|first|terminal)|discount|value|(episode|ep)_.*"
    rf"|(seed|agent|policy|env|run|task|skill|label|worker){_NUMBERED}"
)


@dataclass(frozen=True, eq=False)
class StepTable:
    columns: dict[str, np.ndarray]
    where: Callable[[int], str]  # how to name a row in a message
    semicolons: bool = False


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def marks_episodes(name: str, selection: Selection) -> bool:
    if selection.episode_column is not None:
        return plain(name) == plain(selection.episode_column)
    return bool(_EPISODE.fullmatch(plain(name))) or plain(name) in END_FLAGS + TIMEOUT_FLAGS


def from_steps(table: StepTable, selection: Selection) -> Rollouts:
    if not len(next(iter(table.columns.values()), ())):
        raise ValueError("there are no episodes: the table has no rows")
    numbers = NumberReader(table.columns, table.where, table.semicolons)
    episode = _role(table, selection.episode_column, _EPISODE, "episode")
    step = _role(table, selection.step_column, _STEP, "step")
    clocks = [name for name in _matching(table, _CLOCK) if not numbers.is_text(name)]
    step = step or next(iter(clocks), None)
    names, unused = _state_columns(table, selection, numbers, {episode, step})
    states = side_by_side({name: numbers.read(name) for name in names})
    following = [
        name for state in names for name in table.columns if plain(name) == f"next_{plain(state)}"
    ]
    next_states = None
    if len(following) == len(names):
        next_states = side_by_side({name: numbers.read(name) for name in following})
    label = "columns " + ", ".join(names) + (f" (not {', '.join(unused)})" if unused else "")

    if episode is None:
        flags = _flags(table, numbers, END_FLAGS), _flags(table, numbers, TIMEOUT_FLAGS)
        if step is not None:
            back = (np.diff(numbers.read(step)) <= 0) & ~(flags[0] | flags[1])[:-1]
            if back.any():
                raise ValueError(
                    f"{table.where(int(back.argmax()) + 1)}: {step} goes back with no end flag "
                    "before it; rows out of order need an episode column"
                )
        episodes, warnings = split_at_flags(states, *flags, next_states)
    else:
        groups, warnings = _rows_by_episode(table, numbers, episode, step)
        episodes = [states[rows] for rows in groups]
        if next_states is not None:
            episodes = [np.vstack([states[rows], next_states[rows[-1]]]) for rows in groups]
    empty = [name for name in unused if all(str(cell) == "" for cell in table.columns[name])]
    rollouts = Rollouts(episodes, label, [*warnings, *(f"column {n!r} is empty" for n in empty)])
    rollouts.columns = [plain(name) for name in names]
    return rollouts


def _matching(table: StepTable, pattern: re.Pattern[str]) -> list[str]:
    return [name for name in table.columns if pattern.fullmatch(plain(name))]


def _named(table: StepTable, wanted: str) -> str:
    for name in sorted(table.columns, key=lambda name: name != wanted):
        if plain(name) == plain(wanted):
            return name
    raise ValueError(f"there is no column {wanted!r}; the columns are {', '.join(table.columns)}")


def _role(table: StepTable, given: str | None, pattern: re.Pattern[str], role: str) -> str | None:
    if given is not None:
        return _named(table, given)
    found = _matching(table, pattern)
    if len(found) > 1:
        raise ValueError(f"{' or '.join(found)} could be the {role}: choose with --{role}-column")
    return found[0] if found else None


def _state_columns(
    table: StepTable, selection: Selection, numbers: NumberReader, taken: set[str | None]
) -> tuple[list[str], list[str]]:
    """The state's columns, and the others that have no known role."""
    if selection.columns is not None:
        return [_named(table, name) for name in selection.columns], []
    if selection.key is not None:
        under = re.compile(
            rf"((observations?|obs|states?)_)?{re.escape(plain(selection.key))}(_.*|\d+)?"
        )
        return _matching(table, under) or [_named(table, selection.key)], []
    roles = (_EPISODE, _STEP, _CLOCK, _INDEX, _NOT_STATE)
    free = [
        name
        for name in table.columns
        if name not in taken
        and plain(name) not in END_FLAGS + TIMEOUT_FLAGS
        and not any(role.fullmatch(plain(name)) for role in roles)
    ]
    numeric = [name for name in free if not numbers.is_text(name)]
    observed = [name for name in numeric if _OBSERVATION.fullmatch(plain(name))]
    names = (
        [name for name in observed if plain(name).endswith("_observation")] or observed or numeric
    )
    if not names:
        raise ValueError(
            f"none of {', '.join(table.columns)} looks like a numeric state: choose with --columns"
        )
    others = [name for name in table.columns if name not in names and name not in taken and name]
    return names, others


def _flags(table: StepTable, numbers: NumberReader, names: tuple[str, ...]) -> np.ndarray:
    flags = np.zeros(len(next(iter(table.columns.values()))), bool)
    for name in table.columns:
        if plain(name) in names:
            flags |= as_flags(name, numbers.read(name), len(flags))
    return flags


def _rows_by_episode(
    table: StepTable, numbers: NumberReader, episode: str, step: str | None
) -> tuple[list[np.ndarray], list[str]]:
    ids = _episode_numbers(table, numbers, episode)
    if step is None and np.count_nonzero(np.diff(ids)) > ids.max():
        step = next(iter(_matching(table, _INDEX)), None)
        if step is None:
            raise ValueError(
                "the rows of different episodes are mixed and no column gives their order: add a "
                "'step' column, or name one with --step-column"
            )
    times = np.arange(len(ids)) if step is None else numbers.read(step)
    order = np.lexsort((times, ids))
    same_episode, gaps = np.diff(ids[order]) == 0, np.diff(times[order])
    if (twice := same_episode & (gaps == 0)).any():
        first, second = order[twice.argmax() :][:2]
        raise ValueError(
            f"{table.where(first)} and {table.where(second)} have the same {episode} and {step}; "
            "if the file holds several agents or runs, split it or number their episodes apart"
        )
    warnings = []
    if step and _STEP.fullmatch(plain(step)) and (times % 1 == 0).all() and same_episode.any():
        skips = same_episode & (gaps > gaps[same_episode].min())
        if skips.any():
            place = table.where(order[skips.argmax() + 1])
            warnings.append(
                f"steps are missing in {skips.sum():,} places, first before {place}: check that "
                "no rows were lost"
            )
    return np.split(order, np.flatnonzero(~same_episode) + 1), warnings


def _episode_numbers(table: StepTable, numbers: NumberReader, name: str) -> np.ndarray:
    values = table.columns[name]
    labels, index = np.unique(values.astype(str), return_inverse=True)
    if blank := [k for k, label in enumerate(labels) if label in ("", "None", "nan")]:
        raise ValueError(f"{table.where(int((index == blank[0]).argmax()))} has no {name}")
    if all(re.fullmatch(r"-?\d{1,15}([.,]0*)?", label) for label in labels):
        return np.unique(numbers.read(name), return_inverse=True)[1]
    ranks = np.argsort(sorted(range(len(labels)), key=lambda k: natural_key(labels[k])))
    return ranks[index]
