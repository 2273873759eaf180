"""Dates, and the series of zoo, xts and ts. `kind` names the class where they differ."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from pyuima.port.base.conditions import NotAsInRError
from pyuima.port.base.frames import read_table
from pyuima.port.base.objects import Function, RValue, Vector, flatten, is_timed
from pyuima.port.base.structures import keyed
from pyuima.port.base.vectors import as_numeric, as_times, labelled_like

MONTHS = {"month": 1, "quarter": 3, "year": 12}
DAYS = {"day": 1, "week": 7}


def as_date(x: RValue, format: str | None = None, *, origin: RValue = "1970-01-01", _tz: None = None) -> RValue:
    values = flatten(x)
    if values.dtype.kind in "if":
        values = pd.to_datetime(values, unit="D", origin=pd.Timestamp(origin))
    elif values.dtype.kind != "M":
        text = pd.Index(values) if format else pd.Index(values).str.replace("/", "-")
        values = pd.to_datetime(text, format=format or "%Y-%m-%d", exact=False, errors="coerce" if format else "raise")
    days = np.asarray(values).astype("M8[D]")
    return days if np.ndim(x) else days[0]


def date_sequence(from_: RValue, to: RValue = None, by: RValue = None, length_out: RValue = None) -> Vector:
    """`seq` of dates. A day that its month lacks runs over into the next month, as in R."""
    first, last = (flatten(as_date(date))[0] for date in (from_, from_ if to is None else to))
    if by is None:
        return as_date(np.linspace(first.astype(int), last.astype(int), int(length_out)))
    count, _, unit = (by if isinstance(by, str) else f"{int(by)} day").removesuffix("s").rpartition(" ")
    steps = int(count or 1) * np.arange(abs(last - first).astype(int) + 1 if length_out is None else int(length_out))
    month = first.astype("M8[M]")
    dates = month + MONTHS[unit] * steps + (first - month) if unit in MONTHS else first + DAYS[unit] * steps
    return dates if to is None else dates[abs(dates - first) <= abs(last - first)]


def zoo(x: RValue, order_by: RValue = None) -> RValue:
    if order_by is None and is_timed(x):
        return x
    series = pd.DataFrame(x) if np.ndim(x) == 2 else pd.Series(flatten(x))
    times = np.arange(1, len(series) + 1) if order_by is None else flatten(order_by)
    return series.iloc[np.arange(len(times)) % len(series)].set_axis(as_times(times)).sort_index(kind="stable")


def xts(x: RValue, order_by: RValue = None) -> pd.DataFrame:
    return pd.DataFrame(zoo(x, order_by))


def ts(data: RValue, start: RValue = 1, *, frequency: float = 1, deltat: float | None = None) -> RValue:
    step = deltat or 1 / frequency
    return zoo(data, _moment(start, step) + step * np.arange(len(np.atleast_1d(data))))


def _moment(time: RValue, step: float) -> float:
    """A time of a ts, which may be a year and a period within it."""
    year, period = (*flatten(time), 1)[:2]
    return float(year + (period - 1) * step)


def times_of(x: RValue) -> Vector:
    """`time` and `index`. Dates are held in days, so that adding 1 gives the next day."""
    if not is_timed(x):
        return np.arange(1.0, len(x) + 1)
    is_dated = isinstance(x.index, pd.DatetimeIndex) and x.index.is_normalized
    return x.index.to_numpy("M8[D]" if is_dated else None, copy=True)


def deltat(x: RValue) -> float:
    return float(np.min(np.diff(as_numeric(times_of(x)))))


def window(x: RValue, *, start: RValue = None, end: RValue = None, kind: str = "") -> RValue:
    """The part of a series between two times, which for a ts are matched within rounding."""
    if kind != "ts":
        return x.loc[start:end]
    step = deltat(x)
    first, last = (None if t is None else _moment(t, step) + side * 1e-5 * step for t, side in ((start, -1), (end, 1)))
    return x.loc[first:last]


def lagged(x: RValue, k: int = 1, *, na_pad: bool = False, kind: str = "") -> RValue:
    """`lag`, which for k = 1 gives the previous value of an xts series, but the next one of a zoo or a ts."""
    if kind == "ts":
        return x.set_axis(x.index - k * deltat(x))
    if kind == "xts" or na_pad:
        return x.shift(int(k if kind == "xts" else -k))
    return x.shift(int(-k)).iloc[slice(-int(k)) if k > 0 else slice(-int(k), None)]


def merge(
    *parts: RValue,
    all: RValue = None,
    all_x: bool = False,
    by: RValue = None,
    fill: float = np.nan,
    join: str = "outer",
    **columns: RValue,
) -> pd.DataFrame:
    """Series side by side at the times of any of them, or the rows of two data frames that agree on some columns."""
    given = keyed(parts, columns)
    if is_timed(given[0][1]):
        if join not in ("inner", "outer") or np.size(all) > 1:
            raise NotAsInRError("Series are merged at the times of all of them, or of any: use pandas' join otherwise.")
        tables = [
            x.to_frame(key) if x.ndim == 1 else x.rename(columns={0: key}) if x.shape[1] == 1 else x for key, x in given
        ]
        times = pd.concat(tables, axis="columns", join=join if all in (None, True) else "inner", sort=True).index
        return pd.concat([table.reindex(times, fill_value=fill) for table in tables], axis="columns")
    (_, x), (_, y) = given
    keys = [name for name in x if name in y] if by is None else flatten(by).tolist()
    how = "outer" if all else "left" if all_x else "inner"
    return x.merge(y, how, keys, sort=True, suffixes=(".x", ".y")).set_index(keys).reset_index()


def read_zoo(
    file: RValue,
    format: str | None = None,
    *,
    index_column: RValue = 1,
    drop: bool = True,
    header: bool = False,
    sep: str = "",
) -> RValue:
    """A series from a file or a data frame, one of whose columns has its times."""
    table = file.copy() if isinstance(file, pd.DataFrame) else read_table(file, header, sep)
    times = flatten(table.pop(index_column if isinstance(index_column, str) else table.columns[int(index_column) - 1]))
    times = as_date(times.astype(str), format) if format or times.dtype.kind == "U" else times
    return zoo(table.squeeze("columns") if drop else table, times)


def rollapply(data: RValue, width: int, FUN: Function, align: str = "center", *, fill: RValue = None) -> RValue:
    """A function of each full window of each column, at the time of the window's first, middle or last value."""
    values, width = np.asarray(data), int(width)
    found = np.apply_along_axis(lambda part: flatten(FUN(part)).item(), -1, sliding_window_view(values, width, 0))
    first = {"l": 0, "c": (width - 1) // 2, "r": width - 1}[align[0]]
    rows, padded = slice(first, first + len(found)), np.full(values.shape, np.nan if fill is None else fill, float)
    padded[rows] = found
    result = labelled_like(data, padded)
    return result if fill is not None else result.iloc[rows] if hasattr(result, "iloc") else found
