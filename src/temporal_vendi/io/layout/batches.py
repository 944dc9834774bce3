"""States with an axis for time and one for episodes or environments."""

import math
import re
from typing import Any

import numpy as np

from temporal_vendi.core import limits
from temporal_vendi.core.episodes import Episodes
from temporal_vendi.core.names import plain
from temporal_vendi.io.layout.boundaries import Cut, Rows, as_flags, cut_at_flags, last_rows
from temporal_vendi.io.layout.entries import Arrays, are_frames, blocks, read_states
from temporal_vendi.io.layout.facts import at_rows, one_each, small_array
from temporal_vendi.io.layout.flat import LENGTHS, Read, shapes_of, small, stated_lengths
from temporal_vendi.io.layout.motion import advances
from temporal_vendi.io.names import FLAG_ROLES, Role, next_names, role
from temporal_vendi.io.request import Request

_MASK = re.compile(r"(?!action).*(mask|valid|exist|alive|active|filled|pad).*")
_FEWEST_STEPS = 8  # to tell from the data that an axis is time


def is_batch(states: Any, beside: Arrays, request: Request) -> bool:
    shape = tuple(states.shape)
    if len(shape) < 2 or request.time_axis is not None:
        return len(shape) > 1
    flags = shapes_of(beside, [name for name in beside if role(name) in FLAG_ROLES])
    if _is_flattened_buffer(shape, flags):
        return True
    grids = {**flags, **shapes_of(beside, [n for n in beside if _MASK.fullmatch(plain(n))])}
    if any(_fits(grid, shape) and (len(shape) > 2 or grid[1] > 1) for grid in grids.values()):
        return len(shape) > 2 or any(grid == shape for grid in grids.values())
    if len(shape) == 2 and any(math.prod(flag) == shape[0] for flag in flags.values()):
        return False
    lengths = _lengths(beside, shape)
    if lengths is not None:
        return (
            shape[0] not in (lengths.sum(), lengths.sum() + len(lengths))
            or len(lengths) == shape[0]
        )
    if len(shape) != 3 and not are_frames("", states, 2):
        return False
    rowwise = [name for name in beside if role(name) in (*FLAG_ROLES, Role.EPISODE, Role.STEP)]
    if any(other[0] == shape[0] for other in shapes_of(beside, rowwise).values()):
        # They mark rows that hold a matrix each, or else whole episodes.
        is_long = shape[1] >= _FEWEST_STEPS and not are_frames("", states, 1)
        return is_long and (len(shape) > 3 or advances(next(blocks(states)), 1))
    try:
        return stated_lengths(beside, shape[0], Request(), {}) is None
    except ValueError:
        return not any(LENGTHS.fullmatch(plain(n)) or "end" in n for n in beside)


def _is_flattened_buffer(shape: tuple[int, ...], flags: dict[str, tuple[int, ...]]) -> bool:
    """Training flattens a RolloutBuffer's observations, one environment after another."""
    starts = flags.get("episode_starts", ())
    return len(starts) == 2 and starts[1] > 1 and math.prod(starts) == shape[0]


def _fits(other: tuple[int, ...], shape: tuple[int, ...]) -> bool:
    """Whether an array has a value for each state, or for each step between two."""
    missing = np.subtract(shape[:2], other[:2]).tolist() if len(other) > 1 else None
    return missing in ([0, 0], [0, 1], [1, 0]) and math.prod(other[2:]) == 1 and all(other)


def _lengths(beside: Arrays, shape: tuple[int, ...]) -> np.ndarray | None:
    shapes = shapes_of(beside, [name for name in beside if LENGTHS.fullmatch(plain(name))])
    names = [name for name, other in shapes.items() if math.prod(other) in shape[:2]]
    return small(beside[names[0]]).ravel() if names else None


def from_batch(arrays: Arrays, names: list[str], beside: Arrays, request: Request) -> Read:
    shape = tuple(arrays[names[0]].shape)
    wanted = [n for n in beside if role(n) in FLAG_ROLES or _MASK.fullmatch(plain(n))]
    shapes = shapes_of(beside, wanted)
    if flattened := _is_flattened_buffer(shape, shapes):
        shape = shapes["episode_starts"]
    grids = {n: small(beside[n]).reshape(s[:2]) for n, s in shapes.items() if _fits(s, shape)}
    if not math.prod(shape):
        raise ValueError("there are no episodes in it")
    if not any(role(name) in FLAG_ROLES for name in grids):
        time = 0 if request.time_axis == 0 else request.time_axis or 1
        limits.check_episode_count(shape[1 if time == 0 else 0])
        if not grids and _lengths(beside, shape) is None and time < len(shape):
            limits.check_length(0, shape[time])

    def read(parts: list[str]) -> tuple[np.ndarray, dict[str, int]]:
        if flattened:
            states, widths = read_states(arrays, parts, request)
            return states.reshape(shape[1], shape[0], -1).swapaxes(0, 1), widths
        if request.time_axis != 2:
            return read_states(arrays, parts, request, 2)
        if len(shape) != 3:
            raise ValueError(f"an array of shape {shape} has no time on axis 2")
        turned = {
            name: read_states(arrays, [name], Request(), 2)[0].swapaxes(1, 2) for name in parts
        }
        return read_states(turned, parts, request, 2)

    states, widths = read(names)
    lengths = _lengths(beside, shape)
    following = next_names(names, list(arrays))
    after = (
        read(following)[0]
        if following and arrays[following[0]].shape == arrays[names[0]].shape
        else None
    )
    time_first = "full" in beside or _is_time_first(states, after, grids, lengths, request)
    request.reasons.append(
        f"its axes are {'steps, tracks' if time_first else 'episodes, steps'} and dimensions"
    )
    if time_first:
        states, grids = states.swapaxes(0, 1), {name: grid.T for name, grid in grids.items()}
        after = None if after is None else after.swapaxes(0, 1)
    if odd := [name for name, grid in grids.items() if len(grid) != len(states)]:
        raise ValueError(f"{odd[0]} has another number of episodes than the states")
    flags = {
        n: as_flags(n, g, g.size).reshape(g.shape)
        for n, g in grids.items()
        if role(n) in FLAG_ROLES
    }
    masks = {name: grid for name, grid in grids.items() if name not in flags}
    tracks, steps = states.shape[:2]
    if (spans := _spans(states, flags, masks, lengths, request)) is None:
        episodes, rows = _from_buffer(states, after, flags, beside, request)
    else:
        episodes = [track[span] for track, span in zip(states, spans, strict=True)]
        rows = Episodes.pack([k * steps + np.arange(steps)[span] for k, span in enumerate(spans)])
        if after is not None:
            finals = (track[span][-1:] for track, span in zip(after, spans, strict=True))
            episodes = [np.vstack(pair) for pair in zip(episodes, finals, strict=True)]

    def divided(array: Any, kind: str) -> Episodes | None:
        if (values := small_array(array, kind, 2)) is None or request.time_axis == 2:
            return None
        if flattened and len(values) == tracks * steps:
            return at_rows(values, rows)
        grid = values.swapaxes(0, 1) if time_first and values.ndim > 1 else values
        if grid.shape[:2] == (tracks, steps):
            return at_rows(grid.reshape(tracks * steps, *grid.shape[2:]), rows)
        if grid.shape[:2] == (tracks, steps - 1):  # a value for each step between two states
            return Episodes.pack(
                [
                    grid[numbers[0] // steps, numbers[numbers % steps < steps - 1] % steps][
                        : len(numbers) - (spans is not None)
                    ]
                    for numbers in rows
                ]
            )
        if len(values) == tracks and (spans is not None or kind == "labels"):
            return one_each(values[rows.heads().states // steps])
        return None

    return episodes, widths, divided


def _is_time_first(
    states: np.ndarray,
    after: np.ndarray | None,
    grids: dict[str, np.ndarray],
    lengths: np.ndarray | None,
    request: Request,
) -> bool:
    if request.time_axis is not None:
        return request.time_axis == 0
    if "episode_starts" in grids or (grids and states.shape[1] == 1):
        return True
    if after is not None and min(states.shape[:2]) > 1:
        return bool((after[:-1] == states[1:]).mean() > (after[:, :-1] == states[:, 1:]).mean())
    if lengths is not None and states.shape[0] != states.shape[1]:
        return len(lengths) == states.shape[1]
    for name, grid in grids.items():
        if grid.shape != states.shape[:2]:
            return grid.shape[0] < states.shape[0]
        if (axis := _time_axis(grid != 0, role(name) in FLAG_ROLES)) is not None:
            return axis == 0
    moves = [advances(states, axis) for axis in range(3)]
    if any(role(name) in FLAG_ROLES for name in grids):
        # With no other sign, it is a buffer if that would have more steps than environments.
        return moves[0] if moves[0] != moves[1] else states.shape[0] > states.shape[1]
    for axis in (0, 2):
        if moves[axis] and not moves[1] and states.shape[axis] >= _FEWEST_STEPS:
            raise ValueError(
                f"the states of shape {states.shape} advance along axis {axis} and not along axis "
                f"1: give --time-axis {axis} if that is time, or --time-axis 1 if they are "
                "(episodes, steps, dimensions)"
            )
    return False


def _time_axis(grid: np.ndarray, is_flag: bool) -> int | None:
    """The axis along which a grid of flags, or a mask, must run, if it shows one."""
    if is_flag:  # every track may end at one moment, but no track ends at every step
        fits = [not grid.all(axis=axis).any() for axis in (0, 1)]
    else:  # all episodes begin alike, and padding changes each one once
        fits = [
            not np.ptp(grid.take(0, axis) * 1) and np.diff(grid, axis=axis).sum(axis).max() == 1
            for axis in (0, 1)
        ]
    return fits.index(True) if sum(fits) == 1 else None


def _spans(
    states: np.ndarray,
    flags: dict[str, np.ndarray],
    masks: dict[str, np.ndarray],
    lengths: np.ndarray | None,
    request: Request,
) -> list[slice] | None:
    """The real steps of each of (N, T, d) padded episodes. None if a track holds several."""
    steps = states.shape[1]
    if lengths is not None:
        if len(lengths) != len(states) or not np.isin(lengths, range(steps + 1)).all():
            raise ValueError("lengths must hold each episode's number of states")
        request.reasons.append("the lengths beside it say where the padding begins")
        return [slice(int(length)) for length in lengths]
    real = ~np.isnan(states[..., 0])
    real[~real] = ~np.isnan(states[~real]).all(axis=1)
    ends = np.zeros_like(real)
    for name, flag in flags.items():
        if role(name) is Role.START:
            ends[:, : flag.shape[1] - 1] |= flag[:, 1:]
        else:
            ends[:, steps - flag.shape[1] :] |= flag
    for name, mask in masks.items():
        mask = _real(name, as_flags(name, mask, mask.size).reshape(mask.shape), states)
        if not (np.diff(mask, axis=1, prepend=False, append=False).sum(axis=1) <= 2).all():
            if flags:  # such as 1 - done, or whether one of several agents acts
                continue
            raise ValueError(
                f"{name} has gaps inside an episode: leave those states out, or fill them"
            )
        request.reasons.append(f"{name} marks the padding")
        real &= mask
    firsts = real.argmax(axis=1) if masks else np.zeros(len(real), int)
    stops = np.where(real.any(axis=1), steps - real[:, ::-1].argmax(axis=1), 0)
    first_end = np.where(ends.any(axis=1), ends.argmax(axis=1) + 1, steps)
    beyond = (np.arange(steps) >= first_end[:, None]) & real
    # After an episode's end, a padded batch keeps its flag set or its state still.
    if beyond.any():
        moves = np.pad((states[:, 2:] != states[:, 1:-1]).any(axis=2), ((0, 0), (min(2, steps), 0)))
        if (beyond[:, 1:] & beyond[:, :-1] & ~ends[:, 1:] & moves[:, 1:]).any():
            return None
    return list(map(slice, firsts, np.minimum(stops, first_end)))


def _real(name: str, mask: np.ndarray, states: np.ndarray) -> np.ndarray:
    """(N, T) the real states. A mask named for padding is true there in some tools, not in all."""
    if "pad" in name:
        still = np.pad((states[:, 1:] == states[:, :-1]).all(axis=2), ((0, 0), (1, 0)))
        still = still[:, -mask.shape[1] :]
        if mask.all() or not mask.any() or still[mask].mean() == still[~mask].mean():
            mask = mask == (mask[:, 0].mean() > 0.5)
        else:
            mask = mask == (still[mask].mean() < still[~mask].mean())
    return np.pad(mask, ((0, 0), (states.shape[1] - mask.shape[1], 0)), "edge")


def _from_buffer(
    states: np.ndarray,
    after: np.ndarray | None,
    flags: dict[str, np.ndarray],
    beside: Arrays,
    request: Request,
) -> Cut:
    """(E, T, d) states of environments that reset themselves, as stable-baselines3 keeps them."""
    size = min(flag.shape[1] for flag in flags.values())
    order, wrapped = np.arange(size), False
    if all(name in beside and beside[name].shape == () for name in ("pos", "full")):
        position, full = (int(np.asarray(beside[name][()])) for name in ("pos", "full"))
        order, wrapped = np.roll(order, -position) if full else order[:position], bool(full)
    else:  # room that was never filled
        order = order[: size - int(states[:, size - 1 :: -1].any(axis=(0, 2)).argmax())]

    def flat(array: np.ndarray) -> np.ndarray:
        return array[:, order].reshape(len(states) * len(order), *array.shape[2:])

    def of(wanted: Role) -> np.ndarray | None:
        found = [flat(flag) for name, flag in flags.items() if role(name) is wanted]
        return np.any(found, axis=0) if found else None

    last = last_rows([len(order)] * len(states)) if len(order) else np.zeros(0, bool)
    following = None if after is None else flat(after)
    rows = Rows(flat(states), following, last, of(Role.END), of(Role.TIMEOUT), of(Role.START))
    rows.numbers = flat(np.arange(math.prod(states.shape[:2])).reshape(states.shape[:2]))
    if wrapped and rows.starts is None:  # the oldest episode has lost its start
        rows.starts = np.append(False, (rows.ends & ~last)[:-1])
    request.reasons.append(f"{', '.join(flags)} says where the episodes of each track end")
    return cut_at_flags(rows, request, buffer=True)
