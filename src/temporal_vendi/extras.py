"""Optional dependencies, and the extra that installs each."""

import importlib
from typing import Any


class MissingExtraError(ImportError):
    pass


def require(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}, which comes with the '{extra}' extra of temporal-vendi: "
            f'in a clone of the project, run pip install ".[{extra}]"'
        ) from error
