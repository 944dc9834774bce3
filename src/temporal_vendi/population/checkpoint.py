"""All that a training needs to go on as if it had never stopped. It holds pickled objects."""

import pickle
import re
from pathlib import Path
from typing import Any

import cloudpickle

from temporal_vendi.core.storage import FORMAT_VERSION, atomic_write, check_version

_MARK = b"temporal-vendi checkpoint "


def identity(*parts: object) -> bytes:
    """One line that tells trainings apart, and is the same in every process."""
    return ascii(re.sub(r" at 0x[0-9a-fA-F]+", "", repr(parts))).encode() + b"\n"


def write_checkpoint(path: Path, training: bytes, state: dict[str, Any]) -> None:
    with atomic_write(path) as file:
        file.write(b"%s%d\n%s" % (_MARK, FORMAT_VERSION, training))
        cloudpickle.dump(state, file)


def read_checkpoint(path: Path, training: bytes) -> dict[str, Any]:
    """Nothing is unpickled unless the file says that it is of this training."""
    with path.open("rb") as file:
        if not (mark := re.fullmatch(_MARK + rb"(\d+)\n", file.readline(64))):
            raise ValueError(f"{path} is not a checkpoint: name a file that does not exist yet")
        check_version(path, int(mark[1]))
        if file.readline() != training:
            raise ValueError(
                f"{path} is the checkpoint of a training with other settings, or of another call "
                "of train: name another file, or delete it to start over"
            )
        try:
            return dict(pickle.load(file))
        except Exception as error:  # pickled code can raise anything
            raise ValueError(
                f"{path} is damaged, or from other package versions: {error}"
            ) from error
