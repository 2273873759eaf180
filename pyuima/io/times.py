"""A table's times, from dates, from their parts in several columns, or from numbers."""

import contextlib
import functools
import operator
import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from pyuima.errors import quoted
from pyuima.io.cells import Cells
from pyuima.io.dates import dates
from pyuima.io.numerals import decimal_marks, numbers
from pyuima.io.sources import FileError
from pyuima.io.spellings import MONTH_NUMBERS
from pyuima.observations.units import TICKS_IN_A_SECOND

#: The values of `date_format` for times that are written as numbers.
COUNTS = ("number", "serial", "unix")
#: The headings of a date's parts, under their strptime letters, and the part that each refines.
_PARTS = {
    "Y": ("(?i)year|yr|yyyy|yy", ""),
    "m": ("(?i:month|mon?|mth)|MM", "Y"),
    "q": ("(?i)quarter|qtr", "Y"),
    "d": ("(?i)day|dy|dd|da", "m"),
    "j": ("(?i)doy|day|day.?of.?(the.)?year|yday|jday|julian.?day", "Y"),
    "H": ("(?i)hour|hr|hh", "dj"),
    "M": ("(?i)minute|min|mm|mn", "H"),
    "S": ("(?i)second|sec|ss", "M"),
}
_IMPLIED_BY = {"q": "m", "j": "d"}


@dataclass(frozen=True)
class Spelling:
    """How the file writes its dates and numbers, as far as that is known."""

    date_format: str | None
    dayfirst: bool | None
    decimal: str | None
    epoch: datetime

    def marks(self, cells: Cells, names: list[str]) -> dict[str, str]:
        return dict.fromkeys(names, self.decimal) if self.decimal else decimal_marks(cells, names)


def date_parts(names: list[str]) -> dict[str, str]:
    """The columns that are headed as a year and its finer parts, by their strptime letters."""
    parts: dict[str, str] = {}
    for code, (heading, coarser) in _PARTS.items():
        found = [name for name in names if re.fullmatch(heading, name) and name not in parts.values()]
        if found and (not coarser or parts.keys() & set(coarser)) and _IMPLIED_BY.get(code) not in parts:
            parts[code] = found[0]
    return parts if len(parts) > 1 else {}


def is_hour(name: str) -> bool:
    return bool(re.fullmatch(_PARTS["H"][0], name))


def read_times(cells: Cells, names: list[str], spelling: Spelling) -> tuple[pd.Index, str | None]:
    """The index, and its date format if it holds dates."""
    if not names:
        return pd.RangeIndex(len(cells)), None
    for name in names:
        if not (filled := cells[name].astype(bool)).all():
            place = cells.place(cells[name], filled.argmin())
            raise FileError(f"{place} in '{name}': a row of values needs its time.", "time")
    date_format, spelt = spelling.date_format, cells.holding("date", "time of day")
    if date_format and date_format not in COUNTS:
        column = functools.reduce(lambda left, right: left + " " + right, (cells[name] for name in names))
        return dates(cells, column, date_format, None)[0].rename(names[0]), date_format
    if date_format or (len(names) == 1 and names[0] not in spelt):
        index, date_format = _from_numbers(cells, names[0], spelling)
        return index.rename(names[0]), date_format
    pieces = [dates(cells, cells[name], None, spelling.dayfirst) for name in names if name in spelt]
    if parts := [name for name in names if name not in spelt]:
        pieces.insert(0, _from_parts(cells, parts, dated=bool(set(names) & set(cells.holding("date")))))
    if sum(index.dtype.kind == "M" for index, _ in pieces) > 1:
        raise FileError(f"{quoted(names)} hold more than one date. Name the time column.", "time")
    index = functools.reduce(operator.add, (index for index, _ in pieces))
    index = _over_midnight(index) if index.dtype.kind == "m" else index
    return index.rename(names[0] if names[0] in spelt else "date"), " ".join(spelling for _, spelling in pieces)


def _from_parts(cells: Cells, names: list[str], dated: bool) -> tuple[pd.Index, str]:
    """Dates from columns headed as their parts, or else in the order year, month, day; or the hours beside a date."""
    if len(parts := date_parts(names)) < len(names):
        parts = dict(zip("HMS" if dated else "YmdHMS", names, strict=False))
    own = {
        code: pd.Series(cells[name]).str.lower().map(MONTH_NUMBERS).to_numpy(float)
        if cells.kinds[name] == "text"
        else numbers(cells, name, ".")
        for code, name in parts.items()
    }
    seconds = 86400 * (own.get("j", 1) - 1) + 3600 * own.get("H", 0) + 60 * own.get("M", 0) + own.get("S", 0)
    index = pd.to_timedelta(np.where(np.abs(seconds) < 366 * 86400, seconds, np.nan) + np.zeros(len(cells)), "s")
    if not dated:
        month, day = own.get("m", 3 * own.get("q", 1) - 2), own.get("d", 1)
        days = pd.DataFrame({"year": own["Y"], "month": month, "day": day})
        days = days.where((days >= [1000, 1, 1]) & (days <= [9999, 12, 31]) & (days % 1 == 0))
        index += pd.DatetimeIndex(pd.to_datetime(days, errors="coerce"))
    if index.hasnans:
        raise FileError(f"Line {cells.lines[index.isna().argmax()]} has no true date in {quoted(names)}.", "time")
    return index, " ".join(f"%{code}" for code in parts)


def _over_midnight(times: pd.Index) -> pd.Index:
    """Times of day that run on into the next day, if that puts them all in order."""
    days = np.cumsum(np.diff(times, prepend=times[:1]) < np.timedelta64(-12, "h"))
    unwrapped = times + days.astype("timedelta64[D]")
    return unwrapped if unwrapped.is_monotonic_increasing and not times.is_monotonic_decreasing else times


def _from_numbers(cells: Cells, name: str, spelling: Spelling) -> tuple[pd.Index, str | None]:
    times = numbers(cells, name, spelling.marks(cells, [name])[name])
    if not (finite := np.isfinite(times)).all():
        raise FileError(f"{cells.place(cells[name], finite.argmin())} in '{name}', which is not a finite time.", "time")
    first, last, exact = times.min(), np.abs(times).max(), times
    if last > 2**53:
        # Counts of nanoseconds have more digits than a float holds.
        with contextlib.suppress(ValueError, OverflowError):
            exact = cells[name].astype(np.int64)
    unit, per_second = next((pair for pair in TICKS_IN_A_SECOND.items() if last < 1e11 * pair[1]), ("ns", 10**9))
    count = spelling.date_format
    # A spreadsheet's count for 1982 to 2064, which R's count of days is far below; and Unix time for 1989 to 2049.
    if count is None and name.lower().startswith("date") and first > 60 and 30_000 < last < 60_000:
        count = "serial"
    elif count is None and first / per_second > 6e8 and last / per_second < 2.5e9:
        count = "unix"
    if count in (None, "number"):
        return pd.Index(exact), None
    if last > (2e6 if count == "serial" else 9e18):
        raise FileError(f"The time {last:.15g} is too large for a {count} date.", "date_format")
    if count == "serial":
        return pd.Index(np.datetime64(spelling.epoch, "ms") + np.rint(times * 864e5).astype("timedelta64[ms]")), count
    if unit != "ns":
        exact, unit = np.rint(times * (10**6 / per_second)), "us"
    return pd.Index(exact.astype(np.int64).astype(f"datetime64[{unit}]")), count
