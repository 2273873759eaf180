"""The reader of CSV, TSV and xlsx files."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.errors import DataWarning, InputError, warn
from pyuima.inputs import FilePath
from pyuima.io.layout import Layout
from pyuima.io.report import Reading
from pyuima.io.roles import Columns, headed_ids, id_column, named_columns, time_columns, value_columns
from pyuima.io.sources import Source
from pyuima.io.spellings import MISSING, number
from pyuima.io.table import SECOND_TABLE, Lines, Table, data_lines
from pyuima.io.times import is_in_order, read_times
from pyuima.observations.trading import ClockName, clock_name
from pyuima.rlang.arguments import as_path, r_function

Missing = str | float | Iterable[str | float]
#: Customary codes for no value: all nines, the ends of the ranges of integers, and the fill values of floats.
_CODES = r"-?9{2,}(\.9+)?|-9(\.9+)?|-?3276[78]|65535|-?214748364[78]|-?[\d.]+e\+[23]\d"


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
    _check_options(dayfirst, decimal, delimiter)
    listed = missing if np.iterable(missing) and not isinstance(missing, str) else [missing]
    codes = {str(code).strip().lower() for code in listed}
    source = Source(as_path(path), encoding, sheet, decimal or ".")
    layout = Layout(source, "," if source.sheet else delimiter, decimal, MISSING | codes)
    lines, page_starts = data_lines(source, layout)
    table = Table(source, layout, lines, decimal)

    chosen, ids = named_columns(table, columns, "columns"), named_columns(table, id, "id")
    if id is None or id is True:
        ids = [name for name in chosen[:-1] if table.kinds[name] == "text"] or headed_ids(table, columns is False)
    timing = named_columns(table, time, "time")
    if time is None or time is True:
        timing = time_columns(table, chosen, ids, date_format, alone=columns is False)
    times, date_format = read_times(table, timing, date_format, dayfirst)
    ids = [name for name in ids if name not in timing]
    if not ids and (end := _first_table(times, lines.searchsorted(page_starts))) < len(table):
        layout.notes.append(SECOND_TABLE.format(lines[end] + 1))
        table, times = Table(source, layout, lines[:end], decimal), times[:end]
    # Events may tie and come in any order, so the course of their times points to no column.
    subject = None if id is False or (columns is False and not ids) else id_column(table, times, ids, timing + chosen)
    taken = [*timing, *filter(None, [subject])]
    if not (chosen := [name for name in chosen if name not in taken]) and columns is not False:
        chosen = value_columns(table, taken)
    empty = [] if timing else [k + 1 for k in lines[:-1][np.diff(lines) > 1] if not source[k + 1].strip('\t;|," ')]
    if 0 < len(empty) < len(lines) - 1:
        note = f"Empty lines, as line {empty[0] + 1}, were left out. If they are missing values, write NA."
        layout.notes.append(note)

    preamble = "\n".join(source[k] for k in range(layout.start))
    series = pd.DataFrame({name: _readings(table, name, codes, preamble) for name in chosen}, times, copy=False)
    series = series if subject is None else _with_subjects(series, table, subject, bool(timing))
    if reordered := not series.index.is_monotonic_increasing:
        # In a file that runs newest first, so do the rows of one time.
        series = series.iloc[::-1] if series.index.is_monotonic_decreasing else series.sort_index(kind="stable")
    series.attrs = {"clock": clock_name(clock)} if clock else {}
    for note in layout.notes:
        warn(note, DataWarning)
    return Reading(
        series=series.iloc[:, 0] if series.shape[1] == 1 and chosen else series,
        columns=dict(table.kinds),
        time=tuple(timing),
        id=subject,
        date_format=date_format,
        decimal=table.decimal or ".",
        delimiter=layout.delimiter,
        skipped_lines=len(source) - len(table),
        reordered=reordered,
        notes=tuple(layout.notes),
        sheet=source.sheet,
    )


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


def _check_options(dayfirst: object, decimal: object, delimiter: object) -> None:
    if dayfirst not in (None, True, False):
        raise InputError(f"dayfirst must be True or False, not {dayfirst!r}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {decimal!r}.")
    if delimiter is not None and (not isinstance(delimiter, str) or not re.fullmatch(r"[\t -!#-/:-~]", delimiter)):
        raise InputError(f"delimiter must be one character, such as ';', not {delimiter!r}.")


def _first_table(times: pd.Index, page_starts: Lines) -> int:
    """The number of rows before a repeated header at which times that were in order start again."""
    if not len(page_starts) or not is_in_order(first := times[: page_starts[0]]) or first[0] == first[-1]:
        return len(times)
    later, earlier = times[page_starts], times[page_starts - 1]
    return min(page_starts[later < earlier if first[0] < first[-1] else later > earlier], default=len(times))


def _with_subjects(series: pd.DataFrame, table: Table, name: str, is_timed: bool) -> pd.DataFrame:
    """The table led by its labels as they are written: NA is a ticker. Without times, each subject counts its rows."""
    table.require((labels := table.texts(name)) != "", name, "which names each row's series.", "id")
    series.insert(0, name, pd.Categorical(labels.to_numpy(), labels.unique()))
    return series if is_timed else series.set_axis(series.groupby(name, observed=True).cumcount().to_numpy())


def _readings(table: Table, name: str, codes: set[str], preamble: str) -> Array:
    """A column less the `codes` for no value. An extreme that lies apart, and looks like such a code, is refused."""
    values = table.numbers(name).astype(float)
    values[np.isin(values, [number(code.replace(",", "."), ".") for code in codes])] = np.nan
    lines = re.findall("(?im)^.*(?:missing|no.?data|fill.?value).*", preamble)
    declared = [float(code) for code in re.findall(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", " ".join(lines))]
    for extreme in () if "none" in codes else (np.fmin.reduce(values), np.fmax.reduce(values)):
        if extreme in declared or re.fullmatch(_CODES, f"{extreme:.15g}"):
            rest = values[(values != extreme) & ~np.isnan(values)]
            # Fewer than ten values do not show that another is out of their range.
            if len(rest) >= 10 and (np.abs(rest - extreme).min() > np.ptp(rest) or extreme < 0 <= rest.min()):
                reason = (
                    f"whose other values run from {rest.min():g} to {rest.max():g}. If it stands for no value, list "
                    f"{extreme:.15g} as missing. If it is a true value, list 'none'."
                )
                table.require(values != extreme, name, reason, "missing")
    return values
