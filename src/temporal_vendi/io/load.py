"""Choose a reader by the file's kind, then check what it read."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from temporal_vendi.episodes import Episodes, as_episodes
from temporal_vendi.io import arrays, arrow, text
from temporal_vendi.io.boundaries import teleport_warnings
from temporal_vendi.io.rollouts import Rollouts, Selection
from temporal_vendi.storage import PathLike

_ARRAY_READERS = {
    **dict.fromkeys((".npy", ".npz"), arrays.read_numpy),
    **dict.fromkeys((".h5", ".hdf5"), arrays.read_hdf5),
}
_TABLE_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), text.read_delimited),
    **dict.fromkeys((".jsonl", ".ndjson"), text.read_json_lines),
    ".parquet": arrow.read_parquet,
}


def load(
    path: PathLike,
    *,
    key: str | None = None,
    columns: Sequence[str] | None = None,
    dims: Sequence[int] | None = None,
    episode_column: str | None = None,
    step_column: str | None = None,
) -> Rollouts:
    """Episodes from a file or a Minari folder.

    key: the array, or the entry of a dict observation, to take as state.
    columns: a table's state columns. dims: which dimensions of the state to keep.
    """
    columns = [columns] if isinstance(columns, str) else columns
    try:
        read = _read(Path(path), Selection(key, columns, episode_column, step_column))
        episodes, state = keep_dims(as_episodes(read), dims, read.state)
    except (ValueError, OSError) as error:
        raise ValueError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    rollouts = Rollouts(episodes, state, read.warnings + teleport_warnings(episodes))
    rollouts.columns = read.columns
    return rollouts


def keep_dims(episodes: Episodes, dims: Sequence[int] | None, state: str) -> tuple[Episodes, str]:
    """The chosen dimensions, and their description. One whole number a step is a state id."""
    states = episodes.states.reshape(len(episodes.states), -1)
    if dims is not None:
        width = states.shape[1]
        if not len(dims) or not all(dim in range(-width, width) for dim in dims):
            raise ValueError(f"dims must be among 0 to {width - 1}, not {list(dims)}")
        states, state = states[:, list(dims)], f"{state}, dimensions {list(dims)}"
    if states.shape[1] == 1 and (states % 1 == 0).all() and np.abs(states).max() < 2**62:
        states, state = states[:, 0].astype(np.int64), f"{state}, as state ids"
    return episodes.with_states(states), state


def _read(path: Path, selection: Selection) -> Rollouts:
    if not path.exists():
        raise ValueError("there is no such file or folder")
    if reader := path.is_file() and _TABLE_READERS.get(path.suffix.lower()):
        return reader(path, selection)
    if selection != Selection(selection.key):
        raise ValueError("it has no columns: choose the state with --key and --dims")
    if path.is_dir():
        data = path / "data" if (path / "data").is_dir() else path
        if (data / "main_data.hdf5").exists():
            return arrays.read_hdf5(data / "main_data.hdf5", selection)
        if folders := [folder for folder in data.iterdir() if folder.name.isdecimal()]:
            return arrow.read_minari_folders(sorted(folders, key=lambda f: int(f.name)), selection)
        raise ValueError("this folder is not a Minari dataset")
    if reader := _ARRAY_READERS.get(path.suffix.lower()):
        return reader(path, selection)
    known = ", ".join([*_ARRAY_READERS, *_TABLE_READERS])
    raise ValueError(f"its format is not known; the formats are {known} and Minari folders")
