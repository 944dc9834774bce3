"""CSV and TSV, as programs and spreadsheets save them, a block at a time."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from temporal_vendi.io import cells
from temporal_vendi.io.header import NUMBER, find_header
from temporal_vendi.io.request import Request
from temporal_vendi.io.table import SAMPLE, Table
from temporal_vendi.io.text import encoding_of, open_text

_TITLE_LINES = 50
_BLOCK = 2**20  # characters


class Delimited(Table):
    def __init__(self, path: Path, request: Request) -> None:
        self._path, self._encoding = path, encoding_of(path)
        csv.field_size_limit(max(csv.field_size_limit(), 2**30))  # a long cell may be an unused one
        with open_text(path, self._encoding) as file:
            head = [line.replace("\ufeff", "") for line in islice(file, _TITLE_LINES)]
        self._skipped, self._delimiter, header = find_header(head, request)
        self._header = [
            name if name or not k else f"column {k + 1}" for k, name in enumerate(header)
        ]
        self._unnamed = [k for k, name in enumerate(header) if not name and any(header[:k])]
        self.semicolons = self._delimiter == ";"
        super().__init__([n for k, n in enumerate(self._header) if header[k] or not k], request)
        self._lines: np.ndarray | None = None  # of the rows that were kept
        first, text = next(self._blocks(), (0, ""))
        rows = [row for _, row in islice(self._rows(first, text), SAMPLE)]
        self._sample = [row for row in rows if not self._is_noise(row)]
        if not self._sample and len(text) < _BLOCK:
            raise ValueError("there are no episodes: no rows follow the header")

    def sample(self, name: str) -> pa.Array:
        k = self._header.index(name)
        return pa.array([row[k] if k < len(row) else "" for row in self._sample], pa.string())

    def where(self, row: int) -> str:
        assert self._lines is not None
        return f"line {self._lines[row]}"

    def read(self, names: Sequence[str]) -> pa.Table:
        places = [self._header.index(name) for name in names]
        tables, lines = [], []
        for first, text in self._blocks():
            table, numbers = self._split(first, text, places + self._unnamed)
            kept = (
                self._is_data(table, places)
                if self._lines is None
                else np.isin(numbers, self._lines)
            )
            table, numbers = (table, numbers) if kept.all() else (table.filter(kept), numbers[kept])
            for k in self._unnamed:
                if (
                    cells.kind_of(table[str(k)].combine_chunks()) == "number"
                    and not self.request.columns
                ):
                    raise ValueError(
                        f"column {k + 1} has values but no name: name it, or give --columns"
                    )
            tables.append(table.select(range(len(names))).rename_columns(list(names)))
            lines.append(numbers)
        self._lines = np.concatenate(lines)
        return pa.concat_tables(tables)

    def _blocks(self) -> Iterator[tuple[int, str]]:
        """Whole rows as text, each time with the number of the first line."""
        with open_text(self._path, self._encoding) as file:
            first = 1 + sum(1 for _ in islice(file, self._skipped))
            while text := file.read(_BLOCK) + file.readline():
                parts, quotes = [text], text.count('"')
                while quotes % 2 and (line := file.readline()):  # a cell may hold line breaks
                    parts.append(line)
                    quotes += line.count('"')
                text = "".join(parts).replace("\ufeff", "").rstrip("\x1a").removesuffix("\n") + "\n"
                yield first, text
                first += text.count("\n")

    def _split(self, first: int, text: str, places: list[int]) -> tuple[pa.Table, np.ndarray]:
        """Some columns of a block, and each row's line."""
        names, content = [str(k) for k in places], text.encode()
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(content),
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=len(content) + 1,
                    column_names=list(map(str, range(len(self._header)))),
                ),
                arrow_csv.ParseOptions(
                    delimiter=self._delimiter, newlines_in_values=True, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), include_columns=names
                ),
            )
            if len(table) == text.count("\n") and not text.count('"') % 2:
                return table, np.arange(first, first + len(table))
        except pa.ArrowInvalid:
            pass
        # Comments, uneven rows and cells of several lines need the slower reader.
        rows = [
            (line, self._fitted(line, row))
            for line, row in self._rows(first, text)
            if not self._is_noise(row)
        ]
        columns = [pa.array([row[k] for _, row in rows], pa.string()) for k in places]
        return pa.table(columns, names), np.array([line for line, _ in rows], np.int64)

    def _rows(self, first: int, text: str) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(
            io.StringIO(text), delimiter=self._delimiter, skipinitialspace=True, strict=True
        )
        line = first
        try:
            for row in reader:
                yield line, row
                line = first + reader.line_num
        except csv.Error as error:
            raise ValueError(f"line {line}: {error}; check its quotes") from error

    def _is_noise(self, row: list[str]) -> bool:
        """A blank row, the header once more, or a comment. "#DIV/0!" beside numbers is none."""
        if not "".join(row).strip():
            return True
        if row[0].startswith("#"):
            return len(row) != len(self._header) or not any(map(NUMBER.fullmatch, row[1:]))
        return (
            row[0].strip() == self._header[0]
            and all(
                cell.strip() in (name, "") for cell, name in zip(row, self._header, strict=False)
            )
            and len(row) > 1
            and row[1].strip() == self._header[1 % len(self._header)]
        )

    def _fitted(self, line: int, row: list[str]) -> list[str]:
        """A row may leave out the notes at its end, but a missing number could be any of them."""
        width = len(self._header)
        missing = [name for name in self._header[len(row) :] if name in self.names]
        if "".join(row[width:]).strip() or any(
            self.kind(n) not in ("text", "empty") for n in missing
        ):
            raise ValueError(f"line {line} has {len(row)} cells, but the header has {width}")
        return row + [""] * (width - len(row))

    def _is_data(self, table: pa.Table, places: list[int]) -> np.ndarray:
        """(n,) false where `_is_noise` would be true, by the columns that were read."""
        names = [self._header[k] for k in places]
        leading = pc.utf8_trim_whitespace(table.column(0))
        doubtful = pc.is_in(leading, pa.array(["", names[0]]))
        if 0 in places:
            doubtful = pc.or_(doubtful, pc.starts_with(table["0"], "#"))
        kept, rows = np.ones(len(table), bool), np.flatnonzero(doubtful.to_numpy())
        for row, values in zip(rows, table.take(rows).to_pylist(), strict=True):
            own = [values[str(k)].strip() for k in places]
            others = [cell for k, cell in zip(places, own, strict=True) if k]
            is_comment = values.get("0", "").startswith("#") and not any(
                map(NUMBER.fullmatch, others)
            )
            kept[row] = (
                any(own)
                and own != names
                and not (is_comment and not values["0"].endswith(("!", "?", "N/A")))
            )
        return kept
