"""The data object."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Hashable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.display.series import draw_series
from pyuima.display.subjects import draw_subjects
from pyuima.errors import DataError, quoted
from pyuima.inputs import Drawn, Panels, SeriesLike
from pyuima.observations.block import Block
from pyuima.observations.clock import Clock, rounding
from pyuima.observations.panel import Panel
from pyuima.observations.path import ObservedPath, shared_observations
from pyuima.observations.printing import data_text, original_extent, panel_text
from pyuima.observations.sampling import Sampling
from pyuima.observations.subjects import Subjects
from pyuima.rlang.arguments import r_function
from pyuima.rlang.generics import get_zoo_data, plot


@dataclass(frozen=True, eq=False, repr=False)
class Data:
    """Observed or simulated series, each sorted by time; made by `setData`."""

    #: The series in order. Neighbours that share their times may share a block.
    blocks: tuple[Block, ...]
    #: The calendar unit of time, or None for plain numbers.
    unit: str | None = None
    #: A private copy of what `setData` was given.
    source: SeriesLike | None = None
    #: The data that these were read off by `subsampling`.
    whole: Data | None = None
    #: Whether the rows came with no times, and are merely numbered.
    untimed: bool = False
    #: Whether these are the very steps of Euler's scheme, as `simulate` made them, which have no bias from the step.
    is_euler: bool = False
    #: Those of a panel, whose blocks are timed on their common axis. None for one path.
    subjects: Subjects | None = None
    #: The columns that `setYuima` set aside for a model's covariates, or that a model does not use.
    covariates: tuple[Block, ...] = ()
    #: The times of the rows before missing values were dropped, if any were. A filter estimates the states at all.
    all_rows: tuple[Clock, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for block in self.blocks for name in block.names)

    @property
    def columns(self) -> list[Block]:
        """A block for each series."""
        return [column for block in self.blocks for column in block.columns()]

    @property
    def zoo_data(self) -> list[pd.Series]:
        return [series for block in self.blocks for series in block.series(self._index(block.clock))]

    def _index(self, clock: Clock) -> pd.Index:
        return clock.index if self.subjects is None else self.subjects.index(clock.times)

    @property
    def original_data(self) -> SeriesLike:
        """A copy of what `setData` was given, or of the simulated path, before any `subsampling`.

        A simulated path is a Series, or a DataFrame if it has several.
        """
        if self.whole is not None:
            return self.whole.original_data
        if self.source is not None:
            return deepcopy(self.source)
        series = self.zoo_data
        if len(self.blocks) > 1:
            return series
        return series[0] if len(series) == 1 else pd.concat(series, axis="columns")

    @cached_property
    def observations(self) -> ObservedPath:
        """The values at the times that all series share. Repeated times and values that are not finite are refused."""
        path = shared_observations(self.blocks, self.unit)
        if self.subjects is None:
            return path
        return Panel(path.clock, path.values, path.names, path.unit, subjects=self.subjects)

    @property
    def openings(self) -> Clock:
        """The time of the first row, or of each subject's, even if its values are missing."""
        if self.subjects is not None:
            return self.subjects.axis.take(self.subjects.bounds[:-1])
        return min((*(block.clock for block in self.blocks), *self.all_rows), key=lambda own: own.start).take(slice(1))

    def require_one_path(self, verb: str) -> None:
        if self.subjects is not None:
            raise DataError(f"{verb} needs one path, but the data are a panel. Take one by data.subject(label).")

    def subject(self, label: Hashable) -> Data:
        """One subject of a panel, at its own times."""
        if (subjects := self.subjects) is None:
            raise DataError("These data are one path, so they have no subjects. See setPanel.")
        position = subjects.position(label)

        def own(block: Block) -> Block:
            part = block.take(subjects.rows_of(position, block.clock.times))
            return replace(part, clock=subjects.own_clock(part.clock.times))

        blocks, covariates = (tuple(map(own, part)) for part in (self.blocks, self.covariates))
        if missing := [block.names[0] for block in blocks if not len(block.values)]:
            raise DataError(f"Subject {label} has no value of {quoted(missing)}.")
        rows = subjects.own.take(slice(*subjects.bounds[position : position + 2]))
        return Data(blocks, self.unit, covariates=covariates, all_rows=(rows,) * (len(rows) > len(blocks[0].values)))

    def of_subjects(self, positions: NDArray[np.intp], labels: pd.Index) -> Data:
        """The panel of these subjects, which may repeat, under these labels."""
        assert self.subjects is not None
        axis, (subjects, rows) = self.subjects.axis, self.subjects.taken(positions, labels)

        def taken(block: Block) -> Block:
            places = np.full(len(axis), -1)
            places[axis.times.searchsorted(block.clock.times)] = np.arange(len(block.values))
            own = places[rows]
            clock = subjects.axis if (own >= 0).all() else subjects.axis.take(own >= 0)
            return Block(clock, block.values[own[own >= 0]], block.names)

        blocks, covariates = (tuple(map(taken, part)) for part in (self.blocks, self.covariates))
        return replace(self, blocks=blocks, covariates=covariates, subjects=subjects)

    def with_covariates(self, names: Collection[str]) -> Data:
        """The data with the series of these names set aside."""
        if not any(name in names for name in self.names):
            return self
        if all(name in names for name in self.names):
            raise DataError(f"The data hold only the covariates {quoted(self.names)}, and no series to fit.")
        aside = [column for column in self.columns if column.names[0] in names]
        kept = [block.select([name for name in block.names if name not in names]) for block in self.blocks]
        return replace(self, blocks=tuple(own for own in kept if own.names), covariates=(*self.covariates, *aside))

    @property
    def sampling(self) -> Sampling:
        """The times of the series: one grid if they are synchronous, and otherwise one for each."""
        if len(self.blocks) == 1:
            return Sampling((self.blocks[0].clock,))
        return Sampling(tuple(block.clock for block in self.blocks for _ in block.names))

    def rows(self, start: int | None = None, stop: int | None = None) -> Data:
        """Rows `start` to `stop`, as a slice counts them, of the times that all series share."""
        self.require_one_path("A window of rows")
        shared = self.blocks[0] if len(self.blocks) == 1 else self.observations
        kept = shared.take(slice(start, stop))
        if not len(kept.values):
            raise DataError(f"There are no rows from {start} to {stop}: the data have {len(shared.values)}.")
        opening = (self.openings,) if self.all_rows and not start else ()
        return Data((kept,), self.unit, is_euler=self.is_euler, covariates=self.covariates, all_rows=opening)

    def named(self, names: Iterable[str]) -> Data:
        left = iter(names)
        return replace(self, blocks=tuple(replace(b, names=tuple(islice(left, len(b.names)))) for b in self.blocks))

    def for_states(self, states: Sequence[str]) -> Data:
        """The series in the order of a model's states: each to the state whose name it bears, the others in turn."""
        names = tuple(name for _, name in sorted(zip(positions_of(states, self.names), self.names, strict=True)))
        if names == self.names:
            return self
        if len(self.blocks) == 1:
            return replace(self, blocks=(self.blocks[0].select(names),))
        return replace(self, blocks=tuple(self.columns[self.names.index(name)] for name in names))

    def timed_by(self, sampling: Sampling) -> Data:
        """The data at a sampling's times, if they have none. Times of their own must have the sampling's steps."""
        if sampling.pending or (self.blocks[0].clock,) == sampling.clocks:
            return self
        blocks = self.blocks if len(sampling.clocks) == 1 else self.columns
        pairs = list(zip(blocks, cycle(sampling.clocks)))
        if self.untimed:
            count = 1 + max(block.clock.end for block in blocks) - (first := min(block.clock.start for block in blocks))
            timed = (
                _on_grid(block, grid, first, count if len(sampling.clocks) == 1 else None) for block, grid in pairs
            )
            return replace(self, blocks=tuple(timed), untimed=False, all_rows=())
        for block, grid in pairs:
            count = min(len(block.clock), len(grid)) - 1
            own, given = (np.broadcast_to(clock.steps, len(clock) - 1)[:count] for clock in (block.clock, grid))
            if (differ := ~np.isclose(own, given, rtol=1e-6, atol=0)).any() and not _lie_on(block.clock, grid):
                raise DataError(
                    f"'{block.names[0]}' has a step of {own[differ][0]:.7g} where the sampling has "
                    f"{given[differ][0]:.7g}. Leave the sampling out, or give setData the delta that is meant."
                )
        return self

    def __repr__(self) -> str:
        if self.subjects is not None:
            return panel_text(self.subjects, self.names, [block.names[0] for block in self.covariates], self.unit)
        original = self.whole or self
        return data_text(self.blocks, self.unit, original_extent(original.blocks, original.source))


def _on_grid(block: Block, grid: Clock, first: float, count: float | None) -> Block:
    """Rows numbered from `first` at the grid's times. Scripts often give `n` as the number of rows, one too many."""
    rows = block.clock.tick_array - int(first)
    count = count or rows[-1] + 1
    if len(grid) not in (count, count + 1):
        raise DataError(f"'{block.names[0]}' has {count:.0f} rows, but the sampling has {len(grid)} times (n + 1).")
    return replace(block, clock=grid if len(rows) == len(grid) else grid.take(rows))


def _lie_on(clock: Clock, grid: Clock) -> bool:
    """Whether a clock's times are some of a grid's, as they are once missing values are dropped."""
    slack = rounding(grid.times)
    return bool((grid.times.searchsorted(clock.times - slack) < grid.times.searchsorted(clock.times + slack)).all())


def positions_of(states: Sequence[str], names: Sequence[str]) -> list[int]:
    """The state that each series shows: the one whose name it bears, in either case, or else the first that is left."""
    if tuple(states) == tuple(names):
        return list(range(len(names)))
    found: dict[int, int] = {}
    for spelling in (str, str.casefold, lambda _: ""):
        for (column, name), (position, state) in itertools.product(enumerate(names), enumerate(states)):
            if spelling(name) == spelling(state) and column not in found and position not in found.values():
                found[column] = position
    return [found[column] for column in range(len(names))]


def default_names(count: int) -> tuple[str, ...]:
    return tuple(f"Series {k + 1}" for k in range(count))


@get_zoo_data.register(Data)
def _zoo_data(x: Data) -> list[pd.Series]:
    return x.zoo_data


@plot.register(Data)
@r_function()
def plot_data(x: Data, plot_type: str = "multiple", ax: Panels | None = None, **style: Any) -> Drawn:
    """Draw the series against time, or against their dates if they have any. See `draw_series` for the options."""
    if x.subjects is not None:
        return draw_subjects(x.zoo_data, ax, **style)
    series = [series for block in x.blocks for series in block.series(_plotted_times(block.clock))]
    return draw_series(series, f"t ({x.blocks[0].clock.unit_text(x.unit)})" if x.unit else "t", plot_type, ax, **style)


def _plotted_times(clock: Clock) -> pd.Index:
    return clock.dates if isinstance(clock.dates, pd.DatetimeIndex) else pd.Index(clock.times, copy=False)
