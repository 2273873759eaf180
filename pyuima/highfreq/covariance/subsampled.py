"""Estimators that avoid the noise by sampling sparsely on the clock."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.highfreq.pairs import pairwise
from pyuima.highfreq.seconds import sampled_returns, seconds_in_unit, subsampled_covariance
from pyuima.highfreq.ticks import Ticks
from pyuima.rlang.arguments import as_count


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
