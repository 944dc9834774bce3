"""CSV, TSV and JSON Lines, as programs and spreadsheets save them."""

import codecs
import csv
import io
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from temporal_vendi.io.arrays import from_groups
from temporal_vendi.io.rollouts import Rollouts, Selection, flatten
from temporal_vendi.io.steps import StepTable, from_steps, marks_episodes

_DELIMITERS = ",;\t| "
_TITLE_LINES = 50


def read_delimited(path: Path, selection: Selection) -> Rollouts:
    lines = io.StringIO(_decode(path), newline=None).readlines()
    start, delimiter = _find_header(lines, selection)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, numbers = [], []
    try:
        header = [name.strip() for name in next(reader)]
        for cells in reader:
            row = [cell.strip() for cell in cells]
            if any(row) and row != header and not row[0].startswith("#"):
                if any(row[len(header) :]) or any(header[len(row) :]):
                    raise ValueError(
                        f"line {start + reader.line_num} has {len(row)} cells, but the header has "
                        f"{len(header)}"
                    )
                rows.append(row[: len(header)] + [""] * (len(header) - len(row)))
                numbers.append(start + reader.line_num)
    except csv.Error as error:
        raise ValueError(f"line {start + reader.line_num}: {error}") from error
    if not rows:
        raise ValueError("there are no episodes: no rows follow the header")
    columns: dict[str, np.ndarray] = {}
    for position, (name, values) in enumerate(zip(header, zip(*rows, strict=True), strict=True)):
        if name in columns and name:
            raise ValueError(f"two columns are named {name!r}")
        if not name and any(values) and any(header[:position]):
            raise ValueError(f"column {position + 1} has values but no name")
        if name or any(values):
            columns[name] = np.array(values)
    table = StepTable(columns, lambda row: f"line {numbers[row]}", delimiter == ";")
    return from_steps(table, selection)


def read_json_lines(path: Path, selection: Selection) -> Rollouts:
    """An object a step, or an object or a list an episode."""
    records, numbers = [], []
    for number, line in enumerate(io.StringIO(_decode(path), newline=None), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except json.JSONDecodeError as error:
                raise ValueError(f"line {number} is not JSON: {error.msg}") from error
            records.append(flatten(record if isinstance(record, dict) else {"states": record}))
            numbers.append(number)
    if not records:
        raise ValueError("there are no episodes in it")
    names = list(dict.fromkeys(name for record in records for name in record))
    whole = any(isinstance(v, list) and v and isinstance(v[0], list) for v in records[0].values())
    marks = [name for name in names if marks_episodes(name, selection)]
    if not marks or (whole and len({str(r.get(marks[0])) for r in records}) == len(records)):
        if not whole and names != ["states"]:
            raise _no_episode_column()
        groups = [{name: _array(value) for name, value in record.items()} for record in records]
        return from_groups(groups, selection.key)
    columns = {name: _array([record.get(name) for record in records]) for name in names}
    return from_steps(StepTable(columns, lambda row: f"line {numbers[row]}"), selection)


def _array(values: Any) -> np.ndarray:
    try:
        return np.array(values)
    except ValueError:  # lists of different lengths: an error only if they are used as state
        return np.fromiter(values, object)


def _decode(path: Path) -> str:
    content = path.read_bytes()
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if wide else "utf-8")
    except UnicodeDecodeError:
        text = content.decode("cp1252", errors="replace")
    if "\0" in text:
        raise ValueError("it is not a text file: save it as UTF-8")
    return text.replace("\ufeff", "").rstrip("\x1a")


def _find_header(lines: list[str], selection: Selection) -> tuple[int, str]:
    """The widest line above the numbers that names an episode or end column, and its delimiter."""
    if not any(line.strip() for line in lines):
        raise ValueError("there are no episodes: the file is empty")
    for delimiters in (_DELIMITERS[:-1], _DELIMITERS[-1]):  # a title, too, has spaces
        found = None
        for number, line in enumerate(lines[:_TITLE_LINES]):
            if found and re.match(r"\W*\d+\W", line) and found[1] in line:
                break
            for delimiter in delimiters:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if len(cells) > 1 and any(marks_episodes(cell, selection) for cell in cells):
                    if not found or len(list(filter(None, cells))) > found[2]:
                        found = number, delimiter, len(list(filter(None, cells)))
                    break
        if found:
            lines[found[0]] = lines[found[0]].removeprefix("#")  # as np.savetxt writes it
            return found[:2]
    raise _no_episode_column()


def _no_episode_column() -> ValueError:
    return ValueError(
        "no column says which episode a row belongs to: it needs a header with a column such as "
        "'episode' or 'done', or name one with --episode-column"
    )
