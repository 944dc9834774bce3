"""The cache's folders, each named by a label and a digest of the settings and code that it adds.

Each wildcard in a rule's path is such a folder. Folders nest, so a path stands for everything that
its file depends on. A `Place` is a choice of folders: `Cache.folder` makes one, `Cache.settings`
hands a rule the values behind its own, and `Cache.gather` names inputs that lie in others.
"""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tvs_experiments.pipeline.code import digest, script_digest

Place = dict[str, str]  # folders' names, by wildcard
Wildcards = Any  # Snakemake's, which are a sequence and a mapping

_NAME = re.compile(r".*-[0-9a-f]{10}")
_LONGEST_LABEL = 80


class Target(NamedTuple):
    """The files to publish, and the table of scores that stands for the run in a sweep."""

    files: list[str]
    scores: str = ""


def combined(targets: Mapping[str, Target], scored: str) -> Target:
    files = [path for target in targets.values() for path in target.files]
    return Target(list(dict.fromkeys(files)), targets[scored].scores)


def growing(request: int) -> Callable[[Wildcards, int], int]:
    """A resource request that doubles with each retry."""
    return lambda wildcards, attempt: request * 2 ** (attempt - 1)


class Cache:
    """The folders of one sweep. requests: by folder, what its job asks of a cluster."""

    def __init__(self, workflow: Any) -> None:
        """workflow: Snakemake's. Its rules are read when the first folder is named."""
        self._workflow = workflow
        self._settings: dict[str, Mapping[str, Any]] = {}
        self.requests: dict[str, Mapping[str, int]] = {}

    @cached_property
    def _outputs(self) -> dict[str, str]:
        """Each rule's first output, without the constraints of its wildcards."""
        writers = (rule for rule in self._workflow.rules if rule.output)
        return {rule.name: re.sub(r",[^}]*", "", rule.output[0]) for rule in writers}

    @cached_property
    def _code(self) -> dict[Path, list[object]]:
        """By folder, the scripts of the rules that write to it and the literals that they get."""
        code: dict[Path, list[object]] = {}
        for rule in filter(lambda rule: rule.output, self._workflow.rules):
            script = Path(self._workflow.basedir, "workflow/rules", rule.script)
            literals = [value for value in [*rule.input, *rule.params] if not callable(value)]
            code.setdefault(Path(rule.output[0]).parent, []).append(
                [script_digest(script), literals]
            )
        return code

    def folder(self, rule: str, label: str, /, **settings: Any) -> Place:
        """The innermost folder of a rule's output, for these settings."""
        pattern = Path(self._outputs[rule]).parent
        name = folder_name(label, [settings, self._code[pattern]])
        self._settings[name] = settings
        return {pattern.name.strip("{}"): name}

    def path(self, place: Place, rule: str) -> str:
        return self._outputs[rule].format(**place)

    def outputs(self, place: Place, *rules: str) -> list[str]:
        return [self.path(place, rule) for rule in rules]

    def setting(self, wildcards: Wildcards, key: str) -> Any:
        """The value in the innermost of a job's folders that has one. `key` may hold wildcards."""
        names = [name for name in wildcards if _NAME.fullmatch(name)]
        if unknown := [name for name in names if name not in self._settings]:
            raise ValueError(
                f"this configuration has no folder {unknown[0]}. If the job was queued, the code, "
                "a package or conf/ has changed since: start the workflow again; finished work "
                "is kept."
            )
        key = key.format(**wildcards)
        for name in reversed(names):
            if key in self._settings[name]:
                return self._settings[name][key]
        raise ValueError(f"none of the folders {'/'.join(names)} has a setting {key!r}")

    def settings(self, *keys: str, **renamed: str) -> dict[str, Callable[[Wildcards], Any]]:
        """A rule's named params, with the values that its job's folders stand for."""

        def param(key: str) -> Callable[[Wildcards], Any]:
            return lambda wildcards: self.setting(wildcards, key)

        return {name: param(key) for name, key in ({key: key for key in keys} | renamed).items()}

    def gather(self, key: str, output: Any) -> Callable[[Wildcards], str | list[str]]:
        """An input: another rule's output in the place, or list of places, that a setting holds."""
        pattern = output if isinstance(output, str) else str(output[0])

        def paths(wildcards: Wildcards) -> str | list[str]:
            places = self.setting(wildcards, key)
            if isinstance(places, dict):
                return pattern.format(**places)
            return [pattern.format(**place) for place in places]

        return paths

    def requested(self, resource: str) -> Callable[[Wildcards, int], int]:
        """A resource of a job whose one wildcard is a folder in `requests`."""
        return lambda wildcards, attempt: growing(self.requests[wildcards[0]][resource])(
            wildcards, attempt
        )


def folder_name(label: str, contents: object) -> str:
    # Snakemake cannot hand a wildcard with a comma to a cluster job.
    readable = re.sub(r"[^\w.=+-]", "_", label, flags=re.ASCII)[:_LONGEST_LABEL]
    return f"{readable}-{digest(contents)}"
