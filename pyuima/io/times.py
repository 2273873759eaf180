"""A table's times. Whether a date is spelled in one cell or in several columns, it is put together from its parts."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import Setting, quoted
from pyuima.io.sources import FileError
from pyuima.io.spellings import MONTH_NUMBERS, date_fields, format_of
from pyuima.io.table import Table
from pyuima.observations.units import TICKS_IN_A_SECOND, are_whole_days

#: Years, months and so on, by their strptime letters.
Parts = dict[str, Any]
#: The rows whose cells differ only in their digits: one such cell, the rows, and each field's values by its start.
Shape = tuple[str, NDArray[np.intp], dict[int, Any]]

#: The heading of each part of a date, and the parts that it may refine.
PART_NAMES = {
    "Y": ("(?i)year|yr|yyyy|yy", ""),
    "m": ("(?i:month|mon?|mth)|MM", "Y"),
    "q": ("(?i)quarter|qtr", "Y"),
    "d": ("(?i)day|dy|dd|da", "m"),
    "j": ("(?i)doy|day|day.?of.?(the.)?year|yday|jday|julian.?day", "Y"),
    "H": ("(?i)hour|hr|hh", "dj"),
    "M": ("(?i)minute|min|mm|mn", "H"),
    "S": ("(?i)second|sec|ss", "M"),
}
_ORDERS = {None: ("dmy", "mdy", "ymd"), True: ("dmy",), False: ("mdy",)}
_DATE_WORD = "(?i)dat[eu]|fecha|day|week|month|period|^(data|jour|tag)$"
#: A year written with two digits is taken to be at most this far ahead.
_YEARS_AHEAD = 10


def headed_parts(names: list[str]) -> dict[str, str]:
    """The columns that are headed as a year and its finer parts, by their strptime letters."""
    parts: dict[str, str] = {}
    for code, (heading, coarser) in PART_NAMES.items():
        found = [name for name in names if re.fullmatch(heading, name) and name not in parts.values()]
        if found and (not coarser or parts.keys() & set(coarser)):
            parts[code] = found[0]
    return parts if len(parts) > 1 else {}


def read_times(
    table: Table, names: list[str], date_format: str | None, dayfirst: bool | None
) -> tuple[pd.Index, str | None]:
    """The index, and its date format if it holds dates."""
    spelt = [name for name in names if name in table.holding("date", "time of day")]
    if not names:
        return pd.RangeIndex(len(table)), None
    if date_format in ("number", "serial", "unix") or not (date_format or names[1:] or spelt):
        index, date_format = _from_numbers(table, names[0], date_format)
    elif date_format:
        index = _by_format(table, names, date_format)
    else:
        index, date_format = _only_reading(table, names, spelt, dayfirst)
    return index.rename("date" if names[1:] and names[0] not in spelt else names[0]), date_format


def _by_format(table: Table, names: list[str], spelling: str) -> pd.Index:
    cells = list(map(" ".join, zip(*map(table.texts, names), strict=True)))
    try:
        stamps = pd.to_datetime(cells, format=spelling, errors="coerce", utc="%z" in spelling)
    except (ValueError, re.error):
        raise FileError(f"The dates cannot be read with the format '{spelling}'.", "date_format") from None
    _require_dates(table, names, stamps, spelling)
    return stamps if re.search("%[yYdjc]", spelling) else stamps - stamps.normalize()


def _require_dates(table: Table, names: list[str], stamps: pd.Index, spelling: str) -> None:
    if names[1:] and stamps.hasnans:
        raise FileError(f"Line {table.lines[stamps.isna().argmax()] + 1} has no true date in {quoted(names)}.", "time")
    reason = f"which is not a date like '{spelling}'. Correct it, or give the date format."
    table.require(stamps.notna(), names[0], reason, "date_format")


def _only_reading(table: Table, names: list[str], spelt: list[str], dayfirst: bool | None) -> tuple[pd.Index, str]:
    """The order of day, month and year that reads every date. Day first and month first are never a guess."""
    if len(dated := [name for name in spelt if table.kinds[name] == "date"]) > 1:
        raise FileError(f"{quoted(names)} hold more than one date. Name the time column.", "time")
    loose = [name for name in names if name not in spelt]
    if len(columns := headed_parts(loose)) < len(loose):
        columns = dict(zip("HMS" if dated else "YmdHMS", loose, strict=False))
    parts = {code: _part(table, name) for code, name in columns.items()}
    texts = {name: table.characters(name) for name in spelt}
    # ISO's T tells the time 093000 from a year and a month.
    shapes = {name: _shapes(own if name in dated else np.strings.add(b"T", own)) for name, own in texts.items()}
    cells = [cell for own in shapes.values() for cell, _, _ in own]
    # Orders that spell every cell alike, as all do for ISO dates, are one reading.
    orders = {tuple(format_of(cell, order) for cell in cells): order for order in reversed(_ORDERS[dayfirst])}
    readings = {order: _assembled(_labelled(shapes, order, len(table)) | parts) for order in orders.values()}
    whole = [order for order, stamps in readings.items() if not stamps.hasnans]
    # A short year seldom comes first: that reading counts only if it is alone in putting the rows in order.
    if "ymd" in whole and len(whole) > 1:
        in_order = [order for order in whole if is_in_order(readings[order])]
        whole = in_order if in_order == ["ymd"] else [order for order in whole if order != "ymd"]
    best = min(whole or readings, key=lambda order: readings[order].isna().sum())
    formats = {name: f"%{code}" for code, name in columns.items()}
    spelling = " ".join(formats.get(name) or format_of(shapes[name][0][0], best) for name in names)
    _require_dates(table, names, readings[best], spelling)
    for rival in whole[1:]:
        reason = "and the dates could be day-first or month-first. Say which with "
        remedy = Setting("dayfirst", "", "dayfirst"), "."
        table.require(readings[best] == readings[rival], dated[0], reason, "dayfirst", *remedy)
    return readings[best], spelling


def is_in_order(times: pd.Index) -> bool:
    return times.is_monotonic_increasing or times.is_monotonic_decreasing


def _part(table: Table, name: str) -> Array:
    if table.kinds[name] == "text":
        return table.texts(name).str.lower().map(MONTH_NUMBERS).to_numpy(float)
    return table.numbers(name).astype(float)


def _shapes(column: NDArray[np.bytes_]) -> list[Shape]:
    """The cells of one shape have their fields in the same places, so all are read at once. The first row's leads."""
    digits = column.view(np.uint8).reshape(len(column), -1) - ord("0")
    masks = (digits * (digits > 9)).view(column.dtype).ravel()
    order = masks.argsort(kind="stable")
    shapes = []
    for rows in sorted(np.split(order, np.flatnonzero(masks[order[1:]] != masks[order[:-1]]) + 1), key=lambda r: r[0]):
        cell, own = re.sub(rb"[\x80-\xff]", b" ", column[rows[0]]).decode(), digits[rows]
        values: dict[int, Any] = {}
        for code, at in date_fields(cell).items():
            if (text := cell[at].lower()).isdigit():
                values[at.start] = own[:, at] @ 10.0 ** (np.arange(len(text))[::-1] - len(text) * (code == "f"))
            elif code == "z" and text[0] in "+-":
                minutes = own[:, at.start + 1 : at.start + 3] @ [600, 60]
                minutes += own[:, at.stop - 2 : at.stop] @ [10, 1] * (len(text) > 3)
                values[at.start] = minutes if text[0] == "+" else -minutes
            else:
                values[at.start] = MONTH_NUMBERS.get(text, {"am": 1, "pm": 2}.get(text, 0))
        shapes.append((cell, rows, values))
    return shapes


def _labelled(shapes: dict[str, list[Shape]], order: str, count: int) -> Parts:
    """The parts that columns of dates and times of day spell. A cell that is neither leaves its row without an hour."""
    parts: Parts = defaultdict(lambda: np.zeros(count))
    for own in shapes.values():
        for cell, rows, values in own:
            fields = {code: values[at.start] for code, at in date_fields(cell, order).items()} or {"H": np.nan}
            if "p" in fields:
                fields["H"] = fields["H"] % 12 + 12 * (fields["p"] - 1)
            if "b" in fields or "m" in fields:
                fields = {"d": 1, "m": fields.get("b")} | fields
            for code, value in fields.items():
                parts[code][rows] += value + 2000 * (code == "y")
    if "y" in parts:
        parts["Y"][parts["y"] > 0] = _with_centuries(parts["y"][parts["y"] > 0])
    return dict(parts)


def _with_centuries(written: Array) -> Array:
    """Years that had two digits, in the centuries that keep them in order and not far in the future."""
    latest, years = pd.Timestamp.now().year + _YEARS_AHEAD, np.unwrap(written, period=100)
    if is_in_order(pd.Index(years)):
        return years + (latest - years.max()) // 100 * 100
    return written + (latest - written) // 100 * 100


def _assembled(parts: Parts) -> pd.Index:
    """Dates, or durations since midnight if there is no year. Parts that make no true time give NaT."""
    hour, minute, second = parts.get("H", 0), parts.get("M", 0), parts.get("S", 0) + parts.get("f", 0)
    month, day, later = parts.get("m", 3 * parts.get("q", 1) - 2), parts.get("d", 1), 0
    if "j" in parts and "d" not in parts:
        month, later = 1, parts["j"] - 1
    limits = [(hour, 48 if "Y" in parts else 10**6), (minute, 60), (second, 61), (later, 366), (month, 13), (day, 32)]
    is_true = np.ones(len(next(iter(parts.values()))), bool)
    for part, limit in limits:
        is_true &= (part >= 0) & (part < limit)
    whole = np.where(is_true, np.rint((24 * later + hour) * 3600 + 60 * minute), np.nan).astype("m8[s]")
    nanoseconds = np.rint(np.where(is_true, second, 0) * 1e9).astype(np.int64)
    resolution = "ns" if (nanoseconds % 1000).any() else "us"
    elapsed = pd.TimedeltaIndex(whole + nanoseconds.view("m8[ns]")).as_unit(resolution)
    if "Y" not in parts:
        return _over_midnight(elapsed)
    rows, days = pd.factorize(parts["Y"] * 10**4 + month * 100 + day, use_na_sentinel=False)
    texts = [f"{day:.15g}" if day > 1000 * 10**4 else "" for day in days]
    stamps = pd.to_datetime(texts, format="%Y%m%d", errors="coerce")[rows] + elapsed
    # A date is the same day everywhere: only times of day are moved to UTC.
    if "z" not in parts or are_whole_days(stamps):
        return stamps
    return (stamps - parts["z"].astype("m8[m]")).tz_localize("UTC")


def _over_midnight(times: pd.Index) -> pd.Index:
    """Times of day that run on into the next day, if that puts them all in order."""
    unwrapped = times + np.cumsum(np.diff(times, prepend=times[:1]) < np.timedelta64(-12, "h")).astype("m8[D]")
    return unwrapped if unwrapped.is_monotonic_increasing and not times.is_monotonic_decreasing else times


def _from_numbers(table: Table, name: str, count: str | None) -> tuple[pd.Index, str | None]:
    times = table.numbers(name)
    table.require(np.isfinite(times), name, "which is not a finite time.", "time")
    first, last = times.min(), np.abs(times).max()
    unit, per_second = next((pair for pair in TICKS_IN_A_SECOND.items() if last < 1e11 * pair[1]), ("ns", 10**9))
    # Unix time for 1989 to 2049; and a spreadsheet's count for 1982 to 2064, which R's count of days is far below.
    if count is None and first / per_second > 6e8 and last / per_second < 2.5e9:
        count = "unix"
    if count is None and first > 60 and 30_000 < last < 60_000 and not re.search("(?i)julian|jd", name):
        count = "serial" if re.search(_DATE_WORD, name) or _keep_a_calendar(table, times) else None
    if count in (None, "number"):
        # Counts of nanoseconds have more digits than a float holds.
        return pd.Index(times if last > 2**53 else times.astype(float, copy=False)), None
    if last > (2e6 if count == "serial" else 9e18):
        raise FileError(f"The time {last:.15g} is too large for a {count} date.", "date_format")
    if count == "serial":
        return _serial_dates(table, times), count
    ticks, unit = (times, unit) if unit == "ns" else (np.rint(times * (10**6 / per_second)), "us")
    return pd.Index(ticks.astype(np.int64).astype(f"M8[{unit}]")), count


def _serial_dates(table: Table, days: Array) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.datetime64(table.epoch, "ms") + np.rint(days * 864e5).astype("m8[ms]"))


def _keep_a_calendar(table: Table, days: Array) -> bool:
    """Whether numbers are no plain count: as dates they skip weekends, turn with the months or hit whole seconds."""
    if not are_whole_days(dates := _serial_dates(table, days).unique()):
        return bool((dates.microsecond == 0).all() and (days != days.round(4)).any())
    is_monthly = len(dates) > 2 and (dates.is_month_start.all() or dates.is_month_end.all())
    return bool(is_monthly or (len(dates) > 20 and set(dates.day_of_week) == set(range(5))))
