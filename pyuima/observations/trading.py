"""Trading time: the clock that stands still over nights, weekends and holidays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.errors import choose
from pyuima.observations.units import TICKS_IN_A_SECOND, ticks_in

ClockName = Literal["calendar", "trading"]
Ticks = NDArray[np.int64]

TRADING_DAYS_IN = {"days": 1, "weeks": 5, "months": 21, "quarters": 63, "years": 252}
#: So many missing weekdays in a row are holidays. More are a gap in the data.
MOST_HOLIDAYS = 2
#: The open days from Monday on. A weekend may come a day early, or a day late on the clock of a far time zone.
_WEEKS = ("1111100", "1111001", "0111110")
#: The share of days that may fall on a weekend, as a special session does.
_STRAY_DAYS = 0.02
_MINUTES = 1440
_MONDAY = np.datetime64("1970-01-05")


def clock_name(clock: str | None) -> ClockName | None:
    names: dict[str, ClockName] = {"calendar": "calendar", "trading": "trading"}
    return None if clock is None else choose(names, clock, "clock")


@dataclass(frozen=True)
class TradingTime:
    """When a market is open. Times are ticks of the wall clock, in one of pandas' resolutions."""

    resolution: str
    week: str
    #: What is added to a time so that each day's session lies within its date.
    shift: int
    #: The usual first and last shifted time of day.
    opens: int
    closes: int
    #: The usual time from one row to the next, which is also what a night counts for.
    step: int

    @property
    def day(self) -> int:
        """The length of a trading day."""
        return self.closes - self.opens + self.step

    @property
    def is_daily(self) -> bool:
        return self.opens == self.closes

    def ticks_in(self, unit: str) -> float:
        """A day is one session and a year has 252. Hours and less are what they are anywhere."""
        return TRADING_DAYS_IN[unit] * self.day if unit in TRADING_DAYS_IN else ticks_in(unit, self.resolution)

    def seconds_in(self, unit: str) -> float:
        return self.ticks_in(unit) / TICKS_IN_A_SECOND[self.resolution]

    def sessions(self, dates: pd.DatetimeIndex) -> NDArray[np.datetime64]:
        """The trading day to which each date belongs."""
        return self._days(dates)[0]

    def is_open(self, dates: pd.DatetimeIndex) -> NDArray[np.bool_]:
        days, times = self._days(dates)
        return np.is_busday(days, self.week) & (self.is_daily | ((self.opens <= times) & (times <= self.closes)))

    def of_rows(self, dates: pd.DatetimeIndex) -> Ticks:
        """The time from the first of these sorted rows to each. A few weekdays without a row are holidays."""
        days, ticks = self.sessions(dates), dates.as_unit(self.resolution).asi8
        gaps = np.diff(ticks, prepend=ticks[0])
        firsts = np.flatnonzero(days[1:] != days[:-1]) + 1
        missing = np.busday_count(days[firsts - 1] + 1, days[firsts], self.week)
        gaps[firsts] = self.step + np.where(missing > MOST_HOLIDAYS, missing * self.day, 0)
        return np.cumsum(gaps)

    def scheduled(self, dates: pd.DatetimeIndex) -> Ticks:
        """The trading time since 1970 if there are no holidays. While the market is shut it stays at the last close."""
        days, times = self._days(dates)
        open_days = np.busday_offset(days, 0, "backward", self.week)
        within = np.where(open_days == days, times.clip(self.opens, self.closes), self.closes) - self.opens
        return np.busday_count(_MONDAY, open_days, self.week) * self.day + within

    def dates_after(self, last: pd.DatetimeIndex, elapsed: Ticks) -> pd.DatetimeIndex:
        """The dates at which so much trading time has passed since `last`, if there are no holidays."""
        count, within = np.divmod(self.scheduled(last) + elapsed, self.day)
        days = np.busday_offset(_MONDAY, count, weekmask=self.week)
        wall = pd.DatetimeIndex(days + (within + self.opens - self.shift).astype(f"timedelta64[{self.resolution}]"))
        return wall.tz_localize(last.tz, ambiguous=np.zeros(len(wall), bool), nonexistent="shift_forward")

    def _days(self, dates: pd.DatetimeIndex) -> tuple[NDArray[np.datetime64], Ticks]:
        days, times = np.divmod(_wall(dates, self.resolution) + self.shift, _day(self.resolution))
        return days.astype("datetime64[D]"), times


def trading_time(dates: pd.DatetimeIndex, insist: bool) -> TradingTime | None:
    """The market hours that these sorted dates show: daily rows that skip weekends, or weekdays' sessions.

    With `insist`, any dates are given some.
    """
    if len(dates) < 2 or dates[0].date() == dates[-1].date():
        return None
    resolution = "ns" if dates.unit == "ns" else "us"
    day, wall = _day(resolution), _wall(dates, resolution)
    gaps = np.diff(wall)
    step = int(np.quantile(gaps[gaps > 0], 0.5, method="lower"))
    daily = step > day * 3 // 4
    night = None if daily else _night(wall, day, step)
    # Without nights, as for currencies, the day begins at the hour at which the week does.
    turn = 0 if daily else int(wall[gaps.argmax() + 1] - step // 2) if night is None else night
    shift = (day // 2 - turn) % day - day // 2
    days, times = np.divmod(wall + shift, day)
    firsts = np.flatnonzero(np.diff(days, prepend=days[0] - 1))
    sessions = days[firsts].astype("datetime64[D]")
    week = max(_WEEKS, key=lambda week: np.is_busday(sessions, week).sum())
    if not insist:
        weekdays = np.busday_count(sessions[:-1], sessions[1:], week)
        skips_weekends = (np.diff(sessions).astype(int) > weekdays + 1).any()
        if np.mean(~np.is_busday(sessions, week)) > _STRAY_DAYS or not len(weekdays):
            return None
        if night is None and not (skips_weekends and np.quantile(weekdays, 0.5, method="lower") == 1):
            return None
    opens = int(np.quantile(times[firsts], 0.5, method="lower"))
    closes = int(np.quantile(times[firsts - 1], 0.5, method="higher"))
    if daily or closes <= opens:
        return TradingTime(resolution, week, shift, opens, opens, day)
    return TradingTime(resolution, week, shift, opens, closes, step)


def _night(wall: Ticks, day: int, step: int) -> int | None:
    """The middle of the longest time of day without a row, if that is longer than a step or chance would leave it."""
    minute = day // _MINUTES
    busy = np.flatnonzero(np.bincount(wall % day // minute))
    pauses = np.diff(busy, append=busy[0] + _MINUTES)
    pause = int(pauses.max())
    chance = len(wall) * (1 - pause / _MINUTES) ** (len(wall) - 1)
    if pause * minute <= max(2 * step, 30 * minute) or chance > 1e-3:
        return None
    return (int(busy[pauses.argmax()]) + pause // 2) * minute


def _day(resolution: str) -> int:
    return int(ticks_in("days", resolution))


def _wall(dates: pd.DatetimeIndex, resolution: str) -> Ticks:
    return dates.tz_localize(None).as_unit(resolution).asi8
