"""The clocks of users' tables, from their indexes or from a given step."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pyuima.errors import DataError
from pyuima.observations.clock import Clock, read_only
from pyuima.observations.tables import Table
from pyuima.observations.units import TICKS_IN_A_SECOND, are_whole_days, natural_unit, ticks_in


def in_time_order(table: Table, stepped: bool) -> Table:
    """The table sorted by an index of numbers, dates or durations. Rows of one time keep their order."""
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
    if index.is_monotonic_increasing:
        return replace(table, index=index)
    order = index.argsort(kind="stable")
    return replace(table, index=index[order], values=table.values[order])


def _time_index(index: pd.Index) -> pd.Index | None:
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    if index.dtype.kind == "M":
        return pd.DatetimeIndex(index)
    if index.dtype.kind == "m":
        return pd.TimedeltaIndex(index)
    if index.inferred_type == "integer" and not index.hasnans:
        return index.astype(np.int64)
    if index.inferred_type in ("integer", "floating", "mixed-integer-float", "decimal"):
        return index.astype(float)
    if index.inferred_type == "time":
        return pd.to_timedelta(index.astype(str))
    try:
        return None if isinstance(index, pd.MultiIndex) else pd.to_datetime(index, format="ISO8601")
    except (TypeError, ValueError):
        return None


def own_clocks(tables: Sequence[Table], unit: str | None) -> tuple[list[Clock], str | None]:
    """Each table's times as its index gives them, and their unit. An array's times are 1, 2, ..., as in R."""
    if len({_kind_of_time(table.index) for table in tables}) > 1:
        kinds = " and ".join(dict.fromkeys(_kind_of_time(table.index) for table in tables))
        raise DataError(f"The series must keep time alike, but they are indexed by {kinds}.")
    indexes = [table.index for table in tables if table.index is not None and table.index.dtype.kind in "mM"]
    if not indexes:
        return [_number_clock(table) for table in tables], unit
    unit = unit or natural_unit(indexes)
    resolution = max((index.unit for index in indexes), key=TICKS_IN_A_SECOND.__getitem__)
    # Dates are counted on the wall, so that the day on which clocks change is a day like any other.
    by_wall = all(map(are_whole_days, indexes))
    indexes = [index.as_unit(resolution) for index in indexes]
    counted = [index.tz_localize(None) if by_wall else index for index in indexes]
    per = ticks_in(unit, resolution)
    pairs = zip(counted, indexes, strict=True)
    return [Clock(read_only(ticks.asi8), per=per, dates=dates, calendar=True) for ticks, dates in pairs], unit


def _kind_of_time(index: pd.Index | None) -> str:
    if isinstance(index, pd.DatetimeIndex):
        return "dates" if index.tz is None else "dates with a time zone"
    return "durations" if isinstance(index, pd.TimedeltaIndex) else "numbers"


def _number_clock(table: Table) -> Clock:
    if table.index is None:
        return Clock(range(1, len(table.values) + 1))
    return Clock(read_only(table.index.to_numpy()))


def stepped_clocks(clocks: Sequence[Clock], t0: float, delta: float) -> list[Clock]:
    """Clocks on which every row is one step. Several series count the rows of their union, and so stay in line."""
    if len(clocks) == 1:
        return [Clock(range(len(clocks[0])), t0, delta, dates=clocks[0].dates)]
    union = np.unique(np.concatenate([clock.tick_array for clock in clocks]))
    return [Clock(np.searchsorted(union, clock.tick_array), t0, delta, dates=clock.dates) for clock in clocks]
