"""What the reader found in a file."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyuima.display.result import Result
from pyuima.errors import quoted
from pyuima.observations.units import natural_unit, time_text

#: A step this many times the usual one is a gap. Months of unequal length are not.
_GAP = 1.5


@dataclass(frozen=True, eq=False, repr=False)
class Reading(Result):
    """A file's series, and how they were read."""

    #: A Series or DataFrame, sorted by time, with NaN for missing values.
    series: Any
    #: Every column of the file, and whether it holds a "date", "time of day", "number" or "text", or is "empty".
    columns: dict[str, str]
    #: The columns that gave the times. With none, the rows are numbered from 0.
    time: tuple[str, ...]
    date_format: str | None
    decimal: str
    delimiter: str
    #: The lines that are not data: titles, the header, empty rows and notes.
    skipped_lines: int
    #: Whether the file's rows were out of time order.
    reordered: bool

    @property
    def unit(self) -> str | None:
        """The unit in which `setData` counts these times by default."""
        return natural_unit([self.series.index]) if self.date_format else None

    @property
    def missing(self) -> int:
        """The number of missing values."""
        return int(self.series.isna().to_numpy().sum())

    @property
    def repeated_times(self) -> int:
        return int(self.series.index.duplicated().sum())

    @property
    def gaps(self) -> int:
        """The number of steps that are much longer than the median, as over a weekend."""
        times = self.series.index.unique()
        steps = np.diff(times.asi8 if self.date_format else times.to_numpy())
        return int((steps > _GAP * np.median(steps)).sum()) if len(steps) else 0

    def __repr__(self) -> str:
        index = self.series.index
        names = self.series.columns if self.series.ndim == 2 else [self.series.name]
        facts = {
            "Values": quoted(names),
            "Rows": f"{len(index)}, from {time_text(index[0])} to {time_text(index[-1])}",
            "Time": quoted(self.time) or "row numbers",
            "Date format": self.date_format,
            "Time unit": self.unit,
            "Decimal mark": repr(self.decimal),
            "Gaps": self.gaps,
            "Missing values": self.missing,
            "Repeated times": self.repeated_times,
            "Lines skipped": self.skipped_lines,
            "Sorted by time": "yes" if self.reordered else None,
        }
        return "\n".join(f"{label + ':':16}{fact}" for label, fact in facts.items() if fact)
