"""Counting data: a row at the start of the window, one for each event, and one at its end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.errors import DataError, InputError, quoted
from pyuima.families.points.events import Rows, held_rows
from pyuima.families.points.model import PointProcess, ProcessNames
from pyuima.inputs import Moment, SeriesLike
from pyuima.model.yuima import Yuima
from pyuima.observations.block import Block
from pyuima.observations.clock import Clock, read_only
from pyuima.observations.data import Data
from pyuima.observations.intake import setData
from pyuima.observations.path import ObservedPath
from pyuima.observations.sampling import Sampling
from pyuima.observations.tables import Table
from pyuima.observations.timing import in_time_order, own_clocks
from pyuima.observations.trading import ClockName, clock_name
from pyuima.observations.units import time_text, unit_name
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_number

#: Event times, as numbers or dates; a list or dict of them by kind; a table of times and kinds; or counts by time.
EventsLike: TypeAlias = SeriesLike | pd.Index | Sequence[pd.Index] | Mapping[str, pd.Index] | Data


@dataclass(frozen=True, eq=False, repr=False)
class Counts(Data):
    """Rows at their exact times, which may repeat. As in R, `zoo_data` shows them on a grid, if there is one."""

    grid: Clock | None = None

    @cached_property
    def observations(self) -> ObservedPath:
        (block,) = self.blocks
        return ObservedPath(block.clock, block.values, block.names, self.unit)

    @property
    def zoo_data(self) -> list[pd.Series]:
        return (self.blocks[0] if self.grid is None else on_grid(self.blocks[0], self.grid)).series()

    def rows(self, start: int | None = None, stop: int | None = None) -> Data:
        return Counts((part := super().rows(start, stop)).blocks, self.unit, covariates=part.covariates)

    def timed_by(self, sampling: Sampling) -> Data:
        return windowed(self, sampling.clocks[0])


@dataclass(frozen=True, eq=False, repr=False)
class CountingYuima(Yuima):
    """A point process with its events."""

    @property
    def PPR(self) -> ProcessNames:
        assert isinstance(self.model, PointProcess)
        return self.model.PPR


def slack(clock: Clock) -> float:
    """How far a time of this grid may be from its exact value."""
    return 4 * float(np.spacing(max(abs(clock.start), abs(clock.end))))


def on_grid(rows: Block, grid: Clock) -> Block:
    held = (rows.clock.times.searchsorted(grid.times + slack(grid), "right") - 1).clip(min=0)
    return Block(grid, read_only(rows.values[held]), rows.names)


@r_function()
def setEvents(
    times: EventsLike,
    start: Moment | None = None,
    end: Moment | None = None,
    *,
    unit: str | None = None,
    clock: ClockName | None = None,
) -> Data:
    """Make a data object from the exact times of events, which `fitModel`, `setYuima` and `setPanel` take.

    Args:
        times: Numbers or dates, in any order; a list or dict of them, one for each kind of event; or a table of times
            and kinds, which are numbered in sorted order. A table of numbers that is indexed by time holds counts.
        start: When the watch began: by default at the first event.
        end: When it ended: by default at the last event.
        unit: As in `setData`.
        clock: As in `setData`. Trading time leaves out the nights and weekends.

    Returns:
        The counts of each kind, with a row at the start, at each time of an event and at any end that was given.

    Example:
        >>> setEvents(dict(buy=[0.4, 2.5], sell=[1.0]), start=0, end=3).original_data["buy"].tolist()
        [0.0, 1.0, 1.0, 2.0, 2.0]
    """
    if isinstance(times, Data) or (kinds := _times_by_kind(times)) is None:
        if start is not None or end is not None:
            raise InputError(
                "start and end go with event times. The window of counts runs from their first row to the last."
            )
        return setData(times, unit=unit, clock=clock)
    if not (indexes := [index for index in kinds.values() if len(index)]):
        raise DataError("There are no events.")
    index, owners = indexes[0].append(indexes[1:]), np.arange(len(kinds)).repeat([*map(len, kinds.values())])
    if index.dtype.kind == "O" and pd.to_numeric(index, errors="coerce").notna().all():
        index = pd.Index(pd.to_numeric(index))
    if (
        index.dtype.kind not in "fiumM"
        and (faulty := pd.to_datetime(index, errors="coerce", format="ISO8601", utc=True).isna()).any()
    ):
        raise DataError(f"Event times must be numbers or dates, not {index[faulty.argmax()]!r}.")
    events = in_time_order(Table(index, owners[:, None].astype(float), []), stepped=False)
    assert events.index is not None
    first = events.index[:1] if start is None else _as_time(start, events.index, "start")
    last = events.index[:0] if end is None else _as_time(end, events.index, "end")
    if not (rows := first.append([events.index, last])).is_monotonic_increasing:
        ends = " to ".join(time_text(events.index[row]) for row in (0, -1))
        raise DataError(f"The events run from {ends}, which is not between start and end.")
    counts = np.zeros((len(rows), len(kinds)))
    counts[1 + np.arange(len(index)), events.values[:, 0].astype(np.intp)] = 1
    (own,), unit = own_clocks([Table(rows, counts, [])], unit and unit_name(unit), clock_name(clock))
    block, ticks = Block(own, read_only(counts.cumsum(axis=0, out=counts)), tuple(kinds)), own.tick_array
    # Events at one time share a row, but one at the very start still follows the first row.
    is_kept = np.concatenate([[True], ticks[1:-1] != ticks[2:], [True]])
    return Counts((block if is_kept.all() else block.take(is_kept),), unit)


def _as_time(given: Moment, times: pd.Index, argument: str) -> pd.Index:
    if times.dtype.kind not in "mM":
        return pd.Index([given if isinstance(given, int | np.integer) else finite_number(given, argument)])
    try:
        if times.dtype.kind == "m":
            return pd.to_timedelta([given])
        dates = pd.to_datetime([given], format="ISO8601")
        return dates.tz_localize(times.tz) if dates.tz is None else dates.tz_convert(times.tz)
    except (TypeError, ValueError):
        raise InputError(f"{argument} must be a time like the events' {time_text(times[0])}, not {given!r}.") from None


def has_no_events(given: EventsLike) -> bool:
    kinds = None if isinstance(given, Data) else _times_by_kind(given)
    return kinds is not None and not any(map(len, kinds.values()))


def _times_by_kind(given: Any) -> dict[str, pd.Index] | None:
    """The times of each kind of event, or None for counts that are indexed by time."""
    if isinstance(given, pd.Series) and not _is_numbered(given):
        if given.dtype.kind in "biuf":
            return None
        given = given.to_frame()
    if isinstance(given, pd.DataFrame):
        return _from_table(given)
    if isinstance(given, list | tuple) and len(given) and np.ndim(given[0]):
        given = {f"N{k + 1}": times for k, times in enumerate(given)}
    kinds = given if isinstance(given, Mapping) else {"N1": given}
    if any(isinstance(own, pd.Series) and not _is_numbered(own) for own in kinds.values()):
        return None
    if not kinds or any(np.ndim(own) != 1 for own in kinds.values()):
        raise DataError("Events must be given as a vector of times, a list or dict of such vectors, or a table.")
    return {str(kind): pd.Index(times) for kind, times in kinds.items()}


def _is_numbered(table: pd.Series | pd.DataFrame) -> bool:
    """Whether the index holds row numbers, or what a filter has left of them, and not the times."""
    if table.index.name is not None or table.index.dtype.kind not in "iu":
        return False
    first = table if table.ndim == 1 else table.iloc[:, 0] if table.shape[1] else pd.Series([], dtype=float)
    is_timed = first.dtype.kind in "mM" or (first.dtype.kind == "f" and (first.dropna() % 1).any())
    return isinstance(table.index, pd.RangeIndex) or bool(is_timed)


def _from_table(table: pd.DataFrame) -> dict[str, pd.Index] | None:
    if _is_numbered(table) and table.shape[1]:
        if table.shape[1] > 2:
            raise DataError(f"Of {quoted(table.columns)}, make time the index, or keep only the time and the kind.")
        table = table.set_index(table.columns[0]).astype(object)
    if not table.shape[1]:
        return {"N1": table.index}
    if table.shape[1] > 1 or table.dtypes.iloc[0].kind in "biuf":
        return None
    codes, kinds = pd.factorize(table.iloc[:, 0].astype(object), sort=True)
    if (codes < 0).any():
        raise DataError(f"The event at {time_text(table.index[codes.argmin()])} has no '{table.columns[0]}'.")
    return {str(kind): table.index[codes == code] for code, kind in enumerate(kinds)}


def windowed(data: Data, grid: Clock) -> Counts:
    """The data from the start of a grid to its end. The first and last rows hold as far as those."""
    rows = held_rows(data)
    times, margin = rows.clock.times, slack(grid)
    changes = times[1:][(rows.values[1:] != rows.values[:-1]).any(axis=1)]
    if len(changes) and (changes[0] < grid.start - margin or changes[-1] > grid.end + margin):
        raise DataError(
            f"The data change from time {changes[0]:.15g} to {changes[-1]:.15g}, but the sampling runs from "
            f"{grid.start:.15g} to {grid.end:.15g}. Give it the Initial and Terminal of the time that was watched."
        )
    inside = np.flatnonzero((times >= grid.start - margin) & (times < grid.end - margin))
    kept = np.concatenate([[0], inside[inside > 0], [len(times) - 1]])
    if rows.clock.calendar:
        clock = _between_dates(rows.clock, kept[1:-1], grid)
    else:
        clock = Clock(
            read_only(np.concatenate([[grid.start], times[kept[1:-1]].clip(grid.start, grid.end), [grid.end]]))
        )
    return Counts(
        (Block(clock, read_only(rows.values[kept]), rows.names),), data.unit, covariates=data.covariates, grid=grid
    )


def _between_dates(clock: Clock, rows: Rows, grid: Clock) -> Clock:
    ends = np.rint((np.array([grid.start, grid.end]) - clock.start) * clock.per).astype(np.int64) + clock.ticks[0]
    ticks = np.concatenate([ends[:1], clock.tick_array[rows].clip(*ends), ends[1:]])
    outer = dates_at(clock, ends)
    return replace(clock, ticks=read_only(ticks), dates=outer[:1].append([clock.labels[rows], outer[1:]]))


def dates_at(clock: Clock, ticks: NDArray[np.int64]) -> pd.Index:
    """The dates of any ticks of a calendar or trading clock, each counted on from the row before it."""
    rows = (clock.tick_array.searchsorted(ticks, "right") - 1).clip(min=0)
    dates, rest = clock.labels[rows], ticks - clock.tick_array[rows]
    return dates + pd.to_timedelta(rest, clock.trading.resolution if clock.trading else dates.unit)


def even_grid(clock: Clock, steps: int) -> Clock:
    """Equal steps from the first row of a clock to its last."""
    if not clock.calendar:
        return Clock(range(steps + 1), clock.start, (clock.end - clock.start) / steps, stated_end=clock.end)
    first, last = int(clock.ticks[0]), int(clock.ticks[-1])
    ticks = np.unique(first + np.array([(last - first) * k // steps for k in range(steps + 1)]))
    return replace(clock, ticks=read_only(ticks), dates=dates_at(clock, ticks))
