"""Calendar units, and dates as numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pyuima.errors import choose

SECONDS_IN = {
    "nanoseconds": 1e-9,
    "microseconds": 1e-6,
    "milliseconds": 1e-3,
    "seconds": 1.0,
    "minutes": 60.0,
    "hours": 3600.0,
    "days": 86400.0,
    "weeks": 7 * 86400.0,
    "months": 365.25 / 12 * 86400,
    "quarters": 365.25 / 4 * 86400,
    "years": 365.25 * 86400,
}
#: pandas' resolutions, coarsest first.
TICKS_IN_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def unit_name(unit: str) -> str:
    """The table's name for a unit, which may be given in the singular."""
    return f"{unit}s" if f"{unit}s" in SECONDS_IN else choose({name: name for name in SECONDS_IN}, unit, "unit")


def ticks_in(unit: str, resolution: str) -> float:
    return SECONDS_IN[unit] * TICKS_IN_A_SECOND[resolution]


def are_whole_days(index: pd.Index) -> bool:
    """Whether an index holds dates without times of day."""
    if not isinstance(index, pd.DatetimeIndex):
        return False
    day = int(ticks_in("days", index.unit))
    # The first rows settle it for tick data, which are the long ones.
    return not any((rows.tz_localize(None).asi8 % day).any() for rows in (index[:100], index))


def natural_unit(indexes: Iterable[pd.Index]) -> str:
    """Days for dates and seconds for times of day, as R counts them."""
    return "days" if all(map(are_whole_days, indexes)) else "seconds"


def time_text(label: object) -> str:
    """A time for a message: a date without its midnight, a number with the digits that identify it."""
    if isinstance(label, pd.Timestamp) and label == label.normalize():
        return label.date().isoformat()
    return f"{label:.15g}" if isinstance(label, float | np.floating) else str(label)


def short_time_texts(labels: list[Any]) -> list[str]:
    """Times for a summary. However large, numbers keep four digits of their least gap, and at least three decimals."""
    gaps = np.diff(np.unique([label for label in labels if isinstance(label, float)]))
    decimals = 3 - int(np.floor(np.log10(gaps.min(initial=1))))
    return [time_text(round(label, decimals) if isinstance(label, float) else label) for label in labels]
