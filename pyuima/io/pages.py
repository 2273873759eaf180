"""Which rows are the table's data, and which are empty, repeated headers, closing notes or a second table."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyuima.io.cells import Cells, Mask, Positions, begin_with_digit
from pyuima.io.headers import Row
from pyuima.io.sources import FileError
from pyuima.io.spellings import is_compact_date, is_number, kind_of

_DIGIT = re.compile(r"\d")
_SUMMARY = re.compile(r"(?i)\W*(grand |sub)?(total|sum|mean|average|count|min|max|rows|records)")


@dataclass(frozen=True)
class Pages:
    cells: Cells
    #: The rows of `cells` that follow a repeated header.
    starts: Positions
    #: The lines that are empty within the table.
    empty_lines: Positions
    #: The number of lines in the file.
    line_count: int
    notes: list[str]


def find_pages(cells: Cells) -> Pages:
    """The rows of data. A faulty row among them stays, so that it is reported."""
    keys = cells.written[:, cells.layout.key]
    others = np.flatnonzero(~begin_with_digit(keys)).tolist()
    rows = {k: cells.row(k) for k in others if not _DIGIT.search(keys[k])}
    empty = np.zeros(len(cells), bool)
    empty[[k for k, row in rows.items() if not any(row)]] = True
    kept, end, starts, notes = ~empty, len(cells), [], []
    after = 0
    for k, row in rows.items():
        if k < after or empty[k] or _is_data(cells, row):
            continue
        before, after = _nearest_data(cells, k, -1), _nearest_data(cells, k, 1)
        if before < 0 or after == len(cells):
            continue
        between = [cells.row(other) for other in range(before + 1, after)]
        repeated = any(_repeats_header(cells, other) for other in between)
        if repeated and _spelling(keys[before]) == _spelling(keys[after]):
            kept[before + 1 : after] = False
            starts.append(after)
        elif repeated or (empty[before + 1 : after].any() and any(_is_heading(cells, other) for other in between)):
            end = before + 1
            notes.append(second_table_note(cells.lines[after]))
            break
    last = _nearest_data(cells, end, -1)
    for k in range(last + 1, end):
        if any(map(is_number, (row := cells.row(k))[1:])) and not _SUMMARY.match(row[0]):
            notes.append(f"{cells.place(keys, k)} where its time or value belongs, and was left out as a closing note.")
    kept[last + 1 :] = False
    if not kept.any():
        raise FileError("The file has no rows of numbers.")
    data = cells.take(kept)
    _require_aligned(data)
    empty_lines = cells.lines[:last][empty[:last]]
    return Pages(data, data.lines.searchsorted(cells.lines[starts]), empty_lines, int(cells.lines[-1]), notes)


def first_table(times: pd.Index, starts: Positions) -> Mask:
    """The rows as far as the times run on over each repeated header."""
    if len(starts) and (first := times[: starts[0]])[0] != first[-1]:
        rising = first[0] < first[-1]
        turns = times[starts] < times[starts - 1] if rising else times[starts] > times[starts - 1]
        if turns.any() and (first.is_monotonic_increasing or first.is_monotonic_decreasing):
            return np.arange(len(times)) < starts[turns][0]
    return np.ones(len(times), bool)


def second_table_note(line: int) -> str:
    return f"A second table, from line {line}, was left out. To read it, save it as a file of its own."


def _repeats_header(cells: Cells, row: Row) -> bool:
    return any(list(filter(None, row)) == list(filter(None, own)) for own in cells.layout.header.rows)


def _is_heading(cells: Cells, row: Row) -> bool:
    return sum(kind_of(cell) == "text" and cell.lower() not in cells.layout.missing for cell in row) > 1 and not any(
        map(is_number, row)
    )


def _spelling(key: str) -> tuple[str, int]:
    key = key.strip()
    return kind_of(key), len(key) if is_compact_date(key) else 0


def _nearest_data(cells: Cells, k: int, direction: int) -> int:
    """The next row of data in a direction, or the position just outside the table."""
    k += direction
    while 0 <= k < len(cells) and not _is_data(cells, cells.row(k)):
        k += direction
    return k


def _is_data(cells: Cells, row: Row) -> bool:
    key, others = row[cells.layout.key], row[: cells.layout.key] + row[cells.layout.key + 1 :]
    if key.lower() in cells.layout.missing:
        return bool(key) or any(map(is_number, others))
    # A faulty time or number still has a digit. Unless the digit leads, the row must also have a value.
    faulty = re.match(r"\W*\d\S*$", key) or (re.search(r"\d", key) and any(map(is_number, others)))
    return kind_of(key) != "text" or bool(faulty)


def _require_aligned(cells: Cells) -> None:
    """Refuse a row whose cells may not stand under their names."""
    width = len(cells.layout.names)
    for extra in cells.written[:, width:].T:
        for k in np.flatnonzero(extra.astype(bool)):
            if extra[k].strip():
                raise FileError(
                    f"{cells.place(extra, k)} after its last column. Is a name missing, or a comma within a number "
                    "unquoted?",
                    "delimiter",
                )
    if cells.layout.delimiter == " " and (short := ~cells.written[:, width - 1].astype(bool)).any():
        raise FileError(
            f"Line {cells.lines[short.argmax()]} has fewer than {width} cells, and spaces do not show which is "
            "missing. Write NA in its place."
        )
