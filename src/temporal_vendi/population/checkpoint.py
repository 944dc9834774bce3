"""All that a training needs to go on as if it had never stopped. It holds pickled objects."""

import json
import pickle
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import cloudpickle

from temporal_vendi.core.storage import FORMAT_VERSION, atomic_write, check_version
from temporal_vendi.population.describing import Settings

_MARK = b"temporal-vendi checkpoint "
_NAMED = 3  # differences in a message


@dataclass(frozen=True)
class Checkpoint:
    """The file of one call of `train`. Any other file is neither unpickled nor written over."""

    path: Path
    settings: Settings

    def read(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        with self._opened() as file:
            try:
                return dict(pickle.load(file))
            except Exception as error:  # pickled code can raise anything
                raise ValueError(
                    f"{self.path} is damaged, or from other package versions: {error}"
                ) from error

    def write(self, state: dict[str, Any]) -> None:
        if self.path.exists():  # another program may have taken the name since the last write
            self._opened().close()
        with atomic_write(self.path) as file:
            file.write(b"%s%d\n%s\n" % (_MARK, FORMAT_VERSION, json.dumps(self.settings).encode()))
            cloudpickle.dump(state, file)

    def _opened(self) -> BinaryIO:
        """At the start of its pickle."""
        other = ValueError(f"{self.path} is not a checkpoint: name a file that does not exist yet")
        if not self.path.is_file():
            raise other
        file = self.path.open("rb")
        try:
            if not (mark := re.fullmatch(_MARK + rb"(\d+)\n", file.readline(64))):
                raise other
            check_version(self.path, int(mark[1]))
            if differences := self._differences(file.readline()):
                raise ValueError(
                    f"{self.path} is the checkpoint of a training with other settings: "
                    f"{differences}. Name another file, or delete it to start over"
                )
        except BaseException:
            file.close()
            raise
        return file

    def _differences(self, line: bytes) -> str:
        try:
            stored = dict(json.loads(line))
        except (ValueError, TypeError):
            return "it does not record those of this one"
        now = self.settings
        found = [
            f"{name} was {stored.get(name, 'not set')} and is now {now.get(name, 'not set')}"
            for name in now | stored
            if stored.get(name) != now.get(name)
        ]
        more = [f"{len(found) - _NAMED:,} more differ"] * (len(found) > _NAMED)
        return "; ".join(found[:_NAMED] + more)
