"""The times of a run of rows, kept in the form that loses no precision."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.observations.trading import ClockName, TradingTime

Rows = slice | NDArray[Any]


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def rounding(times: NDArray[Any]) -> float:
    """How far apart two of these sorted times can be through rounding alone. Whole numbers are exact."""
    if times.dtype.kind != "f" or len(times) < 2:
        return 0
    first, last = float(times[0]), float(times[-1])
    return 4 * float(np.spacing(max(abs(first), abs(last)))) + 1e-9 * (last - first) / len(times)


@dataclass(frozen=True, eq=False)
class Clock:
    """Sorted times, `origin + ticks * step / per`.

    The ticks are row numbers (a `range` until rows go missing, so a regular grid costs nothing), timestamps as whole
    numbers, or the times themselves.
    """

    ticks: range | NDArray[Any]
    origin: float = 0.0
    step: float = 1.0
    per: float = 1.0
    #: The rows' dates, if they had any.
    dates: pd.Index | None = None
    #: Whether the ticks count those dates, and not rows.
    calendar: bool = False
    #: The last time as the user wrote it, which the product of a count and a step may miss by rounding.
    stated_end: float | None = None
    #: The market's hours, if the dates are counted in those alone.
    trading: TradingTime | None = None

    def __len__(self) -> int:
        return len(self.ticks)

    @property
    def tick_array(self) -> NDArray[Any]:
        ticks = self.ticks
        return np.arange(ticks.start, ticks.stop, ticks.step) if isinstance(ticks, range) else ticks

    @property
    def start(self) -> float:
        return self.time_at(0)

    @property
    def end(self) -> float:
        return self.time_at(-1) if self.stated_end is None else self.stated_end

    @property
    def span(self) -> float:
        return self.end - self.start

    @property
    def _ticks_are_times(self) -> bool:
        return (self.origin, self.step, self.per) == (0, 1, 1)

    def time_at(self, row: int) -> float:
        return float(self.origin + self.ticks[row] * self.step / self.per)

    @cached_property
    def times(self) -> Array:
        if self._ticks_are_times:
            return read_only(np.asarray(self.tick_array, dtype=float))
        times = self.tick_array * self.step
        times /= self.per
        times += self.origin
        if self.stated_end is not None:
            times[-1] = self.stated_end
        return read_only(times)

    @cached_property
    def steps(self) -> float | Array:
        """The common step if the times are regular within rounding, and otherwise each step."""
        if isinstance(self.ticks, range):
            return self.ticks.step * self.step / self.per
        gaps = np.diff(self.ticks)
        if len(gaps) and gaps.min() > 0 and np.ptp(gaps) <= rounding(self.ticks):
            return float((self.ticks[-1] - self.ticks[0]) / len(gaps) * self.step / self.per)
        return read_only(gaps * self.step / self.per)

    @property
    def regular(self) -> bool:
        return isinstance(self.steps, float)

    @property
    def name(self) -> ClockName | None:
        """The value of `clock=` that counts these dates as they are counted here."""
        return None if not self.calendar else "trading" if self.trading else "calendar"

    def unit_text(self, unit: str | None) -> str | None:
        return f"trading {unit}" if self.trading else unit

    @property
    def index(self) -> pd.Index:
        """The times as a Series shows them: dates where time is the calendar's."""
        if self.calendar:
            return self.dates
        # Whole numbers stay whole: a count of nanoseconds has more digits than a float.
        return pd.Index(
            self.ticks if self._ticks_are_times and not isinstance(self.ticks, range) else self.times, copy=False
        )

    @property
    def labels(self) -> pd.Index:
        """What a reader knows the rows by: dates wherever there were any."""
        return self.index if self.dates is None else self.dates

    def take(self, rows: Rows) -> Clock:
        ticks = self.ticks[rows] if isinstance(rows, slice) else self.tick_array[rows]
        return replace(self, ticks=ticks, dates=None if self.dates is None else self.dates[rows], stated_end=None)
