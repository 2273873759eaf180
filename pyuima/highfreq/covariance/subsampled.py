"""Estimators that avoid the noise by sampling on the clock: every so many seconds, from every second in turn."""

import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.highfreq.pairs import pairwise
from pyuima.highfreq.ticks import Ticks, names_of
from pyuima.highfreq.tuning import positive
from pyuima.rlang.arguments import as_count

#: The seconds of a trading day of six and a half hours.
TRADING_DAY = 23_400
#: The prices held at once, and the most that are sampled at all.
BATCH_PRICES, MOST_PRICES = 4_000_000, 10**10


def as_one_day(series: Sequence[Ticks]) -> float:
    """The seconds in a unit of time if the data span one trading day."""
    return TRADING_DAY / (max(ticks.end for ticks in series) - min(ticks.start for ticks in series))


def seconds_in_unit(series: Sequence[Ticks], utime: float | None) -> float:
    """The user's `utime`; else timestamps count real seconds, and plain numbers span one trading day."""
    if utime is not None:
        return positive(utime, "utime")
    return series[0].scale.seconds or as_one_day(series)


def sampled_returns(series: Sequence[Ticks], utime: float, frequency: int, offsets: int) -> Iterator[Array]:
    """Returns over `frequency` seconds on the grids that start 0, ..., offsets - 1 seconds after the latest first tick.

    Each batch has the shape (series, step, offset). Steps that pass the latest last tick have a return of zero.
    """
    seconds = [ticks.scale.units(ticks.times) * utime for ticks in series]
    start, end = max(times[0] for times in seconds), max(times[-1] for times in seconds)
    points = int((end - start) // frequency) + 1
    if points < 2 or points * offsets * len(series) > MOST_PRICES:
        raise InputError(
            f"With utime={utime:g}, {names_of(series)} last {end - start:.6g} seconds, which is too "
            f"{'short' if points < 2 else 'long'} to sample every {frequency} seconds. utime is the number of seconds "
            "in one unit of time."
        )
    size = max(1, BATCH_PRICES // (points * len(series)))
    for offset in range(0, offsets, size):
        grid = start + np.arange(offset, min(offset + size, offsets)) + frequency * np.arange(points)[:, None]
        prices = [
            ticks.prices[times.searchsorted(grid, "right") - 1] for ticks, times in zip(series, seconds, strict=True)
        ]
        returns = np.diff(prices, axis=1)
        returns[:, -1, grid[-1] > end] = 0
        yield returns


def subsampled_covariance(series: Sequence[Ticks], utime: float, frequency: int, offsets: int) -> Array:
    """The realized covariance of `sampled_returns`, averaged over the offsets."""
    batches = (returns.reshape(len(series), -1) for returns in sampled_returns(series, utime, frequency, offsets))
    return np.sum([returns @ returns.T for returns in batches], axis=0) / offsets


def subsampled_realized(series: Sequence[Ticks], frequency: int, avg: bool, utime: float | None) -> Array:
    """The realized covariance of returns over `frequency` seconds, averaged over the grid's starting second."""
    step = as_count(frequency, "frequency")
    return subsampled_covariance(series, seconds_in_unit(series, utime), step, step if avg else 1)


def subsampled_bipower(series: Sequence[Ticks], frequency: int, avg: bool, utime: float | None) -> Array:
    """The same with bipower covariation, which leaves out jumps (Barndorff-Nielsen and Shephard, 2004)."""
    step = as_count(frequency, "frequency")
    offsets = step if avg else 1
    total = np.zeros((len(series), len(series)))
    for returns in sampled_returns(series, seconds_in_unit(series, utime), step, offsets):
        if returns.shape[1] < 2:
            raise InputError(f"SBPC needs two returns of frequency={step} seconds, and the data hold only one.")
        total += pairwise(functools.partial(_polarised, returns), len(series), returns[0].size / 4)
    return math.pi / 2 * total / offsets


def _polarised(returns: Array, i: int, j: int) -> float:
    """A quarter of the bipower sum of series i plus series j, less that of their difference."""
    plus, minus = np.abs(returns[i] + returns[j]), np.abs(returns[i] - returns[j])
    return (np.einsum("ij,ij", plus[1:], plus[:-1]) - np.einsum("ij,ij", minus[1:], minus[:-1])) / 4
