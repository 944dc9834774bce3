"""npy, npz and HDF5: padded, flat with end flags (D4RL, OGBench), or one entry an episode."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from temporal_vendi.core.extras import require
from temporal_vendi.core.storage import DAMAGE
from temporal_vendi.io.boundaries import as_flags, split_at_flags
from temporal_vendi.io.rollouts import (
    END_FLAGS,
    TIMEOUT_FLAGS,
    Rollouts,
    Selection,
    natural_key,
    side_by_side,
    state_names,
)

Arrays = Mapping[str, Any]  # by "/"-joined path; each is read by [...]


def read_numpy(path: Path, selection: Selection) -> Rollouts:
    with path.open("rb") as file:
        try:
            loaded = np.load(file, allow_pickle=False)
            arrays = {"array": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        except DAMAGE as error:
            if "pickle" in str(error):
                raise ValueError(
                    "it is not plain arrays, and pickle is never loaded: save the episodes with "
                    "np.savez(path, *episodes)"
                ) from error
            raise ValueError(f"it is damaged: {error}") from error
    return _episodes(arrays, selection.key)


def read_hdf5(path: Path, selection: Selection) -> Rollouts:
    h5py = require("h5py", "formats")
    arrays: dict[str, Any] = {}
    with h5py.File(path, "r") as file:
        file.visititems(lambda name, item: arrays.update({name: item}))
        datasets = {name: item for name, item in arrays.items() if isinstance(item, h5py.Dataset)}
        return _episodes(datasets, selection.key)


def _episodes(arrays: Arrays, key: str | None) -> Rollouts:
    if not arrays:
        raise ValueError("there are no episodes in it")
    groups: dict[str, dict[str, Any]] = {}
    for name, array in arrays.items():
        group, _, rest = name.removeprefix("data/").partition("/")
        groups.setdefault(group, {})[rest] = array
    numbered = [re.fullmatch(r"(\D*)\d+", group) for group in groups]
    if all(numbered) and len({match[1] for match in numbered if match}) == 1:
        members = [groups[group] for group in sorted(groups, key=natural_key)]
        if list(members[0]) != [""]:
            return from_groups(members, key)
        if key is None and (len(members) > 1 or members[0][""].ndim < 3):
            return Rollouts([_read(group, [""]) for group in members], "one array an episode")

    names = list(arrays) if len(arrays) == 1 and key is None else state_names(list(arrays), key)
    label, first = ", ".join(names), arrays[names[0]]
    flags = [name for name in (*END_FLAGS, *TIMEOUT_FLAGS, "valids") if name in arrays]
    if not flags or (first.ndim == 3 and arrays[flags[0]].shape[1:] not in ((), (1,))):
        return _unpadded(arrays, names, flags)
    states = _read(arrays, names)

    def any_of(candidates: tuple[str, ...]) -> np.ndarray:
        found = [as_flags(n, arrays[n][...], len(states)) for n in candidates if n in arrays]
        return np.any([np.zeros(len(states), bool), *found], axis=0)

    terminals, timeouts = any_of(END_FLAGS), any_of(TIMEOUT_FLAGS)
    if "valids" in arrays:  # OGBench's compact form marks each final state as invalid
        terminals, timeouts = np.zeros_like(terminals), ~any_of(("valids",))
    following = [f"next_{name}" for name in names]
    next_states = _read(arrays, following) if all(n in arrays for n in following) else None
    episodes, warnings = split_at_flags(states, terminals, timeouts, next_states)
    return Rollouts(episodes, label, warnings)


def from_groups(groups: list[dict[str, Any]], key: str | None) -> Rollouts:
    """One group of arrays an episode, as Minari keeps them."""
    names = state_names(list(groups[0]), key) if groups else []
    for index, group in enumerate(groups):
        if missing := [name for name in names if name not in group]:
            raise ValueError(f"episode {index} has no {missing[0]}")
    return Rollouts([_read(group, names) for group in groups], ", ".join(names))


def _read(arrays: Arrays, names: list[str]) -> np.ndarray:
    return side_by_side({name or "an array": np.asarray(arrays[name][...]) for name in names})


def _unpadded(arrays: Arrays, names: list[str], flags: list[str]) -> Rollouts:
    if any(arrays[name].ndim != 3 for name in names):
        raise ValueError(
            f"{names[0]} has shape {arrays[names[0]].shape} and no end flags, which is ambiguous: "
            "save it as (episodes, steps, dimensions), or beside a `terminals` array"
        )
    padded = np.concatenate([arrays[name][...] for name in names], axis=2)
    if padded.dtype.kind not in "biuf":
        raise ValueError(f"{names[0]} does not hold numbers")
    real = ~np.isnan(padded).all(axis=2)
    lengths = np.where(real.any(axis=1), real.shape[1] - real[:, ::-1].argmax(axis=1), 0)
    if "lengths" in arrays:
        lengths = np.asarray(arrays["lengths"][...])
        if lengths.shape != (len(padded),) or not np.isin(lengths, range(real.shape[1] + 1)).all():
            raise ValueError("lengths must hold each episode's number of states")
    elif any(np.asarray(arrays[name][...])[:, :-1].any() for name in flags if name != "valids"):
        raise ValueError("a padded array with end flags inside it is ambiguous: pad with NaN")
    episodes = [episode[: int(length)] for episode, length in zip(padded, lengths, strict=True)]
    filled = sum(len(e) > 2 and (e[-2:] == pad).all() for e in episodes for pad in (0, -1))
    warning = f"{filled:,} episodes end in rows of 0 or -1; if that is padding, pad with NaN"
    return Rollouts(episodes, ", ".join(names), [warning] if filled else [])
