"""Columns of text, and of serial numbers, as dates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.io.cells import Cells, literal
from pyuima.io.sources import FileError
from pyuima.io.spellings import ORDERS, ZONED, date_formats
from pyuima.observations.units import are_whole_days

#: A year written with two digits is taken to be at most this far ahead.
_YEARS_AHEAD = 10
#: The date formats that are counts: the day of their zero, and the seconds in their unit.
COUNTS = {"serial": ("1899-12-30", 86400), "unix": ("1970-01-01", 1)}


@dataclass(frozen=True)
class _Attempt:
    """The column under one family of formats."""

    formats: tuple[str, ...]
    expression: str
    stamps: pd.DatetimeIndex

    @property
    def failures(self) -> int:
        return int(self.stamps.isna().sum())

    @property
    def in_order(self) -> bool:
        return self.stamps.is_monotonic_increasing or self.stamps.is_monotonic_decreasing


def dates(cells: Cells, column: str, date_format: str | None, dayfirst: bool | None) -> tuple[pd.Index, str]:
    """The dates in an SQL column, and their format. Times of day alone are durations since midnight."""
    sample = cells.spread(column)
    zoned = any(re.search(ZONED, cell) for cell in sample) and "%z" not in (date_format or "")
    wall = f"regexp_replace({column}, {literal(ZONED)}, '\\1')" if zoned else column
    sample = [re.sub(ZONED, r"\1", cell) for cell in sample]
    families: list[tuple[str, ...]] = [(date_format,)] if date_format else _families(sample, dayfirst)
    best = _only_reading(cells, column, _attempts(cells, wall, families))
    stamps, spelling = best.stamps, best.formats[0]
    if spelling.startswith(("%H", "%I")) and not re.search("%[yY]", spelling):
        return stamps - stamps.normalize(), spelling
    # A date is the same day everywhere: only times of day are moved to UTC.
    if zoned and not are_whole_days(stamps):
        return (stamps - _offsets(cells, column)).tz_localize("UTC"), spelling + "%z"
    return stamps, spelling


def are_serial(name: str, counts: Array) -> bool:
    """Whether a column is named as dates, and ends in 1982 to 2064 as a spreadsheet counts. R's count is far lower."""
    return name.lower().startswith("date") and counts.min() > 60 and 30_000 < counts.max() < 60_000


def counted_dates(counts: Array, date_format: str) -> pd.DatetimeIndex:
    """The dates that are given as counts, to the millisecond, which is as far as a spreadsheet keeps them."""
    zero, seconds = COUNTS[date_format]
    if not (largest := np.abs(counts).max()) * seconds < 1e11:
        raise FileError(f"The time {largest:.15g} is too large for a {date_format} date.", "date_format")
    return pd.DatetimeIndex(np.datetime64(zero, "ms") + np.rint(counts * seconds * 1000).astype("timedelta64[ms]"))


def _families(sample: Sequence[str], dayfirst: bool | None) -> list[tuple[str, ...]]:
    """The sample's formats under each order of day, month and year that is allowed."""
    orders = {None: list(ORDERS), True: ["day first"], False: ["month first"]}[dayfirst]
    # Cells that differ only in their digits have the same formats.
    shapes = {re.sub(r"\d", "0", cell): cell for cell in sample}.values()
    families = (
        tuple(dict.fromkeys(spelling for cell in shapes for spelling in date_formats(cell, ORDERS[order])))
        for order in orders
    )
    return [family or ("%Y-%m-%d",) for family in dict.fromkeys(families)]


def _attempts(cells: Cells, column: str, families: list[tuple[str, ...]]) -> list[_Attempt]:
    import duckdb

    try:
        # Failing to parse is slow, so a sample weeds out the families first.
        fitting = [formats for formats in families if all(cells.spread(f"{_parsed(column, formats)} IS NOT NULL"))]
        return [_attempt(cells, column, formats) for formats in fitting or families]
    except (duckdb.InvalidInputException, duckdb.ConversionException):
        raise FileError(f"The dates cannot be read with the format '{families[0][0]}'.", "date_format") from None


def _parsed(column: str, formats: tuple[str, ...]) -> str:
    # %Y also matches two digits, so the formats with %y go first.
    listed = ", ".join(map(literal, sorted(formats, key=lambda spelling: "%Y" in spelling)))
    return f"try_strptime({column}, [{listed}])"


def _attempt(cells: Cells, column: str, formats: tuple[str, ...]) -> _Attempt:
    expression = _parsed(column, formats)
    stamps = pd.DatetimeIndex(cells.values(expression).filled(np.datetime64("NaT", "us")))
    short_years = all("%y" in spelling for spelling in formats) and not stamps.hasnans
    return _Attempt(formats, expression, _with_centuries(stamps) if short_years else stamps)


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


def _only_reading(cells: Cells, column: str, attempts: list[_Attempt]) -> _Attempt:
    """The attempt that reads every date. Day first and month first are never told apart by a guess."""
    whole = [attempt for attempt in attempts if not attempt.failures]
    if not whole:
        nearest = min(attempts, key=lambda attempt: attempt.failures)
        place = cells.place(column, f"{nearest.expression} IS NULL")
        raise FileError(
            f"{place}, which is not a date like '{nearest.formats[0]}'. Correct it, or give the date format.",
            "date_format",
        )
    # A short year seldom comes first: that reading counts only if no other puts the rows in order.
    usual = [attempt for attempt in whole if "%y" not in attempt.formats[0][:2]]
    rare = [attempt for attempt in whole if "%y" in attempt.formats[0][:2] and (attempt.in_order or not usual)]
    first, *rivals = usual if any(attempt.in_order for attempt in usual) else rare or usual
    for rival in rivals:
        if not first.stamps.equals(rival.stamps):
            place = cells.place(column, f"{first.expression} != {rival.expression}")
            raise FileError(
                f"{place}, and the dates could be day-first or month-first. Say which with dayfirst.", "dayfirst"
            )
    return first


def _offsets(cells: Cells, column: str) -> pd.TimedeltaIndex:
    sign, hours, minutes = (f"regexp_extract({column}, {literal(ZONED)}, {group})" for group in (2, 3, 4))
    total = f"if({sign} = '-', -1, 1) * (60 * ('0' || {hours})::INTEGER + ('0' || {minutes})::INTEGER)"
    return pd.to_timedelta(cells.values(total).filled(0), unit="min")
