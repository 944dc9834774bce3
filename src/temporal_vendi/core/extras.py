"""Optional dependencies, and the extra that installs each."""

import importlib
from importlib.util import find_spec
from typing import Any


class MissingExtraError(ImportError):
    pass


def require(module: str, extra: str) -> Any:
    check_installed(module.partition(".")[0], extra)
    return importlib.import_module(module)


def check_installed(package: str, extra: str) -> None:
    """Without the seconds that an import can take."""
    if find_spec(package) is None:
        raise MissingExtraError(
            f"this needs {package}, which comes with the '{extra}' extra of temporal-vendi: "
            f'run pip install "temporal-vendi[{extra}]"'
        )
