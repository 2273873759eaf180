"""The subjects of a panel, which lie end to end on one axis of time."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pyuima.arrays import Array
from pyuima.errors import InputError, quoted
from pyuima.observations.clock import Clock, read_only


@dataclass(frozen=True, eq=False)
class Subjects:
    """The rows of a panel, sorted by subject and then by time.

    On `axis` the subjects follow one another, so that a panel is one long path whose joins are skipped, and whatever
    differs between subjects is a function of time. The axis ends before any subject's own times begin, so neither kind
    of time can be mistaken for the other.
    """

    labels: pd.Index
    #: Subject k has the rows from `bounds[k]` up to `bounds[k + 1]`.
    bounds: NDArray[np.intp]
    #: Each row's own time, which increases only within a subject.
    own: Clock
    time_name: Hashable = "time"

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def earliest(self) -> float:
        """No own time comes before this, and no time on the axis after it."""
        return min(float(self.own.times.min()), 0.0)

    @cached_property
    def axis(self) -> Clock:
        gaps, joins = np.diff(self.own.tick_array).astype(float), self.bounds[1:-1] - 1
        # Joins as long as a usual step keep a regular panel regular.
        within = np.delete(gaps, joins)
        gaps[joins] = usual = float(np.median(within[:: len(within) // 1000 + 1])) if len(within) else 1.0
        is_regular = not len(gaps) or np.ptp(gaps) <= 1e-9 * usual
        ticks = range(len(gaps) + 1) if is_regular else read_only(np.append(0.0, gaps.cumsum()))
        step = self.own.step * (usual if is_regular else 1.0)
        length = (ticks[-1] * step + 2 * usual * self.own.step) / self.own.per
        return Clock(ticks, self.earliest - length, step, self.own.per, trading=self.own.trading)

    @cached_property
    def starts(self) -> Array:
        """Where each subject begins on the axis."""
        return self.axis.times[self.bounds[:-1]]

    def owners(self, times: ArrayLike) -> NDArray[np.intp]:
        """The subject of each time on the axis, by position."""
        return self.starts.searchsorted(times, side="right") - 1

    def own_clock(self, times: Array) -> Clock:
        """The own times of the rows at these times on the axis."""
        return self.own.take(self.axis.times.searchsorted(times))

    def index(self, times: Array) -> pd.MultiIndex:
        """The subject and the own time, or date, of the rows at these times on the axis."""
        levels = [self.labels[self.owners(times)], self.own_clock(times).labels]
        return pd.MultiIndex.from_arrays(levels, names=[self.labels.name, self.time_name])

    def rows_of(self, position: int, times: Array) -> slice:
        """Which of these times on the axis are one subject's."""
        first, last = self.axis.times[[self.bounds[position], self.bounds[position + 1] - 1]]
        return slice(times.searchsorted(first), times.searchsorted(last, side="right"))

    def position(self, label: Hashable) -> int:
        """A file's labels may have been read as text, so 7 also finds "7", and the other way round."""
        if label in self.labels:
            return int(self.labels.get_loc(label))
        if str(label) not in (texts := [*map(str, self.labels)]):
            raise InputError(f"There is no subject {label!r}. The labels begin with {quoted(texts[:5])}.")
        return texts.index(str(label))

    def taken(self, positions: NDArray[np.intp], labels: pd.Index) -> tuple[Self, NDArray[np.intp]]:
        """These subjects, which may repeat, under these labels; and the rows that they have here."""
        counts = np.diff(self.bounds)[positions]
        bounds = np.append(0, counts.cumsum())
        rows = np.arange(bounds[-1]) + (self.bounds[positions] - bounds[:-1]).repeat(counts)
        return replace(self, labels=labels, bounds=bounds, own=self.own.take(rows)), rows
