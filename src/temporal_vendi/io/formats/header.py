"""Where a delimited file's rows begin, below any title, and what parts their cells."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from temporal_vendi.core.names import plain
from temporal_vendi.io.names import FLAG_ROLES, Role, role
from temporal_vendi.io.request import Request

NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,eE+-]*\s*")
_DELIMITERS = ",;\t| "


class Header(NamedTuple):
    lines: int  # above the first row
    delimiter: str
    names: list[str]


def find_header(lines: list[str], request: Request) -> Header:
    """The widest line of names, and best one that names the episodes. Or else numbers from 0."""
    if not any(line.strip() for line in lines):
        raise ValueError("there are no episodes: the file is empty")
    if found := [
        candidate for mark in _DELIMITERS for candidate in _candidates(lines, mark, request)
    ]:
        return max(found, key=lambda candidate: candidate[0])[1]
    first = next((k for k, line in enumerate(lines) if line.strip() and line[0] != "#"), 0)
    rows = {mark: _cells(lines[first], mark) for mark in _DELIMITERS}
    widths = {mark: len(row) for mark, row in rows.items() if all(map(NUMBER.fullmatch, row))}
    if not any(widths.values()):
        raise ValueError("it has no header above rows of numbers, so it is not a table of states")
    mark = max(widths, key=widths.__getitem__)
    return Header(first, mark, list(map(str, range(widths[mark]))))


def _candidates(
    lines: list[str], delimiter: str, request: Request
) -> Iterator[tuple[tuple[int, ...], Header]]:
    given = set(map(plain, [*request.episode_columns, *request.columns]))
    rows = [_cells(line, delimiter) for line in lines]
    filled = [k for k, row in enumerate(rows) if row and lines[k][0] != "#"]
    for number, row in enumerate(rows):
        below = [rows[k] for k in filled if k > number]
        words = [cell for cell in row if cell and not NUMBER.fullmatch(cell)]
        marks = any(
            role(cell) in (Role.EPISODE, *FLAG_ROLES) or plain(cell) in given for cell in words
        )
        if marks and len(row) > 1:
            fits = not below or any(len(r) > 1 for r in below)
        else:
            heads_rows = (
                below and len(row) in map(len, below) and re.search(r"\d", "".join(below[0]))
            )
            fits = bool(heads_rows) and not any(re.match(r"\W*\d", cell) for cell in row)
        if words and fits:
            rank = len(row) > 1, delimiter != " ", marks, len(row)  # a title, too, has spaces
            yield rank, Header(number + 1, delimiter, row)


def _cells(line: str, delimiter: str) -> list[str]:
    """Without the empty cells at its end."""
    text = line.removeprefix("#").strip(" \n")  # np.savetxt writes "# " before its header
    row: list[str] = []
    with suppress(csv.Error):
        row = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    row = [cell.strip() for cell in row]
    while row and not row[-1]:
        row.pop()
    return row
