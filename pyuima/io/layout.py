"""What separates a table's cells, where its rows begin, and what its columns are called."""

import csv
import re
from collections.abc import Iterable
from itertools import accumulate, islice, takewhile
from statistics import mode

from pyuima.io.sources import FileError, Source
from pyuima.io.spellings import COMMENT, TIME_NAME, is_number, kind_of, usual_kind
from pyuima.observations.tables import distinct

Row = list[str]

#: The table must begin within so many lines, not counting comments and empty lines.
HEAD_LINES = 300
#: In order of preference: commas and spaces also occur within numbers and dates.
DELIMITERS = "\t;|, "
_UNIT = re.compile(r"[(\[].*|.{1,4}/.{1,4}|[%-]|°.|[mµunkc]?[smgVA]|sec|deg.?|ppm|USD|EUR")
#: What may part the names in a comment or between spaces: "t x", "t (s) x (m)", "my time  my x", or a delimiter.
_NAME_GAPS = (r"\s+", r"\s+(?![(\[\s])", r"\s\s+", *(rf"\s*[{mark}]\s*" for mark in DELIMITERS[:-1]))


class Layout:
    """The layout that a file's first lines show. `missing` has the texts, in lower case, that stand for no value."""

    def __init__(self, source: Source, delimiter: str | None, decimal: str | None, missing: frozenset[str]) -> None:
        written = ((k, line) for k in range(len(source)) if (line := source[k]).strip() and not COMMENT.match(line))
        lines = dict(islice(written, HEAD_LINES))
        self.delimiter, self.missing = delimiter or _delimiter(source, lines, decimal), missing
        rows = {k: row for k, line in lines.items() if any(row := split(line, self.delimiter))}
        body = [row for row in map(self.known, rows.values()) if set(map(kind_of, row[:40])) - {"text", "empty"}][::-1]
        if not body:
            raise FileError("The file has no rows of numbers." if source.text.strip() else "The file is empty.")
        width = mode(map(len, body))
        #: What each column holds in the first rows.
        self.kinds = [usual_kind(_padded(row, width)[k] for row in body[:40]) for k in range(width)]
        typed = [k for kind in ("date", "time of day", "number") for k in range(width) if self.kinds[k] == kind]
        if not typed or (not delimiter and self.delimiter == " " and self.kinds.count("text") > len(typed)):
            raise FileError("The file holds text, and no table of numbers.")
        #: The column by which a row of data is told from a note, and the line of the first such row.
        self.key = typed[0]
        self.start = self._first_row({k: _padded(row, width) for k, row in rows.items()}, typed)
        #: What was left out that may have been data.
        self.notes: list[str] = []
        #: The rows that stand over the columns. Any of their cells may be used to choose a column.
        self.header = self._written_header({k: row for k, row in rows.items() if k < self.start}, lines)
        comments = [] if self.header and len(self.header[0]) == width else _comment_rows(source, self.start, width)
        #: Whether the names come from a comment, and so might be a sentence.
        self.commented, self.header = bool(comments), comments or self.header
        headings = self._headings() if self.header else [""] * width
        self.names = distinct([" ".join(name.split()) or None for name in headings], "column")

    def known(self, row: Iterable[str]) -> Row:
        return ["" if cell.lower() in self.missing else cell for cell in map(str.strip, row)]

    def headings(self, name: str) -> Row:
        return [row[self.names.index(name)] for row in self.header]

    def _first_row(self, rows: dict[int, Row], typed: list[int]) -> int:
        """The first line that begins as the data do. Faulty rows between it and the header are data too."""
        keys = typed if self.kinds[self.key] == "number" else typed[:1]
        leads = [kind_of(next(filter(None, self.known([row[k] for k in keys])), "")) for row in rows.values()]
        for (start, row), lead, next_lead in zip(rows.items(), leads, [*leads[1:], "empty"], strict=True):
            is_title = next_lead == "text" and sum(map(bool, row)) == 1
            is_numbered_by_pandas = row == ["", *map(str, range(len(row) - 1))]
            if lead == self.kinds[self.key] and not is_title and not is_numbered_by_pandas:
                above = [k for k in reversed(rows) if k < start]
                faulty = list(takewhile(lambda k: self._has_values(rows[k]), above))
                is_under_header = len(faulty) < len(above) and all(rows[above[len(faulty)]][k] for k in typed)
                return faulty[-1] if faulty and is_under_header else start
        raise FileError("The file has no rows of numbers.")

    def _has_values(self, row: Row) -> bool:
        cells = [cell for cell, kind in zip(row, self.kinds, strict=False) if kind == "number"]
        has_figures = any(is_number(cell) or (len(row) == 1 and re.search(r"\b\d+[.,]\d", cell)) for cell in cells)
        return (has_figures and not TIME_NAME.fullmatch(row[self.key])) or (all(row) and not any(self.known(row)))

    def _merit(self, row: Row) -> tuple[int, bool, int]:
        """The best row of a header names the most columns, a time among them, and has the fewest units."""
        names = set(row[: self.key] + row[self.key + 1 :]) - {""}
        units = sum(map(bool, map(_UNIT.fullmatch, row)))
        return min(len(names), len(self.kinds) - 1), any(map(TIME_NAME.fullmatch, row)), -units

    def _written_header(self, above: dict[int, Row], lines: dict[int, str]) -> list[Row]:
        """The best row, with those right above it and all below it. A title, which fills one cell, is none of them."""
        width, is_lone = len(self.kinds), set(self.kinds[1:]) <= {"empty"}
        is_short = len(above.get(self.start - 1, [])) == width - 1 and self.kinds[-1] != "empty"
        if is_short and lines[self.start].startswith('"1"' if self.delimiter == "," else '"'):
            # R's write.table gives the rows' names no heading.
            above[self.start - 1].insert(0, "")
        elif self.delimiter == " ":
            above |= {k: _names_in(lines[k], width) or row for k, row in above.items() if len(row) != width}
        if not (rows := {k: row for k, row in above.items() if is_lone or any(row[1:]) or TIME_NAME.fullmatch(row[0])}):
            return []
        size = len(rows[first := max(reversed(rows), key=lambda k: self._merit(rows[k]))])
        if self.delimiter == " " and size > width:
            self.notes.append(f"The header has {size} words for {width} columns, so they are named by their places.")
            return []
        while first - 1 in rows:
            first -= 1
        return [_padded(row, size)[:size] for k, row in rows.items() if k >= first]

    def _headings(self) -> Row:
        """The header's best row or, if that repeats a name, its rows joined. An empty cell continues a merged one."""
        rows = [list(row) for row in self.header]
        named = ((k, cell) for row in rows[::-1] for k, cell in enumerate(row) if TIME_NAME.fullmatch(cell))
        best = max(reversed(rows), key=self._merit)
        if self.key >= len(best):
            return best
        place, time = next(named, (self.key, best[self.key]))
        time = best[place] if TIME_NAME.fullmatch(best[place]) else time
        for row in rows:
            del row[place]
        if len(set(best) - {""}) < sum(map(bool, best)):
            filled = [list(accumulate(row, _continued)) for row in rows]
            varied = [row for row in filled if len(set(row)) > 1] or [best]
            best = list(map(" ".join, zip(*varied, strict=True)))
        return [*best[:place], time, *best[place:]]


def split(line: str, delimiter: str) -> Row:
    line = line.expandtabs().strip() if delimiter == " " else line
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        raise FileError(f"The file is no table: a line that begins {line[:40]!r} is too long.") from None


def _continued(left: str, cell: str) -> str:
    return cell or left


def _padded(row: Row, width: int) -> Row:
    return row + [""] * (width - len(row))


def _delimiter(source: Source, lines: dict[int, str], decimal: str | None) -> str:
    """The first that cuts most rows in two. A lone column's decimal commas and spaced dates are left whole."""
    rows = [line.strip(" ") for line in lines.values() if re.search(r"\d", line)][-50:]
    cutting = [mark for mark in DELIMITERS if 2 * sum(len(split(row, mark)) > 1 for row in rows) > len(rows)]
    if not all(is_number(row) or (":" in row and kind_of(row) == "date") for row in rows[-5:-1] or rows):
        return [*cutting, ";"][0]
    first = next((k for k, line in lines.items() if re.match(r"\W*\d", line)), 0)
    heading = next(filter(None, (source[k].strip() for k in reversed(range(first)))), "")
    if "," in cutting and not (heading or decimal):
        advice = "Give the delimiter: ',' for two columns, or ';' for one."
        raise FileError(f"The comma in {rows[0]!r} may part two cells, or lie within a number. {advice}", "delimiter")
    return "," if "," in cutting and ("," in heading if heading else decimal == ".") else ";"


def _names_in(line: str, width: int) -> Row:
    """A line as `width` names, if it can be."""
    splits = (re.split(gap, text) for text in (line.strip(), line.strip(" ")) for gap in _NAME_GAPS)
    return next(([cell.strip('",') for cell in row] for row in splits if len(row) == width), [])


def _comment_rows(source: Source, start: int, width: int) -> list[Row]:
    """The last comments with words, as far as they have a name for each column, as `numpy.savetxt` writes them."""
    comments = (
        line for k in reversed(range(start)) if COMMENT.match(line := source[k]) and re.search(r"[^\W\d]", line)
    )
    texts = (re.sub(r"^\s*[#%]+ *(\w+: +)?", "", comment).rstrip() for comment in comments)
    return list(takewhile(bool, ([] if text.endswith((".", ":")) else _names_in(text, width) for text in texts)))
