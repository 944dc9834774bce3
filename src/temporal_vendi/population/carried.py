"""What an environment and its wrappers carry from one episode to the next."""

import io
import pickle
from collections.abc import Container, Iterator, Mapping
from numbers import Number
from typing import Any

import cloudpickle
import numpy as np
from gymnasium import Env

from temporal_vendi.collecting.normalising import GYMNASIUM
from temporal_vendi.collecting.taps import layers, scalers
from temporal_vendi.core.names import is_a
from temporal_vendi.population.describing import NO_SETTINGS

Carried = list[dict[str, Any]]  # attributes by name, for each layer from the outermost

_MOMENTS = "mean", "var", "count"
_IMMUTABLE = Number, str, bytes, tuple, type, np.dtype, type(None)
_OWNERS = np.ndarray, bytes, bytearray, memoryview, type(None)  # of memory that is plain data


def carried(env: Env) -> Carried:
    """The wrappers' data, such as statistics, and the environment's counters and generators.

    Its other attributes may be tied to a simulator, and a reset renews them.
    """
    *wrappers, core = layers(env)
    counters = {name: value for name, value in _attributes(core).items() if _is_counter(value)}
    return [*(_data_of(wrapper, core) for wrapper in wrappers), counters]


def take_up(env: Env, state: Carried) -> None:
    """An attribute that has that value already stays, as its user may hold it too."""
    for layer, attributes in zip(layers(env), state, strict=True):
        for name, value in attributes.items():
            if name not in vars(layer) or _pickled(vars(layer)[name]) != _pickled(value):
                vars(layer)[name] = value


def copy_wrappers(source: Env, target: Env) -> None:
    """Give the target's wrappers copies of the data of the source's, unless the two share it."""
    pairs = zip(layers(source)[:-1], layers(target)[:-1], strict=False)
    for wrapper, twin in (pair for pair in pairs if type(pair[0]) is type(pair[1])):
        data = _data_of(wrapper, source.unwrapped)
        apart = {name: value for name, value in data.items() if vars(twin).get(name) is not value}
        vars(twin).update(pickle.loads(cloudpickle.dumps(apart)))


def statistics(env: Env) -> dict[str, np.ndarray]:
    """The statistics of observations that a policy was trained with, as plain arrays."""
    return {key: np.array(getattr(owner, name)) for key, owner, name in _moments(env)}


def set_statistics(env: Env, arrays: Mapping[str, np.ndarray]) -> None:
    for key, owner, name in _moments(env):
        setattr(owner, name, float(arrays[key]) if name == "count" else arrays[key].copy())


def _moments(env: Env) -> Iterator[tuple[str, Any, str]]:
    """Statistics that do not learn come with the environment."""
    for k, scaler in enumerate(scalers(env, GYMNASIUM)):
        if scaler.update_running_mean:
            yield from ((f"{GYMNASIUM}.{k}.{name}", scaler.obs_rms, name) for name in _MOMENTS)


def _attributes(layer: Env) -> dict[str, Any]:
    return {name: value for name, value in vars(layer).items() if name not in NO_SETTINGS}


def _is_counter(value: Any) -> bool:
    is_number = isinstance(value, Number) and not isinstance(value, bool)
    return is_number or (
        is_a(value, "Generator", "RandomState", "Random") and bool(_pickled(value))
    )


def _data_of(wrapper: Env, core: Env) -> dict[str, Any]:
    if is_a(wrapper, "PassiveEnvChecker"):
        return {}
    tied = {id(value) for value in vars(core).values() if not isinstance(value, _IMMUTABLE)}
    attributes = {
        name: value for name, value in _attributes(wrapper).items() if not _is_code(value)
    }
    data = {name: value for name, value in attributes.items() if _pickled(value, tied)}
    if len(data) == len(attributes):
        return data
    # A flag may say that something which is not kept has been set up.
    return {name: value for name, value in data.items() if not isinstance(value, bool)}


def _is_code(value: Any) -> bool:
    return callable(value) and not getattr(value, "__dict__", None)


class _DataPickler(cloudpickle.Pickler):
    tied: Container[int] = ()

    def persistent_id(self, value: Any) -> None:
        is_view = isinstance(value, np.ndarray) and not isinstance(value.base, _OWNERS)
        if is_view or isinstance(value, Env | io.IOBase) or id(value) in self.tied:
            raise pickle.PicklingError("a copy of it would be cut off from the one in use")


def _pickled(value: Any, tied: Container[int] = ()) -> bytes:
    """Nothing if it holds an environment, a file, a simulator's memory or an object in `tied`."""
    pickler = _DataPickler(stream := io.BytesIO())
    pickler.tied = tied
    try:
        pickler.dump(value)
    except Exception:  # its own code can raise anything
        return b""
    return stream.getvalue()
