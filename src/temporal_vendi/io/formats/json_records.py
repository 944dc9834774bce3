"""JSON and JSON Lines: a record for each step, or for each episode."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from temporal_vendi.io.cells import to_column
from temporal_vendi.io.layout.entries import flatten
from temporal_vendi.io.request import Request
from temporal_vendi.io.table import SAMPLE, Table
from temporal_vendi.io.text import encoding_of, open_text

_SAMPLED = 2**22  # characters at most


class Records(Table):
    def __init__(self, path: Path, request: Request, by_line: bool = True) -> None:
        self._path, self._encoding, self._by_line = path, encoding_of(path), by_line
        self._places: list[int] = []
        names: dict[str, None] = {}
        for place, _, record in self._records():
            self._places.append(place)
            names |= dict.fromkeys(record)
        super().__init__(list(names), request)

    @cached_property
    def _samples(self) -> dict[str, list[Any]]:
        """The first values of each name. One that comes late, such as `done`, has at least one."""
        samples: dict[str, list[Any]] = {name: [] for name in self.names}
        size = 0
        for count, (_, length, record) in enumerate(self._records()):
            is_early = count < SAMPLE and (size := size + length) < _SAMPLED
            if not is_early and all(samples.values()):
                break
            for name, value in record.items():
                if value is not None and (is_early or not samples[name]):
                    samples[name].append(value)
        return samples

    def _records(self) -> Iterator[tuple[int, int, dict[str, Any]]]:
        """Each record's line or number, its length as text, and its values by "/"-joined name."""
        with open_text(self._path, self._encoding) as file:
            if not self._by_line:
                for number, record in enumerate(_listed(_parsed(file.read(), 1)), 1):
                    yield number, 0, _flat(record)
                return
            for number, line in enumerate(file, 1):
                if text := line.strip().strip("\ufeff\x1a"):
                    yield number, len(text), _flat(_parsed(text, number))

    def sample(self, name: str) -> pa.Array:
        return to_column(self._samples[name])

    def where(self, row: int) -> str:
        return f"{'line' if self._by_line else 'record'} {self._places[row]}"

    def read(self, names: Sequence[str]) -> pa.Table:
        values: dict[str, list[Any]] = {name: [] for name in names}
        for _, _, record in self._records():
            for name, column in values.items():
                column.append(record.get(name))
        return pa.table({name: to_column(column) for name, column in values.items()})


def _parsed(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {line + error.lineno - 1} is not JSON: {error.msg}") from error


def _flat(record: Any) -> dict[str, Any]:
    if isinstance(record, list) and record and isinstance(record[0], dict):
        return {name[1:]: value for name, value in flatten({"": record}).items()}
    return flatten(record if isinstance(record, dict) else {"states": record})


def _listed(document: Any) -> list[Any]:
    """The records of a list, of an object with one list of them, or of an object of columns."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    lists = {
        name: value
        for name, value in _flatten_objects(document).items()
        if isinstance(value, list) and value
    }
    if (
        len(inner := [value for value in lists.values() if isinstance(value[0], dict)]) == 1
        and len(lists) == 1
    ):
        return inner[0]
    if len(set(map(len, lists.values()))) != 1:
        return [document]
    return [dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True)]


def _flatten_objects(document: dict[str, Any]) -> dict[str, Any]:
    nested = {name: value for name, value in document.items() if isinstance(value, dict)}
    return {name: value for name, value in document.items() if name not in nested} | flatten(nested)
