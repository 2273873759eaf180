"""How large the microstructure noise is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.errors import DataError
from pyuima.highfreq.seconds import as_one_day, subsampled_covariance
from pyuima.highfreq.ticks import Ticks
from pyuima.highfreq.tuning import positive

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
    from scipy.optimize import minimize_scalar

    count = len(returns)
    if not returns.any():
        return MovingAverage(0.0, 0.0)

    def deviance(b: float) -> float:
        squares, determinant = _innovations(returns, b)
        return count * math.log(squares) + math.log(determinant)

    # The estimate is proportional to (1 + b)^2 and b is near -1 under heavy noise, so search on the scale of 1 + b.
    root = minimize_scalar(lambda root: deviance(root**2 - 1), bounds=(0, math.sqrt(2)), options={"xatol": 1e-6}).x
    b = root**2 - 1
    squares = _innovations(returns, b)[0]
    return MovingAverage(squares * (1 + b) ** 2, -b * squares / count)


@kernel
def _innovations(returns: Array, b: float) -> tuple[float, float]:
    """The quadratic form and the determinant in the likelihood, for unit variance.

    The errors are found as if the one before the sample were zero, and then its fading echo is regressed out.
    """
    error = squares = cross = 0.0
    echo = determinant = 1.0
    for value in returns:
        error = value - b * error
        squares += error * error
        if abs(echo) > 1e-20:
            echo *= -b
            cross += error * echo
            determinant += echo * echo
    return squares - cross * cross / determinant, determinant
