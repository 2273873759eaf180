"""A linear system and its readings, as arrays.

    dX = (slope X + inflow) dt + dW, where dW has the covariance `noise` dt;
    reading = loading X + offset + an independent normal error.

Every coefficient has two leading axes, (batch, regime), and either may have length 1. The batch holds parameter
vectors, which are filtered side by side. `Readings.regimes` chooses a regime for each row, so that coefficients can
follow a covariate, the time or a subject.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyuima.arrays import Array


class Start(NamedTuple):
    """The law of the state at a subject's first row, before that row is read."""

    #: (batch, regime, d).
    mean: Array
    #: (batch, regime, d, d).
    covariance: Array
    #: The positions of the states of which nothing is known. The readings that fix them add no term to the likelihood.
    diffuse: tuple[int, ...] = ()


class LinearSystem(NamedTuple):
    """After (batch, regime), the shapes are as noted, for d states and k series."""

    #: (d, d).
    slope: Array
    #: (d,).
    inflow: Array
    #: (d, d).
    noise: Array
    #: (k, d).
    loading: Array
    #: (k,).
    offset: Array
    #: (k,): the variance of a reading's error, which may be zero. `Readings.variances` are added to it.
    variance: Array
    start: Start
    #: Whether `slope`, `inflow` and `noise` are instead the factor, shift and covariance of the whole step.
    is_discrete: bool = False

    @property
    def batch(self) -> int:
        return max([len(part) for part in (*self[:6], *self.start[:2])])


@dataclass(frozen=True, eq=False)
class Readings:
    """n rows of k series. A row with no values is one at which the state is wanted, such as a time to predict."""

    #: (n,): the time since the row before. NaN starts the filter afresh, as at the first row of each subject.
    steps: Array
    #: (n, k), with NaN for a missing reading.
    values: Array
    #: (n, k): the known variance of each reading's error.
    variances: Array
    #: (n,): the regime of the step that ends at each row, of its readings and, if it is a first row, of its start.
    regimes: NDArray[np.intp]

    @classmethod
    def of(
        cls, steps: ArrayLike, values: ArrayLike, variances: ArrayLike | None = None, regimes: ArrayLike | None = None
    ) -> "Readings":
        """`steps` are one for all, the n - 1 between rows, or n with NaN at first rows. One series may be a vector."""
        table = np.array(values, float, order="C").reshape(len(np.asarray(values)), -1)
        lengths, known, which = np.empty(len(table)), np.zeros(table.shape), np.zeros(len(table), np.intp)
        lengths[np.size(steps) != len(table) :] = steps
        lengths[0] = np.nan
        if variances is not None:
            known[:] = np.reshape(variances, (-1, 1)) if np.ndim(variances) == 1 else variances
        if regimes is not None:
            which[:] = regimes
        if (lengths < 0).any() or np.isinf(lengths).any() or (which < 0).any():
            raise ValueError("Steps must be finite, and neither steps nor regimes can be negative.")
        return cls(lengths, table, known, which)

    def __len__(self) -> int:
        return len(self.steps)

    def rows(self, start: int | None, stop: int | None) -> "Readings":
        """These rows by themselves, with a start at the first."""
        rows = slice(start, stop)
        return Readings.of(self.steps[rows], self.values[rows], self.variances[rows], self.regimes[rows])

    @functools.cached_property
    def firsts(self) -> NDArray[np.intp]:
        """The first row of each subject."""
        return np.flatnonzero(np.isnan(self.steps))

    @functools.cached_property
    def longest(self) -> float:
        return float(np.fmax.reduce(self.steps, initial=0.0)) or 1.0

    @functools.cached_property
    def is_varied(self) -> bool:
        """Whether a regime usually lasts for many steps of different lengths."""
        return bool(np.count_nonzero(np.diff(self.steps) > 0) > 20 * (1 + np.count_nonzero(np.diff(self.regimes))))


@np.errstate(all="ignore")
def stationary_start(slope: Array, inflow: Array, noise: Array) -> Start:
    """The stationary law, which solves Lyapunov's equation. It is NaN wherever there is none."""
    d, identity = slope.shape[-1], np.eye(slope.shape[-1])
    if d == 1:
        rate = np.where(slope < 0, -slope, np.nan)
        return Start(inflow / rate[..., 0], noise / (2 * rate))
    is_finite = np.isfinite(slope).all(axis=(-2, -1), keepdims=True)
    rates = np.linalg.eigvals(np.where(is_finite, slope, 0.0))[..., None]
    # A rate that is zero may be computed as slightly negative.
    is_stable = (rates.real < -1e-14 * abs(rates).max(axis=-2, keepdims=True)).all(axis=-2, keepdims=True)
    slope, blank = np.where(is_stable, slope, -identity), np.where(is_stable, 0.0, np.nan)
    half = slope[..., :, None, :, None] * identity[:, None, :]
    lyapunov = (half + half.swapaxes(-1, -2).swapaxes(-3, -4)).reshape(*slope.shape[:-2], d * d, d * d)
    try:
        flat = np.linalg.solve(lyapunov, -noise.reshape(*noise.shape[:-2], d * d, 1))
        mean = np.linalg.solve(slope, -inflow[..., None])
    except np.linalg.LinAlgError:
        return Start(inflow * np.nan, noise * np.nan)
    covariance = flat.reshape(*flat.shape[:-2], d, d)
    return Start((mean + blank)[..., 0], (covariance + covariance.mT) / 2 + blank)
