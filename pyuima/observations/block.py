"""Series that share their times."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.errors import DataError
from pyuima.observations.clock import Clock, Rows, read_only
from pyuima.observations.units import time_text


@dataclass(frozen=True, eq=False, repr=False)
class Block:
    """A row of `values` for each time of `clock`, and a column for each name."""

    clock: Clock
    values: Array
    names: tuple[str, ...]

    def take(self, rows: Rows) -> Self:
        return replace(self, clock=self.clock.take(rows), values=read_only(self.values[rows]))

    def select(self, names: Sequence[str]) -> Block:
        return Block(self.clock, read_only(self.values.take([*map(self.names.index, names)], axis=1)), tuple(names))

    def columns(self) -> list[Block]:
        return [Block(self.clock, self.values[:, k : k + 1], (name,)) for k, name in enumerate(self.names)]

    def without_gaps(self) -> list[Block]:
        """The block with each NaN dropped from its own series, which splits it unless whole rows are missing."""
        present = ~np.isnan(self.values)
        if present.all():
            return [self]
        if (present == present[:, :1]).all():
            return [self.take(present[:, 0])]
        return [column.take(rows) for column, rows in zip(self.columns(), present.T, strict=True)]

    def require_finite(self) -> None:
        if not (finite := np.isfinite(self.values)).all():
            row, column = np.unravel_index(finite.argmin(), finite.shape)
            fault = "not a number" if np.isnan(self.values[row, column]) else "infinite"
            raise DataError(f"'{self.names[column]}' is {fault} at time {self.time_text(int(row))}.")

    def time_text(self, row: int) -> str:
        return time_text(self.clock.take(slice(row, row + 1 or None)).labels[0])

    def series(self, index: pd.Index | None = None) -> list[pd.Series]:
        """The columns as Series, which are the caller's own to change."""
        index, pairs = self.clock.index if index is None else index, zip(self.values.T, self.names, strict=True)
        columns = [pd.Series(values, index.view(), name=name, copy=True) for values, name in pairs]
        for column in columns if self.clock.calendar else ():
            column.attrs["clock"] = self.clock.name
        return columns
