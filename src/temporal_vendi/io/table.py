"""Named columns of any source, which are loaded only when they are asked for."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from temporal_vendi.core.episodes import distinct_states
from temporal_vendi.core.names import listed, naming, plain
from temporal_vendi.io import cells
from temporal_vendi.io.names import natural_key
from temporal_vendi.io.request import Request

SAMPLE = 1000  # rows, from which a column's kind is judged


class Table(ABC):
    """A subclass gives the `names`, and reads columns. `files` is each row's file, if several."""

    semicolons = False
    is_part = False  # of a joined table, which decides how cells are spelt
    files: np.ndarray | None = None

    def __init__(self, names: Sequence[str], request: Request) -> None:
        self.names, self.request = list(dict.fromkeys(names)), request
        self._twice = {name for name in self.names if name and list(names).count(name) > 1}
        self._columns: dict[str, pa.Array] = {}
        self._wanted: list[str] = []
        self._numbers: dict[tuple[str, str | None], np.ndarray] = {}
        self._kinds: dict[str, cells.Kind] = {}

    @abstractmethod
    def read(self, names: Sequence[str]) -> pa.Table:
        """Every row of these columns. Each call gives the same rows."""

    @abstractmethod
    def sample(self, name: str) -> pa.Array:
        """The first cells of a column."""

    def where(self, row: int) -> str:
        return f"row {row + 1}"

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def named(self, wanted: str) -> str:
        for name in sorted(self.names, key=lambda name: name != wanted):
            if plain(name) == plain(wanted):
                return name
        raise ValueError(f"there is no column {wanted!r}; the columns are {listed(self.names)}")

    def kind(self, name: str) -> cells.Kind:
        if name not in self._kinds:
            sample = self.sample(name)
            self._kinds[name] = cells.kind_of(sample)
            if self.request.decimal == "." and self._kinds[name] == "number":
                pairs = [c for c in cells.comma_cells(sample) if not re.match(cells.THOUSANDS, c)]
                self._kinds[name] = "list" if pairs else "number"
        return self._kinds[name]

    def load(self, names: Sequence[str], optional: Sequence[str] = ()) -> None:
        """`optional` columns come in the same pass, unless they spoil it."""
        if twice := [name for name in names if name in self._twice]:
            raise ValueError(f"two columns are named {twice[0]!r}")
        self._wanted += [name for name in names if name not in self._columns]
        if extra := [name for name in optional if name not in self._twice]:
            with suppress(ValueError, pa.ArrowException):
                self._load([*names, *extra])
        self._load(names)

    def _load(self, names: Sequence[str]) -> None:
        if missing := [name for name in dict.fromkeys(names) if name not in self._columns]:
            table = self.read(missing)
            if not len(table):
                raise ValueError("there are no episodes: the table has no rows")
            self._columns |= {name: table[name].combine_chunks() for name in missing}

    def column(self, name: str) -> pa.Array:
        self.load([name])
        return self._columns[name]

    @contextmanager
    def _naming_cells(self, name: str) -> Iterator[None]:
        try:
            yield
        except cells.CellError as error:
            cell = self.column(name)[error.row].as_py()
            text = "" if cell is None else str(cell)[:60]
            raise ValueError(
                f"{self.where(error.row)}, column {name!r}: {text!r} {error}"
            ) from None

    def numbers(self, name: str, blank: str | None = None) -> np.ndarray:
        """(n,) or (n, d) finite numbers, or an error that names the cell."""
        if (name, blank) not in self._numbers:
            self._numbers[name, blank] = self._converted(name, blank)
        return self._numbers[name, blank]

    def _converted(self, name: str, blank: str | None) -> np.ndarray:
        if self.kind(name) != "list":
            with self._naming_cells(name):
                return cells.numbers(self.column(name), self.decimal_comma, blank)
        values, counts, _ = self.lists(name)
        with self._naming_cells(name):
            if (uneven := counts != counts[0]).any() or not counts[0]:
                row = int(uneven.argmax())
                raise cells.CellError(
                    row, f"has {counts[row]} numbers, and the first row {counts[0]}"
                )
        return values.reshape(len(counts), -1)

    def lists(self, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        with self._naming_cells(name):
            return cells.lists(self.column(name))

    @cached_property
    def decimal_comma(self) -> bool:
        """One table has one decimal mark. "3,1" alone could also be a pair of whole numbers."""
        if self.request.decimal is not None:
            return self.request.decimal == ","
        used = [name for name in self._wanted if self.kind(name) == "number"]
        found = {n: commas for n in used if (commas := cells.comma_cells(self.sample(n)))}
        commas = [cell for column in found.values() for cell in column]
        if not commas:  # 1.234 may have a thousands separator, if other columns have commas
            points = [n for n in used if self.semicolons and _has_thousands(self.sample(n))]
            return bool(points) and any(cells.comma_cells(self.sample(n)) for n in self.names)
        if not self.semicolons and all(re.match(cells.THOUSANDS, cell) for cell in commas):
            return False
        if len(found) > 1 or any(re.search(r"^-0,|,0\d|,\d{4}|e", c.lower()) for c in commas):
            return True
        (name,) = found
        fractions = [cell.partition(",")[2] for cell in commas]
        padded = len(set(map(len, fractions))) > 1 and any(re.match(r"\d+0$", f) for f in fractions)
        if self.semicolons and not padded:
            return True
        raise ValueError(
            f"column {name!r} has cells such as {commas[0]!r}: give --decimal , if each is one "
            "number, or --decimal . if each is a pair"
        )

    def codes(self, name: str) -> np.ndarray:
        """(n,) the rank of each row's label. Labels that are numbers are ranked as numbers."""
        column = self.column(name)
        if cells.is_list(column.type):
            return np.unique(self.numbers(name), axis=0, return_inverse=True)[1].ravel()
        if pa.types.is_integer(column.type) and not column.null_count:
            return distinct_states(column.to_numpy().astype(np.int64, copy=False))[1]
        encoded = pc.dictionary_encode(column, null_encoding="encode")
        labels, index = cells.trimmed(encoded.dictionary), encoded.indices.to_numpy()

        def first(chosen: np.ndarray) -> int:
            return int(chosen[index].argmax())

        if (blank := cells.matches(labels, "^(|None|nan|NaN)$")).any():
            raise ValueError(f"{self.where(first(blank))} has no {name}")
        whole = cells.matches(labels, r"^-?\d{1,15}([.,]0*)?$|^-?\d[.,]\d*[eE]\+?0?\d$")
        if whole.all():
            values = cells.numbers(pc.replace_substring(labels, ",", "."))
            return np.unique(values, return_inverse=True)[1][index]
        stray = ~whole & ((np.bincount(index) == 1) | cells.matches(labels, "^#"))
        stray &= ~cells.matches(labels, r"^-?\d+$")
        if stray.any() and whole.mean() >= 0.5:
            with self._naming_cells(name):
                raise cells.CellError(first(stray), "is not a number, as the other rows' are")
        texts = labels.to_pylist()
        ranks = {
            text: k for k, text in enumerate(sorted(set(texts), key=lambda t: (natural_key(t), t)))
        }
        return np.array([ranks[text] for text in texts])[index]


def _has_thousands(sample: pa.Array) -> bool:
    points = cells.matches(text := cells.trimmed(sample), r"\.")
    return bool(points.any() and cells.matches(text, cells.THOUSANDS)[points].all())


class MemoryTable(Table):
    def __init__(self, columns: Mapping[str, pa.Array], request: Request, rows: int) -> None:
        super().__init__(list(columns), request)
        self._given, self._rows = columns, rows

    def __len__(self) -> int:
        return self._rows

    def read(self, names: Sequence[str]) -> pa.Table:
        return pa.table({name: self._given[name] for name in names})

    def sample(self, name: str) -> pa.Array:
        return self._given[name][:SAMPLE]


class Joined(Table):
    """Several files' tables, one below the other, with their columns matched by name."""

    def __init__(self, tables: Mapping[str, Table], request: Request) -> None:
        self._tables = tables
        self._owners: dict[str, tuple[Table, str]] = {}
        for table in tables.values():
            table.is_part = True
            for name in table.names:
                self._owners.setdefault(plain(name), (table, name))
        super().__init__([name for _, name in self._owners.values()], request)
        self.semicolons = any(table.semicolons for table in tables.values())

    def read(self, names: Sequence[str]) -> pa.Table:
        parts = []
        for file, table in self._tables.items():
            with naming(file):
                part = table.read([table.named(name) for name in names])
            parts.append(part.rename_columns(list(names)))
        self.files = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        return pa.concat_tables(parts, promote_options="permissive")

    def sample(self, name: str) -> pa.Array:
        table, spelling = self._owners[plain(name)]
        return table.sample(spelling)

    def where(self, row: int) -> str:
        assert self.files is not None
        file, table = list(self._tables.items())[self.files[row]]
        return f"{file}, {table.where(row - int(np.searchsorted(self.files, self.files[row])))}"
