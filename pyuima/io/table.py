"""A file's rows of data, and their columns as pandas reads them."""

import io
import re
from functools import cache, cached_property
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pyuima.io.layout import Layout, Row, split
from pyuima.io.sources import FileError, Source
from pyuima.io.spellings import (
    COMMENT,
    COMPACT_DATE,
    MONTH,
    TIME_NAME,
    UNSTORED,
    WEEKDAY,
    Kind,
    decimal_shown,
    is_number,
    kind_of,
    number,
    usual_kind,
)

Lines = NDArray[np.intp]

MAX_COLUMNS = 2000
SECOND_TABLE = "A second table, from line {}, was left out. To read it, save it as a file of its own."
#: Before 3.1, pandas gives the last digit of a number only on request.
_EXACT = {"float_precision": "round_trip"} if re.match(r"2\.|3\.0\.", pd.__version__) else {}


def data_lines(source: Source, layout: Layout) -> tuple[Lines, list[int]]:
    """The lines of data, and those that follow a repeated header. A faulty row among them stays, to be reported."""
    mark = re.escape(layout.delimiter)

    @cache
    def row(line: int) -> Row:
        cells = [] if COMMENT.match(source[line]) else split(source[line], layout.delimiter)
        return cells + [""] * (layout.key + 1 - len(cells))

    def spelling(line: int) -> tuple[Kind, int]:
        return kind_of(key := row(line)[layout.key]), len(key) if COMPACT_DATE.fullmatch(key) else 0

    end = next(k for k in reversed(range(len(source))) if k <= layout.start or _is_data(layout, row(k))) + 1
    # Only the lines whose key does not begin as a number or a date does are looked at one by one.
    before_key = rf'(?:"[^"\n]*+")?[^\n{mark}]*+{mark}{"+" * (layout.delimiter == " ")}' * layout.key
    plain = rf'\d|[ "+.-]*+(?:(?:{MONTH}|{WEEKDAY})\W*)*\d'
    plain = rf'(?! *"?[#%]) *+{before_key}(?:{plain})' if layout.key else plain
    odd = [k for k in source.lines_unlike(plain) if layout.start < k < end and not _is_data(layout, row(k))]
    kept, page_starts = np.ones(end, bool), []
    kept[: layout.start] = kept[[k for k in odd if not any(row(k))]] = False
    headers = [list(filter(None, own)) for own in layout.header]
    for run in np.split(odd, np.flatnonzero(np.diff(odd) > 1) + 1) if odd else ():
        is_repeat = any(list(filter(None, row(k))) in headers for k in run)
        is_heading = any(sum(map(bool, layout.known(row(k)))) > 1 and not any(map(is_number, row(k))) for k in run)
        if is_repeat and spelling(run[0] - 1) == spelling(run[-1] + 1):
            kept[run] = False
            page_starts.append(run[-1] + 1)
        elif is_repeat or (is_heading and not kept[run].all()):
            layout.notes.append(SECOND_TABLE.format(run[-1] + 2))
            return np.flatnonzero(kept[: run[0]]), page_starts
    for k in range(end, len(source)):
        if any(map(is_number, row(k)[1:])) and not _is_summary(row(k)):
            layout.notes.append(f"Line {k + 1}, {source[k][:60]!r}, has no time, and was left out as a closing note.")
    return np.flatnonzero(kept), page_starts


def _is_summary(row: Row) -> bool:
    return bool(re.match(r"(?i)\W*(grand |sub)?(totals?|sum|mean|average|count|min|max|rows|records)\b", " ".join(row)))


def _is_data(layout: Layout, row: Row) -> bool:
    key, has_value = row[layout.key], any(map(is_number, row[: layout.key] + row[layout.key + 1 :]))
    if key.lower() in layout.missing:
        return bool(key) or (has_value and not _is_summary(row))
    # A faulty time or number still has a digit. Unless the digit leads, the row must also have a value.
    return kind_of(key) != "text" or bool(re.match(r"\W*\d\S*$", key) or (has_value and re.search(r"\d", key)))


class Table:
    """The columns of these lines. pandas reads plain numbers, and leaves as text a column that holds anything else."""

    def __init__(self, source: Source, layout: Layout, lines: Lines, decimal: str | None) -> None:
        self.layout, self.lines, self.epoch, text = layout, lines, source.epoch, source.joined(lines)
        self._texts: dict[str, NDArray[np.object_]] = {}
        self._width = max(_most_cells(text, layout.delimiter), len(layout.names))
        if self._width > MAX_COLUMNS:
            raise FileError(f"The table has {self._width} columns, and the limit is {MAX_COLUMNS}.")
        # Under a header of the full width, pandas takes rows that are shorter.
        self._text = layout.delimiter.join("x" * self._width).encode() + b"\n" + text
        sample = [split(source[k], layout.delimiter) for k in self._spread(lines)]
        marks = {decimal_shown(cell) for row in sample for cell in row[:40]} - {""}
        #: The decimal mark, if it is given or the file shows one.
        self.decimal, self._is_stated = decimal or (marks.pop() if len(marks) == 1 else ""), bool(decimal)
        #: Between semicolons, 1.234 may be a thousand and more.
        self._doubtful = ",." if layout.delimiter == ";" and len(layout.names) > 1 else ","
        self._dated = {
            name: kind
            for name, kind in zip(layout.names, layout.kinds, strict=False)
            if kind in ("date", "time of day")
        }
        self._typed = self._read(
            usecols=[name for name in self._columns if name not in self._dated],
            decimal=self.decimal or ("," if "." in self._doubtful else "."),
            na_values=["NaN", *(spell(code) for code in layout.missing for spell in (str, str.upper, str.title))],
        )
        for extra in self._columns[len(layout.names) :]:
            if self._typed[extra].notna().any():
                reason = "after its last column. Is a name missing, or a comma within a number unquoted?"
                self.require(self.texts(extra) == "", extra, reason, "delimiter")
        last = layout.names[-1]
        if layout.delimiter == " " and last in self._typed and self._typed[last].hasnans and "" in self.texts(last):
            raise FileError(
                f"Line {lines[(self.texts(last) == '').argmax()] + 1} has fewer than {len(layout.names)} cells, and "
                "spaces do not show which is missing. Write NA in its place."
            )

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def _columns(self) -> list[str]:
        """The names, and one that no heading can be for each cell that overflows the header."""
        return [*self.layout.names, *(f" {k}" for k in range(len(self.layout.names), self._width))]

    def _read(self, **options: Any) -> pd.DataFrame:
        options |= {"keep_default_na": False, "skipinitialspace": True, "low_memory": False, **_EXACT}
        delimiter = r"\s+" if self.layout.delimiter == " " else self.layout.delimiter
        try:
            frame = pd.read_csv(io.BytesIO(self._text), sep=delimiter, header=0, names=self._columns, **options)
        except pd.errors.ParserError:
            frame = None
        if frame is None or (len(frame) != len(self) and options["usecols"]):
            raise FileError("The file has a quote that is never closed.")
        return frame

    @staticmethod
    def _spread(column: NDArray[Any]) -> NDArray[Any]:
        return column[:: len(column) // 200 + 1]

    def texts(self, name: str) -> NDArray[np.object_]:
        """A column as it is written."""
        if name not in self._texts:
            column = self._read(usecols=[name], dtype=object, na_filter=False)[name].to_numpy()
            self._texts[name] = np.fromiter(map(str.strip, column), object, len(self))
        return self._texts[name]

    def characters(self, name: str) -> NDArray[np.bytes_]:
        """A column of dates as bytes of one width, which takes a tenth of the time of strings."""
        column = np.asarray(self._read(usecols=[name], dtype="S64", na_filter=False)[name], "S")
        # ISO's T tells the time 093000 from a year and a month.
        column = np.strings.add(b"T", column) if self.kinds[name] == "time of day" else column
        return column.astype(f"S{np.strings.str_len(column).max() or 1}")

    def values(self, name: str) -> pd.Series:
        """A column as numbers if it holds plain ones, and otherwise as text."""
        return self._typed[name] if self._is_plain(name) else pd.Series(self.texts(name), dtype=object, copy=False)

    def _is_plain(self, name: str) -> bool:
        return name in self._typed and self._typed[name].dtype.kind in "iuf"

    def sample(self, name: str) -> list[str]:
        """Cells that are not missing, from all through a column."""
        cells = chain(self._spread(self.texts(name)), self.texts(name))
        return list(islice((cell for cell in cells if cell.lower() not in self.layout.missing), 200))

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        kinds = {name: self._dated.get(name) or self._kind(name) for name in self.layout.names}
        for before, name in pairwise(kinds):
            is_beside_date = kinds[before] == "date" and "time" in name.lower() and kinds[name] in ("number", "date")
            if is_beside_date and all(re.fullmatch(r"\d{6}", cell) for cell in self.sample(name)):
                kinds[name] = "time of day"
        return kinds

    def _kind(self, name: str) -> Kind:
        if not self._is_plain(name):
            return usual_kind(self.sample(name))
        if name == self.layout.names[0] or TIME_NAME.fullmatch(name):
            fits = [bool(COMPACT_DATE.fullmatch(f"{cell:.15g}")) for cell in self._spread(self.values(name).to_numpy())]
            if np.mean(fits) > 0.9:
                return "date"
        return "number" if self.values(name).notna().any() else "empty"

    def holding(self, *kinds: Kind) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]

    def numbers(self, name: str) -> NDArray[Any]:
        """A column's values, with NaN for the missing. Whole numbers stay whole."""
        if self._is_plain(name):
            return self._typed[name].to_numpy()
        rows, cells = pd.factorize(self.texts(name))
        cells = np.array(self.layout.known(cells), object)
        mark = self.decimal if self._is_stated else next(filter(None, map(decimal_shown, cells)), self.decimal)
        if not mark:
            is_sure = np.array([not (set(cell) & set(self._doubtful) and is_number(cell)) for cell in cells])
            reason = "whose mark could be a decimal mark or a thousands mark. Give the file's decimal mark, '.' or ','."
            self.require(is_sure[rows], name, reason, "decimal")
        values = np.array([number(cell, mark or ".") for cell in cells])
        reason = "so open the workbook in a spreadsheet program and save it, or choose other columns."
        self.require((cells != UNSTORED)[rows], name, reason, None)
        reason = f"which is not a number with the decimal mark '{mark or '.'}'. "
        advice = "Correct it, list it as missing, or choose other columns."
        self.require((~np.isnan(values) | (cells == ""))[rows], name, reason + advice, "missing")
        return values[rows]

    def require(self, holds: ArrayLike, name: str, reason: str, option: str | None, *remedy: Any) -> None:
        """Refuse the first cell of a column for which something does not hold."""
        if not np.all(holds):
            cell = self.texts(name)[row := np.argmin(holds)]
            column = f"in '{name}', " if name in self.layout.names else ""
            found = {"": "nothing", UNSTORED: "a formula with no stored value"}.get(cell, repr(cell[:60]))
            raise FileError(f"Line {self.lines[row] + 1} has {found} {column}{reason}", option, *remedy)


def _most_cells(text: bytes, delimiter: str) -> int:
    """The most cells in a line, or more if quotes hold delimiters."""
    characters = np.frombuffer(text, np.uint8)
    cuts = characters == ord(delimiter)
    if delimiter == " ":
        cuts = (cuts := cuts | (characters == ord("\t"))) & ~np.roll(cuts, 1)
    marks = characters[cuts | (characters == ord("\n"))]
    return int(np.diff(np.flatnonzero(marks == ord("\n")), prepend=-1).max())
