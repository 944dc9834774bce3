"""Numbers from the cells of a table."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

_COMMA_DECIMAL = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_WORDS = {"true": 1.0, "false": 0.0}


class NumberReader:
    """Reads one table's columns, and holds them all to one decimal mark."""

    def __init__(
        self, columns: dict[str, np.ndarray], where: Callable[[int], str], semicolons: bool
    ):
        self._columns, self._where = columns, where
        texts = [
            values for values in columns.values() if values.dtype.kind == "U" and values.ndim == 1
        ]
        commas = [cell for text in texts for cell in text[np.strings.find(text, ",") >= 0].tolist()]
        commas = [cell for cell in commas if _COMMA_DECIMAL.fullmatch(cell.replace("−", "-"))]
        self._decimal_comma = bool(commas) and (
            semicolons or not all(map(_THOUSANDS.fullmatch, commas))
        )

    def is_text(self, name: str) -> bool:
        """Whether no cell of the column looks like a number, so that it is a label."""
        values = self._columns[name]
        if values.dtype.kind in "biuf":
            return False
        numeric = re.compile(
            r"[\[(\s]*([-+−]?[.,]?\d[^:]*|true|false|nan|-?inf)$|\[|array\(", re.IGNORECASE
        )
        return not any(numeric.match(str(value)) for value in values[:1000])

    def read(self, name: str) -> np.ndarray:
        """(n,) or (n, d) finite numbers, or an error that names the cell."""
        values = self._columns[name]
        if values.dtype.kind not in "biuf":
            values = self._parsed(name, values)
        finite = np.isfinite(values).reshape(len(values), -1).all(axis=1)
        if not finite.all():
            raise self._error(name, int(finite.argmin()), "is NaN or infinite")
        return values.astype(np.int64) if values.dtype.kind in "bu" else values

    def _parsed(self, name: str, values: np.ndarray) -> np.ndarray:
        if values.dtype.kind == "U" and not self._decimal_comma:
            try:
                return values.astype(np.float64)
            except ValueError:
                pass
        parsed = []
        for row, cell in enumerate(values.tolist()):
            try:
                parsed.append(self._cell(cell))
            except (ValueError, TypeError) as error:
                raise self._error(name, row, str(error)) from None
            if np.shape(parsed[-1]) != np.shape(parsed[0]):
                widths = np.size(parsed[-1]), np.size(parsed[0])
                raise self._error(name, row, "has {} numbers, and the first row {}".format(*widths))
        return np.array(parsed)

    def _cell(self, cell: Any) -> Any:
        if cell is None or (isinstance(cell, str) and not cell):
            raise ValueError("is empty")
        if not isinstance(cell, str):
            return np.asarray(cell, np.float64)
        text = cell.replace("−", "-").lower()
        if text in _WORDS:
            return _WORDS[text]
        if text[0] in "[(" and text[-1] in "])":
            if "..." in text:
                raise ValueError("was cut short with '...' when it was saved")
            parts = re.sub(r"[\[\](),]", " ", text).split()
            if text[0] == "(" and len(parts) < 2:
                raise ValueError("is not a number")  # an accountant's minus, perhaps
            return [self._float(part) for part in parts]
        if self._decimal_comma and "." in text:
            raise ValueError("has a point, in a file with decimal commas")
        if not self._decimal_comma and _THOUSANDS.fullmatch(text):
            raise ValueError("may have a decimal comma or a thousands separator: use a point")
        return self._float(text.replace(",", ".") if self._decimal_comma else text)

    @staticmethod
    def _float(text: str) -> float:
        try:
            return float(text)
        except ValueError:
            raise ValueError("is not a number") from None

    def _error(self, name: str, row: int, cause: str) -> ValueError:
        cell = str(self._columns[name][row])[:60]
        return ValueError(f"{self._where(row)}, column {name!r}: {cell!r} {cause}")
