"""Where the table begins in a file, and what separates its cells."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pyuima.io.headers import Header, Row, cell_at, commented_header, written_header
from pyuima.io.sources import FileError
from pyuima.io.spellings import COMMENT, Kind, is_number, kind_of, names_time

#: In order of preference: commas and spaces also occur within numbers and dates.
DELIMITERS = "\t;|, "


@dataclass(frozen=True)
class Layout:
    delimiter: str
    #: How many lines come before the first row of data.
    start: int
    header: Header
    #: The column by which a row of data is told from a note: the first of dates, or else of numbers.
    key: int
    #: The texts, in lower case, that stand for a missing value.
    missing: frozenset[str]

    @property
    def names(self) -> list[str]:
        return self.header.names


def find_layout(lines: Sequence[str], delimiter: str | None, missing: frozenset[str]) -> Layout:
    """The layout of a file that begins with `lines`."""
    plain = ["\n" if COMMENT.match(line) else line for line in lines]
    separator = delimiter or _delimiter(lines)
    rows = _split(plain, separator)
    known = {line: ["" if cell.lower() in missing else cell for cell in row] for line, row in rows.items()}
    body = [row for row in known.values() if any(kind_of(cell) not in ("text", "empty") for cell in row)]
    if not body:
        raise FileError("The file has no rows of numbers." if any(map(str.strip, lines)) else "The file is empty.")
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    kinds = [_column_kind(body, k) for k in range(width)]
    typed = [k for kind in ("date", "time of day", "number") for k, own in enumerate(kinds) if own == kind]
    if not typed or (delimiter is None and separator == " " and kinds.count("text") > len(typed)):
        raise FileError("The file holds text, and no table of numbers.")
    start = _with_faulty_rows(_first_row(known, kinds, typed), rows, kinds, missing)
    above = {line: row for line, row in rows.items() if line < start}
    if separator != "," and lines[start].startswith('"1"') and len(above.get(start - 1, [])) == width - 1:
        # R's write.table gives its row numbers no heading.
        above[start - 1] = ["", *above[start - 1]]
    header = written_header(above, lines, separator, width, lone=set(kinds[1:]) <= {"empty"})
    if not header.rows or len(header.names) != width:
        header = commented_header(lines[:start], width) or header
    return Layout(separator, start, header, typed[0], missing)


def _split(lines: Sequence[str], delimiter: str) -> dict[int, Row]:
    """The rows that are not blank, by the number of lines before each."""
    reader = csv.reader(
        map(str.strip, lines) if delimiter == " " else lines, delimiter=delimiter, skipinitialspace=True
    )
    rows, start = {}, 0
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                rows[start] = cells
            start = reader.line_num
    except csv.Error:
        raise FileError(f"Line {start + 1} is not a row of a table: it is too long, or a quote is left open.") from None
    return rows


def _delimiter(lines: Sequence[str]) -> str:
    """The first that cuts most rows in two. A lone column's decimal commas and spaced dates are left whole."""
    rows = [line for line in lines if re.search(r"\d", line) and not (COMMENT.match(line) or line.count('"') % 2)][-50:]
    above = itertools.takewhile(lambda line: not re.match(r"\W*\d", line), lines)
    heading = next(filter(None, map(str.strip, reversed(list(above)))), "")
    last = [row.strip() for row in rows[-5:-1] or rows]
    for delimiter in DELIMITERS:
        cut = sum(len(row) > 1 for row in _split(rows, delimiter).values()) * 2 > len(rows)
        lone = (delimiter not in heading and all(map(is_number, last))) or (
            delimiter == " " and all(":" in row and kind_of(row) == "date" for row in last)
        )
        if cut and not (delimiter in ", " and lone):
            return delimiter
    return ";"


def _column_kind(rows: list[Row], k: int) -> Kind:
    cells = [cell for row in rows if (cell := cell_at(row, k))][-40:]
    return Counter(map(kind_of, reversed(cells))).most_common(1)[0][0] if cells else "empty"


def _first_row(rows: dict[int, Row], kinds: list[Kind], typed: list[int]) -> int:
    """The first line that begins as the data do, unless it is a date or a number that stands alone in a title."""
    keys = typed if kinds[typed[0]] == "number" else typed[:1]
    leads = [kind_of(next(filter(None, (cell_at(row, k) for k in keys)), "")) for row in rows.values()]
    for (line, row), lead, next_lead in zip(rows.items(), leads, [*leads[1:], "empty"], strict=True):
        numbered_by_pandas = len(row) > 1 and row == ["", *map(str, range(len(row) - 1))]
        if lead == kinds[keys[0]] and (next_lead != "text" or sum(map(bool, row)) > 1) and not numbered_by_pandas:
            return line
    raise FileError("The file has no rows of numbers.")


def _with_faulty_rows(start: int, rows: dict[int, Row], kinds: list[Kind], missing: frozenset[str]) -> int:
    """`start`, moved up over missing or faulty rows just under the header. They must not pass for a part of it."""

    def has_values(row: Row) -> bool:
        if all(cell and cell.lower() in missing for cell in row):
            return True
        if len(kinds) == 1:
            return bool(re.search(r"\d[^\w\s/-]\d+\D*$", row[0]))
        return not names_time(row[0]) and any(
            kind == "number" and is_number(cell_at(row, k)) for k, kind in enumerate(kinds)
        )

    above = [line for line in reversed(rows) if line < start]
    faulty = list(itertools.takewhile(lambda line: has_values(rows[line]), above))
    if not faulty or len(faulty) == len(above):
        return start
    header = rows[above[len(faulty)]]
    is_whole = all(kind_of(cell_at(header, k)) == "text" for k, kind in enumerate(kinds) if kind != "empty")
    return faulty[-1] if is_whole else start
