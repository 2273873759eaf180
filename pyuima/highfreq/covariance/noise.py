"""How large the microstructure noise is."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError
from pyuima.highfreq.covariance.subsampled import as_one_day, subsampled_covariance
from pyuima.highfreq.ticks import Ticks
from pyuima.highfreq.tuning import positive
from pyuima.highfreq.windows import fast_length

#: Returns over the first are nearly free of noise; over the second, the noise is nearly independent.
SPARSE_SECONDS, DENSE_SECONDS = 1200, 120


def noise_ratios(series: Sequence[Ticks], utime: float | None) -> Array:
    """Rough ratios of noise variance to integrated variance, for tuning (Barndorff-Nielsen et al., 2009)."""
    seconds = as_one_day(series) if utime is None else positive(utime, "utime")
    return np.array([_noise_ratio(ticks, seconds) for ticks in series])


def _noise_ratio(ticks: Ticks, utime: float) -> float:
    variance = subsampled_covariance([ticks], utime, SPARSE_SECONDS, SPARSE_SECONDS).item()
    if not variance:
        raise DataError(f"'{ticks.name}' moves too little to tune the estimator from the data: give the tuning values.")
    step = math.ceil(DENSE_SECONDS * len(ticks.returns) / (ticks.end * utime - ticks.start * utime))
    returns = ticks.prices[step:] - ticks.prices[:-step]
    by_offset = np.append(returns, np.zeros(-len(returns) % step)).reshape(-1, step)
    squares, moves = np.einsum("ij,ij->j", by_offset, by_offset), np.count_nonzero(by_offset, axis=0)
    return np.mean(squares[moves > 0] / (2 * moves[moves > 0])) / variance if moves.any() else 0.0


class MovingAverage(NamedTuple):
    """What an MA(1) fit of the returns says of a Brownian motion seen with independent noise."""

    integrated_variance: float
    noise_variance: float


def moving_average_fit(returns: Array) -> MovingAverage:
    """Maximise the exact Gaussian likelihood of r[i] = e[i] + b e[i - 1], with the variance of e profiled out."""
    count = len(returns)
    if not returns.any():
        return MovingAverage(0.0, 0.0)
    spectrum = np.fft.rfft(returns, fast_length(2 * count))
    products = np.fft.irfft(spectrum * spectrum.conj())[:count]

    def deviance(root: float) -> float:
        squares, determinant = _likelihood_terms(returns, products, root**2 - 1)
        return count * math.log(squares) + math.log(determinant)

    # The estimate is proportional to (1 + b)^2 and b is near -1 under heavy noise, so search on the scale of 1 + b.
    b = _golden_section(deviance, 1e-5, math.sqrt(2)) ** 2 - 1
    squares = _likelihood_terms(returns, products, b)[0]
    return MovingAverage(squares * (1 + b) ** 2, -b * squares / count)


def _likelihood_terms(returns: Array, products: Array, b: float) -> tuple[float, float]:
    """The quadratic form and the determinant, for unit variance. `products` sums returns[i] returns[i + k], by k.

    The errors are found as if the one before the sample were zero, and then its fading echo is regressed out. All their
    sums are geometric series in -b, which are cut where they fall below rounding.
    """
    count, fading = len(returns), 1 - b * b
    powers = np.vander([-b], min(count, math.ceil(40 / (1 - abs(b)))), increasing=True)[0]
    lagged, first, last = (
        np.einsum("i,i", powers, terms[: len(powers)]) for terms in (products, returns, returns[::-1])
    )
    squares = (2 * lagged - products[0] - (b * last) ** 2) / fading
    echo, determinant = b * (first - (-b) ** (count + 1) * last) / fading, (1 - b ** (2 * count + 2)) / fading
    return squares - echo**2 / determinant, determinant


def _golden_section(function: Callable[[float], float], low: float, high: float) -> float:
    """The minimum, to 1e-7. Importing SciPy's search would take fifty times as long as the fit."""
    share = (3 - math.sqrt(5)) / 2
    best = low + share * (high - low)
    value = function(best)
    while abs(high - low) > 1e-7:
        # `high` is the end that is further from the best point, on whichever side that is.
        trial = best + share * (high - best)
        if (tried := function(trial)) < value:
            low, best, value = best, trial, tried
        else:
            low, high = trial, low
    return best
