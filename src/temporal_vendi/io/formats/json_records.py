"""JSON and JSON Lines: a record for each step, or for each episode."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from temporal_vendi.io.cells import to_column
from temporal_vendi.io.formats.rllib import is_packed, unpacked
from temporal_vendi.io.request import Request
from temporal_vendi.io.table import SAMPLE, Table
from temporal_vendi.io.text import encoding_of, open_text
from temporal_vendi.io.views import by_key, flatten

_COMMENT = re.compile(r"(?m)^[ \t]*(#|//|```).*")
_SAMPLED = 2**22  # characters at most


class Records(Table):
    def __init__(self, path: Path, request: Request) -> None:
        self._path, self._encoding = path, encoding_of(path)
        with open_text(path, self._encoding) as file:
            lines = [text for _, text in islice(_lines(file), 2)]
        self._by_line = len(lines) > 1 and _is_value(lines[0])  # whatever its suffix says
        self._places: list[int] = []
        self._samples: dict[str, list[Any]] = {}  # a name that comes late has one value at least
        size = 0
        for place, length, record in self._records():
            self._places.append(place)
            is_early = len(self._places) <= SAMPLE and (size := size + length) < _SAMPLED
            for name, value in record.items():
                known = self._samples.setdefault(name, [])
                known += [value] * (value is not None and (is_early or not known))
        super().__init__(list(self._samples), request)

    def _records(self) -> Iterator[tuple[int, int, dict[str, Any]]]:
        """Each record's line or number, its length as text, and its values by "/"-joined name."""
        with open_text(self._path, self._encoding) as file:
            if self._by_line:
                parsed = ((n, len(text), _parsed(text, n)) for n, text in _lines(file))
            else:
                text = _COMMENT.sub("", file.read()).rstrip("\x1a \n") or "[]"
                parsed = ((n, 0, r) for n, r in enumerate(_listed(_parsed(text, 1)), 1))
            for place, length, record in parsed:
                yield from ((place, length, _flat(batch)) for batch in _batches(record))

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


def _lines(file: IO[str]) -> Iterator[tuple[int, str]]:
    texts = (line.strip().strip("\ufeff\x1a") for line in file)
    return ((n, t) for n, t in enumerate(texts, 1) if t and not _COMMENT.match(t))


def _is_value(line: str) -> bool:
    """False if the line only begins one."""
    try:
        json.loads(line)
    except json.JSONDecodeError as error:
        return error.pos < len(line)
    return True


def _batches(record: Any) -> Iterable[Any]:
    """RLlib keeps a batch for each policy in one record, and packs their observations."""
    if not isinstance(record, dict) or record.get("type") not in ("SampleBatch", "MultiAgentBatch"):
        return [record]
    batches = record.get("policy_batches", {"": record}).values()
    return ({n: unpacked(v) if is_packed(v) else v for n, v in batch.items()} for batch in batches)


def _parsed(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {line + error.lineno - 1} is not JSON: {error.msg}") from error


def _flat(record: Any) -> dict[str, Any]:
    if isinstance(record, list) and record and isinstance(record[0], dict):
        return by_key(record)
    return flatten(record if isinstance(record, dict) else {"states": record})


def _listed(document: Any) -> list[Any]:
    """The records of a list, of an object with one list of them, or of an object of columns."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    objects = {name: value for name, value in document.items() if isinstance(value, dict)}
    values = {name: v for name, v in document.items() if name not in objects} | flatten(objects)
    lists = {name: value for name, value in values.items() if isinstance(value, list) and value}
    if len(lists) == 1 and isinstance((inner := next(iter(lists.values())))[0], dict):
        return inner
    if len(set(map(len, lists.values()))) != 1 or "eps_id" in lists or "policy_batches" in objects:
        return [document]
    rows = zip(*lists.values(), strict=True)
    return [values | dict(zip(lists, row, strict=True)) for row in rows]
