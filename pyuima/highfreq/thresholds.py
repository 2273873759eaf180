"""Bounds on squared returns, above which a return is taken for a jump."""

import math
from collections.abc import Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.errors import InputError
from pyuima.highfreq.ticks import Ticks, Times
from pyuima.highfreq.tuning import PerSeries, as_numbers, one_each
from pyuima.highfreq.windows import trailing_means


def local_threshold(ticks: Ticks) -> Array:
    """25 n^0.1 times the bipower variance of the last sqrt(n) returns (Koike, 2014)."""
    ticks.require(4, "a local threshold")
    count = len(ticks.returns)
    window = max(3, math.ceil(math.sqrt(count)))
    products = _adjacent_products(ticks.times, ticks.returns, 25 * count**0.1 * math.pi / 2)
    return trailing_means(products, window - 2, count, window - 1)


@kernel
def _adjacent_products(times: Times, returns: Array, factor: float) -> Array:
    """The size of each return times that of the next, rescaled to the length of the first one's interval."""
    products = np.empty(len(returns) - 1)
    for i in range(len(products)):
        ratio = (times[i + 1] - times[i]) / (times[i + 2] - times[i + 1])
        products[i] = factor * abs(returns[i] * returns[i + 1]) * math.sqrt(ratio)
    return products


def preaveraged_threshold(averages: Array, window: int) -> Array:
    """2 (log M)^1.2 times the local bipower variance of M pre-averaged returns (Koike, 2016)."""
    count = len(averages)
    products = math.pi / 2 * np.abs(averages[:-window] * averages[window:])
    reach = math.ceil(count**0.75)
    if min(reach, count - 1) < 2 * window:
        variances = np.full(count, products.mean())
    else:
        variances = trailing_means(products, reach - 2 * window + 1, count, reach)
    return 2 * math.log(count) ** 1.2 * variances


def given_thresholds(threshold: PerSeries, series: Sequence[Ticks]) -> list[Array]:
    """The user's bound for each series: a number, or one for each return."""
    bounds = [as_numbers(entry, "threshold") for entry in one_each(threshold, len(series), "threshold")]
    if any((bound <= 0).any() for bound in bounds):
        raise InputError("threshold bounds the squared returns, so it must be positive.")
    return bounds


def truncated(returns: Array, bound: Array, name: str) -> Array:
    """The returns, with zero in place of those whose square exceeds `bound`."""
    if bound.size != 1 and bound.shape != returns.shape:
        raise InputError(f"threshold has {bound.size} values for the {len(returns)} returns of '{name}'.")
    return np.where(returns * returns > bound, 0.0, returns)
