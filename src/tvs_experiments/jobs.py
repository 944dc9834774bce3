"""A job is one call of a stage function. Its output is named by all that determines it."""

from __future__ import annotations

import ast
import hashlib
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

CACHE = "results/cache"
_SOURCE = Path(__file__).parent.parent
_SUFFIXES = {"table": ".csv", "figure": ".png"}


class Job:
    """`function` is "module:name" within this package. Jobs among the arguments are its inputs."""

    def __init__(self, rule: str, function: str, label: str, /, **arguments: Any) -> None:
        self.rule = rule
        self.inputs: list[Job] = []
        self.call = {"function": function, "arguments": self._plain(arguments)}
        code = source_digest(f"{__package__}.{function.partition(':')[0]}")
        digest = hashlib.sha256(json.dumps([rule, self.call, code]).encode()).hexdigest()
        self.name = f"{label}-{digest[:12]}"
        suffix = _SUFFIXES.get(rule, ".npz")
        self.path, self.file_name = f"{CACHE}/{rule}/{self.name}{suffix}", label + suffix

    def _plain(self, value: Any) -> Any:
        if isinstance(value, Job):
            self.inputs.append(value)
            return {"$file": value.path}
        if isinstance(value, dict):
            return {key: self._plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._plain(item) for item in value]
        return value

    def lineage(self, seen: set[str]) -> Iterator[Job]:
        """This job and all that it depends on, less the paths in `seen`, which grows."""
        if self.path not in seen:
            seen.add(self.path)
            yield self
            for job in self.inputs:
                yield from job.lineage(seen)


@cache
def source_digest(module: str, root: Path = _SOURCE) -> str:
    """A digest of a module's syntax and that of every project module that it imports."""
    trees: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in trees and (parsed := _parse(name, root)):
            trees[name], imports = parsed
            pending += imports
    if module not in trees:
        raise ValueError(f"there is no module {module}")
    return hashlib.sha256(json.dumps(trees, sort_keys=True).encode()).hexdigest()


def _file(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    return next((f for f in (base.with_suffix(".py"), base / "__init__.py") if f.is_file()), None)


@cache
def _parse(module: str, root: Path) -> tuple[str, list[str]] | None:
    """The syntax tree without docstrings, and the names that may be imported modules."""
    if (file := _file(module, root)) is None:
        return None
    tree, imports = ast.parse(file.read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            members = [f"{node.module}.{alias.name}" for alias in node.names]
            modules = [member for member in members if _file(member, root)]
            imports += modules if modules == members else [*modules, node.module]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(
            node
        ):
            del node.body[0]
    return ast.dump(tree), imports
