"""A row of the coverage study. Any `study_*.py` adds its own in a list `ENTRIES`."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import pandas as pd


class Entry(NamedTuple):
    #: The interval, band or test, as the user calls it.
    name: str
    #: The data that it is tried on.
    case: str
    #: The share that it promises: 0.95 for an interval, 0.05 for a test.
    nominal: float
    #: From a seed to whether the truth was covered, or the true hypothesis rejected; or to several such, by label.
    trial: Callable[[int], bool | Mapping[str, bool]]
    replications: int = 200
    #: A share is marked if it is further than this on the wrong side of the nominal one.
    margin: float = 0.03


def covers(intervals: pd.DataFrame, truth: Mapping[str, float]) -> dict[str, bool]:
    """For each row of a table from `confint`, whether it holds the true value."""
    return {name: low <= truth[name] <= high for name, (low, high) in intervals.iterrows() if name in truth}
