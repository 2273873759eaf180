"""Where the table is in a file: its delimiter, its header, its first row and what its columns hold.

DuckDB's own sniffer is not used: it takes a decimal comma for a delimiter and a padded title for the header.
"""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pyuima.io.sources import FileError
from pyuima.io.spellings import is_compact_date, is_date, is_number, is_time_of_day

Kind = Literal["date", "time of day", "number", "text", "empty"]
Row = list[str]

#: In order of preference: commas and spaces also occur within numbers and dates.
DELIMITERS = "\t;|, "
_TIME_NAME = re.compile(r"(t|times?|dates?|day|month|year|period|date.?time|time.?stamp)( ?[(\[].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    #: How many lines come before the first row of data.
    start: int
    #: The name of each column, in order, and what it holds.
    kinds: dict[str, Kind]
    #: The columns that the header leaves without a name.
    unnamed: frozenset[str]

    def holding(self, *kinds: Kind) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]


def names_time(name: str) -> bool:
    return bool(_TIME_NAME.fullmatch(name))


def split(lines: Sequence[str], delimiter: str) -> dict[int, Row]:
    """The rows that are not blank, by the number of lines before each."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, start = {}, 0
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                rows[start] = cells
            start = reader.line_num
    except csv.Error:
        raise FileError(f"Line {start + 1} is not a row of a table: it is too long, or a quote is left open.") from None
    return rows


def find_layout(lines: Sequence[str], delimiter: str | None, missing: frozenset[str]) -> Layout:
    """The layout of a file that begins with `lines`."""
    delimiter = delimiter or _delimiter(lines)
    rows = split(lines, delimiter)
    known = {line: ["" if cell.lower() in missing else cell for cell in row] for line, row in rows.items()}
    body = [row for row in known.values() if _has_values(row)]
    if not body:
        raise FileError("The file has no rows of numbers." if rows else "The file is empty.")
    usual_width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    kinds = [_column_kind(body, k) for k in range(max(map(len, body)))]
    start = _with_faulty_row(_first_row(known, kinds), known, kinds)
    header = _header([row for line, row in rows.items() if line < start], kinds)
    width = len(header) or usual_width
    data = [row for line, row in known.items() if line >= start and _has_values(row)]
    names = _names(header, width)
    named_kinds = {name: _column_kind(data, k, k == 0 or names_time(name)) for k, name in enumerate(names)}
    unnamed = frozenset(name for k, name in enumerate(names) if not _cell(header, k))
    return Layout(delimiter, start, named_kinds, unnamed)


def _delimiter(lines: Sequence[str]) -> str:
    """The first that cuts most rows in two. A lone column's decimal commas and spaced dates are left whole."""
    rows = [line for line in lines if any(map(str.isdigit, line))][-50:]
    heading = next((line for line in lines if line.strip()), "")
    for delimiter in DELIMITERS:
        cut = sum(len(row) > 1 for row in split(rows, delimiter).values()) * 2 > len(rows)
        lone = delimiter not in heading and all(is_number(row.strip()) for row in rows[-5:-1])
        if cut and not (delimiter in ", " and lone):
            return delimiter
    return ";"


def _cell(row: Row, k: int) -> str:
    return row[k] if k < len(row) else ""


def _kind(cell: str) -> Kind:
    if not cell:
        return "empty"
    if is_number(cell):
        return "number"
    return "time of day" if is_time_of_day(cell) else "date" if is_date(cell) else "text"


def _has_values(row: Row) -> bool:
    return any(map(is_number, row)) or any(map(is_time_of_day, row)) or any(map(is_date, row))


def _column_kind(rows: list[Row], k: int, may_be_time: bool = False) -> Kind:
    """What most of a column's cells are. Digits such as 20240131 are dates only where time is expected."""
    cells = [cell for row in rows if (cell := _cell(row, k))][-40:]
    if cells and may_be_time and sum(map(is_compact_date, cells)) > 0.9 * len(cells):
        return "date"
    return Counter(map(_kind, reversed(cells))).most_common(1)[0][0] if cells else "empty"


def _first_row(rows: dict[int, Row], kinds: list[Kind]) -> int:
    """The first line that begins as the data do, unless it is a date or a number that stands alone in a title."""
    typed = [k for kind in ("date", "time of day", "number") for k, own in enumerate(kinds) if own == kind]
    if not typed:
        raise FileError("The file has no column of numbers.")
    keys = typed if kinds[typed[0]] == "number" else typed[:1]
    leads = [_kind(next(filter(None, (_cell(row, k) for k in keys)), "")) for row in rows.values()]
    for (line, row), lead, next_lead in zip(rows.items(), leads, [*leads[1:], "empty"], strict=True):
        if lead == kinds[keys[0]] and (next_lead != "text" or sum(map(bool, row)) > 1):
            return line
    raise FileError("The file has no rows of numbers.")


def _with_faulty_row(start: int, rows: dict[int, Row], kinds: list[Kind]) -> int:
    """`start`, moved up to a row of numbers with a faulty time just under the header. It must not pass for one."""
    above = [line for line in rows if line < start]
    if len(above) < 2 or len(kinds) < 2:
        return start
    header, row = rows[above[-2]], rows[above[-1]]
    if all(_kind(_cell(header, k)) == "text" for k, kind in enumerate(kinds) if kind != "empty") and any(
        kind == _kind(_cell(row, k)) == "number" for k, kind in enumerate(kinds)
    ):
        return above[-1]
    return start


def _header(preamble: list[Row], kinds: list[Kind]) -> Row:
    """The last line above the data that names the most columns. A title names too few, and a row of units no time."""
    header = max(reversed(preamble), key=lambda row: (len(set(row) - {""}), any(map(names_time, row))), default=[])
    return header if len(header) > 1 or len(kinds) == 1 else []


def _names(header: Row, width: int) -> list[str]:
    names: list[str] = []
    for k in range(width):
        name = " ".join(_cell(header, k).split()) or f"column {k + 1}"
        while name in names:
            name = f"{name}.{k + 1}"
        names.append(name)
    return names
