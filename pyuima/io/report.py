"""What the reader found in a file."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyuima.display.result import Result
from pyuima.errors import quoted
from pyuima.observations.units import natural_unit, time_text

#: A step this many times the usual one is a gap. Months of unequal length are not.
_GAP = 1.5


@dataclass(frozen=True, eq=False, repr=False)
class Reading(Result):
    """A file's series, and how they were read."""

    #: A Series or DataFrame, sorted by time, with NaN for missing values.
    series: pd.Series | pd.DataFrame
    #: Every column of the file, and whether it holds a "date", "time of day", "number" or "text", or is "empty".
    columns: dict[str, str]
    #: The columns that gave the times. With none, the rows are numbered from 0.
    time: tuple[str, ...]
    #: The column that names each row's subject, track or ticker. It leads `series`, as a categorical column of text.
    id: str | None
    date_format: str | None
    decimal: str
    delimiter: str
    #: The lines that are not data: titles, the header, empty rows and notes.
    skipped_lines: int
    #: Whether the file's rows were out of time order.
    reordered: bool
    #: What was left out that may have been data. Each is also a warning.
    notes: tuple[str, ...]
    #: The sheet of a workbook that was read.
    sheet: str | None = None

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
        """The number of rows at a time that their series has had before."""
        subjects = [] if self.id is None else [self.series[self.id]]
        return int(pd.MultiIndex.from_arrays([self.series.index, *subjects]).duplicated().sum())

    @property
    def gaps(self) -> int:
        """The number of steps that are much longer than the median, as over a weekend."""
        times = self.series.index.unique()
        steps = np.diff(times.asi8 if self.date_format else times.to_numpy())
        return int((steps > _GAP * np.median(steps)).sum()) if len(steps) else 0

    def __repr__(self) -> str:
        index = self.series.index
        names = self.series.columns if self.series.ndim == 2 else [self.series.name]
        unread = [name for name in self.columns if name not in (*names, *self.time)]
        facts = {
            "Sheet": self.sheet and repr(self.sheet),
            "Values": quoted(name for name in names if name != self.id),
            "Subjects": self.id and repr(self.id),
            "Not read": quoted(unread) if unread else None,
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
        return "\n".join([*(f"{label + ':':16}{fact}" for label, fact in facts.items() if fact), *self.notes])
