"""CSV and TSV, as programs and spreadsheets save them, a block at a time."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from temporal_vendi.io import cells
from temporal_vendi.io.header import NUMBER, find_header
from temporal_vendi.io.names import Role, plain, role
from temporal_vendi.io.request import Request
from temporal_vendi.io.table import SAMPLE, Table
from temporal_vendi.io.text import encoding_of, open_text, open_utf8

_TITLE_LINES = 50
_BLOCK = 2**22  # bytes
_MEASURES = (Role.OBSERVED, Role.PHYSICAL, Role.UNKNOWN, Role.NEXT, Role.STEP, Role.CLOCK)

Types = dict[str, pa.DataType]  # by a column's position, as text
Block = tuple[pa.Table, np.ndarray, int]  # some rows, their lines, and the line after them


class Delimited(Table):
    def __init__(self, path: Path, request: Request) -> None:
        self._path, self._encoding = path, encoding_of(path)
        csv.field_size_limit(max(csv.field_size_limit(), 2**30))  # a long cell may be an unused one
        with open_text(path, self._encoding) as file:
            head = [line.replace("\ufeff", "") for line in islice(file, _TITLE_LINES)]
            self._skipped, self._delimiter, self._header = find_header(head, request)
            if not any(map(str.strip, chain(head[self._skipped :], file))):
                raise ValueError("there are no episodes: no rows follow the header")
        header, self.semicolons = self._header, self._delimiter == ";"
        self._unnamed = [k for k, name in enumerate(header) if not name and any(header[:k])]
        super().__init__([name for k, name in enumerate(header) if name or not k], request)
        self._lines: np.ndarray | None = None  # of the rows that were kept

    @cached_property
    def _sample(self) -> list[list[str]]:
        """Fewer rows if they are long. Of a folder's files, only the first is asked for them."""
        with open_text(self._path, self._encoding) as file:
            lines = list(islice(file, self._skipped, self._skipped + SAMPLE // 10))
            lines += file.readlines(_BLOCK // 64)
        rows = islice(csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True), SAMPLE)
        return [row for row in rows if not self._is_noise(row)]

    def sample(self, name: str) -> pa.Array:
        return self._sampled(self._header.index(name))

    def _sampled(self, k: int) -> pa.Array:
        return cells.texts([row[k] if k < len(row) else "" for row in self._sample])

    def where(self, row: int) -> str:
        assert self._lines is not None
        return f"line {self._lines[row]}"

    def read(self, names: Sequence[str]) -> pa.Table:
        """As numbers where the first rows suggest it, or else as text."""
        for k in self._unnamed if not self.request.columns else ():
            if cells.kind_of(self._sampled(k)) == "number":
                raise ValueError(
                    f"column {k + 1} has values but no name: name it, or give --columns"
                )
        types = {str(self._header.index(name)): self._type(name) for name in names}
        with suppress(cells.CellError):
            return self._read(types).rename_columns(list(names))
        return self._read(dict.fromkeys(types, pa.string())).rename_columns(list(names))

    def _type(self, name: str) -> pa.DataType:
        if self.is_part or self.kind(name) != "number":
            return pa.string()
        sample = self.sample(name)
        is_key = role(name) not in _MEASURES or plain(name) in map(
            plain, self.request.episode_columns
        )
        if not is_key:
            return pa.float64()
        return next((k for k in (pa.int64(), pa.bool_()) if cells.fits(sample, k)), pa.string())

    def _read(self, types: Types) -> pa.Table:
        blocks, first = [], self._skipped + 1
        for content in self._blocks():
            table, lines, first = self._at_once(content, first, types) or self._by_row(
                content, first, types
            )
            kept = self._is_data(table) if self._lines is None else np.isin(lines, self._lines)
            blocks.append((table, lines) if kept.all() else (table.filter(kept), lines[kept]))
        self._lines = np.concatenate([lines for _, lines in blocks])
        return pa.concat_tables(table for table, _ in blocks)

    def _blocks(self) -> Iterator[bytes]:
        """Whole rows, from below the header."""
        with open_utf8(self._path, self._encoding) as file:
            for _ in range(self._skipped):
                file.readline()
            while parts := list(filter(None, [file.read(_BLOCK), file.readline()])):
                quotes = sum(part.count(b'"') for part in parts if b'"' in part)
                while quotes % 2 and (line := file.readline()):  # a cell may hold line breaks
                    parts.append(line)
                    quotes += line.count(b'"')
                yield b"".join(parts).rstrip(b"\x1a")

    def _at_once(self, content: bytes, first: int, types: Types) -> Block | None:
        """None unless each line is a whole row, of cells of these types."""
        has_quotes = b'"' in content
        converting = arrow_csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=[""],
            decimal_point="," if self.decimal_comma else ".",
        )
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(content),
                arrow_csv.ReadOptions(column_names=list(map(str, range(len(self._header))))),
                arrow_csv.ParseOptions(
                    delimiter=self._delimiter,
                    newlines_in_values=has_quotes,
                    ignore_empty_lines=False,
                ),
                converting,
            )
        except pa.ArrowInvalid:
            return None
        if has_quotes and (content.count(b'"') % 2 or len(table) < content.count(b"\n", 0, -1) + 1):
            return None
        return table, np.arange(first, first + len(table)), first + len(table)

    def _by_row(self, content: bytes, first: int, types: Types) -> Block:
        """For comments, uneven rows and cells of several lines. It counts the lines."""
        text = io.StringIO(content.decode(errors="replace").replace("\ufeff", ""), newline=None)
        reader = csv.reader(text, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        rows, lines, line = [], [], first
        try:
            for row in reader:
                if not self._is_noise(row):
                    rows.append(row if len(row) == len(self._header) else self._fitted(line, row))
                    lines.append(line)
                line = first + reader.line_num
        except csv.Error as error:
            raise ValueError(f"line {line}: {error}; check its quotes") from error
        columns = {k: cells.texts([row[int(k)] for row in rows]) for k in types}
        typed = {k: cells.converted(columns[k], types[k], self.decimal_comma) for k in types}
        return pa.table(typed), np.array(lines, np.int64), line

    def _is_noise(self, row: list[str]) -> bool:
        """A blank row, the header once more, or a comment. "#DIV/0!" beside numbers is none."""
        if not row or not (row[0].strip() or "".join(row).strip()):
            return True
        if row[0].startswith("#"):
            return len(row) != len(self._header) or not any(map(NUMBER.fullmatch, row[1:]))
        is_like = row[0].strip() == self._header[0]
        return is_like and [cell.strip() for cell in row[: len(self._header)]] == self._header

    def _fitted(self, line: int, row: list[str]) -> list[str]:
        """A row may leave out the notes at its end, but a missing number could be any of them."""
        width = len(self._header)
        missing = [name for name in self._header[len(row) :] if name]
        if "".join(row[width:]).strip() or any(
            self.kind(n) not in ("text", "empty") for n in missing
        ):
            raise ValueError(f"line {line} has {len(row)} cells, but the header has {width}")
        return row + [""] * (width - len(row))

    def _is_data(self, table: pa.Table) -> np.ndarray:
        """(n,) false for the rows that are noise, as far as the columns that were read show it."""
        places, kept = list(map(int, table.column_names)), np.ones(len(table), bool)
        names, leading = [self._header[k] for k in places], table.column(0)
        if not (leading.null_count or cells.is_text(leading.type)):
            return kept
        doubtful = leading.is_null()
        if cells.is_text(leading.type):
            doubtful = pc.is_in(pc.utf8_trim_whitespace(leading), cells.texts(["", names[0]]))
        if 0 in places and cells.is_text(table["0"].type):
            doubtful = pc.or_(doubtful, pc.starts_with(table["0"], "#"))
        rows = np.flatnonzero(doubtful.to_numpy())
        for row, values in zip(rows, table.take(rows).to_pylist(), strict=True):
            own = ["" if cell is None else str(cell).strip() for cell in values.values()]
            first = str(values.get("0"))
            others = [cell for k, cell in zip(places, own, strict=True) if k]
            is_comment = first[:1] == "#" and not (
                cells.ERROR.match(first) or any(map(NUMBER.fullmatch, others))
            )
            needed = (
                cell for name, cell in zip(names, own, strict=True) if name not in self._optional
            )
            kept[row] = any(needed) and own != names and not is_comment
        return kept
