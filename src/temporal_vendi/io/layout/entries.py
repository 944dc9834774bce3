"""The state among named arrays, and how it is read. A name is a "/"-joined path."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from temporal_vendi.core import frames, limits
from temporal_vendi.core.names import STATE_KEYS, listed
from temporal_vendi.io.layout import state
from temporal_vendi.io.names import STATE_ROLES, Role, natural_key, role
from temporal_vendi.io.request import Request, option

Arrays = Mapping[str, Any]  # each has a shape and a dtype, and is read by slicing its first axis

_SMALLEST_CAMERA = 16 * 16  # a smaller picture may be a symbolic view, as MiniGrid's 7 x 7 is
_SMALLEST_GREY_SIDE = 32  # a smaller matrix of floats is taken as a state
_BLOCK = 2**21  # values that are read at a time
_NOT_STATE = (Role.GOAL, Role.MASK, Role.CLOCK, Role.STEP, Role.ACTION, Role.REWARD)
_MAY_BE_STATE = (*STATE_ROLES, Role.CAMERA, Role.EPISODE, Role.AGENT)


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
    roles = _roles(arrays)

    def usable(names: list[str]) -> list[str]:
        names = _usable(arrays, names, request)
        batches = [n for n in names if roles[n] is not Role.OBSERVED and len(arrays[n].shape) > 2]
        # Beside a batch of episodes there may be a number for each.
        return [n for n in names if not batches or arrays[n].shape != arrays[batches[0]].shape[:1]]

    found = state.by_role(roles, usable, request)
    likely = found.sure + found.unknown
    if not likely:
        raise ValueError(
            f"it has no states, only {listed(list(arrays))}: if one is the state, choose it with "
            "--key"
        )
    if len(likely) > 1 and found.unknown:  # one array can be a whole state, unlike one column
        raise ValueError(
            f"any of {listed(likely)} could be the state: choose one or more, as in "
            f"{option('key', likely[:1])} or {option('key', likely[:2])}"
        )
    return state.without_repeated_goal(likely, lambda name: next(blocks(arrays[name])), request)


def _roles(arrays: Arrays) -> dict[str, Role]:
    """Of the arrays that may be the state, and of the other entries of a dict observation."""
    if observed := next(filter(None, (_under(arrays, root) for root in STATE_KEYS)), None):
        inner = {name: role(name.partition("/")[2]) for name in observed}
        shown = {name: kind for name, kind in inner.items() if kind in _NOT_STATE}
        return dict.fromkeys(observed, Role.OBSERVED) | (shown if shown != inner else {})
    names = [name for name in arrays if len(arrays) == 1 or _may_be_state(name)]
    roles = {name: role(name) for name in sorted(names, key=natural_key)}
    return {name: kind if kind in STATE_ROLES else Role.UNKNOWN for name, kind in roles.items()}


def _may_be_state(name: str) -> bool:
    beside = re.match(r"(meta|metadata|infos?|mask)/", name)
    return not beside and role(name.rpartition("/")[2]) in _MAY_BE_STATE


def _under(arrays: Arrays, root: str) -> list[str]:
    found = [name for name in arrays if name == root or name.startswith(f"{root}/")]
    return sorted(found, key=natural_key)


def _keyed(arrays: Arrays, key: str) -> list[str]:
    for spelling in (key, key.replace(".", "/")):
        for root in (*(f"{root}/{spelling}" for root in STATE_KEYS), spelling):
            if found := _under(arrays, root):
                return found
    raise ValueError(f"there is no key {key!r}: choose the key among {listed(list(arrays))}")


def _usable(arrays: Arrays, names: list[str], request: Request) -> list[str]:
    """Without text and cameras, if there is something else."""
    if not names:
        return []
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
