"""Event times as a likelihood reads them."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import DataError
from pyuima.families.points.model import PointProcess
from pyuima.families.points.recursion import Timeline
from pyuima.observations.block import Block
from pyuima.observations.clock import Clock
from pyuima.observations.data import Data
from pyuima.observations.observations import Observations

Rows = NDArray[np.intp]
#: The most events in data or in a simulation. Each takes about 100 bytes in a fit.
MOST_EVENTS = 5 * 10**7


class Jumps(NamedTuple):
    """The changes of one state, in order."""

    times: Array
    rows: Rows
    #: None if each is 1.
    sizes: Array | None


@dataclass(frozen=True, eq=False)
class History:
    """One realisation: the states from its first row to its last, each holding its value until the next row."""

    #: The model's time at the first row.
    origin: float
    #: Since the first row, which keeps the digits of a late clock.
    times: Array
    #: (row, state).
    values: Array
    #: The states for which a rise of k is k events.
    unit_counters: tuple[int, ...]
    #: (row, counter): the intensities just before each row, for a kernel that uses them.
    intensities: Array | None = None
    _jumps: dict[int, Jumps] = field(default_factory=dict)

    @property
    def span(self) -> float:
        return float(self.times[-1])

    def jumps(self, state: int) -> Jumps:
        if state not in self._jumps:
            changes = np.diff(self.values[:, state])
            rows = np.flatnonzero(changes != 0)
            if state in self.unit_counters and changes.max(initial=0) > 1:
                rows = rows.repeat(changes[rows].astype(np.intp))
            sizes = None if state in self.unit_counters else changes[rows]
            rows += 1
            self._jumps[state] = Jumps(self.times[rows], rows, sizes)
        return self._jumps[state]

    def rows_before(self, times: Array) -> Rows:
        """The row that holds just before each time."""
        return (self.times.searchsorted(times) - 1).clip(min=0)

    def variables(self, times: Array, rows: Rows, counters: int) -> list[Array]:
        """The values of a model's `row_symbols`."""
        intensities = [times] * counters if self.intensities is None else np.moveaxis(self.intensities[rows], -1, 0)
        return [self.origin + times, *np.moveaxis(self.values[rows], -1, 0), *intensities]

    def stretch(self, first: int, last: int) -> History:
        """From one row to another, as if nothing had come before."""
        times, rows = self.times[first : last + 1], slice(first, last + 1)
        return History(self.origin + times[0], times - times[0], self.values[rows], self.unit_counters)


class Targets:
    """Sorted times in a history at which an intensity is wanted, with what can be prepared for any parameters."""

    def __init__(self, history: History, times: Array) -> None:
        self.history, self.times, self._lines = history, times, dict[int, Timeline]()

    @classmethod
    def at_events(cls, history: History, state: int) -> Targets:
        """A counter's events, and then the end of the window."""
        return cls(history, np.append(history.jumps(state).times, history.span))

    def after(self, source: int) -> Timeline:
        if source not in self._lines:
            self._lines[source] = Timeline(self.history.jumps(source).times, self.times)
        return self._lines[source]


@dataclass(frozen=True, eq=False)
class Events(Observations):
    """The realisations of a point process: one, or one for each subject of a panel."""

    histories: tuple[History, ...]
    counters: tuple[int, ...]
    #: The rows of all the histories, with their clock and the series' names.
    rows: Block
    unit: str | None = None

    @classmethod
    def of(cls, model: PointProcess, data: Data) -> Events:
        rows, counters = held_rows(data), model.intensity.counters
        units = counters if model.intensity.has_unit_jumps else ()
        for state in units:
            _require_counts(rows, state, data)
        if (subjects := data.subjects) is None:
            return cls((_history(rows.clock, rows.values, units),), counters, rows, data.unit)
        firsts = np.flatnonzero(np.diff(subjects.owners(rows.clock.times), prepend=-1, append=-1))
        parts = [rows.take(slice(*ends)) for ends in itertools.pairwise(firsts)]
        return cls(tuple(_history(part.clock, part.values, units) for part in parts), counters, rows, data.unit)

    @cached_property
    def counts(self) -> list[int]:
        """The events of each counter."""
        return [sum(len(history.jumps(state).times) for history in self.histories) for state in self.counters]

    @property
    def n(self) -> int:
        return sum(self.counts)

    @cached_property
    def span(self) -> float:
        """The time for which the process was watched."""
        return sum(history.span for history in self.histories)

    @property
    def unit_text(self) -> str | None:
        return self.rows.clock.unit_text(self.unit)

    @property
    def ties(self) -> int:
        """The events that share their time with an earlier one of their kind."""
        series = (history.jumps(state).times for history in self.histories for state in self.counters)
        return sum(int(np.count_nonzero(times[1:] == times[:-1])) for times in series)

    def require_enough(self, parameters: int) -> None:
        if not all(self.counts):
            name = self.rows.names[self.counters[self.counts.index(0)]]
            raise DataError(f"There are no events in '{name}', so its intensity cannot be estimated.")
        if self.n <= parameters:
            raise DataError(f"There are too few events: {self.n}, for {parameters} parameter(s).")
        if not self.span:
            raise DataError(f"All {self.n} events are at one time, so they have no intensity.")

    def log_jacobian(self, other: Observations) -> float | None:
        def facts(events: Events) -> list[Array]:
            times = [history.jumps(state).times for history in events.histories for state in events.counters]
            return [np.array([history.span for history in events.histories]), *times]

        if not isinstance(other, Events) or len(own := facts(self)) != len(others := facts(other)):
            return None
        return 0.0 if all(map(np.array_equal, own, others)) else None

    def sample(self, state: int, size: int) -> Events:
        """About `size` events of this counter: a stretch from the middle of a long history, or several short ones."""
        histories, wanted = [], size
        for history in self.histories:
            rows = history.jumps(state).rows
            if (
                len(rows) > 2 * size
                and (part := history.stretch(rows[len(rows) // 2], rows[len(rows) // 2 + size])).span
            ):
                return replace(self, histories=(part,))
            histories.append(history)
            if (wanted := wanted - len(rows)) <= 0:
                break
        return self if len(histories) == len(self.histories) else replace(self, histories=tuple(histories))


def held_rows(data: Data) -> Block:
    """The data as one table. Series with times of their own hold their values until their next rows."""
    for block in data.blocks:
        block.require_finite()
    if len(data.blocks) == 1:
        return data.blocks[0]
    clocks = [block.clock for block in data.blocks]
    ticks, places = np.unique(np.concatenate([clock.tick_array for clock in clocks]), return_index=True)
    dates = None if clocks[0].dates is None else clocks[0].dates.append([own.dates for own in clocks[1:]])[places]
    values = [own.values[(own.clock.tick_array.searchsorted(ticks, "right") - 1).clip(min=0)] for own in data.blocks]
    return Block(replace(clocks[0], ticks=ticks, dates=dates, stated_end=None), np.hstack(values), data.names)


def elapsed(clock: Clock) -> Array:
    """The time since the first row. Whole ticks are subtracted first, which keeps nanoseconds apart."""
    ticks = clock.tick_array
    times = (ticks - ticks[0]).astype(float, copy=False)
    times *= clock.step / clock.per
    return times


def _history(clock: Clock, values: Array, unit_counters: tuple[int, ...]) -> History:
    return History(clock.start, elapsed(clock), values, unit_counters)


def _require_counts(rows: Block, state: int, data: Data) -> None:
    changes = np.diff(rows.values[:, state])
    if (subjects := data.subjects) is not None:
        changes[np.diff(subjects.owners(rows.clock.times)) > 0] = 0
    if (faulty := changes != np.rint(changes).clip(min=0)).any():
        row = int(faulty.argmax())
        raise DataError(
            f"'{rows.names[state]}' must count events, but it changes by {changes[row]:g} at time "
            f"{rows.time_text(row + 1)}. If these are the events' times, give them to DataPPR."
        )
    if changes.sum() > MOST_EVENTS:
        raise DataError(f"'{rows.names[state]}' counts {changes.sum():.3g} events, and the limit is {MOST_EVENTS:.0e}.")
