"""Conditional moments from data alone, by local linear regression with Epanechnikov's kernel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError, InputError
from pyuima.inputs import Numbers
from pyuima.observations.path import ObservedPath
from pyuima.rlang.finite import finite_number
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.moments.table import starting_points, whole_numbers

#: An estimate that is worth fewer equally weighted observations than this is not given.
FEWEST_OBSERVATIONS = 15
#: A step this many times the median is a gap in the record. A weekend on the calendar is not.
GAP_STEPS = 5
DEFAULT_POINTS, MOST_WINDOWS = 25, 5000


@dataclass(frozen=True, eq=False)
class Window:
    """The steps of `lag` rows that start within a bandwidth of `x0`, in one series."""

    x0: float
    lag: int
    #: The rows at which they start, and their values there.
    rows: np.ndarray
    states: Array
    kernel: Array

    @cached_property
    def _line(self) -> tuple[Array, Array, Array]:
        """The weights that give the fitted line's level at the window's mean and its slope, and offsets from there."""
        level = self.kernel / self.kernel.sum()
        offsets = self.states - level @ self.states
        return level, level * offsets / (level @ offsets**2) if np.ptp(self.states) else 0 * level, offsets

    @cached_property
    def weights(self) -> Array:
        """The estimate at x0 is these times the responses."""
        level, slope, _ = self._line
        return level + slope * (self.x0 - level @ self.states)

    @cached_property
    def is_thin(self) -> bool:
        if len(self.rows) < FEWEST_OBSERVATIONS or not self.states.min() <= self.x0 <= self.states.max():
            return True
        return bool(self.weights @ self.weights * FEWEST_OBSERVATIONS > 1)

    def influence(self, responses: Array) -> Array:
        """Each step's part in the estimate's error, for responses along the last axis."""
        level, slope, offsets = self._line
        return self.weights * (responses - (responses @ level)[..., None] - (responses @ slope)[..., None] * offsets)

    def errors(self, influence: Array) -> Array:
        """The standard error that goes with each row of `influence`."""
        return np.sqrt(overlapping_covariance(influence, self.rows, self.lag).diagonal())


def overlapping_covariance(parts: Array, rows: np.ndarray, lag: int) -> Array:
    """The covariance of the sums of `parts` (sum, step), whose steps start at `rows` and overlap within `lag` of them.

    Steps that do not overlap are uncorrelated, by the Markov property.
    """
    alone = parts @ parts.T
    if lag == 1:
        return alone
    running = np.pad(parts.cumsum(axis=1), ((0, 0), (1, 0)))
    nearby = running[:, rows.searchsorted(rows + lag)] - running[:, rows.searchsorted(rows - lag, side="right")]
    together = parts @ nearby.T
    # A truncated sum of covariances can be negative in a small sample.
    return together if (together.diagonal() > 0).all() else alone


@dataclass(frozen=True, eq=False)
class Smoother:
    """Windows at each of `points`, for each of `lags`, in the series at the position `series`."""

    observations: ObservedPath
    series: int
    points: Array
    lags: list[int]
    #: The kernel's half-width.
    bandwidth: float

    @classmethod
    def of(
        cls,
        observations: ObservedPath,
        series: int,
        x0: Numbers | None,
        lag: int | Sequence[int],
        bandwidth: float | None,
    ) -> Smoother:
        """From a user's arguments. By default the points span all but a thousandth of the data at each end."""
        values, lags = observations.values[:, series], whole_numbers(lag, "lag")
        if max(lags) > observations.n - FEWEST_OBSERVATIONS + 1:
            raise DataError(f"There are too few observations, {len(values)}, for kernel estimates at lag {max(lags)}.")
        if not np.ptp(values):
            raise DataError(f"The series '{observations.names[series]}' is constant, at {values[0]:g}.")
        low, first, third, high = np.quantile(values, [0.001, 0.25, 0.75, 0.999])
        points = np.linspace(low, high, DEFAULT_POINTS) if x0 is None else starting_points(x0, 1)[:, 0]
        if len(points) * len(lags) > MOST_WINDOWS:
            raise InputError(f"x0 and lag ask for {len(points) * len(lags)} estimates; the limit is {MOST_WINDOWS}.")
        if bandwidth is None:
            # Silverman's rule, for this kernel.
            bandwidth = 2.34 * min(values.std(), (third - first) / 1.349 or np.inf) * observations.n**-0.2
        return cls(observations, series, np.unique(points), lags, finite_number(bandwidth, "bandwidth", positive=True))

    def windows(self, lag: int) -> list[Window]:
        starts, found = np.ascontiguousarray(self.observations.values[:-lag, self.series]), []
        if not self.observations.clock.regular:
            # Over a gap the state relaxes, so the change there says nothing of the coefficients at its start.
            steps = self.observations.steps
            gaps_before = np.append(0, np.cumsum(steps > GAP_STEPS * np.median(steps)))
            starts = np.where(gaps_before[lag:] == gaps_before[:-lag], starts, np.nan)
        if self.observations.step_rows(lag) is not None:
            starts = np.where(self.observations.owners[lag:] == self.observations.owners[:-lag], starts, np.nan)
        for x0 in self.points.tolist():
            rows = np.flatnonzero((x0 - self.bandwidth < starts) & (starts < x0 + self.bandwidth))
            found.append(Window(x0, lag, rows, starts[rows], 1 - ((starts[rows] - x0) / self.bandwidth) ** 2))
        return found

    def steps(self, lag: int) -> Steps:
        return Steps.between(self.observations, lag)

    def powers(self, window: Window) -> Array:
        """The increments over a window's steps, and their squares."""
        changes = self.observations.values[window.rows + window.lag, self.series] - window.states
        return np.array([changes, changes**2])
