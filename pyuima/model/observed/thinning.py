"""`subsampling`: series read off at other times."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyuima.errors import DataError, DataWarning, InputError, warn
from pyuima.model.observed.block import Block
from pyuima.model.observed.clock import Clock, read_only, rounding
from pyuima.model.observed.data import Data
from pyuima.model.observed.interpolation import INTERPOLATIONS, Rule
from pyuima.model.observed.sampling import Sampling, finite_number, setSampling, whole_steps
from pyuima.model.observed.units import TICKS_IN_A_SECOND, are_whole_days
from pyuima.rlang.arguments import r_function
from pyuima.rlang.generics import Generic
from pyuima.rlang.records import NamedList

subsampling = Generic(
    "subsampling",
    "x",
    """Read a data or yuima object off at the times of a sampling: `subsampling(x, sampling)`.

    The arguments of `setSampling` may be given in place of `sampling`; the grid then spans the data unless they say
    otherwise. Times that agree within rounding are the same time, and others are filled by the sampling's
    `interpolation`. Grids are recycled over the series. Times that the data do not reach are dropped, with a warning.
    """,
)


@subsampling.register(Data)
@r_function(setSampling)
def subsample_data(x: Data, sampling: Sampling | None = None, **arguments: Any) -> Data:
    start, end = min(block.clock.start for block in x.blocks), max(block.clock.end for block in x.blocks)
    if sampling is None:
        sampling = _spanning(start, end, arguments)
    elif arguments or not isinstance(sampling, Sampling):
        raise InputError("subsampling takes either a sampling made by setSampling, or setSampling's arguments.")
    if sampling.pending and isinstance(random := sampling.random, NamedList):
        laws = [random.rdist[k % len(random.rdist)] for k in range(len(x.names))]
        sampling = replace(sampling, random=NamedList(rdist=laws)).drawn(start, end)
    grids, rule = sampling.clocks, INTERPOLATIONS[sampling.interpolation]
    blocks = x.blocks if len(grids) == 1 else [column for block in x.blocks for column in block.columns()]
    pairs = [(block, grids[k % len(grids)]) for k, block in enumerate(blocks)]
    thinned = tuple(_read_off(block, _up_to(grid, end), rule) for block, grid in pairs)
    if not all(len(block.clock) and block.clock.start <= end for block in thinned):
        raise DataError(f"The sampling misses the data, whose times run from {start:.15g} to {end:.15g}.")
    if dropped := max(len(grid) - len(block.clock) for block, (_, grid) in zip(thinned, pairs, strict=True)):
        warn(f"Dropped {dropped} of the sampling's times, at which the data have no value.", DataWarning)
    return Data(thinned, x.unit)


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


def _read_off(block: Block, grid: Clock, rule: Rule) -> Block:
    own, wanted = block.clock.times, grid.times
    slack = max(rounding(own), rounding(wanted))
    before = np.searchsorted(own, wanted + slack, side="right") - 1
    hit = (before >= 0) & (own[before] >= wanted - slack)
    after = np.where(hit, before, before + 1)
    neighbours = (
        np.where((rows >= 0) & (rows < len(own)), block.values[rows.clip(max=len(own) - 1)].T, np.nan)
        for rows in (before, after)
    )
    values = rule(next(neighbours), next(neighbours), hit).T
    thinned = Block(_dated_like(block.clock, grid, before), read_only(np.ascontiguousarray(values)), block.names)
    known = np.flatnonzero(~np.isnan(values).all(axis=1))
    return thinned if len(known) == len(grid) else thinned.take(known)


def _dated_like(own: Clock, grid: Clock, before: Any) -> Clock:
    """`grid` with dates, if the data have them: those of its own times, or else of the rows that it reads."""
    if own.dates is None:
        return replace(grid, dates=None, calendar=False)
    if not own.calendar:
        return replace(grid, dates=own.dates[before.clip(min=0)], calendar=False)
    seconds = (grid.times - own.start) * own.per / TICKS_IN_A_SECOND[own.dates.unit]
    first, zone = own.dates[0], getattr(own.dates, "tz", None)
    offsets = pd.to_timedelta(np.round(seconds * 1e6).astype(np.int64), unit="us")
    if zone and are_whole_days(own.dates):
        dates = (first.tz_localize(None) + offsets).tz_localize(zone, ambiguous=False, nonexistent="shift_forward")
    else:
        dates = first + offsets
    return replace(grid, dates=dates, calendar=True)
