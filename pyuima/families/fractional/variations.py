"""Filters, and the second moments of fractional processes that the estimates of `qgv` and `mmfrac` rest on."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError, choose
from pyuima.rlang.arguments import as_count
from pyuima.rlang.finite import floats_or_nan

MOST_ORDER = 10
#: Filtered values further apart than this add little to a variance, and rounding would swamp their covariances.
MOST_LAGS = 1000
#: Beyond this many relaxation times the autocorrelation is its first asymptotic term.
FAR = 60.0


def _differences(order: int) -> Array:
    return np.poly(np.ones(order)).astype(float)


def _daubechies(order: int) -> Array:
    """The extremal-phase filter: differences of this order, times the stable factor of Daubechies' polynomial."""
    roots = np.roots([math.comb(order - 1 + k, k) for k in reversed(range(order))]).astype(complex)
    zeros = [min(np.roots([1, 4 * root - 2, 1]), key=abs) for root in roots]
    return np.convolve(_differences(order), np.poly(np.negative(zeros)).real)


FILTERS: dict[str, Callable[[int], Array]] = {"Daubechies": _daubechies, "Classical": _differences}


def chosen_filter(filter_type: str, order: Any, a: Any) -> Array:
    if a is None:
        if (count := as_count(order, "order")) > MOST_ORDER:
            raise InputError(f"order is at most {MOST_ORDER}, not {count}.")
        return choose(FILTERS, filter_type, "filter_type")(count)
    weights = np.array(floats_or_nan(a), ndmin=1)
    if weights.ndim > 1 or not abs(weights.sum()) < 1e-6 * abs(weights).sum() < math.inf:
        raise InputError(f"a must be numbers that sum to 0, as [1, -2, 1] do, not {a!r}.")
    return weights


def dilated(weights: Array) -> Array:
    """The filter at twice the step. As in R, it keeps a last weight of 0."""
    return np.outer(weights, [1.0, 0.0]).ravel()


def filtered_covariance(first: Array, second: Array, variogram: Callable[[Array], Array], reach: int = 0) -> Array:
    """The covariances, at lags within `reach`, of two filters of a process with E (X(k) - X(0))^2 = variogram(k)."""
    lags = np.arange(1 - len(second) - reach, len(first) + reach)
    return np.correlate(variogram(abs(lags).astype(float)), np.correlate(first, second, "full")) / -2


def variation_covariance(weights: Array, hurst: float, count: int) -> Array:
    """The covariance of the logs of the two mean squares, over `count` steps of fractional Brownian motion."""
    # A filter that leaves a straight line has a long memory, in which every lag counts.
    is_first_order = abs(weights @ np.arange(len(weights))) > 1e-6 * abs(weights).sum()
    filters, reach = (weights, dilated(weights)), count - 1 if is_first_order else min(count - 1, MOST_LAGS)
    taper = 1 - abs(np.arange(-reach, reach + 1)) / count

    def covariance(first: Array, second: Array, reach: int = 0) -> Array:
        return filtered_covariance(first, second, lambda lags: lags ** (2 * hurst), reach)

    variances = [covariance(each, each)[0] for each in filters]
    sums = np.array([[taper @ covariance(first, second, reach) ** 2 for second in filters] for first in filters])
    return 2 * sums / np.outer(variances, variances) / count


def autocorrelation(times: Array, hurst: float) -> Array:
    """Of the stationary fractional Ornstein-Uhlenbeck process, at times in units of its relaxation time.

    It is (integral of exp(-|u|) |s - u|^2H du / 2 - s^2H) / Gamma(2H + 1).
    """
    from scipy.special import gammaincc, hyp1f1

    a, near, far = 2 * hurst + 1, np.minimum(times, FAR), np.maximum(times, FAR)
    outer = np.exp(near) * gammaincc(a, near) + np.exp(-near)
    inner = near ** (a - 1) * (near / a * hyp1f1(1, a + 1, -near) - 2) / math.gamma(a)
    return np.where(times < FAR, (outer + inner) / 2, (a - 1) * (a - 2) * far ** (a - 3) / math.gamma(a))


def log_share_left(weights: Array, hurst: float, step: float) -> Array:
    """For that process, the logs of the two variations over those of its noise alone, which has no pull to the mean."""

    def pulled(lags: Array) -> Array:
        return math.gamma(2 * hurst + 1) * (1 - autocorrelation(step * lags, hurst))

    def free(lags: Array) -> Array:
        return (step * lags) ** (2 * hurst)

    filters = (weights, dilated(weights))
    return np.log([filtered_covariance(a, a, pulled)[0] / filtered_covariance(a, a, free)[0] for a in filters])


def average_variances(hurst: float, step: float, count: int) -> tuple[float, float]:
    """For that process with variance 1, seen `count` times: the variances of its mean square and of its mean."""
    lags = np.unique(np.round(np.append(0, np.geomspace(1, count, 400))))
    correlations, taper = autocorrelation(step * lags, hurst), 1 - lags / count
    of_square, of_mean = (2 * np.trapezoid(taper * correlations**power, lags) / count for power in (2, 1))
    return 2 * float(of_square), abs(float(of_mean))
