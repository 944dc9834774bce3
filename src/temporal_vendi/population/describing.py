"""A training's settings as short texts by name, which are the same in every process.

A `repr` would not do: it cuts arrays short, shows addresses, and leaves out an environment's map.
"""

import dis
import hashlib
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from gymnasium import Env, Space

from temporal_vendi.collecting.taps import layers
from temporal_vendi.core.names import is_a

Settings = dict[str, str]

CLOCKS = time.time, time.monotonic, time.perf_counter
# These repeat what is described elsewhere, or say nothing of the task.
NO_SETTINGS = {"env", "spec", "_cached_spec", "_np_random", "_np_random_seed"}
_SHOWN = 80  # characters of a value, beyond which a digest stands for it
_DEPTH = 12  # of objects inside objects, which keeps clear of Python's recursion limit
_STORES = {"STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL", "STORE_SUBSCR"}
_MUTATORS = {"add", "append", "extend", "pop", "setdefault", "update"}


def describe(name: str, value: Any) -> Settings:
    """An argument. An object of options is described field by field."""
    text = _Text()
    if not hasattr(value, "__dataclass_fields__") or isinstance(value, type):
        return {name: text(value)}
    fields = {f"{name}.{key}": text(item) for key, item in _attributes(value).items()}
    return {name: type(value).__qualname__} | fields


def fingerprint(value: Any) -> str:
    return _digest(_Text()(value).encode())


def describe_env(env: Env, began: list[float]) -> Settings:
    """An environment that has had one seeded reset. `began` holds the `CLOCKS` before it was made.

    Its attributes count as well as its arguments: it may have no spec, or be changed by its maker.
    """
    spans = [(start, clock()) for start, clock in zip(began, CLOCKS, strict=True)]

    def is_incidental(value: Any) -> bool:
        """The time of its making, or a file. What it read from there is in other attributes."""
        if isinstance(value, float) and value != round(value, 3):  # unlike a setting of 100.0
            return any(start <= value <= end for start, end in spans)
        is_path = isinstance(value, str | PurePath) and os.path.isabs(value)
        return is_path or hasattr(type(value), "fileno")

    chain, spec = layers(env)[::-1], env.unwrapped.spec
    names = [type(layer).__name__ for layer in chain]
    settings = {"the environment": spec.id if spec else names[0]}
    settings["the wrappers"] = ", ".join(names[1:]) or "none"
    for key, value in (spec.kwargs if spec else {}).items():
        settings[f"the environment's {key}"] = _Text()(value)
    for depth, (name, layer) in enumerate(zip(names, chain, strict=True)):
        if name == "PassiveEnvChecker":
            continue
        repeats = names[:depth].count(name)
        # A wrapper's recorded arguments have the names that its user knows, so they come first.
        attributes = vars(layer).get("_saved_kwargs", {}) | _attributes(layer)
        for key in (key for key in attributes if key != "_saved_kwargs"):
            text = _Text(is_incidental, chain)(attributes[key])
            settings[f"{name}{f' {repeats + 1}' * bool(repeats)}.{key}"] = text
    return settings


class _Text:
    """Writes a value out, with all that it holds."""

    def __init__(self, is_left_out: Callable[[Any], bool] = lambda _: False, known: Any = ()):
        self._is_left_out = is_left_out
        self._open = [id(value) for value in known]
        self._deepest = len(self._open) + _DEPTH
        self._objects: dict[int, tuple[Any, str]] = {}

    def __call__(self, value: Any) -> str:
        if self._is_left_out(value) or id(value) in self._open or len(self._open) > self._deepest:
            return "..."
        if id(value) in self._objects:
            return self._objects[id(value)][1]
        self._open.append(id(value))
        text = self._whole(value)
        self._open.pop()
        if len(text) > _SHOWN:
            text = f"{text[: _SHOWN // 2]}... ({_digest(text.encode())})"
        if hasattr(type(value), "__weakref__"):  # no plain value, so others may hold it too
            self._objects[id(value)] = value, text
        return text

    def _whole(self, value: Any) -> str:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float):
            return f"{value:.12g}"  # another CPU may round the last digits otherwise
        if value is None or isinstance(value, int | complex | str | bytes | range | Enum):
            return ascii(value)
        if isinstance(value, PurePath):
            return ascii(str(value))
        if isinstance(value, Mapping) and not isinstance(value, Space):
            items = sorted(f"{self(key)}: {self(item)}" for key, item in value.items())
            return "{" + ", ".join(items) + "}"
        if isinstance(value, list | tuple | deque):
            return "[" + ", ".join(map(self, value)) + "]"
        if isinstance(value, set | frozenset):
            return "{" + ", ".join(sorted(map(self, value))) + "}"
        if isinstance(value, type | ModuleType):
            return getattr(value, "__qualname__", value.__name__)
        if isinstance(value, FunctionType):
            parts = [value.__code__, value.__defaults__, value.__kwdefaults__, _captured(value)]
            return f"{value.__name__} ({_digest(self(parts).encode())})"
        if isinstance(value, CodeType):
            return self([value.co_code, value.co_consts, value.co_names])
        if isinstance(value, MethodType):
            return self([value.__func__, value.__self__])
        if isinstance(value, partial):
            return self([value.func, value.args, value.keywords])
        if hasattr(type(value), "__array__"):
            return self._array(value.detach().cpu() if is_a(value, "Tensor") else value)
        name = getattr(value, "__name__", None) if callable(value) else None
        return name or f"{type(value).__qualname__}{self(_attributes(value))}"

    def _array(self, value: Any) -> str:
        try:
            array = np.asarray(value)
        except Exception:  # it lives on a device, or its own code objects
            return type(value).__qualname__
        if array.size <= _SHOWN // 8 or array.dtype.hasobject:
            return self(array.tolist())
        if array.dtype.kind == "f":  # as for a single number
            with np.errstate(over="ignore"):
                array = array.round(12).astype(np.float32) + 0
        return f"an array of shape {array.shape} ({_digest(array.tobytes())})"


def _attributes(value: Any) -> dict[str, Any]:
    kind = type(value)
    if is_a(value, "MjModel", "MjOption"):  # MuJoCo's maps, masses and gravity
        found = {name: getattr(value, name) for name in dir(value) if not name.startswith("_")}
        return {
            name: item
            for name, item in found.items()
            if name == "opt" or np.asarray(item).dtype.kind == "f" or name == "geom_type"
        }
    # Files, loggers, locks and threads belong to the process.
    if kind.__module__.partition(".")[0] in sys.stdlib_module_names and not is_a(
        value, "Namespace", "SimpleNamespace"
    ):
        return {}
    state: Any = object.__getstate__(value)
    parts = state if isinstance(state, tuple) else [state]  # its dict, and its slots
    return {
        name: item
        for part in parts
        for name, item in (part or {}).items()
        if name not in NO_SETTINGS and not isinstance(getattr(kind, name, None), cached_property)
    }


def _captured(function: FunctionType) -> dict[str, Any]:
    """The variables that it reads, unless it changes any: then they may be its notes."""
    codes = list(_codes(function.__code__))
    steps = [step for code in codes for step in dis.get_instructions(code)]
    if any(
        step.opname in _STORES or (step.opname.startswith("LOAD_") and _is_mutator(step.argval))
        for step in steps
    ):
        return {}
    names = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    found = {name: value for name, value in function.__globals__.items() if name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # it has no value yet
            found[name] = cell.cell_contents
    return {
        name: value.__name__
        if isinstance(value, FunctionType) and value.__globals__ is not function.__globals__
        else value
        for name, value in found.items()
    }


def _is_mutator(name: Any) -> bool:
    return isinstance(name, str) and name in _MUTATORS


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
