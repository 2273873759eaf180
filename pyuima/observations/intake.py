"""`setData`: users' series, checked and put on a clock."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyuima.errors import DataError, DataWarning, warn
from pyuima.observations.block import Block
from pyuima.observations.clock import read_only
from pyuima.observations.data import Data, default_names
from pyuima.observations.sampling import finite_number
from pyuima.observations.tables import Table, private_copy, tables_of
from pyuima.observations.timing import in_time_order, own_clocks, stepped_clocks
from pyuima.observations.units import unit_name
from pyuima.rlang.arguments import r_function


@r_function()
def setData(original_data: Any, delta: float | None = None, t0: float = 0, unit: str | None = None) -> Data:
    """Make a data object from observed series.

    Rows are sorted by time. A NaN is given its time and then dropped from its own series, so a gap is a longer step.

    Args:
        original_data: A vector, or a matrix with a column for each series, at times 1, 2, ...; a Series or DataFrame
            whose index is time; a list or dict of arrays, or of Series with times of their own; or a long table
            of time, symbol and price. It is copied.
        delta: A step that replaces the times: row $k$ is at `t0` $+ k\\,$`delta`. Dates are kept as labels.
        t0: The first time, if `delta` is given.
        unit: The unit in which dates are counted, from `"nanoseconds"` to `"years"` (365.25 days). The default is
            days for dates and seconds for times of day, as in R. For other times it only names their unit.
    """
    if isinstance(original_data, Data):
        if delta is None and unit is None:
            return original_data
        original_data = original_data.zoo_data
    unit = None if unit is None else unit_name(unit)
    source = private_copy(original_data)
    tables = tables_of(source)
    if not tables or not all(table.values.size for table in tables):
        raise DataError("There are too few observations: the data, or one of their series, are empty.")
    tables = [in_time_order(table, stepped=delta is not None) for table in tables]
    if delta is None:
        clocks, unit = own_clocks(tables, unit)
        if finite_number(t0, "t0"):
            warn("t0 has no effect without delta: the data keep their own times.", DataWarning)
    else:
        step = finite_number(delta, "delta", positive=True)
        clocks = stepped_clocks(own_clocks(tables, unit)[0], finite_number(t0, "t0"), step)
    parts = zip(clocks, tables, _names(tables), strict=True)
    blocks = [Block(clock, read_only(table.values), names) for clock, table, names in parts]
    return Data(without_missing(blocks), unit, source)


def _names(tables: Sequence[Table]) -> list[tuple[str, ...]]:
    """Distinct names for each table's series. One that has none is named by its place."""
    given = [name for table in tables for name in table.names]
    names: dict[str, None] = {}
    for place, (name, default) in enumerate(zip(given, default_names(len(given)), strict=True), start=1):
        name = default if name is None else str(name)
        while name in names:
            name = f"{name}.{place}"
        names[name] = None
    in_order = iter(names)
    return [tuple(next(in_order) for _ in table.names) for table in tables]


def without_missing(blocks: Sequence[Block]) -> tuple[Block, ...]:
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
    warn(f"Dropped {dropped} missing of {total} values; a gap counts as one longer step.", DataWarning)
    return kept
