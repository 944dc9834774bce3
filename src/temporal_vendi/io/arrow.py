"""Parquet tables, and Minari's Arrow and Parquet folders."""

from pathlib import Path
from typing import Any

import numpy as np

from temporal_vendi.core.extras import require
from temporal_vendi.io.arrays import from_groups
from temporal_vendi.io.rollouts import Rollouts, Selection
from temporal_vendi.io.steps import StepTable, from_steps


def read_parquet(path: Path, selection: Selection) -> Rollouts:
    columns = _columns(require("pyarrow.parquet", "formats").read_table(path))
    return from_steps(StepTable(columns, lambda row: f"row {row + 1}"), selection)


def read_minari_folders(folders: list[Path], selection: Selection) -> Rollouts:
    dataset = require("pyarrow.dataset", "formats").dataset
    groups = []
    for folder in folders:
        files = sorted([*folder.glob("*.arrow"), *folder.glob("*.parquet")])
        if not files:
            raise ValueError(f"episode folder {folder.name} has no Arrow or Parquet file")
        table = dataset(list(map(str, files)), format=files[0].suffix[1:]).to_table()
        groups.append({name.replace(".", "/"): array for name, array in _columns(table).items()})
    return from_groups(groups, selection.key)


def _columns(table: Any) -> dict[str, np.ndarray]:
    while any(str(kind).startswith("struct") for kind in table.schema.types):
        table = table.flatten()
    if len(set(table.column_names)) < len(table.column_names):
        raise ValueError("two columns have the same name")
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        values = column.to_numpy()
        lists = len(values) and all(isinstance(value, np.ndarray) for value in values)
        columns[name] = np.stack(values) if lists and len(set(map(len, values))) == 1 else values
    return columns
