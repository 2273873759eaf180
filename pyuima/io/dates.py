"""Columns of text as dates."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyuima.errors import Setting
from pyuima.io.cells import Cells, Texts
from pyuima.io.sources import FileError
from pyuima.io.spellings import TIME_OF_DAY, format_of
from pyuima.observations.units import are_whole_days

#: A year written with two digits is taken to be at most this far ahead.
_YEARS_AHEAD = 10


@dataclass(frozen=True)
class _Attempt:
    """The column under one order of day, month and year. What does not fit is NaT."""

    spelling: str
    stamps: pd.Index

    @property
    def in_order(self) -> bool:
        return self.stamps.is_monotonic_increasing or self.stamps.is_monotonic_decreasing


def dates(cells: Cells, column: Texts, date_format: str | None, dayfirst: bool | None) -> tuple[pd.Index, str]:
    """The dates in a column, and their format. Times of day alone are durations since midnight."""
    wall, offsets = (column, None) if "%z" in (date_format or "") else _without_zones(column)
    if date_format:
        attempts = [_Attempt(date_format, _by_format(wall, date_format))]
    else:
        orders = {None: ("dmy", "mdy", "ymd"), True: ("dmy",), False: ("mdy",)}[dayfirst]
        # A sample weeds out the orders, and those that agree on a format share its work.
        fitting = [order for order in orders if not _attempt(wall[:: len(wall) // 200 + 1], order, {}).stamps.hasnans]
        parsed: dict[str, pd.Index] = {}
        attempts = [_attempt(wall, order, parsed) for order in fitting or orders]
    best = _only_reading(cells, column, attempts)
    # A date is the same day everywhere: only times of day are moved to UTC.
    if offsets is None or best.stamps.dtype.kind == "m" or are_whole_days(best.stamps):
        return best.stamps, best.spelling
    return (best.stamps - offsets).tz_localize("UTC"), best.spelling + "%z"


def _without_zones(column: Texts) -> tuple[Texts, pd.TimedeltaIndex | None]:
    """The times on the wall, and their offsets from UTC if the first or the last has one."""
    if not any(match and match["zone"] for match in map(TIME_OF_DAY.search, column[[0, -1]])):
        return column, None
    zones = [match["zone"] or "" if (match := TIME_OF_DAY.search(cell)) else "" for cell in column]
    codes, distinct = pd.factorize(np.array(zones, object))
    digits = [re.sub(r"\D", "", zone).ljust(4, "0") for zone in distinct]
    minutes = np.array([60 * int(own[:2]) + int(own[2:]) for own in digits]) * [1 - 2 * ("-" in z) for z in distinct]
    return np.array(list(map(str.removesuffix, column, zones)), object), pd.to_timedelta(minutes[codes], "min")


def _by_format(column: Texts, spelling: str) -> pd.Index:
    try:
        stamps = pd.to_datetime(column, format=spelling, errors="coerce", utc="%z" in spelling)
    except (ValueError, re.error):
        raise FileError(f"The dates cannot be read with the format '{spelling}'.", "date_format") from None
    return stamps if re.search("%[yYdjc]", spelling) else stamps - stamps.normalize()


def _attempt(column: Texts, order: str, parsed: dict[str, pd.Index]) -> _Attempt:
    """Programs leave out a midnight or a fraction of zero, so the first unread cell shows each format in turn."""
    first = format_of(column[0], order) or "%Y-%m-%d"
    stamps = parsed[first] = parsed[first] if first in parsed else _parsed(column, first)
    while stamps.hasnans:
        unread = np.flatnonzero(stamps.isna())
        spelling = format_of(column[unread[0]], order) or first
        if (more := _parsed(column[unread], spelling)).dtype.kind != stamps.dtype.kind or pd.isna(more[0]):
            break
        stamps = stamps.dropna().append(more)[np.argsort(np.append(np.flatnonzero(stamps.notna()), unread))]
    return _Attempt(first, _with_centuries(stamps) if "%y" in first and not stamps.hasnans else stamps)


def _parsed(column: Texts, spelling: str) -> pd.Index:
    if spelling.startswith("%H"):
        # Unlike strptime, this takes hours past 24.
        seconds = "" if "%S" in spelling else ":00"
        return pd.to_timedelta([cell.replace(",", ".") + seconds for cell in column], errors="coerce")
    day, hour, rest = spelling.partition("%I" if "%I" in spelling else "%H")
    if not (day and (clock := TIME_OF_DAY.search(column[0]))) or day.startswith("%Y-%m-%d"):
        return _by_format(column, spelling)
    # Only ISO dates are parsed quickly, but days recur and so do times of day.
    cut = clock.start(1) - len(column[0])
    day_codes, days = pd.factorize(np.array([cell[:cut] for cell in column], object))
    time_codes, times = pd.factorize(np.array([cell[cut:] for cell in column], object))
    return _by_format(days, day)[day_codes] + _by_format(times, hour + rest)[time_codes]


def _with_centuries(stamps: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Dates whose years had two digits, in the centuries that keep them in order and not far in the future."""
    latest = pd.Timestamp.now().year + _YEARS_AHEAD
    written = stamps.year.to_numpy()
    years = np.unwrap(written, period=100)
    if (np.diff(years) >= 0).all() or (np.diff(years) <= 0).all():
        years = years + (latest - years.max()) // 100 * 100
    else:
        years = written + (latest - written) // 100 * 100
    months = stamps.to_numpy().astype("datetime64[M]")
    return pd.DatetimeIndex(months + (years - written).astype("timedelta64[Y]") + (stamps.to_numpy() - months))


def _only_reading(cells: Cells, column: Texts, attempts: list[_Attempt]) -> _Attempt:
    """The attempt that reads every date. Day first and month first are never told apart by a guess."""
    whole = [attempt for attempt in attempts if not attempt.stamps.hasnans]
    if not whole:
        nearest = min(attempts, key=lambda attempt: attempt.stamps.isna().sum())
        raise FileError(
            f"{cells.place(column, nearest.stamps.isna().argmax())}, which is not a date like '{nearest.spelling}'. "
            "Correct it, or give the date format.",
            "date_format",
        )
    # A short year seldom comes first: that reading counts only if no other puts the rows in order.
    usual = [attempt for attempt in whole if not attempt.spelling.startswith("%y")]
    rare = [attempt for attempt in whole if attempt.spelling.startswith("%y") and (attempt.in_order or not usual)]
    first, *rivals = usual if any(attempt.in_order for attempt in usual) else rare or usual
    for rival in rivals:
        if (differ := first.stamps != rival.stamps).any():
            raise FileError(
                f"{cells.place(column, differ.argmax())}, and the dates could be day-first or month-first. "
                "Say which with ",
                "dayfirst",
                Setting("dayfirst", "", "dayfirst"),
                ".",
            )
    return first
