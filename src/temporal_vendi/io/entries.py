"""Which of some named arrays make up the state. A name is a "/"-joined path."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from temporal_vendi.core import frames, limits
from temporal_vendi.io.names import STATE_KEYS, STATE_ROLES, Role, families, natural_key, role
from temporal_vendi.io.request import Request, listed, option

Arrays = Mapping[str, Any]  # each has a shape and a dtype, and is read by slicing its first axis

_SMALLEST_CAMERA = 16 * 16  # a smaller picture may be a symbolic view, as MiniGrid's 7 x 7 is
_SMALLEST_GREY_SIDE = 32
_BLOCK = 2**21  # values that are read at a time
_NOT_STATE = (Role.GOAL, Role.MASK, Role.CLOCK, Role.STEP, Role.ACTION, Role.REWARD)


def flatten(record: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Nested dicts as one. A list of dicts gives a list for each of their keys."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, list) and value and all(isinstance(v, Mapping) for v in value):
            keys = dict.fromkeys(key for item in value for key in item)
            value = {key: [item.get(key) for item in value] for key in keys}
        nested = isinstance(value, Mapping)
        flat |= flatten(value, f"{prefix}{name}/") if nested else {f"{prefix}{name}": value}
    return flat


def state_entries(arrays: Arrays, request: Request) -> list[str]:
    """The names that `request.key` asks for, or else those that can only be the state."""
    if request.key:
        chosen = [_usable(arrays, _keyed(arrays, key), request) for key in request.key]
        request.reasons.append("the state was chosen with --key")
        return [name for names in chosen for name in names]
    for root in STATE_KEYS:
        if names := _under(arrays, root):
            request.reasons.append(f"{root} is the usual name of the state")
            return _observed(arrays, names, request)
    free = [name for name in arrays if len(arrays) == 1 or _may_be_state(name)]
    if names := [name for name in free if role(name) is Role.OBSERVED]:
        request.reasons.append("the state is every array that is named as an observation")
        return _observed(arrays, sorted(names, key=natural_key), request)
    names = _usable(arrays, sorted(free, key=natural_key), request) if free else []
    if batches := [name for name in names if len(arrays[name].shape) > 2]:
        count = arrays[batches[0]].shape[0]  # beside them may be a number for each episode
        names = [name for name in names if tuple(arrays[name].shape) != (count,)]
    if len(names) == 1 or (names and (families(names) == names or _all_physical(names))):
        request.reasons.append("no other array can be the state")
        return names
    if not names:
        raise ValueError(
            f"it has no states, only {listed(list(arrays))}: if one is the state, choose it with "
            "--key"
        )
    raise ValueError(
        f"any of {listed(names)} could be the state: choose one or more, as in "
        f"{option('key', names[:1])} or {option('key', names[:2])}"
    )


def _may_be_state(name: str) -> bool:
    own = role(name.rpartition("/")[2])
    beside = re.match(r"(meta|metadata|infos?|mask)/", name)
    return not beside and own in (*STATE_ROLES, Role.CAMERA, Role.EPISODE, Role.AGENT)


def _all_physical(names: list[str]) -> bool:
    return all(role(name) is Role.PHYSICAL for name in names)


def _under(arrays: Arrays, root: str) -> list[str]:
    found = [name for name in arrays if name == root or name.startswith(f"{root}/")]
    return sorted(found, key=natural_key)


def _keyed(arrays: Arrays, key: str) -> list[str]:
    for spelling in (key, key.replace(".", "/")):
        for root in (*(f"{root}/{spelling}" for root in STATE_KEYS), spelling):
            if found := _under(arrays, root):
                return found
    raise ValueError(f"there is no key {key!r}: choose the key among {listed(list(arrays))}")


def _observed(arrays: Arrays, names: list[str], request: Request) -> list[str]:
    """The entries of a dict observation, without what the agent is only told or shown."""
    own = {name: role(name.partition("/")[2]) for name in names if "/" in name}
    told = [name for name in own if own[name] in _NOT_STATE]
    if len(told) < len(names):
        for name in told:
            request.left_out([name], f"it is {own[name].value}")
        names = [name for name in names if name not in told]
    names = _usable(arrays, names, request)
    achieved = [name for name in names if "achieved_goal" in name]
    others = [name for name in names if name not in achieved]
    if achieved and others:
        samples = ([next(blocks(arrays[name])) for name in part] for part in (achieved, others))
        if repeats(*samples):
            request.left_out(achieved, "the observation holds the same numbers")
            return others
        request.reasons.append(
            f"{listed(achieved)} holds a part of the state that nothing else does"
        )
    return others + achieved


def repeats(parts: Sequence[np.ndarray], others: Sequence[np.ndarray]) -> bool:
    """Whether each dimension of some (n, ...) arrays is, but for noise, a dimension of others."""
    rows = min(256, *map(len, [*parts, *others]))

    def dimensions(arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        shaped = (np.atleast_2d(array[:rows].T.astype(float)) for array in arrays)
        return [dimension.ravel() for array in shaped for dimension in array]

    wanted, known = dimensions(parts), dimensions(others)
    noise = 0.01 * np.ptp(np.concatenate(wanted)) + 1e-6
    return all(
        any(len(a) == len(b) and np.abs(a - b).max() <= noise for b in known) for a in wanted
    )


def _usable(arrays: Arrays, names: list[str], request: Request) -> list[str]:
    """Without text and cameras, if there is something else."""
    opened = {name: arrays[name] for name in names}
    numeric = [name for name in names if _is_numeric(opened[name])]
    if not numeric and len(names) == 1 and is_text(opened[names[0]]):
        return names
    if not numeric:
        raise ValueError(
            f"{names[0]} does not hold plain numbers, and pickle is never loaded: choose another "
            "--key, or save the episodes with np.savez(path, *episodes)"
        )
    lead = max(1, min(len(opened[name].shape) for name in numeric) - 1)
    sizes = {name: math.prod(opened[name].shape[lead:]) for name in numeric}
    pictures = [name for name in numeric if _is_picture(name, opened[name], lead)]
    rest = [name for name in numeric if name not in pictures]
    request.left_out([name for name in names if name not in numeric], "it is not plain numbers")
    if not (pictures and rest):
        return numeric
    symbolic = [n for n in pictures if opened[n].dtype.kind in "iu" and sizes[n] < _SMALLEST_CAMERA]
    if symbolic or sum(sizes[name] for name in rest) < 2:
        raise ValueError(
            f"the state could be the picture {pictures[0]}, or the {listed(rest)} beside it: "
            f"choose {option('key', pictures[:1])} or {option('key', rest)}"
        )
    request.left_out(pictures, "it is a camera beside a low-dimensional state")
    return rest


def is_text(array: Any) -> bool:
    return len(getattr(array, "shape", None) or ()) == 1 and array.dtype.kind == "U"


def _is_numeric(array: Any) -> bool:
    if not getattr(array, "shape", None) or array.dtype.kind not in "biuf":
        return False
    if array.dtype == np.uint8 and len(array.shape) == 2:  # Minari stores a frame as a JPEG file
        return next(blocks(array)).ravel()[:3].tolist() != [255, 216, 255]
    return True


def _is_picture(name: str, array: Any, lead: int) -> bool:
    shape = array.shape[lead:]
    is_named = role(name) is Role.CAMERA or bool(re.search("cam|depth", name.lower()))
    if len(shape) > 1:
        return is_named or math.prod(shape) >= _SMALLEST_CAMERA
    is_bytes = array.dtype == np.uint8 and math.prod(shape) >= 3 * _SMALLEST_CAMERA
    return is_bytes or role(name) is Role.CAMERA


def blocks(array: Any) -> Iterator[np.ndarray]:
    """An array, some rows at a time. There is at least one block."""
    rows = max(1, _BLOCK // max(1, math.prod(array.shape[1:])))
    if hasattr(array, "read_rows"):
        return array.read_rows(rows)
    return (np.asarray(array[k : k + rows]) for k in range(0, max(1, array.shape[0]), rows))


def read_states(
    arrays: Arrays, names: Sequence[str], request: Request, lead: int = 1
) -> tuple[np.ndarray, dict[str, int]]:
    """The arrays side by side as (..., d) with `lead` axes before d, and each one's width.

    Only the dimensions that the request keeps are held in memory.
    """
    opened = {name: arrays[name] for name in names}
    for name, array in opened.items():
        if not getattr(array, "shape", None) or array.dtype.kind not in "biuf":
            raise ValueError(f"{name} does not hold plain numbers")
    shapes = {tuple(array.shape[:lead]) for array in opened.values()}
    if len(shapes) > 1:
        raise ValueError(f"{listed(names)} have different lengths: choose among them with --key")
    (shape,), widths = shapes, {n: math.prod(a.shape[lead:]) for n, a in opened.items()}
    if not all(widths.values()):
        raise ValueError(f"{listed(names)} has states with no numbers in them")
    if len(names) == 1 and request.dims is None and are_frames(names[0], opened[names[0]], lead):
        return _read_frames(opened[names[0]], lead, request), widths
    limits.check_states(math.prod(shape), len(request.dims or ()) or sum(widths.values()))
    chosen = request.kept(np.arange(sum(widths.values())))
    kind = np.result_type(*(array.dtype for array in opened.values()))
    states, first = np.empty((*shape, len(chosen)), kind), 0
    for array, width in zip(opened.values(), widths.values(), strict=True):
        places, row = np.flatnonzero((chosen >= first) & (chosen < first + width)), 0
        for block in blocks(array) if len(places) else ():
            values = block.reshape(*block.shape[:lead], width)
            states[row : row + len(block), ..., places] = values[..., chosen[places] - first]
            row += len(block)
        first += width
    return states, widths


def are_frames(name: str, array: Any, lead: int) -> bool:
    """A small matrix of floats is more likely a row for each agent or joint."""
    shape = tuple(array.shape[lead:])
    is_plain = len(shape) == 3 or array.dtype.itemsize == 1 or role(name) is Role.CAMERA
    return frames.is_frame(shape) and (is_plain or min(shape) >= _SMALLEST_GREY_SIDE)


def _read_frames(array: Any, lead: int, request: Request) -> np.ndarray:
    """(..., pixels), in their own type."""
    shape = tuple(array.shape[lead:])
    prepare = frames.shrunk if request.shrink_frames else np.asarray
    blank = prepare(np.zeros((1, *shape), array.dtype))[0]
    limits.check_states(count := math.prod(array.shape[:lead]), blank.size)
    pixels, row = np.empty((count, *blank.shape), blank.dtype), 0
    for block in blocks(array):
        block = prepare(block.reshape(-1, *shape))
        pixels[row : row + len(block)] = block
        row += len(block)
    request.frame_shapes.add(blank.shape)
    return pixels.reshape(*array.shape[:lead], blank.size)


def entry_widths(widths: dict[str, int]) -> dict[str, int]:
    """By names that are the same whatever the format calls the observation."""
    root = re.compile(rf"({'|'.join(STATE_KEYS)})/")
    short = {root.sub("", name, count=1): width for name, width in widths.items()}
    return short if len(widths) > 1 or any(map(root.match, widths)) else {"": sum(widths.values())}
