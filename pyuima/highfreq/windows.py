"""Weighted sums over sliding windows, and pre-averaging, which is one such sum."""

from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.highfreq.tuning import tabulated

Weight = Callable[[float], float]

#: Beyond this many products, the FFT pays for importing it.
DIRECT_PRODUCTS = 20_000_000


def sliding_sums(values: Array, weights: Array) -> Array:
    """sum_j weights[j] values[i + j] for each full window i."""
    if len(weights) < 100 or len(values) * len(weights) < DIRECT_PRODUCTS:
        return np.correlate(values, weights)
    from scipy.signal import oaconvolve

    return oaconvolve(values, weights[::-1], mode="valid")


def running_sums(values: Array) -> Array:
    """0, values[0], values[0] + values[1], ..."""
    sums = np.zeros(len(values) + 1)
    values.cumsum(out=sums[1:])
    return sums


def trailing_means(values: Array, width: int, count: int, delay: int) -> Array:
    """For each i below `count`, the mean of the `width` values from i - delay on; the first window serves earlier i."""
    sums = running_sums(values)
    means = (sums[width:] - sums[:-width]) / width
    return np.concatenate([np.full(min(delay, count), means[0]), means[: max(count - delay, 0)]])


def triangle(x: float) -> float:
    return min(x, 1 - x)


def preaveraging_weights(g: Weight, window: int) -> Array:
    """g(j / window) for j = 1, ..., window - 1, with which `sliding_sums` pre-averages returns."""
    weights = tabulated(g, np.arange(1, window) / window, "g")
    if not weights.sum():
        raise InputError(f"The weights g(j/{window}) add up to zero, so pre-averaging with them is undefined.")
    return weights
