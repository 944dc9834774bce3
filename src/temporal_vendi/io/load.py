"""Choose a reader by the file's kind, then check what it read."""

from collections.abc import Sequence
from pathlib import Path

from temporal_vendi.core.episodes import as_episodes
from temporal_vendi.core.storage import PathLike
from temporal_vendi.io import arrays, arrow, text
from temporal_vendi.io.boundaries import teleport_warnings
from temporal_vendi.io.rollouts import Rollouts, Selection, keep_dims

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
    """Read episodes from a file or a Minari folder. Nothing is unpickled.

    Args:
        path: An npy, npz, HDF5, CSV, TSV, JSON Lines or Parquet file, or a Minari folder.
        key: The array, or the entry of a dict observation, to take as state.
        columns: A table's state columns.
        dims: The dimensions of the state to keep.
        episode_column: The column that names the episode, if its name is not recognised.
        step_column: The column that orders the steps, if its name is not recognised.

    Returns:
        The episodes, with a description of what was taken as state.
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
