"""numba's `njit`, with compiled code cached wherever a folder can be written."""

import ast
from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

from numba import njit

_SOURCE = Path(__file__).parents[2]


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        # numba names a cache by the function, and checks only that function's own file for edits.
        function.__qualname__ += f"_{_digest(function.__module__).hex()}"
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # neither the package's folder nor HOME can be written
            return njit(**options)(function)

    return decorate


@cache
def _digest(module: str) -> bytes:
    """Of a module's source, and that of all the library's modules that it imports at its top."""
    file = _SOURCE.joinpath(*module.split(".")).with_suffix(".py")
    if not file.is_file():  # a package, a name in a module, or another library
        return b""
    source = file.read_bytes()
    imports = [node for node in ast.parse(source).body if isinstance(node, ast.ImportFrom)]
    names = [
        name
        for node in imports
        if str(node.module).startswith("temporal_vendi.")
        for name in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
    ]
    return blake2b(source + b"".join(map(_digest, names)), digest_size=6).digest()
