"""Parquet and Arrow files, and pandas tables."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from temporal_vendi.core import limits
from temporal_vendi.io.cells import is_list, to_column
from temporal_vendi.io.request import Request
from temporal_vendi.io.table import SAMPLE, Table


def leaves(name: str, column: pa.Array) -> Iterator[tuple[str, pa.Array]]:
    """A column of structs, or of lists of structs, as a plain column for each field."""
    kind = column.type
    if isinstance(column, pa.ExtensionArray):
        yield from leaves(name, column.storage)
    elif pa.types.is_dictionary(kind):
        yield from leaves(name, column.dictionary_decode())
    elif pa.types.is_struct(kind):
        for field, values in zip(kind, column.flatten(), strict=True):
            yield from leaves(f"{name}.{field.name}", values)
    elif is_list(kind) and pa.types.is_struct(kind.value_type):
        ends = pc.cumulative_sum(pc.fill_null(pc.list_value_length(column), 0).cast(pa.int64()))
        offsets = pa.concat_arrays([pa.array([0]), ends])
        for leaf, values in leaves(name, column.flatten()):
            yield leaf, pa.LargeListArray.from_arrays(offsets, values)
    else:
        yield name, column


def _flat(table: pa.Table) -> list[tuple[str, pa.Array]]:
    pairs = zip(table.column_names, table.columns, strict=True)
    return [leaf for name, column in pairs for leaf in leaves(name, column.combine_chunks())]


def _chosen(table: pa.Table, names: Sequence[str]) -> pa.Table:
    columns = dict(_flat(table))
    return pa.table({name: columns[name] for name in names})


def _names(schema: pa.Schema) -> list[str]:
    return [name for field in schema for name, _ in leaves(field.name, pa.nulls(0, field.type))]


class Parquet(Table):
    """The file is open only while it is read, as a folder may hold thousands."""

    def __init__(self, path: Path, request: Request) -> None:
        self._path = path
        with self._open() as file:
            limits.check_states(file.metadata.num_rows, 1)
            super().__init__(_names(file.schema_arrow), request)

    def _open(self) -> Any:
        from pyarrow.parquet import ParquetFile

        return ParquetFile(self._path)

    @staticmethod
    def _paths(file: Any, names: Sequence[str]) -> list[str]:
        paths = [file.schema.column(k).path for k in range(len(file.schema))]
        return [path for path in paths if re.sub(r"\.list\.(element|item)", "", path) in names]

    def read(self, names: Sequence[str]) -> pa.Table:
        with self._open() as file:
            return _chosen(file.read(self._paths(file, names), use_threads=False), names)

    def sample(self, name: str) -> pa.Array:
        with self._open() as file:
            batches = file.iter_batches(
                SAMPLE, columns=self._paths(file, [name]), use_threads=False
            )
            if (batch := next(batches, None)) is None:
                return pa.nulls(0)
            return dict(_flat(pa.table(batch)))[name]


class ArrowFile(Table):
    """Feather, or the stream that Hugging Face's datasets save, as imitation does."""

    def __init__(self, path: Path, request: Request) -> None:
        self._path = path
        with pa.memory_map(str(path)) as source:
            self._is_file = source.read(6) == b"ARROW1"
            source.seek(0)
            schema = self._reader(source, None).schema
        self._fields = [[name for name, _ in leaves(f.name, pa.nulls(0, f.type))] for f in schema]
        super().__init__(_names(schema), request)

    def _reader(self, source: Any, fields: list[int] | None) -> Any:
        options = pa.ipc.IpcReadOptions(included_fields=fields)
        return (pa.ipc.open_file if self._is_file else pa.ipc.open_stream)(source, options=options)

    def read(self, names: Sequence[str]) -> pa.Table:
        fields = [k for k, leaf_names in enumerate(self._fields) if set(leaf_names) & set(names)]
        with pa.memory_map(str(self._path)) as source:
            table = self._reader(source, fields).read_all()
            table.validate(full=True)  # damaged offsets would otherwise crash the process
            return _chosen(table, names)

    def sample(self, name: str) -> pa.Array:
        return self.read([name])[name].combine_chunks()[:SAMPLE]


class Frame(Table):
    """A pandas table. Its index counts as columns."""

    def __init__(self, frame: Any, request: Request) -> None:
        levels = [
            (name or "", frame.index.get_level_values(k))
            for k, name in enumerate(frame.index.names)
        ]
        columns = [
            (".".join(filter(None, map(str, n))) if isinstance(n, tuple) else n, c)
            for n, c in frame.items()
        ]
        pairs = [
            (str(n), c) for n, c in [*(p for p in levels if p[0] not in frame.columns), *columns]
        ]
        self._series: dict[str, Any] = {}
        names = []
        for name, series in pairs:
            first = next(iter(series), None)
            if isinstance(first, list) or (isinstance(first, np.ndarray) and first.ndim):
                first = next(iter(first), None)
            inner = (
                [n for n, _ in leaves(name, to_column([first]))]
                if isinstance(first, Mapping)
                else [name]
            )
            self._series |= dict.fromkeys(inner, (name, series))
            names += inner
        super().__init__(names, request)

    def _column(self, name: str, rows: int | None) -> pa.Array:
        owner, series = self._series[name]
        values = series.array[:rows]
        column = to_column(list(values) if series.dtype == object else values)
        column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        return dict(leaves(owner, column)).get(name, column)

    def read(self, names: Sequence[str]) -> pa.Table:
        return pa.table({name: self._column(name, None) for name in names})

    def sample(self, name: str) -> pa.Array:
        return self._column(name, SAMPLE)
