"""The times after a fit's data: from a count of rows, a horizon, times, dates or held-out observations."""

import datetime
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import DataError, InputError
from pyuima.inputs import Numbers
from pyuima.observations.clock import Clock
from pyuima.observations.data import Data
from pyuima.observations.intake import setData
from pyuima.observations.path import ObservedPath
from pyuima.observations.trading import trading_time
from pyuima.observations.units import SECONDS_IN, are_whole_days, time_text
from pyuima.rlang.arguments import as_count
from pyuima.rlang.finite import finite_number

#: Numbers on the data's own clock, or dates.
Times = Numbers | str | datetime.date | Sequence[str | datetime.date] | pd.Index
#: The most rows of a forecast.
MOST_ROWS = 10**5
#: The last dates, from which the rhythm of those to come is read.
RECENT_ROWS = 250
DAYS_IN_A_MONTH = SECONDS_IN["months"] / SECONDS_IN["days"]


class Future(NamedTuple):
    #: The time from the last observation to each row: positive and increasing.
    leads: Array
    #: Dates, if the data have any, and otherwise times.
    index: pd.Index
    #: Held-out values, as an array (row, series).
    observed: Array | None = None


def rows_ahead(past: ObservedPath, count: Any) -> Future:
    """The next rows, in the rhythm of the data."""
    if (count := as_count(count, "n_ahead")) > MOST_ROWS:
        raise InputError(f"A forecast has at most {MOST_ROWS} rows, not {count}. Give the times that you want.")
    leads = past.mean_step * np.arange(1, count + 1)
    if not _is_dated(past):
        return Future(leads, pd.Index(past.clock.end + leads, name="time"))
    trading, step = past.clock.trading, float(np.quantile(past.steps, 0.5, method="lower"))
    if trading and (gap := round(step * trading.ticks_in(str(past.unit)))) <= trading.day:
        rows = np.arange(1, count + 1)
        return Future(step * rows, trading.dates_after(past.index[-1:], gap * rows).rename("date"))
    dates = _next_dates(past.index, periods=count + 1)[:count]
    return Future(_calendar_leads(past, dates) if past.clock.calendar else leads, dates)


def up_to(past: ObservedPath, horizon: Any) -> Future:
    """The rows within a length of time. Where any moment may have a row, the last is at the horizon itself."""
    length = finite_number(horizon, "horizon", positive=True)
    count = math.ceil(min(length / past.mean_step, 1e15) * (1 - 1e-9))
    if not _is_dated(past):
        count = min(count, 1000)
        return at_times(past, past.clock.end + np.linspace(0, length, count + 1)[1:])
    rows = rows_ahead(past, count + count // 4 + 5)
    if past.clock.name == "calendar" and isinstance(_rhythm(past.index), pd.Timedelta):
        end = past.index[-1] + pd.Timedelta(seconds=length * SECONDS_IN[str(past.unit)])
        before = rows.index[rows.leads < length - past.mean_step / 10]
        return _at_dates(past, before.append(pd.DatetimeIndex([end], name="date")))
    # Ten years of months may be half a day longer than ten mean years.
    kept = max(1, int(rows.leads.searchsorted(length + past.mean_step / 10)))
    return Future(rows.leads[:kept], rows.index[:kept])


def at_times(past: ObservedPath, given: Any, reaches_back: bool = False) -> Future:
    """Numbers on the data's own clock, or dates. They must follow the data, unless the model `reaches_back`."""
    index = pd.Index(given if np.ndim(given) else [given]).unique()
    if index.empty or index.hasnans:
        raise InputError(f"times must hold numbers or dates, not {given!r:.80}.")
    if index.dtype.kind in "fiu":
        index = index.astype(float).sort_values().rename("time")
        future = Future(index.to_numpy() - past.clock.end, index)
    else:
        future = (_around_dates if reaches_back else _at_dates)(past, _as_dates(past, index).sort_values())
    if not ((reaches_back or future.leads[0] > 0) and np.isfinite(future.leads).all()):
        last = past.time_text(-1) if index.dtype.kind != "f" else f"time {past.clock.end:.15g}"
        raise InputError(f"times must be finite and come after the last observation, at {last}. Or give a horizon.")
    return future


def held_out(past: ObservedPath, newdata: Any) -> Future:
    """The rows of `newdata` that follow the data. Values without times are one step apart, after any fitted ones."""
    given = newdata.require_data() if hasattr(newdata, "require_data") else newdata
    is_stepped = _is_dated(past) and not past.clock.calendar and not isinstance(given, Data)
    data = setData(given, delta=1 if is_stepped else None, clock=None if isinstance(given, Data) else "calendar")
    data.require_one_path("newdata")
    new = data.blocks[0] if len(data.blocks) == 1 else data.observations
    if len(new.names) != len(past.names) and not {*past.names} <= {*new.names}:
        raise DataError(f"newdata has {len(new.names)} series, but the fit has {len(past.names)}.")
    values = new.values[:, [new.names.index(n) for n in past.names]] if {*past.names} <= {*new.names} else new.values
    is_whole = np.array_equal(values[: past.n + 1], past.values)
    if _is_dated(past) and isinstance(new.clock.labels, pd.DatetimeIndex):
        dates = _as_dates(past, new.clock.labels)
        follows = np.asarray(dates > past.index[-1])
        future = Future(_observed_leads(past, new.clock, dates, follows), dates, values)
    elif not (is_whole and data.untimed) and (
        isinstance(given, Data) or (isinstance(given, pd.Series | pd.DataFrame) and holds_times(past, given.index))
    ):
        future = Future(new.clock.times - past.clock.end, pd.Index(new.clock.times, name="time"), values)
        follows = future.leads > 1e-6 * past.mean_step
    else:
        ticks = new.clock.tick_array
        rows = ticks - (ticks[past.n] + 1 if is_whole else ticks[0])
        future, follows = rows_ahead(past, max(rows[-1] + 1, 1)), rows >= 0
        future = Future(future.leads[rows.clip(min=0)], future.index[rows.clip(min=0)], values)
    if not follows.any():
        raise DataError(
            f"newdata has no row after the last observation, at {past.time_text(-1)}. "
            "Give an array if its rows are the next steps."
        )
    if not np.diff(future.leads[follows]).all():
        raise DataError("newdata has a repeated time. Keep one row for each time.")
    return Future(future.leads[follows], future.index[follows], values[follows])


def _row_length(past: ObservedPath) -> float:
    """The `delta` of data whose rows are steps, some of which may be missing."""
    return float(np.min(past.steps))


def _observed_leads(past: ObservedPath, clock: Clock, dates: pd.DatetimeIndex, follows: NDArray[np.bool_]) -> Array:
    """The leads of held-out dates, which are counted as the data's were: their holidays are known."""
    if trading := past.clock.trading:
        leads = np.zeros(len(dates))
        leads[follows] = trading.of_rows(past.index[-1:].append(dates[follows]))[1:]
        return leads / trading.ticks_in(str(past.unit))
    if past.clock.calendar:
        return _calendar_leads(past, dates)
    # Where each row is a step, so is a row whose value is missing.
    rows, first = np.arange(len(clock)) if clock.calendar else clock.tick_array, int(follows.argmax())
    return (rows - (rows[first - 1] if first else rows[0] - 1)) * _row_length(past)


def holds_times(past: ObservedPath, index: pd.Index) -> bool:
    """Whole numbers are row labels, unless they are also the times of the data."""
    return index.dtype.kind == "f" or (index.dtype.kind in "iu" and (past.clock.step, past.clock.per) == (1, 1))


def _is_dated(past: ObservedPath) -> bool:
    return isinstance(past.clock.dates, pd.DatetimeIndex)


def _as_dates(past: ObservedPath, given: pd.Index) -> pd.DatetimeIndex:
    if not _is_dated(past):
        raise InputError(f"The data have no dates, so times must be numbers, not {given[0]!r}.")
    try:
        dates = pd.to_datetime(given, format="ISO8601")
    except (TypeError, ValueError):
        raise InputError(f"Dates must be written as 2024-01-31 is, and one of {list(given)!r:.80} is not.") from None
    zone = past.index.tz
    return (dates.tz_localize(zone) if dates.tz is None else dates.tz_convert(zone)).rename("date")


def _around_dates(past: ObservedPath, dates: pd.DatetimeIndex) -> Future:
    """A date among the data takes its time from the rows on either side, whatever the clock."""
    if dates[0] < past.index[0]:
        raise InputError(f"{time_text(dates[0])} lies before the first observation, at {past.time_text(0)}.")
    wanted, known = ((index - past.index[-1]).total_seconds() for index in (dates, past.index))
    leads = np.interp(wanted, known, past.times - past.clock.end)
    if (is_later := wanted > 0).any():
        leads[is_later] = _at_dates(past, dates[is_later]).leads
    return Future(leads, dates)


def _at_dates(past: ObservedPath, dates: pd.DatetimeIndex) -> Future:
    if (trading := past.clock.trading) and (shut := ~trading.is_open(dates) & (dates > past.index[-1])).any():
        raise InputError(
            f"{time_text(dates[shut][0])} is outside the data's trading time. Choose another, or give setData "
            'clock="calendar".'
        )
    if past.clock.calendar:
        return Future(_calendar_leads(past, dates), dates)
    # Where each row is a step, a date lies as far ahead as there will be rows up to it.
    if (dates[-1] - past.index[-1]) / _usual_gap(past.index) > 100 * MOST_ROWS:
        raise InputError(f"{dates[-1]} lies over {100 * MOST_ROWS:,} rows after the data. Ask for a nearer date.")
    rows = _next_dates(past.index, end=dates[-1] + 2 * _rhythm(past.index)).insert(0, past.index[-1])
    wanted, known = ((index - rows[0]).total_seconds() for index in (dates, rows))
    return Future(np.interp(wanted, known, np.arange(len(rows))) * _row_length(past), dates)


def _calendar_leads(past: ObservedPath, dates: pd.DatetimeIndex) -> Array:
    last = past.index[-1:]
    if trading := past.clock.trading:
        return (trading.scheduled(dates) - trading.scheduled(last)) / trading.ticks_in(str(past.unit))
    if are_whole_days(past.index):
        dates, last = dates.tz_localize(None), last.tz_localize(None)
    return (dates - last[0]).total_seconds().to_numpy() / SECONDS_IN[str(past.unit)]


def _next_dates(dates: pd.DatetimeIndex, **extent: Any) -> pd.DatetimeIndex:
    following = pd.date_range(dates[-1], freq=_rhythm(dates), name="date", **extent)
    # A month's last trading day may come before its last working day, which is then no new row.
    return following[following > dates[-1] + _usual_gap(dates) / 2]


def _usual_gap(dates: pd.DatetimeIndex) -> pd.Timedelta:
    return pd.Series(dates[-RECENT_ROWS:].tz_localize(None)).diff().quantile(0.5, interpolation="lower")


def _rhythm(dates: pd.DatetimeIndex) -> Any:
    """The offset from one row to the next: working days, months or a fixed gap. Holidays cannot be foreseen."""
    recent, gap = dates[-RECENT_ROWS:], _usual_gap(dates)
    months = round(gap.days / DAYS_IN_A_MONTH)
    if (trading := trading_time(recent, insist=False)) and trading.is_daily:
        return pd.offsets.CustomBusinessDay(weekmask=trading.week)
    if months and abs(gap.days - months * DAYS_IN_A_MONTH) < 3 and np.ptp(recent.day) < 7:
        ends = pd.offsets.MonthEnd if (recent.day == recent.days_in_month).all() else pd.offsets.BMonthEnd
        return ends(months) if recent.day.min() > 24 and np.ptp(recent.day) else pd.DateOffset(months=months)
    return pd.DateOffset(days=gap.days) if are_whole_days(recent) else gap
