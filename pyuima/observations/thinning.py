"""`subsampling`: series read off at other times."""

from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from pyuima.display.result import NamedList
from pyuima.errors import DataError, DataWarning, InputError, warn
from pyuima.observations.block import Block
from pyuima.observations.clock import Clock, read_only, rounding
from pyuima.observations.data import Data
from pyuima.observations.sampling import INTERPOLATIONS, Sampling, setSampling, whole_steps
from pyuima.observations.units import TICKS_IN_A_SECOND, are_whole_days
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_number
from pyuima.rlang.generics import subsampling


@subsampling.register(Data)
@r_function(setSampling)
def subsample_data(x: Data, sampling: Sampling | None = None, **arguments: Any) -> Data:
    x.require_one_path("subsampling")
    start, end = min(block.clock.start for block in x.blocks), max(block.clock.end for block in x.blocks)
    if sampling is None:
        sampling = _spanning(start, end, arguments)
    elif arguments or not isinstance(sampling, Sampling):
        raise InputError("subsampling takes either a sampling made by setSampling, or setSampling's arguments.")
    if sampling.pending and isinstance(random := sampling.random, NamedList):
        laws = [random.rdist[k % len(random.rdist)] for k in range(len(x.names))]
        sampling = replace(sampling, random=NamedList(rdist=laws)).drawn(start, end)
    grids, weight = sampling.clocks, INTERPOLATIONS[sampling.interpolation]
    reached = [_on_calendar(_up_to(grid, end), x.blocks[0].clock, str(x.unit)) for grid in grids]
    blocks = x.blocks if len(grids) == 1 else x.columns
    thinned = tuple(_read_off(block, grid, weight) for block, grid in zip(blocks, cycle(reached)))
    if not all(len(block.clock) and block.clock.start <= end for block in thinned):
        raise DataError(f"The sampling misses the data, whose times run from {start:.15g} to {end:.15g}.")
    if dropped := max(len(grid) - len(block.clock) for block, grid in zip(thinned, cycle(grids))):
        warn(f"Dropped {dropped} of the sampling's times, at which the data have no value.", DataWarning)
    return Data(thinned, x.unit, whole=x.whole or x)


def _spanning(start: float, end: float, arguments: dict[str, Any]) -> Sampling:
    """The sampling of these arguments, whose ends default to the data's."""
    arguments = {"Initial": start, **arguments}
    if arguments.get("delta") is None:
        arguments.setdefault("Terminal", end)
    elif not arguments.keys() & {"Terminal", "n"}:
        first = finite_number(arguments["Initial"], "Initial")
        steps = [finite_number(step, "delta", positive=True) for step in np.atleast_1d(arguments["delta"]).tolist()]
        arguments["n"] = [whole_steps(first, end, step) for step in steps]
    return setSampling(**arguments)


def _up_to(grid: Clock, end: float) -> Clock:
    """The grid as far as its first time at or after `end`. Later ones would only repeat the last value."""
    count = int(np.searchsorted(grid.times, end - rounding(grid.times))) + 1
    return grid if count >= len(grid) else grid.take(slice(count))


def _read_off(block: Block, grid: Clock, weight: float) -> Block:
    own, wanted = block.clock.times, grid.times
    slack = max(rounding(own), rounding(wanted))
    before = np.searchsorted(own, wanted + slack, side="right") - 1
    hit = (before >= 0) & (own[before] >= wanted - slack)
    padded = np.pad(block.values, ((1, 1), (0, 0)), constant_values=np.nan)
    earlier, later = padded[before + 1], padded[before + 2]
    between = earlier if weight == 0 else later if weight == 1 else (1 - weight) * earlier + weight * later
    values = np.where(hit[:, None], earlier, between)
    if block.clock.dates is not None and not block.clock.calendar:
        grid = replace(grid, dates=block.clock.dates[before.clip(min=0)])
    thinned = Block(grid, read_only(values), block.names)
    known = np.flatnonzero(~np.isnan(values).all(axis=1))
    return thinned if len(known) == len(grid) else thinned.take(known)


def _on_calendar(grid: Clock, own: Clock, unit: str) -> Clock:
    """`grid` with the dates that its times have on the data's clock, if that is the calendar's."""
    if own.dates is None or not own.calendar:
        return replace(grid, dates=None, calendar=False, trading=None)
    if own.trading:
        # No date lies in a night or on a holiday: each is that of the row before, and the time since.
        slack = max(rounding(own.times), rounding(grid.times))
        before = (own.times.searchsorted(grid.times + slack, side="right") - 1).clip(min=0)
        since = np.where(abs(since := grid.times - own.times[before]) > slack, since, 0)
        dates = own.dates[before] + pd.to_timedelta(np.round(since * own.trading.seconds_in(unit) * 1e6), unit="us")
        return replace(grid, dates=dates, calendar=True, trading=own.trading)
    seconds = (grid.times - own.start) * own.per / TICKS_IN_A_SECOND[own.dates.unit]
    # Whole days are counted on the wall, as setData counts them.
    zone = own.dates.tz if are_whole_days(own.dates) else None
    first = own.dates[0].tz_localize(None) if zone else own.dates[0]
    # Float times since 1970 are good to a microsecond.
    below = first.as_unit("us")
    microseconds = np.round(seconds * 1e6 + (first - below).value / 1e3).astype(np.int64)
    dates = below + pd.to_timedelta(microseconds, unit="us")
    if zone:
        dates = dates.tz_localize(zone, ambiguous=False, nonexistent="shift_forward")
    return replace(grid, dates=dates, calendar=True, trading=None)
