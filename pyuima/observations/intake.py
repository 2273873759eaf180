"""`setData`: users' series, checked and put on a clock."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import pandas as pd

from pyuima.errors import DataError, DataWarning, InputError, warn
from pyuima.inputs import Numbers, SeriesLike
from pyuima.observations.block import Block
from pyuima.observations.clock import read_only
from pyuima.observations.data import Data
from pyuima.observations.tables import Table, distinct, private_copy, tables_of
from pyuima.observations.timing import in_time_order, own_clocks, stepped_clocks
from pyuima.observations.trading import ClockName, clock_name
from pyuima.observations.units import unit_name
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_number


@r_function()
def setData(
    original_data: SeriesLike | Data,
    delta: Numbers | None = None,
    t0: float = 0,
    unit: str | None = None,
    clock: ClockName | None = None,
) -> Data:
    """Make a data object from observed series.

    Rows are sorted by time. A NaN is given its time and then dropped from its own series, so a gap is a longer step.

    Args:
        original_data: A vector, or a matrix with a column for each series, at times 1, 2, ...; a Series or DataFrame
            whose index is time; a list or dict of arrays, or of Series with times of their own; or a long table
            of time, symbol and price. It is copied.
        delta: A step that replaces the times, or one for each series: row $k$ is at `t0` $+ k\\,$`delta`. Dates are
            kept as labels.
        t0: The first time, if `delta` is given.
        unit: The unit in which dates are counted, from `"nanoseconds"` to `"years"`. The default is days for dates
            and seconds for times of day, as in R. For other times it only names their unit.
        clock: `"trading"` counts a night, a weekend or a holiday as one step, and a year as 252 days. `"calendar"`
            counts all time, and a year as 365.25 days. The default is trading time for daily rows that skip weekends
            and for weekdays' sessions, and otherwise the calendar.

    Returns:
        The data object, which `setYuima` and `fitModel` take.

    Example:
        >>> prices = pd.Series([10.0, 10.2, 10.1], pd.to_datetime(["2024-01-11", "2024-01-12", "2024-01-15"]))
        >>> setData(prices).observations.steps
        1.0
        >>> setData(prices, clock="calendar").observations.steps
        array([1., 3.])
    """
    if isinstance(original_data, Data):
        if delta is None and unit is None and clock is None:
            return original_data
        original_data.require_one_path("setData with a delta, unit or clock")
        unit = unit or (original_data.unit if delta is None else None)
        original_data = original_data.zoo_data
    unit, clock = None if unit is None else unit_name(unit), clock_name(clock)
    source = private_copy(original_data)
    tables = tables_of(source)
    if not tables or not all(table.values.size for table in tables):
        raise DataError("There are too few observations: the data, or one of their series, are empty.")
    untimed = delta is None and all(_is_merely_numbered(table.index) for table in tables)
    tables = [in_time_order(table, stepped=delta is not None) for table in tables]
    if delta is None:
        is_dated = isinstance(tables[0].index, pd.DatetimeIndex)
        clocks, unit = own_clocks(tables, unit, clock or (_remembered_clock(source) if is_dated else None))
        if finite_number(t0, "t0"):
            warn("t0 has no effect without delta: the data keep their own times.", DataWarning)
    else:
        clocks = stepped_clocks(own_clocks(tables, unit, "calendar")[0], finite_number(t0, "t0"))
    parts = zip(clocks, tables, distinct_names(tables), strict=True)
    blocks = [Block(own, read_only(table.values), names) for own, table, names in parts]
    kept = without_missing(blocks := blocks if delta is None else _with_steps(blocks, delta))
    all_rows = () if kept == tuple(blocks) else tuple(own.clock for own in blocks if np.isnan(own.values).any())
    return Data(kept, unit, source, untimed=untimed, all_rows=all_rows)


def _is_merely_numbered(index: pd.Index | None) -> bool:
    return index is None or (isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1))


def _remembered_clock(source: SeriesLike) -> ClockName | None:
    """The clock that `read_series` or `get_zoo_data` noted on the series."""
    entries = source.values() if isinstance(source, dict) else source if isinstance(source, list) else [source]
    noted = {getattr(entry, "attrs", {}).get("clock") for entry in entries}
    return clock_name(noted.pop()) if len(noted) == 1 else None


def _with_steps(blocks: list[Block], delta: Numbers) -> list[Block]:
    steps = [finite_number(step, "delta", positive=True) for step in np.ravel(np.array(delta, object))]
    count = sum(len(block.names) for block in blocks)
    if len(steps) not in (1, count):
        raise InputError(f"delta must be one step, or one for each of the {count} series, but it has {len(steps)}.")
    if len(set(steps)) > 1:
        blocks = [column for block in blocks for column in block.columns()]
    return [replace(block, clock=replace(block.clock, step=step)) for block, step in zip(blocks, cycle(steps))]


def distinct_names(tables: Sequence[Table]) -> list[tuple[str, ...]]:
    """Distinct names for each table's series. One that has none is named by its place."""
    names = iter(distinct([name for table in tables for name in table.names], "Series"))
    return [tuple(islice(names, len(table.names))) for table in tables]


def without_missing(blocks: Sequence[Block], warns: bool = True) -> tuple[Block, ...]:
    """The blocks less their NaNs, with a warning that counts them. Infinite values and empty series are refused."""
    if all(np.isfinite(block.values).all() for block in blocks):
        return tuple(blocks)
    kept = tuple(part for block in blocks for part in block.without_gaps())
    for block in kept:
        block.require_finite()
        if not len(block.values):
            raise DataError(f"There are too few observations: every value of '{block.names[0]}' is missing.")
    total = sum(block.values.size for block in blocks)
    dropped = total - sum(block.values.size for block in kept)
    if warns:
        warn(f"Dropped {dropped} missing of {total} values; a gap counts as one longer step.", DataWarning)
    return kept
