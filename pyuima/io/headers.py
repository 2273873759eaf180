"""The names of a table's columns, from the lines above it."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from pyuima.io.spellings import COMMENT, names_time

Row = list[str]

_UNIT = re.compile(r"[(\[].*|.{1,4}/.{1,4}|[%-]|°.|[mµunkc]?[smgVA]|sec|deg.?|ppm|USD|EUR")


@dataclass(frozen=True)
class Header:
    #: A distinct name for each column. One that has none is named by its place.
    names: list[str]
    #: The rows that stand over the columns. Any of their cells may be used for its column's name.
    rows: list[Row]
    #: Whether the names come from a comment, and so might be a sentence.
    commented: bool = False
    #: Why a line that may have held names was not used.
    note: str | None = None

    def spellings(self, name: str) -> list[str]:
        return [name, *(cell_at(row, self.names.index(name)) for row in self.rows)]

    def is_unnamed(self, name: str) -> bool:
        return not any(self.spellings(name)[1:])


def cell_at(row: Row, k: int) -> str:
    return row[k] if k < len(row) else ""


def written_header(above: dict[int, Row], lines: Sequence[str], delimiter: str, width: int, lone: bool) -> Header:
    """The last row above the data that names the most columns. A title names too few, and a row of units no time."""
    if delimiter == " ":
        above = {line: _spaced_names(lines[line], width) or row for line, row in above.items()}
    rows = {line: row for line, row in above.items() if lone or any(row[1:]) or names_time(row[0])}
    if not rows:
        return Header(_distinct([], width), [])
    best = max(reversed(rows), key=lambda line: _merit(rows[line], width))
    if delimiter == " " and len(rows[best]) > width:
        note = f"Line {best + 1} has {len(rows[best])} words for {width} columns, so they are named by their places."
        return Header(_distinct([], width), [], note=note)
    first = next(line for line in itertools.count(best, -1) if line - 1 not in rows)
    stack = [row for line, row in rows.items() if line >= first]
    names = rows[best]
    if len(set(filter(None, names))) < len(list(filter(None, names))):
        names = _stacked(stack, len(names))
    if not names_time(names[0]):
        names = [next((row[0] for row in stack if names_time(row[0])), names[0]), *names[1:]]
    return Header(_distinct(names, len(names)), stack)


def commented_header(lines: Sequence[str], width: int) -> Header | None:
    """The last comment with words, if it has a name for each column, as `numpy.savetxt` writes it."""
    comments = [line for line in lines if COMMENT.match(line) and re.search(r"[^\W\d]", line)]
    fitting: list[Row] = []
    for comment in reversed(comments):
        text = re.sub(r"^\s*[#%]+ *(\w+: +)?", "", comment).rstrip()
        splits = [_spaced_names(text, width), *([cell.strip(' "') for cell in text.split(mark)] for mark in "\t;|,")]
        row = next((row for row in splits if len(row) == width), None)
        if row is None or text.endswith((".", ":")):
            break
        fitting.append(row)
    if not fitting:
        return None
    return Header(_distinct(max(fitting, key=lambda row: _merit(row, width)), width), fitting, commented=True)


def _merit(row: Row, width: int) -> tuple[int, bool, int]:
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in row)
    return min(len(set(row[1:]) - {""}), width - 1), any(map(names_time, row)), -units


def _spaced_names(line: str, width: int) -> Row:
    """A line as `width` names, if it can be: words, words with their units in brackets, or phrases set well apart."""
    splits = (re.split(gap, line.strip()) for gap in (r"\s+", r"\s+(?![(\[\s])", r"\s\s+"))
    return next(([cell.strip('",') for cell in row] for row in splits if len(row) == width), [])


def _stacked(rows: list[Row], width: int) -> Row:
    """Names made of several rows, such as fields over tickers. An empty cell continues a merged one."""
    cells = ([cell_at(row, k) for k in range(1, width)] for row in rows)
    filled = [list(itertools.accumulate(row, _continued)) for row in cells]
    varied = [row for row in filled if len(set(row)) > 1] or filled[-1:]
    return [rows[-1][0], *map(" ".join, zip(*varied, strict=True))]


def _continued(left: str, cell: str) -> str:
    return cell or left


def _distinct(header: Row, width: int) -> list[str]:
    names: dict[str, None] = {}
    for k in range(width):
        name = " ".join(cell_at(header, k).split()) or f"column {k + 1}"
        while name in names:
            name = f"{name}.{k + 1}"
        names[name] = None
    return list(names)
