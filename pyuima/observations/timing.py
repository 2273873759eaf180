"""The clocks of users' tables, from their indexes or from a given step."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pyuima.errors import DataError
from pyuima.observations.clock import Clock, read_only
from pyuima.observations.tables import Table
from pyuima.observations.trading import ClockName, trading_time
from pyuima.observations.units import TICKS_IN_A_SECOND, are_whole_days, natural_unit, ticks_in

_OFFSET = r"(?<=\d)(Z|[-+]\d\d:?\d\d)$"


def with_times(table: Table, stepped: bool) -> Table:
    """The table with an index of numbers, dates or durations, or with none if its rows are merely `stepped`."""
    if table.index is None:
        return table
    index = _time_index(table.index)
    if index is None and not stepped:
        raise DataError(
            f"The index holds {table.index[0]!r}, which is not a time. Make it numbers or dates (pandas.to_datetime), "
            "or give delta to make every row one step."
        )
    if index is None:
        return replace(table, index=None)
    if (unknown := ~np.isfinite(index) if index.dtype.kind == "f" else index.isna()).any():
        raise DataError(f"The time of row {unknown.argmax()} is missing or infinite.")
    return replace(table, index=index)


def in_time_order(table: Table, stepped: bool) -> Table:
    """`with_times`, sorted. Rows of one time keep their order."""
    table = with_times(table, stepped)
    if (index := table.index) is None or index.is_monotonic_increasing:
        return table
    order = index.argsort(kind="stable")
    return replace(table, index=index[order], values=table.values[order])


def _time_index(index: pd.Index) -> pd.Index | None:
    if isinstance(index, pd.PeriodIndex):
        try:
            return index.to_timestamp()
        except pd.errors.OutOfBoundsDatetime:
            # pandas 2 counts nanoseconds, which reach back to 1677.
            return pd.DatetimeIndex(index.asfreq("s", "start").asi8.astype("datetime64[s]"))
    if index.dtype.kind in "mM":
        return pd.DatetimeIndex(index) if index.dtype.kind == "M" else pd.TimedeltaIndex(index)
    if index.inferred_type == "integer" and not index.hasnans:
        return index.astype(np.int64)
    if index.inferred_type in ("integer", "floating", "mixed-integer-float", "decimal"):
        return index.astype(float)
    if index.inferred_type == "time":
        return pd.to_timedelta(index.astype(str))
    try:
        return None if isinstance(index, pd.MultiIndex) else _parsed(index)
    except (TypeError, ValueError):
        return None


def _parsed(index: pd.Index) -> pd.DatetimeIndex:
    """Dates from ISO text. Where offsets from UTC differ, a date stays the same day and a time of day moves to UTC."""
    texts = index.astype(str)
    if re.search(_OFFSET, texts[0]) and texts.str.extract(_OFFSET, expand=False).nunique() > 1:
        wall = pd.to_datetime(texts.str.replace(_OFFSET, "", regex=True), format="ISO8601")
        return wall if are_whole_days(wall) else pd.to_datetime(texts, format="ISO8601", utc=True)
    return pd.to_datetime(index, format="ISO8601")


def own_clocks(tables: Sequence[Table], unit: str | None, clock: ClockName | None) -> tuple[list[Clock], str | None]:
    """Each table's times as its index gives them, and their unit. An array's times are 1, 2, ..., as in R."""
    if len(kinds := list(dict.fromkeys(_kind_of_time(table.index) for table in tables))) > 1:
        raise DataError(f"The series must keep time alike, but they are indexed by {' and '.join(kinds)}.")
    indexes = [table.index for table in tables if table.index is not None and table.index.dtype.kind in "mM"]
    are_dates = isinstance(tables[0].index, pd.DatetimeIndex)
    if clock == "trading" and not are_dates:
        raise DataError(f"The trading clock needs dates, but the times are {kinds[0]}.")
    if not indexes:
        ticks = [range(1, len(own.values) + 1) if own.index is None else read_only(own.index.values) for own in tables]
        return list(map(Clock, ticks)), unit
    unit = unit or natural_unit(indexes)
    if are_dates and clock != "calendar" and (clocks := _trading_clocks(tables, indexes, unit, clock == "trading")):
        return clocks, unit
    resolution = max((index.unit for index in indexes), key=TICKS_IN_A_SECOND.__getitem__)
    # Dates are counted on the wall, so that the day on which clocks change is a day like any other.
    by_wall = all(map(are_whole_days, indexes))
    indexes = [index.as_unit(resolution) for index in indexes]
    counted = [index.tz_localize(None) if by_wall else index for index in indexes]
    per = ticks_in(unit, resolution)
    pairs = zip(counted, indexes, strict=True)
    return [Clock(read_only(own.asi8), per=per, dates=dates, calendar=True) for own, dates in pairs], unit


def _trading_clocks(
    tables: Sequence[Table], indexes: list[pd.DatetimeIndex], unit: str, insist: bool
) -> list[Clock] | None:
    """Clocks that count the dates of all the series together in trading time, if those dates show any."""
    if min(index[0] for index in indexes).date() == max(index[-1] for index in indexes).date():
        return None
    by_wall = all(map(are_whole_days, indexes))
    alike = [
        index.tz_localize(None) if by_wall or not index.tz else index.tz_convert(indexes[0].tz) for index in indexes
    ]
    order = (rows := alike[0].append(alike[1:])).argsort(kind="stable")
    rows = rows[order]
    known = np.concatenate([~np.isnan(table.values).all(axis=1) for table in tables])[order]
    if (trading := trading_time(rows[known], insist)) is None:
        return None
    # A row without values takes time only while the market is open.
    counted = known if known.all() else known | trading.is_open(rows)
    per = trading.ticks_in(unit)
    # The first row has the time that the calendar gives it, to a whole step.
    start = round(rows[:1].tz_localize(None).asi8[0] / ticks_in(unit, rows.unit) * per / trading.step) * trading.step
    ticks = np.empty(len(rows), np.int64)
    ticks[order] = start + trading.of_rows(rows[counted])[(counted.cumsum() - 1).clip(min=0)]
    parts = np.split(ticks, np.cumsum([len(index) for index in indexes])[:-1])
    pairs = zip(parts, indexes, strict=True)
    return [Clock(read_only(part), per=per, dates=dates, calendar=True, trading=trading) for part, dates in pairs]


def _kind_of_time(index: pd.Index | None) -> str:
    if isinstance(index, pd.DatetimeIndex):
        return "dates" if index.tz is None else "dates with a time zone"
    return "durations" if isinstance(index, pd.TimedeltaIndex) else "numbers"


def stepped_clocks(clocks: Sequence[Clock], t0: float) -> list[Clock]:
    """Clocks on which every row is a step of 1. Several series count the rows of their union, and so stay in line."""
    if len(clocks) == 1:
        return [Clock(range(len(clocks[0])), t0, dates=clocks[0].dates)]
    union = np.unique(np.concatenate([clock.tick_array for clock in clocks]))
    return [Clock(np.searchsorted(union, clock.tick_array), t0, dates=clock.dates) for clock in clocks]
