"""The data of a model with hidden states: one row for each time at which any series was read."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import DataError
from pyuima.model.hidden import HiddenModel
from pyuima.observations.block import Block
from pyuima.observations.clock import Clock, read_only, rounding
from pyuima.observations.data import Data
from pyuima.observations.observations import Observations
from pyuima.observations.panel import Panel
from pyuima.observations.path import ObservedPath, require_distinct_times
from pyuima.observations.subjects import Subjects


@dataclass(frozen=True, eq=False, repr=False)
class ReadingTable(Block, Observations):
    """`values` has NaN where a reading is missing."""

    unit: str | None = None
    #: Whether the likelihood is conditional on the first row.
    is_first_given: bool = False
    #: Those of a panel. The filter starts afresh with each.
    subjects: Subjects | None = None

    @classmethod
    def of(cls, model: HiddenModel, data: Data, with_gaps: bool = False) -> "ReadingTable":
        """`with_gaps` keeps the rows in which every reading is missing."""
        blocks = list(data.blocks)
        if len(data.names) > len(model.columns):
            columns = [column for block in blocks for column in block.columns()]
            blocks = [columns[j] for j in model.columns]
        for block in blocks:
            block.require_finite()
            require_distinct_times(block)
        unread = [*data.all_rows] * with_gaps + ([data.openings] if model.states_start else [])
        clock = _merged([block.clock for block in blocks] + unread)
        values = np.hstack([_on_clock(block, clock) for block in blocks])
        names = sum((block.names for block in blocks), ())
        return cls(clock, read_only(values), names, data.unit, bool(model.observed or model.diffuse), data.subjects)

    @cached_property
    def steps(self) -> Array:
        """The time since the row before, and NaN at each subject's first."""
        steps = np.append(np.nan, np.broadcast_to(self.clock.steps, len(self.values) - 1))
        return steps if self.subjects is None else np.where(np.diff(self.owners, prepend=-1), np.nan, steps)

    @cached_property
    def owners(self) -> NDArray[np.intp]:
        """The subject of each row."""
        return self.subjects.owners(self.clock.times) if self.subjects else np.zeros(len(self.values), np.intp)

    @cached_property
    def usual_step(self) -> float:
        steps = self.clock.steps
        return steps if isinstance(steps, float) else float(np.median(steps)) if len(steps) else 1.0

    @cached_property
    def is_read(self) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.values).all(axis=1))

    @property
    def index(self) -> pd.Index:
        return self.clock.labels if self.subjects is None else self.subjects.index(self.clock.times)

    @property
    def path(self) -> ObservedPath:
        parts = self.clock, self.values, self.names, self.unit
        return ObservedPath(*parts) if self.subjects is None else Panel(*parts, subjects=self.subjects)

    def time_text(self, row: int) -> str:
        return self.path.time_text(row)

    @property
    def unit_text(self) -> str | None:
        return self.clock.unit_text(self.unit)

    @cached_property
    def n(self) -> int:
        return int(self.is_read.sum()) - self.is_first_given * int(np.isnan(self.steps).sum())

    def require_enough(self, parameters: int) -> None:
        if self.n < 2 or np.count_nonzero(~np.isnan(self.values)) <= parameters + self.is_first_given:
            raise DataError(f"There are too few observations: {len(self.values)}, for {parameters} parameter(s).")
        for name, values in zip(self.names, self.values.T, strict=True):
            if np.nanmin(values) == np.nanmax(values):
                raise DataError(f"The series '{name}' is constant, at {np.nanmin(values):g}: there is no noise to fit.")

    def log_jacobian(self, other: Observations) -> float | None:
        own, other = self.take(self.is_read), other.take(other.is_read) if isinstance(other, ReadingTable) else other
        if isinstance(other, Block) and np.array_equal(own.values, other.values, equal_nan=True):
            return 0.0
        return own.path.log_jacobian(other)

    def without_gaps_in(self, count: int) -> "ReadingTable":
        """The rows that hold the first `count` series, for a filter that needs its observed states at every row."""
        if (is_whole := ~np.isnan(self.values[:, :count]).any(axis=1)).all():
            return self
        if (is_lost := self.is_read & ~is_whole).any():
            raise DataError(
                f"An observed state is missing at time {self.time_text(int(is_lost.argmax()))}, where another series "
                "is not. Only a linear model takes that. Drop such rows, or give the state an observation with noise."
            )
        return self.take(np.flatnonzero(is_whole))

    def followed_by(self, leads: Array, values: Array) -> "ReadingTable":
        """The table with more rows, at these times after its end."""
        clock = Clock(np.append(self.clock.times, self.clock.end + leads))
        return replace(self, clock=clock, values=np.vstack([self.values, values]))


def _merged(clocks: list[Clock]) -> Clock:
    """The times of all the clocks."""
    if all(clock is clocks[0] for clock in clocks):
        return clocks[0]
    times, rows = np.unique(np.concatenate([clock.times for clock in clocks]), return_index=True)
    rows = rows[np.diff(times, prepend=-np.inf) > rounding(times)]
    if len(longest := max(clocks, key=len)) == len(rows):
        return longest
    dates = [clock.dates for clock in clocks if clock.dates is not None]
    labels = dates[0].append(dates[1:])[rows] if len(dates) == len(clocks) else None
    if len({(clock.origin, clock.step, clock.per) for clock in clocks}) > 1:
        return Clock(np.concatenate([clock.times for clock in clocks])[rows], dates=labels)
    ticks = np.concatenate([clock.tick_array for clock in clocks])[rows]
    return replace(longest, ticks=ticks, dates=labels, stated_end=None)


def _on_clock(block: Block, clock: Clock) -> Array:
    if block.clock is clock:
        return block.values
    values = np.full((len(clock), len(block.names)), np.nan)
    values[clock.times.searchsorted(block.clock.times - rounding(clock.times))] = block.values
    return values
