"""A table's actions, rewards, success and labels."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from temporal_vendi.core.episodes import Episodes
from temporal_vendi.core.rollouts import Rollouts
from temporal_vendi.io import cells
from temporal_vendi.io.layout.facts import WIDEST_LABEL, at_rows, kinds_of, one_each, with_facts
from temporal_vendi.io.layout.steps import Layout
from temporal_vendi.io.request import Request
from temporal_vendi.io.table import Table

_LONGEST_LABEL = 256  # characters: longer text is a note, and is never loaded


def fact_columns(layout: Layout, state: Sequence[str]) -> dict[str, str]:
    """By name, the kind of fact that a column may hold."""
    table, taken = layout.table, {*state, *layout.keys.steps, *layout.flags, ""}
    if len(layout.keys.episode) == 1:
        taken |= {*layout.keys.episode}
    kinds = kinds_of((name for name in table.names if name not in taken), layout.roles)
    return {name: kind for name, kind in kinds.items() if _is_small(table, name, kind)}


def _is_small(table: Table, name: str, kind: str) -> bool:
    if table.kind(name) == "empty" or kind in ("rewards", "returns", "success"):
        return kind != "labels"
    sample = table.sample(name)
    if cells.is_text(sample.type):
        return kind == "actions" or (pc.max(pc.utf8_length(sample)).as_py() or 0) <= _LONGEST_LABEL
    if cells.is_list(sample.type) and kind == "labels":
        return (
            table.kind(name) == "list"
            and pc.max(pc.list_value_length(sample)).as_py() <= WIDEST_LABEL
        )
    return True


def with_table_facts(
    rollouts: Rollouts, table: Table, kinds: dict[str, str], rows: Episodes | None, request: Request
) -> Rollouts:
    """rows: each episode's row numbers, or None if each row is an episode."""

    def read(name: str) -> Episodes | None:
        if rows is not None:
            return at_rows(_values(table, name), rows)
        column = table.column(name)
        if table.kind(name) == "list" and kinds[name] != "labels":
            values, _, lengths = table.lists(name)
            return Episodes(values.reshape(lengths.sum(), -1), np.append(0, np.cumsum(lengths)))
        if cells.is_list(column.type) and cells.is_text(column.type.value_type):
            return Episodes.pack([np.array(texts or [], str) for texts in column.to_pylist()])
        return one_each(_values(table, name))

    return with_facts(rollouts, kinds, read, request)


def _values(table: Table, name: str) -> np.ndarray:
    """(n,) or (n, d) numbers with NaN for an empty cell, or (n,) text."""
    column, kind = table.column(name), table.kind(name)
    if cells.is_list(column.type) and kind != "list":
        raise ValueError(f"column {name!r} holds lists of something else than numbers")
    if kind in ("text", "garbled"):
        if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
            raise ValueError(f"column {name!r} holds neither numbers nor text")
        encoded = pc.dictionary_encode(cells.trimmed(column))
        return np.array(encoded.dictionary.to_pylist(), str)[encoded.indices.to_numpy()]
    blank = column.is_null(nan_is_null=True).to_numpy(zero_copy_only=False)
    if cells.is_text(column.type):
        blank = cells.matches(cells.trimmed(column), "(?i)^(|none|nan|null)$")
    if not blank.any():
        return table.numbers(name)
    filled = np.flatnonzero(~blank)
    try:
        if kind == "list":
            given = cells.lists(column.take(filled))[0].reshape(len(filled), -1)
        else:
            given = cells.numbers(column.take(filled), table.decimal_comma)
    except cells.CellError as error:
        raise ValueError(f"{table.where(filled[error.row])}, column {name!r}, {error}") from None
    values = np.full((len(blank), *given.shape[1:]), np.nan)
    values[filled] = given
    return values
