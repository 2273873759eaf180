"""Weighted sums over sliding windows, and pre-averaging, which is one such sum."""

from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.errors import InputError
from pyuima.highfreq.tuning import tabulated

Weight = Callable[[float], float]

#: The FFT pays for windows as long as the first, and for importing it beyond as many products as the second.
DIRECT_WINDOW, DIRECT_PRODUCTS = 250, 20_000_000
#: This many sums stay in the processor's nearest cache.
STRETCH = 512


def sliding_sums(values: Array, weights: Array) -> Array:
    """sum_j weights[j] values[i + j] for each full window i."""
    if len(weights) < DIRECT_WINDOW or len(values) * len(weights) < DIRECT_PRODUCTS:
        return _direct_sums(values, weights)
    from scipy.signal import oaconvolve

    return oaconvolve(values, weights[::-1], mode="valid")


@kernel
def _direct_sums(values: Array, weights: Array) -> Array:
    """`np.correlate` makes a BLAS call for each sum, which for short windows costs several times the arithmetic."""
    sums = np.zeros(len(values) - len(weights) + 1)
    for start in range(0, len(sums), STRETCH):
        stretch = sums[start : start + STRETCH]
        for j, weight in enumerate(weights):
            shifted = values[start + j :]
            for i in range(len(stretch)):
                stretch[i] += weight * shifted[i]
    return sums


@kernel
def running_sums(values: Array) -> Array:
    """0, values[0], values[0] + values[1], ..."""
    sums = np.empty(len(values) + 1)
    sums[0] = total = 0.0
    for i, value in enumerate(values):
        sums[i + 1] = total = total + value
    return sums


@kernel
def trailing_means(values: Array, width: int, count: int, delay: int) -> Array:
    """For each i below `count`, the mean of the `width` values from i - delay on; the first window serves earlier i."""
    # Two totals that add the same values in the same order leave exactly zero for a window of zeros.
    means, entered, left = np.empty(count), 0.0, 0.0
    for i in range(width):
        entered += values[i]
    for i in range(count):
        if i > delay:
            entered += values[i - delay - 1 + width]
            left += values[i - delay - 1]
        means[i] = (entered - left) / width
    return means


def triangle(x: float) -> float:
    return min(x, 1 - x)


def preaveraging_weights(g: Weight, window: int) -> Array:
    """g(j / window) for j = 1, ..., window - 1, with which `sliding_sums` pre-averages returns."""
    weights = tabulated(g, np.arange(1, window) / window, "g")
    if not weights.sum():
        raise InputError(f"The weights g(j/{window}) add up to zero, so pre-averaging with them is undefined.")
    return weights
