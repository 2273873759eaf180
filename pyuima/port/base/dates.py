"""Dates, times of day and their differences. A time is read as UTC, so no day is longer than another."""

import re

import numpy as np
import pandas as pd

from pyuima.port.base.objects import Function, RValue, Vector, flatten, is_clock

SECONDS = {"sec": 1, "min": 60, "hour": 3600, "day": 86400, "week": 604800}
MONTHS = {"month": 1, "quarter": 3, "year": 12}
#: R's codes in a format that Python spells otherwise.
CODES = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%OS": "%S.%f"}


def time_format(format: str) -> str:
    return re.sub("|".join(CODES), lambda code: CODES[code[0]], format)


def as_numeric(x: RValue, units: str = "auto") -> Vector:
    """`as.numeric`. It counts dates in days, times in seconds, and spans of time in the largest unit that all reach."""
    values = flatten(x)
    if values.dtype.kind == "M":
        return as_numeric(values - np.datetime64(0, "D"), "secs" if is_clock(values) else "days")
    if values.dtype.kind != "m":
        return (pd.to_numeric(values, "coerce") if values.dtype.kind in "OU" else values).astype(float)
    seconds = values / np.timedelta64(1, "s")
    least = SECONDS["day"] if values.dtype == "m8[D]" else np.nanmin(abs(seconds), initial=SECONDS["day"])
    reached = max(size for size in SECONDS.values() if size <= max(least, 1))
    return seconds / (reached if units == "auto" else SECONDS[units.removesuffix("s")])


def as_posixct(x: RValue, _tz: None = None, format: str | None = None, *, origin: RValue = "1970-01-01") -> RValue:
    values = flatten(x)
    if values.dtype.kind in "if" and not format:
        values = np.datetime64(as_posixct(origin), "us") + np.round(1e6 * values).astype("m8[us]")
    elif values.dtype.kind != "M" and format:
        text = pd.Index(values.astype(str))
        text = text.where(text.str.contains(r"\.\d+$"), text + ".0") if "%OS" in format else text
        values = pd.to_datetime(text, format=time_format(format), exact=False, errors="coerce").to_numpy()
    elif values.dtype.kind != "M":
        values = pd.to_datetime(pd.Index(values).str.replace("/", "-"), format="ISO8601").to_numpy()
    times = values.astype("M8[us]" if (values > values.astype("M8[ms]")).any() else "M8[ms]")
    return times if np.ndim(x) else times[0]


def strptime(x: RValue, format: str, _tz: None = None) -> RValue:
    return as_posixct(x, format=format)


def as_date(x: RValue, format: str | None = None, *, origin: RValue = "1970-01-01", _tz: None = None) -> RValue:
    is_count = flatten(x).dtype.kind in "if" and not format
    return as_posixct(x * float(SECONDS["day"]) if is_count else x, format=format, origin=origin).astype("M8[D]")


def timed_like(arrays: list[Vector]) -> list[Vector]:
    """The operands of a comparison, with text and numbers read as times beside a time, and spans as numbers."""
    model = next((x for x in arrays if x.dtype.kind == "M"), None)
    if model is not None:
        return [np.asarray((as_posixct if is_clock(model) else as_date)(x)) for x in arrays]
    return [as_numeric(x).reshape(x.shape) if x.dtype.kind == "m" else x for x in arrays]


def with_times(function: Function, x: Vector, y: Vector) -> Vector:
    """Arithmetic with a date or a time, to which a number adds days or seconds."""
    if x.dtype.kind in "mM" and y.dtype.kind in "mM":
        result = np.asarray(function(x, y))
        return result / np.timedelta64(1, "D") if result.dtype == "m8[D]" else result
    total = function(as_numeric(x), as_numeric(y)).reshape(np.broadcast(x, y).shape)
    return timed_like([total, x if x.dtype.kind == "M" else y])[0]


def difftime(time1: RValue, time2: RValue, _tz: None = None, units: str = "auto") -> RValue:
    span = as_posixct(time1) - as_posixct(time2)
    return as_numeric(span, units).reshape(np.shape(span))[()]


def date_sequence(from_: RValue, to: RValue = None, by: RValue = None, length_out: RValue = None) -> Vector:
    """`seq` of dates or times. A day that its month lacks runs over into the next month, as in R."""
    first, last = (x[0] for x in timed_like([flatten(from_), flatten(from_ if to is None else to)]))
    if by is None:
        return timed_like([np.linspace(as_numeric(first)[0], as_numeric(last)[0], int(length_out)), first])[0]
    by = by if isinstance(by, str) else f"{by} {'sec' if is_clock(first) else 'day'}"
    count, _, unit = by.removesuffix("s").rpartition(" ")
    step = float(count or 1) * (MONTHS.get(unit) or SECONDS[unit])
    span = last.astype("M8[M]") - first.astype("M8[M]") if unit in MONTHS else as_numeric(last - first, "secs")[0]
    steps = step * np.arange(int(length_out or span.astype(float) / step + 1 + 1e-10))
    month = first.astype("M8[M]")
    times = month + steps.astype(int) + (first - month) if unit in MONTHS else as_posixct(steps, origin=first)
    return (times if to is None else times[abs(times - first) <= abs(last - first)]).astype(first.dtype)


def as_times(x: Vector) -> Vector:
    """The index of a time series: dates, or else doubles, since integers number the rows of a table."""
    return x if x.dtype.kind in "mM" else x.astype(float)
