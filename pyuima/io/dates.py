"""Columns of text as dates.

Cells that differ only in their digits have their fields in the same places, so each field is read for all of them at
once. That is several times as fast as `strptime`, and keeps nanoseconds and hours past 24.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.io.cells import Cells, Positions, Texts
from pyuima.io.sources import FileError
from pyuima.io.spellings import MONTH_NUMBERS, ORDERS, ZONE, format_of
from pyuima.observations.units import are_whole_days

Integers = NDArray[np.int64]

#: A year written with two digits is taken to be at most this far ahead.
_YEARS_AHEAD = 10
_LONGEST_DATE = 64
_FIELDS = {"Y": r"\d{4}", "H": r"\d+", "f": r"\d+"} | dict.fromkeys("aAbBp", r"[^\W\d]+")


@dataclass(frozen=True)
class _Shape:
    """The rows that are spelt as `sample` is, with their characters less "0"."""

    sample: str
    rows: Positions | slice
    digits: NDArray[np.uint8]

    def fields(self, spelling: str) -> Iterator[tuple[str, Integers | int]]:
        def group(code: re.Match[str]) -> str:
            return ZONE if code[1] == "z" else "(?P<{}>{})".format(code[1], _FIELDS.get(code[1], r"\d\d?"))

        match = re.fullmatch(re.sub(r"%(\w)", group, re.escape(spelling)), self.sample) if spelling else None
        for code, text in match.groupdict("").items() if match else ():
            if match and text.isdecimal() and text.isascii():
                number = np.zeros(len(self.digits), np.int64)
                for place in range(*match.span(code))[:9]:
                    number *= 10
                    number += self.digits[:, place]
                yield code, number * 10 ** max(9 - len(text), 0) if code == "f" else number
            elif code in ("b", "B"):
                yield "m", MONTH_NUMBERS[text.lower()]
            elif code in ("p", "sign"):
                yield code, int(text.lower() in ("pm", "-"))


@dataclass(frozen=True)
class _Attempt:
    """The column under one order of day, month and year. What does not fit is NaT."""

    spelling: str
    stamps: pd.Index

    @property
    def in_order(self) -> bool:
        return self.stamps.is_monotonic_increasing or self.stamps.is_monotonic_decreasing


def dates(cells: Cells, column: Texts, date_format: str | None, dayfirst: bool | None) -> tuple[pd.Index, str]:
    """The dates in a column, and their format. Times of day alone are durations since the first midnight."""
    if date_format:
        attempts = [_Attempt(date_format, _by_format(column, date_format))]
    else:
        shapes = list(_shapes(column))
        orders = {None: list(ORDERS), True: ["day first"], False: ["month first"]}[dayfirst]
        families = dict.fromkeys(tuple(format_of(shape.sample, ORDERS[order]) for shape in shapes) for order in orders)
        attempts = [_attempt(len(column), shapes, family) for family in families]
    best = _only_reading(cells, column, attempts)
    return _over_midnight(best.stamps) if best.stamps.dtype.kind == "m" else best.stamps, best.spelling


def _by_format(column: Texts, spelling: str) -> pd.Index:
    if "%z" not in spelling and format_of(column[0], "dmy").endswith("%z"):
        spelling += "%z"
    try:
        stamps = pd.to_datetime(column, format=spelling, errors="coerce", utc="%z" in spelling)
    except (ValueError, re.error):
        raise FileError(f"The dates cannot be read with the format '{spelling}'.", "date_format") from None
    return stamps if re.search("%[yYdjc]", spelling) else stamps - stamps.normalize()


def _shapes(column: Texts) -> Iterator[_Shape]:
    """The column's shapes, as far as the first that is no date."""
    width = min(max(map(len, column)), _LONGEST_DATE)
    try:
        codes = column.astype(f"S{width}")
    except UnicodeEncodeError:
        codes = np.array([cell.encode("ascii", "replace") for cell in column], f"S{width}")
    digits = codes.view(np.uint8).reshape(len(column), width) - np.uint8(ord("0"))
    outlines = (digits * (digits > 9)).view(f"S{width}").ravel()
    if (outlines == outlines[0]).all():
        yield _Shape(column[0], slice(None), digits)
        return
    rest = np.arange(len(column))
    while len(rest):
        alike = outlines[rest] == outlines[rest[0]]
        yield (shape := _Shape(column[rest[0]], rest[alike], digits[rest[alike]]))
        rest = rest[~alike] if format_of(shape.sample, "dmy") else rest[:0]


def _attempt(count: int, shapes: list[_Shape], spellings: tuple[str, ...]) -> _Attempt:
    fields: dict[str, Integers] = defaultdict(lambda: np.zeros(count, np.int64))
    for shape, spelling in zip(shapes, spellings, strict=True):
        own = dict(shape.fields(spelling if len(shape.sample) <= _LONGEST_DATE else ""))
        if "I" in own:
            own["H"] = own.pop("I") % 12 + 12 * own.pop("p")
        if "y" in own:
            own["short_year"] = 1
        for code, values in ({"d": 1, "read": 1} | own if own else {}).items():
            fields[code][shape.rows] = values
    unread, spelling = fields["read"] == 0, spellings[0] or "%Y-%m-%d"
    fields.setdefault("H", np.zeros(count, np.int64))
    if "y" in fields:
        short = fields["short_year"] == 1
        fields["Y"][short] = _with_centuries(fields["y"][short])
    stamps = from_fields(fields).where(~unread)
    # A date is the same day everywhere: only times of day are moved to UTC.
    if "sign" in fields and not are_whole_days(stamps):
        minutes = (1 - 2 * fields["sign"]) * (60 * fields["zone_hours"] + fields["zone_minutes"])
        stamps -= minutes.astype("timedelta64[m]")
        stamps = stamps.tz_localize("UTC") if stamps.dtype.kind == "M" else stamps
    return _Attempt(spelling, stamps)


def from_fields(fields: Mapping[str, Integers]) -> pd.Index:
    """Dates, or durations if there is no year, from fields under their strptime letters. Impossible ones are NaT."""
    hours, minutes, seconds, nanoseconds = (fields.get(code, np.int64(0)) for code in "HMSf")
    unit, per_second = ("ns", 10**9) if (nanoseconds % 1000).any() else ("us", 10**6)
    ticks = (hours * 3600 + minutes * 60 + seconds) * per_second + nanoseconds // (10**9 // per_second)
    time, valid = ticks.astype(f"timedelta64[{unit}]"), (minutes < 60) & (seconds <= 60)
    if "Y" not in fields:
        return pd.TimedeltaIndex(np.where(valid, time, np.timedelta64("NaT", "us")))
    month, day = fields.get("m", np.int64(1)), fields.get("j", fields.get("d", np.int64(1)))
    months = (fields["Y"].clip(0, 9999) - 1970) * 12 + month.clip(1, 12) - 1
    firsts = np.arange(months.min(), months.max() + 13).astype("datetime64[M]").astype("datetime64[D]")
    months -= months.min()
    days = firsts[months] + (day - 1).astype("timedelta64[D]")
    valid = valid & (month >= 1) & (month <= 12) & (day >= 1) & (hours >= 0) & (hours <= 24)
    valid &= days < firsts[months + (12 if "j" in fields else 1)]
    return pd.DatetimeIndex(np.where(valid, days + time, np.datetime64("NaT", "us")))


def _with_centuries(written: Integers) -> Integers:
    """Years of two digits, in the centuries that keep them in order and not far in the future."""
    latest = datetime.now().year + _YEARS_AHEAD
    years = np.unwrap(written, period=100)
    if (np.diff(years) >= 0).all() or (np.diff(years) <= 0).all():
        return years + (latest - years.max()) // 100 * 100
    return written + (latest - written) // 100 * 100


def _over_midnight(times: pd.Index) -> pd.Index:
    """Times of day that run on into the next day, if that puts them all in order."""
    days = np.cumsum(np.diff(times, prepend=times[:1]) < np.timedelta64(-12, "h"))
    unwrapped = times + days.astype("timedelta64[D]")
    return unwrapped if unwrapped.is_monotonic_increasing and not times.is_monotonic_decreasing else times


def _only_reading(cells: Cells, column: Texts, attempts: list[_Attempt]) -> _Attempt:
    """The attempt that reads every date. Day first and month first are never told apart by a guess."""
    whole = [attempt for attempt in attempts if not attempt.stamps.hasnans]
    if not whole:
        nearest = min(attempts, key=lambda attempt: attempt.stamps.isna().sum())
        raise FileError(
            f"{cells.place(column, nearest.stamps.isna().argmax())}, which is not a date like '{nearest.spelling}'. "
            "Correct it, or give the date format.",
            "date_format",
        )
    # A short year seldom comes first: that reading counts only if no other puts the rows in order.
    usual = [attempt for attempt in whole if not attempt.spelling.startswith("%y")]
    rare = [attempt for attempt in whole if attempt.spelling.startswith("%y") and (attempt.in_order or not usual)]
    first, *rivals = usual if any(attempt.in_order for attempt in usual) else rare or usual
    for rival in rivals:
        if (differ := first.stamps != rival.stamps).any():
            raise FileError(
                f"{cells.place(column, differ.argmax())}, and the dates could be day-first or month-first. "
                "Say which with dayfirst.",
                "dayfirst",
            )
    return first
