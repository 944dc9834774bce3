"""Cache folders. Each has a readable label, and a digest of the settings and code that it adds.

Folders nest, so a path stands for everything that its file depends on.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from tvs_experiments.pipeline.code import digest

_NAME = re.compile(r".*-[0-9a-f]{10}")
_LONGEST_LABEL = 80


class Folders:
    """The folders of one configuration, and the settings that each stands for."""

    def __init__(self) -> None:
        self._settings: dict[str, Mapping[str, Any]] = {}

    def add(self, label: str, settings: Mapping[str, Any], code: object) -> str:
        # Snakemake cannot hand a wildcard with a comma to a cluster job.
        readable = re.sub(r"[^\w.=+-]", "_", label, flags=re.ASCII)[:_LONGEST_LABEL]
        name = f"{readable}-{digest([settings, code])}"
        self._settings[name] = settings
        return name

    def setting(self, path: Sequence[str], key: str) -> Any:
        """The value in the innermost of these folders that has one."""
        names = [name for name in path if _NAME.fullmatch(name)]
        if unknown := [name for name in names if name not in self._settings]:
            raise ValueError(
                f"this configuration has no folder {unknown[0]}. If the job was queued, the code, "
                "a package or conf/ has changed since: start the workflow again; finished work "
                "is kept."
            )
        for name in reversed(names):
            if key in self._settings[name]:
                return self._settings[name][key]
        raise ValueError(f"none of the folders {'/'.join(names)} has a setting {key!r}")
