"""The reader of CSV, TSV and xlsx files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pyuima.errors import DataWarning, InputError, warn
from pyuima.inputs import FilePath
from pyuima.io.cells import Cells, split_cells
from pyuima.io.layout import find_layout
from pyuima.io.numerals import readings, require_no_code
from pyuima.io.pages import Pages, find_pages, first_table, second_table_note
from pyuima.io.report import Reading
from pyuima.io.roles import (
    Columns,
    headed_ids,
    headed_kinds,
    id_column,
    named_columns,
    time_columns,
    unread_notes,
    value_columns,
)
from pyuima.io.sources import FileError, is_workbook, read_source
from pyuima.io.spellings import COMMENT, MISSING
from pyuima.io.times import Spelling, read_times
from pyuima.observations.trading import ClockName, clock_name
from pyuima.rlang.arguments import r_function

#: The table must begin within so many lines, not counting comments and empty lines.
HEAD_LINES = 300

Missing = str | float | Iterable[str | float]


@r_function()
def inspect_file(
    path: FilePath,
    columns: Columns | bool | None = None,
    time: Columns | bool | None = None,
    date_format: str | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    delimiter: str | None = None,
    missing: Missing = (),
    encoding: str = "utf-8-sig",
    sheet: str | int | None = None,
    id: str | int | bool | None = None,
    clock: ClockName | None = None,
) -> Reading:
    """Read a CSV, TSV or xlsx file, and say what was found in it.

    Titles, comments, empty rows and closing notes are passed over, and rows are sorted by time. Whatever is left out
    below is found from the file, but never guessed: a date or number that has two readings is an error.

    Args:
        path: The file.
        columns: The columns of values, by name or by position from 0; `False` for none, as in a file of event times.
            The default is all that hold numbers.
        time: The column of times; or a column of dates and one of times of day; or those of year, month and day;
            `False` for none. The default is the first that holds dates, is named like time, or runs in order.
        date_format: A `strptime` format such as `"%d.%m.%Y"`; `"serial"` for a spreadsheet's count of days; `"unix"`
            for seconds, or thousandths of them down to nanoseconds, since 1970; or `"number"` for plain numbers.
        dayfirst: Whether 01/02/2024 is the first of February.
        decimal: The decimal mark, `"."` or `","`.
        delimiter: The character between cells.
        missing: Further texts or numbers that stand for a missing value, such as -999. `"none"` among them says
            that any other such number is a true value.
        encoding: The encoding of a text file.
        sheet: A workbook's sheet, by name or by position from 0. The default is the first that holds a table.
        id: The column that names each row's subject, track or ticker; `False` for none. With `columns=False` it
            names each event's kind, and by default is one that is headed `kind`, `type` or `side`.
        clock: The clock that `setData` is to use for these dates, `"calendar"` or `"trading"`.

    Returns:
        What was found. Its `series` is what `read_series` gives.

    Example:
        >>> import pathlib, tempfile
        >>> folder = tempfile.TemporaryDirectory()
        >>> path = pathlib.Path(folder.name, "rates.csv")
        >>> _ = path.write_text("Day;Rate\\n30.01.2024;1,5\\n31.01.2024;1,75\\n")
        >>> found = inspect_file(path)
        >>> found.time, found.date_format, found.decimal
        (('Day',), '%d.%m.%Y', ',')
        >>> folder.cleanup()
    """
    _check_options(path, dayfirst, decimal, delimiter)
    clock = clock_name(clock)
    codes = {
        str(code).strip().lower()
        for code in (missing if np.iterable(missing) and not isinstance(missing, str) else [missing])
    }
    source = read_source(Path(path).expanduser(), encoding, sheet, decimal)
    head = _first_lines(source.text)
    layout = find_layout(head, "," if is_workbook(Path(path)) else delimiter, MISSING | codes)
    preamble = head[: layout.start]
    body = source.text[sum(map(len, preamble)) :]
    if "#" in body or "%" in body:
        body = COMMENT.sub("", body)
    spelling = Spelling(date_format, dayfirst, decimal, source.epoch)
    try:
        reading = _read(find_pages(split_cells(body, layout)), columns, time, id, spelling, codes, preamble)
    except FileError as error:
        error.columns = tuple(layout.names)
        raise
    if clock:
        reading.series.attrs["clock"] = clock
    for note in reading.notes:
        warn(note, DataWarning)
    return replace(reading, sheet=source.sheet)


@r_function()
def read_series(
    path: FilePath,
    columns: Columns | bool | None = None,
    time: Columns | bool | None = None,
    date_format: str | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    delimiter: str | None = None,
    missing: Missing = (),
    encoding: str = "utf-8-sig",
    sheet: str | int | None = None,
    id: str | int | bool | None = None,
    clock: ClockName | None = None,
) -> pd.Series | pd.DataFrame:
    """Read series from a CSV, TSV or xlsx file, ready for `setData`. `inspect_file` explains each option.

    Args:
        path: The file.
        columns: The columns of values, by name or by position from 0. The default is all that hold numbers.
        time: The column or columns of times; `False` for none.
        date_format: A `strptime` format, or `"serial"`, `"unix"` or `"number"`.
        dayfirst: Whether 01/02/2024 is the first of February.
        decimal: The decimal mark.
        delimiter: The character between cells.
        missing: Further texts or numbers that stand for a missing value.
        encoding: The encoding of a text file.
        sheet: A workbook's sheet.
        id: The column of subjects, tracks or tickers; `False` for none.
        clock: `"calendar"` or `"trading"`, for `setData`.

    Returns:
        A Series indexed by time if there is one column of values, and otherwise a DataFrame. A long table begins with
        its column of subjects, which is categorical.

    Example:
        >>> import pathlib, tempfile
        >>> folder = tempfile.TemporaryDirectory()
        >>> path = pathlib.Path(folder.name, "path.txt")
        >>> _ = path.write_text("# t x y\\n0.0 1 5\\n0.5 2 6\\n")
        >>> read_series(path, "y").to_dict()
        {0.0: 5.0, 0.5: 6.0}
        >>> folder.cleanup()
    """
    options = (time, date_format, dayfirst, decimal, delimiter, missing, encoding, sheet, id, clock)
    return inspect_file(path, columns, *options).series


def _check_options(path: object, dayfirst: object, decimal: object, delimiter: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be the name of a file, not {type(path).__name__}.")
    if dayfirst not in (None, True, False):
        raise InputError(f"dayfirst must be True or False, not {dayfirst!r}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {decimal!r}.")
    if delimiter is not None and (not isinstance(delimiter, str) or not re.fullmatch(r"[\t -!#-/:-~]", delimiter)):
        raise InputError(f"delimiter must be one character, such as ';', not {delimiter!r}.")


def _first_lines(text: str) -> list[str]:
    lines, counted = [], 0
    for match in re.finditer(r".*\n|.+", text):
        lines.append(line := match[0])
        if (counted := counted + bool(line.strip() and not COMMENT.match(line))) == HEAD_LINES:
            break
    return lines


def _read(
    pages: Pages,
    columns: Columns | bool | None,
    time: Columns | bool | None,
    id: str | int | bool | None,
    spelling: Spelling,
    codes: set[str],
    preamble: list[str],
) -> Reading:
    cells, header = pages.cells, pages.cells.layout.header
    notes = [*filter(None, [header.note]), *pages.notes]
    chosen = [] if columns is None or columns is True else named_columns(cells, columns, "columns")
    if columns is False and (id is None or id is True):
        ids = headed_kinds(cells)[:1]
    elif id is None or id is True:
        ids = [name for name in chosen[:-1] if cells.kinds[name] == "text"] or headed_ids(cells)
    else:
        ids = named_columns(cells, id, "id")
    if time is None or time is True:
        clock = time_columns(cells, chosen, ids, spelling.date_format, alone=columns is False)
    else:
        clock = named_columns(cells, time, "time")
    times, date_format = read_times(cells, clock, spelling)
    if (
        not (ids := [name for name in ids if name not in clock])
        and not (rows := first_table(times, pages.starts)).all()
    ):
        notes.append(second_table_note(cells.lines[rows.argmin()]))
        cells, times = cells.take(rows), times[rows]
    # Events may tie and come in any order, so the course of their times points to no column.
    is_plain = id is False or (columns is False and not ids)
    subject = None if is_plain else id_column(cells, times, ids, [*clock, *chosen])
    taken = [*clock, *filter(None, [subject])]
    if not (chosen := [name for name in chosen if name not in taken]) and columns is not False:
        chosen = value_columns(cells, taken)
        notes += unread_notes(cells, taken)
    if not clock and 0 < len(pages.empty_lines) < len(cells) - 1:
        notes.append(
            f"Empty lines, as line {pages.empty_lines[0]}, were left out. If they are missing values, write NA."
        )
    marks = spelling.marks(cells, chosen)
    values = {name: readings(cells, name, marks[name], codes) for name in chosen}
    for name in () if "none" in codes else chosen:
        require_no_code(cells, name, values[name], preamble)
    table = pd.DataFrame(values, index=times)
    if subject is not None:
        table = _with_subjects(table, cells, subject, timed=bool(clock))
    if reordered := not table.index.is_monotonic_increasing:
        # In a file that runs newest first, so do the rows of one time.
        table = table.iloc[::-1] if table.index.is_monotonic_decreasing else table.sort_index(kind="stable")
    return Reading(
        series=table.iloc[:, 0] if table.shape[1] == 1 and chosen else table,
        columns=dict(cells.kinds),
        time=tuple(clock),
        id=subject,
        date_format=date_format,
        decimal=marks[chosen[-1]] if chosen else ".",
        delimiter=cells.layout.delimiter,
        skipped_lines=pages.line_count - len(cells),
        reordered=reordered,
        notes=tuple(notes),
    )


def _with_subjects(table: pd.DataFrame, cells: Cells, name: str, timed: bool) -> pd.DataFrame:
    """The table led by its labels as they are written: NA is a ticker. Without times, each subject counts its rows."""
    labels = np.array([cell.strip() for cell in cells.written[:, cells.layout.names.index(name)]], object)
    if not (filled := labels.astype(bool)).all():
        raise FileError(f"{cells.place(labels, filled.argmin())} in '{name}', which names each row's series.", "id")
    table.insert(0, name, pd.Categorical(labels, pd.unique(labels)))
    return table if timed else table.set_axis(table.groupby(name, observed=True).cumcount().to_numpy())
