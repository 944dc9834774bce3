"""From a path, a pattern or a Minari id to the files or folders that it stands for."""

import glob
import os
import re
from pathlib import Path

from temporal_vendi.io.names import natural_key


def expanded(path: Path) -> list[Path]:
    """The path itself, the files that it matches as a pattern, or the folder of a Minari id."""
    if os.path.exists(path):
        return [path]
    if found := sorted(glob.glob(str(path), recursive=True), key=natural_key):
        return list(map(Path, found))
    if not re.fullmatch(r"([-\w]+/)*[-\w]+-v\d+", path.as_posix()):
        raise ValueError("there is no such file or folder")
    root = os.environ.get("MINARI_DATASETS_PATH") or os.path.expanduser("~/.minari/datasets")
    if not (folder := root / path).is_dir():
        raise ValueError(
            f"there is no such file or folder, and no such Minari data set in {root}: to fetch "
            f"one, run minari download {path.as_posix()}"
        )
    return [folder]
