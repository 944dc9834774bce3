"""Numbers from the cells of a column. Arrow converts them, once their spelling is made plain."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Kind = Literal["number", "list", "garbled", "text", "empty"]

_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf(inity)?)$"
_COMMA_DECIMAL = r"(?i)^[+-]?\d*,\d+(e[+-]?\d+)?$"
WHOLE = r"^-?\d+([.,]0*)?$|^-?\d[.,]\d*[eE]\+?0?\d$"  # also as np.savetxt writes one
THOUSANDS = r"^[+-]?[1-9]\d{0,2}[,.]\d{3}$"
_GROUPED = r"^(-?\d+)[,' ](\d{3}(?:[,' ]\d{3})*\.\d+)$|^(-?\d+)[.' ](\d{3}(?:[.' ]\d{3})*,\d+)$"
_LIST = r"(?s)^(\(*\[.*\]\W*|\(.*,.*\)|[^,\s]+(,\s[^,]+)+|[^,\s]+(,[^,\s]+){2,}|\S+,-\S+)$"
# What numpy and torch print round a number.
_WRAPPER = r",\s*(dtype|device|grad_fn|requires_grad|shape)=[^)]*|\b(np\.\w+|tensor|array)\b"
_WRAPPED_NUMBER = r"^(?:np\.\w+|tensor|array)\(([^\[\](),]*)(?:,\s*\w+=[^)]*)?\)$"
# Numbers with a unit, with separators of another kind, or inside something else.
_GARBLED = r"^[^\pL\d]{0,2}\d[\d.,;' \x{a0}\x{202f}]*(\s*[\pL%°/²€$]{1,4})?$|[\[({].*\d"
_WORDS = {"true|yes": "1", "false|no": "0"}


class CellError(ValueError):
    def __init__(self, row: int, cause: str) -> None:
        super().__init__(cause)
        self.row = row


def to_column(values: Sequence[Any]) -> pa.Array:
    """Python values as a column. Those of mixed types become their text."""
    with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
        return pa.array(values)
    text = partial(json.dumps, default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v))
    return pa.array([v if v is None or isinstance(v, str) else text(v) for v in values])


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _is_numeric(kind: pa.DataType) -> bool:
    checks = "integer", "floating", "boolean", "decimal", "temporal", "null"
    return any(getattr(pa.types, f"is_{name}")(kind) for name in checks)


def matches(column: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(column, pattern).to_numpy(zero_copy_only=False)


def label_text(text: str) -> str:
    is_float = re.match(WHOLE, text) and not text.lstrip("-").isdecimal()
    return f"{float(text.replace(',', '.')):.15g}" if is_float else text


def trimmed(column: pa.Array) -> pa.Array:
    if pa.types.is_fixed_size_binary(column.type):  # a UUID
        column = pa.array([cell and cell.hex() for cell in column.to_pylist()])
    text = pc.utf8_normalize(pc.fill_null(column.cast(pa.large_string()), ""), "NFC")
    return pc.utf8_trim(text, " \t\n\"'\u00a0\u202f\u200b\ufeff")


def plain_text(column: pa.Array) -> pa.Array:
    text = pc.replace_substring_regex(trimmed(column), r"\p{No}", "?")  # or 10² would become 102
    text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[\u2212\u2013]", "-")
    text = pc.replace_substring_regex(text, r"^([\d.,]+)-$", r"-\1")
    for _ in range(4 * matches(text, _GROUPED).any()):  # thousands beside a decimal mark
        text = pc.replace_substring_regex(text, _GROUPED, r"\1\2\3\4")
    text = pc.replace_substring_regex(text, _WRAPPED_NUMBER, r"\1")
    for words, number in _WORDS.items():
        text = pc.replace_substring_regex(text, rf"(?i)\b({words})\b", number)
    return pc.replace_substring_regex(text, _WRAPPER, "")


def kind_of(sample: pa.Array) -> Kind:
    """What most of a column's first cells hold."""
    if is_list(inner := sample.type):
        while is_list(inner):
            inner = inner.value_type
        return "list" if _is_numeric(inner) else "text"
    if sample.null_count == len(sample):
        return "empty"
    if not is_text(inner):
        return "number" if _is_numeric(inner) and not pa.types.is_temporal(inner) else "text"
    with suppress(pa.ArrowInvalid):
        return "number" if len(sample.cast(pa.float64())) else "empty"
    text = plain_text(sample)
    if not len(text := text.filter(pc.not_equal(text, ""))):
        return "empty"
    tests: dict[Kind, np.ndarray] = {
        "number": matches(text, _NUMBER) | matches(text, _COMMA_DECIMAL),
        "list": matches(text, _LIST) & matches(text, r"\d") & ~matches(text, r"[^\PLeEnaNif]"),
    }
    tests["garbled"] = tests["number"] | tests["list"] | matches(text, _GARBLED)
    if (tests["number"] & tests["list"]).any() or (tests["list"].any() and tests["garbled"].all()):
        return "list"
    return next((kind for kind, fits in tests.items() if fits.mean() >= 0.5), "text")


def comma_cells(column: pa.Array) -> list[str]:
    """The cells that look like a number with a decimal comma."""
    if not is_text(column.type) or not pc.any(pc.match_substring(column, ",")).as_py():
        return []
    text = plain_text(column)
    return text.filter(matches(text, _COMMA_DECIMAL)).to_pylist()


def numbers(column: pa.Array, decimal_comma: bool = False, blank: str | None = None) -> np.ndarray:
    """(n,) from a column of single numbers. An empty cell is an error, or else reads as `blank`."""
    if not is_text(column.type):
        return _typed(column, blank)
    if not column.null_count and not (decimal_comma and matches(column, r"\.").any()):
        pointed = pc.replace_substring(column, ",", ".") if decimal_comma else column
        for kind in (pa.int64(), pa.uint64(), pa.float64(), pa.bool_()):
            with suppress(pa.ArrowInvalid):
                pointed[:64].cast(kind)  # a failure on the whole column is slow
                values = _typed(pointed.cast(kind), blank)
                is_small = kind != pa.bool_() and np.abs(values).max(initial=0) < 2**53
                return values.astype(np.float64, copy=False) if is_small else values
    text = plain_text(column)
    if blank is not None:
        text = pc.if_else(pc.equal(text, ""), blank, text)
    if decimal_comma:
        _refuse(matches(text, r"\."), "has a point, in a file with decimal commas")
        text = pc.replace_substring(text, ",", ".")
    if not (valid := matches(text, _NUMBER)).all():
        row = int(valid.argmin())
        if not (cell := text[row].as_py()):
            raise CellError(row, "is empty")
        if "," in cell and matches(text[row : row + 1], THOUSANDS)[0]:
            cause = "may have a decimal comma or a thousands separator: write it without the comma"
            raise CellError(row, f"{cause}, or give --decimal , if it is a decimal one")
        raise CellError(row, "is not a number")
    return _typed(pc.utf8_ltrim(text, "+").cast(pa.float64()), None)


def _typed(column: pa.Array, blank: str | None) -> np.ndarray:
    if not _is_numeric(column.type):
        raise CellError(0, "is not a number")
    if column.null_count and blank is None:
        _refuse(column.is_null().to_numpy(zero_copy_only=False), "is empty")
    if column.null_count or pa.types.is_decimal(column.type):
        column = pc.fill_null(column.cast(pa.float64(), safe=False), float(blank or 0))
    values = column.to_numpy(zero_copy_only=False)
    if values.dtype.kind != "f":
        return values if values.dtype == np.uint64 else values.astype(np.int64)
    _refuse(~np.isfinite(values), "is NaN or infinite")
    return values


def _refuse(bad: np.ndarray, cause: str) -> None:
    if bad.any():
        raise CellError(int(bad.argmax()), cause)


def vectors(column: pa.Array) -> np.ndarray:
    """(n, d) from a column of lists of one length."""
    values, counts, _ = lists(column)
    if (uneven := counts != counts[0]).any() or not counts[0]:
        row = int(uneven.argmax())
        raise CellError(row, f"has {counts[row]} numbers, and the first row {counts[0]}")
    return values.reshape(len(counts), -1)


def lists(column: pa.Array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From a column of lists: all their numbers, how many each cell has, and its own length.

    The last two differ where a cell is a list of lists.
    """
    if is_text(column.type):
        text = plain_text(column)
        _refuse(matches(text, r"\.\.\."), "was cut short with '...' when it was saved")
        inner = pc.count_substring_regex(text, r"[\[(][^\[\]()]+[\])]").to_numpy()
        nested = matches(text, r"^\(*\[\W*[\[(]|^\(\s*\(")
        text = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, r"[\[\](),\s]+", " "))
        column = pc.split_pattern(text, " ")
    _refuse(column.is_null().to_numpy(zero_copy_only=False), "is empty")
    lengths = counts = pc.list_value_length(column).to_numpy().astype(np.int64)
    values = column.flatten()
    if is_text(values.type):
        lengths = np.where(nested, inner, lengths)
    while is_list(values.type):
        sizes = pc.fill_null(pc.list_value_length(values), -1).to_numpy()
        if len(sizes) and (uneven := sizes != sizes[0]).any():
            row = np.searchsorted(np.cumsum(counts), uneven.argmax(), "right")
            raise CellError(int(row), "holds lists of different lengths")
        counts, values = counts * int(sizes[0] if len(sizes) else 0), values.flatten()
    try:
        return numbers(values), counts, lengths
    except CellError as error:
        row = np.searchsorted(np.cumsum(counts), error.row, "right")
        raise CellError(int(row), f"holds a value that {error}") from None
