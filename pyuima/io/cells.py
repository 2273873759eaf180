"""The cells of a file's table, as text."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pyuima.io.layout import Layout
from pyuima.io.sources import FileError
from pyuima.io.spellings import Kind, is_compact_date, kind_of, names_time

Texts = NDArray[np.object_]
Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]

MAX_COLUMNS = 2000


@dataclass(frozen=True)
class Cells:
    layout: Layout
    #: The cells as they are written, by row and column. Columns past the layout's hold what overflows the header.
    written: Texts
    #: The number of each row's line in the file.
    lines: Positions
    _columns: dict[str, Texts] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, name: str) -> Texts:
        """A column, in which missing values are empty."""
        if name not in self._columns:
            column = np.fromiter(map(str.strip, self.written[:, self.layout.names.index(name)]), object, len(self))
            others = np.flatnonzero(~begin_with_digit(column))
            column[others[[cell.lower() in self.layout.missing for cell in column[others]]]] = ""
            self._columns[name] = column
        return self._columns[name]

    def row(self, position: int) -> list[str]:
        return [cell.strip() for cell in self.written[position]]

    def take(self, rows: Mask) -> Cells:
        return self if rows.all() else replace(self, written=self.written[rows], lines=self.lines[rows])

    def filled(self, name: str) -> Iterator[str]:
        return filter(None, self[name])

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """What most of each column's distinct cells are, all through the file."""
        kinds: dict[str, Kind] = {}
        for place, name in enumerate(self.layout.names):
            stride = len(self) // 200 + 1
            sample = list(dict.fromkeys(filter(None, self[name][::stride]))) or list(islice(self.filled(name), 200))
            counts = Counter(map(kind_of, sample))
            kinds[name] = max(counts, key=lambda kind: (counts[kind], kind != "text"), default="empty")
            # Digits such as 20240131 are dates only where time is expected.
            if (place == 0 or names_time(name)) and sum(map(is_compact_date, sample)) > 0.9 * len(sample):
                kinds[name] = "date"
        return kinds

    def holding(self, *kinds: Kind) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]

    def place(self, column: Texts, row: int | np.integer) -> str:
        """The line and text of a cell, for a message."""
        return f"Line {self.lines[row]} has {repr(column[row][:60]) if column[row] else 'nothing'}"


def begin_with_digit(column: Texts) -> Mask:
    return column.astype("U1").view(np.uint32) - ord("0") < 10


def split_cells(text: str, layout: Layout) -> Cells:
    """The cells of `text`, which begins at the first row of data."""
    delimiter, text = layout.delimiter, text.removesuffix("\n") + "\n"
    if (width := max(_longest_row(text, delimiter), len(layout.names), layout.key + 1)) > MAX_COLUMNS:
        raise FileError(f"The table has {width} columns, and the limit is {MAX_COLUMNS}.")
    if ' "' in text and delimiter != " ":
        text = re.sub(f'({re.escape(delimiter)}) +"', r'\1"', text)
    # NumPy splits text three times as fast as pandas, but takes no short rows.
    padded = text.replace("\n", (' ""' if delimiter == " " else delimiter) * width + "\n")
    try:
        written = np.loadtxt(
            io.BytesIO(padded.encode()),
            object,
            comments=None,
            delimiter=delimiter.strip(" ") or None,
            usecols=range(width),
            ndmin=2,
            encoding="utf-8",
            quotechar='"',
        )
    except ValueError:
        raise _open_quote(text, layout) from None
    lines = layout.start + 1 + np.arange(len(written))
    if len(written) < text.count("\n"):
        # A quoted cell may hold a line break, but not the next row.
        broken = ["".join(row) for row in written]
        if text.count('"') % 2 or any(re.search(rf"\n\W*\d\S*{re.escape(delimiter)}\W*\d", row) for row in broken):
            raise _open_quote(text, layout)
        lines[1:] += np.cumsum([row.count("\n") for row in broken[:-1]], dtype=int)
    return Cells(layout, written, lines)


def _longest_row(text: str, delimiter: str) -> int:
    """The most cells in a line, or more if quotes hold delimiters."""
    characters = np.frombuffer(text.encode(), np.uint8)
    cuts = characters == ord(delimiter)
    if delimiter == " ":
        cuts[1:] &= ~cuts[:-1]
    marks = characters[np.flatnonzero(cuts | (characters == ord("\n")))]
    return int(np.diff(np.flatnonzero(marks == ord("\n")), prepend=-1).max())


def _open_quote(text: str, layout: Layout) -> FileError:
    odd = (number for number, line in enumerate(text.split("\n"), layout.start + 1) if line.count('"') % 2)
    return FileError(f"Line {next(odd, layout.start + 1)} has a quote that is never closed.")
