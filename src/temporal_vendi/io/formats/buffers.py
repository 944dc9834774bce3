"""Replay and rollout buffers. Each library says in its own way which rows it wrote, and when."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from temporal_vendi.io.request import Request
from temporal_vendi.io.views import Arrays, Lazy, in_tracks, renamed, small


def _ring(size: int, position: int) -> np.ndarray:
    """The written rows, oldest first. `position` is where the next one would go."""
    return np.roll(np.arange(size), -position)


def played(arrays: Arrays, request: Request) -> Arrays:
    """A buffer's rows in the order of play. Any other arrays are returned as they are."""

    def shape(name: str) -> tuple[int, ...]:
        return tuple(getattr(arrays.get(name), "shape", (0,)))

    if {"last_index", "_meta/done"} <= arrays.keys():  # Tianshou
        sizes = small(arrays["_lengths" if "_lengths" in arrays else "_size"])
        firsts = small(arrays["_offset"]) if "_offset" in arrays else np.zeros(1, int)
        places = zip(firsts, sizes, small(arrays["last_index"]), strict=True)
        tracks = [first + _ring(size, last - first + 1) for first, size, last in places]
        is_full = sizes == np.diff(firsts, append=shape("_meta/done")[0])
        stored = renamed(arrays, {name[6:]: name for name in arrays if name.startswith("_meta/")})
        return in_tracks(stored, shape("_meta/done"), tracks, ~is_full, request)
    if len(shape("obs2")) > 1 and not arrays.keys() & {"obs0", "obs3"}:  # Spinning Up
        return renamed(arrays, {{"obs1": "obs", "obs2": "next_obs"}.get(n, n): n for n in arrays})
    if {"obs", "rew", "done"} <= arrays.keys() and len(shape("obs")) > len(shape("done")) == 1:
        return _without_room(arrays, request)
    grids = [s for s in map(shape, ("dones", "rewards", "episode_starts")) if len(s) == 2]
    is_ring = shape("pos") == shape("full") == ()
    if not grids or not (is_ring or ("episode_starts" in arrays and grids[0][1] > 1)):
        return arrays
    size, count = grids[0]  # stable-baselines3
    position, full = (int(small(arrays[name])[0]) if is_ring else 1 for name in ("pos", "full"))
    order = _ring(size if full else position, position * is_ring)
    tracks = [order * count + env for env in range(count)]
    if "dones" not in arrays and (is_ring or "values" in arrays):  # it adds values to its rewards
        arrays = renamed(arrays, {name: name for name in arrays if name != "rewards"})
    return in_tracks(arrays, grids[0], tracks, [not full] * count, request)


def _without_room(arrays: Arrays, request: Request) -> Arrays:
    """Tianshou's arrays alone: an equal part for each environment, which ends in unwritten rows."""
    size = arrays["done"].shape[0]
    if not size or small(arrays["done"])[-1] or small(arrays["rew"])[-1:].any():
        return arrays
    written = small(arrays["obs"]).reshape(size, -1).any(axis=1) | (small(arrays["done"]) != 0)
    for count in range(min(size // 2, 1024), 0, -1):
        parts = written[: size // count * count].reshape(count, -1)
        if not size % count and parts[:, :2].any(axis=1).all() and not parts[:, -1].any():
            stops = size // count - parts[:, ::-1].argmax(axis=1)
            tracks = [k * size // count + np.arange(stop) for k, stop in enumerate(stops)]
            return in_tracks(arrays, (size,), tracks, [True] * count, request)
    return arrays


def tensordict(folder: Path, request: Request) -> Arrays:
    """What TorchRL's `memmap` or `dumps` wrote, for a TensorDict or a replay buffer."""

    def described(file: Path) -> Any:
        return json.loads(file.read_bytes())

    def opened(name: str) -> Any:
        entry = described((root / name).with_name("meta.json"))[Path(name).name]
        kind = entry["dtype"].removeprefix("torch.")
        return np.memmap(root / f"{name}.memmap", kind, "r", shape=tuple(entry["shape"]))

    root = folder / "storage" if (folder / "storage").is_dir() else folder
    files = (file.relative_to(root).with_suffix("") for file in root.rglob("*.memmap"))
    arrays = Lazy(map(Path.as_posix, files), opened)
    if root == folder:
        return arrays
    grid = tuple(described(root / "meta.json")["shape"])  # steps, and perhaps environments
    count, writer = int(np.prod(grid[1:])), described(folder / "writer/metadata.json")
    size = described(root / "storage_metadata.json")["len"] // count
    tracks = [_ring(size, writer["cursor"]) * count + env for env in range(count)]
    return in_tracks(arrays, grid, tracks, [size < grid[0]] * count, request)
