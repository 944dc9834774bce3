"""Optional dependencies, and the extra that installs each."""

import importlib
from importlib.util import find_spec
from typing import Any


class MissingExtraError(ImportError):
    pass


def require(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise _missing(error.name, extra) from error


def check_installed(package: str, extra: str) -> None:
    """As `require`, without the seconds that an import can take."""
    if find_spec(package) is None:
        raise _missing(package, extra)


def _missing(package: str | None, extra: str) -> MissingExtraError:
    return MissingExtraError(
        f"this needs {package}, which comes with the '{extra}' extra of temporal-vendi: "
        f'run pip install "temporal-vendi[{extra}]"'
    )
