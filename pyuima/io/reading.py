"""The reader of CSV, TSV and xlsx files."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyuima.errors import InputError, quoted
from pyuima.io.cells import Cells, loaded
from pyuima.io.dates import COUNTS, are_serial, counted_dates, dates
from pyuima.io.layout import Layout, find_layout
from pyuima.io.numerals import decimal_marks, numbers
from pyuima.io.report import Reading
from pyuima.io.roles import named_columns, symbol_columns, time_columns, value_columns
from pyuima.io.sources import FileError, is_workbook, opened
from pyuima.io.spellings import MISSING
from pyuima.rlang.arguments import r_function

#: The layout is found from this many lines at the start, and closing notes from as many at the end.
HEAD_LINES = 300
MAX_COLUMNS = 2000

Columns = str | int | Sequence[str | int]


@r_function()
def inspect_file(
    path: str | os.PathLike[str],
    columns: Columns | None = None,
    time: Columns | bool | None = None,
    date_format: str | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    delimiter: str | None = None,
    missing: str | Iterable[str] = (),
    encoding: str = "utf-8-sig",
    sheet: str | int | None = None,
) -> Reading:
    """Read a CSV, TSV or xlsx file, and say what was found in it. The result's `series` is what `read_series` gives.

    Title lines, empty rows and closing notes are passed over, and rows are sorted by time. Whatever is left out below
    is found from the file, but never guessed: a date or number that has two readings is an error.

    Args:
        path: The file.
        columns: The columns of values, by name or by position from 0. The default is all that hold numbers.
        time: The column of times, or a column of dates and one of times of day; `False` for none. The default is the
            first that holds dates, is named like time, or comes first and runs in order.
        date_format: A `strptime` format such as `"%d.%m.%Y"`; or `"serial"` for a spreadsheet's count of days, or
            `"unix"` for seconds since 1970.
        dayfirst: Whether 01/02/2024 is the first of February.
        decimal: The decimal mark, `"."` or `","`.
        delimiter: The character between cells.
        missing: Further texts that stand for a missing value, such as `"-999"`.
        encoding: The encoding of a text file.
        sheet: A workbook's sheet, by name or by position from 0. The default is the first that holds a table.
    """
    _check_options(path, dayfirst, decimal, delimiter)
    markers = MISSING | {str(text).lower() for text in ([missing] if np.isscalar(missing) else missing)}
    with opened(Path(path).expanduser(), encoding, sheet, decimal) as file:
        head = list(itertools.islice(file, HEAD_LINES))
        layout = find_layout(head, "," if is_workbook(Path(path)) else delimiter, markers)
        text = "".join(head[layout.start :]) + file.read()
    if len(layout.kinds) > MAX_COLUMNS:
        raise FileError(f"The table has {len(layout.kinds)} columns, and the limit is {MAX_COLUMNS}.")
    try:
        with loaded(text, layout, markers) as cells:
            return _read(cells, columns, time, _Spelling(date_format, dayfirst, decimal))
    except FileError as error:
        error.columns = tuple(layout.kinds)
        raise


@r_function(inspect_file)
def read_series(path: str | os.PathLike[str], columns: Columns | None = None, **options: Any) -> Any:
    """Read series from a CSV, TSV or xlsx file, ready for `setData`.

    The result is indexed by time: a Series if there is one column of values, and otherwise a DataFrame. A long table
    keeps its column of symbols. The options are those of `inspect_file`.
    """
    return inspect_file(path, columns, **options).series


@dataclass(frozen=True)
class _Spelling:
    date_format: str | None
    dayfirst: bool | None
    decimal: str | None


def _check_options(path: Any, dayfirst: Any, decimal: Any, delimiter: Any) -> None:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be the name of a file, not {type(path).__name__}.")
    if dayfirst not in (None, True, False):
        raise InputError(f"dayfirst must be True or False, not {dayfirst!r}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {decimal!r}.")
    if delimiter is not None and (not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(f"delimiter must be one character, not {delimiter!r}.")


def _read(cells: Cells, columns: Columns | None, time: Columns | bool | None, spelling: _Spelling) -> Reading:
    layout = cells.layout
    chosen = [] if columns is None else named_columns(layout, columns, "columns")
    clock = (
        time_columns(cells, chosen, spelling.date_format)
        if time is None or time is True
        else named_columns(layout, time, "time")
    )
    chosen = [name for name in chosen if name not in clock] or value_columns(layout, clock)
    skipped = layout.start + _drop_notes(cells, clock or chosen[:1])
    if not len(cells):
        raise FileError("The file has no rows of numbers.")
    if place := cells.place("extra", "extra IS NOT NULL"):
        raise FileError(f"{place} after its last column. Is a comma within a number unquoted?", "delimiter")
    dated = bool(clock) and _is_spelt(clock[0], layout, spelling.date_format)
    symbols = [name for name in chosen[:-1] if layout.kinds[name] == "text"]
    numeric = [name for name in (chosen if dated else [*clock, *chosen]) if name not in symbols]
    marks = dict.fromkeys(numeric, spelling.decimal) if spelling.decimal else decimal_marks(cells, numeric)
    index, date_format = _times(cells, clock, spelling, None if dated else marks)
    if columns is None and len(chosen) == 1:
        symbols = symbol_columns(cells, times_repeat=not index.is_unique)
    table = pd.DataFrame(
        {name: cells.values(cells.column(name)).filled("NA") for name in symbols}
        | {name: numbers(cells, name, marks[name]) for name in chosen if name not in symbols},
        index=index,
    )
    if reordered := not index.is_monotonic_increasing:
        # In a file that runs newest first, so do the rows of one time.
        table = table.iloc[::-1] if index.is_monotonic_decreasing else table.sort_index(kind="stable")
    return Reading(
        series=table.iloc[:, 0] if table.shape[1] == 1 else table,
        columns=dict(layout.kinds),
        time=tuple(clock),
        date_format=date_format,
        decimal=marks[chosen[-1]],
        delimiter=layout.delimiter,
        skipped_lines=skipped,
        reordered=reordered,
    )


def _is_spelt(name: str, layout: Layout, date_format: str | None) -> bool:
    """Whether a column of times holds the text of dates, and not numbers."""
    return name in layout.holding("date", "time of day") if date_format is None else date_format not in COUNTS


def _drop_notes(cells: Cells, keys: list[str]) -> int:
    """Drop empty rows, comments, and closing lines such as a total or a source. The result counts them."""
    key = cells.column(keys[0])
    others = [cells.column(name) for name in cells.layout.holding("number") if name not in keys]
    # The last row of data has a digit where its time belongs. Unless the digit leads, it must also have a value.
    valued = " OR ".join(f"regexp_matches({other}, '[0-9]')" for other in others) or "false"
    like_data = rf"regexp_matches({key}, '^\PL*[0-9]') OR regexp_matches({key}, '[0-9]') AND ({valued})"
    last = cells.first("max(rowid)", f"rowid >= {len(cells) - HEAD_LINES} AND ({like_data})")
    return cells.drop(f"blank OR starts_with(c0, '#') OR rowid > {len(cells) if last is None else last}")


def _times(
    cells: Cells, clock: list[str], spelling: _Spelling, marks: dict[str, str] | None
) -> tuple[pd.Index, str | None]:
    """The index and its date format. `marks` are the decimal marks, if times are written as numbers."""
    if not clock:
        return pd.RangeIndex(len(cells)), None
    column = " || ' ' || ".join(map(cells.column, clock))
    if place := cells.place(column, f"({column}) IS NULL"):
        raise FileError(f"{place} in {quoted(clock)}: a row of values needs its time.", "time")
    if marks is None:
        index, date_format = dates(cells, f"({column})", spelling.date_format, spelling.dayfirst)
        return index.rename(clock[0]), date_format
    if len(clock) > 1:
        raise FileError(f"Give the date format of {quoted(clock)}, such as '%Y %m'.", "date_format")
    times = numbers(cells, clock[0], marks[clock[0]])
    if count := spelling.date_format or ("serial" if are_serial(clock[0], times) else None):
        return counted_dates(times, count).rename(clock[0]), count
    # Counts of nanoseconds have more digits than a float holds.
    if (np.abs(times) > 2**53).any() and not np.ma.is_masked(whole := cells.values(f"TRY_CAST({column} AS BIGINT)")):
        return pd.Index(whole.filled(), name=clock[0]), None
    return pd.Index(times, name=clock[0]), None
