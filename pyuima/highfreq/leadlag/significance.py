"""Pointwise tests of a cross-correlation against zero."""

from statistics import NormalDist

import numpy as np

from pyuima.arrays import Array
from pyuima.highfreq.covariance.hyavar import LEAST_BLOCKS, Path, correlation_variance, error_covariance
from pyuima.highfreq.leadlag.contrast import LaggedPair, require_feasible
from pyuima.highfreq.matrices import absolute
from pyuima.highfreq.threads import spread

#: The variance at one lag costs this many sweeps.
SWEEPS = 5


def correlation_variances(pair: LaggedPair, lags: Array, covariances: Array, bandwidth: float) -> Array:
    """`hyavar`'s variance of the correlation at each lag; NaN where the shifted series barely meet."""
    require_feasible(SWEEPS * pair.steps * len(lags), len(lags))
    x, y = Path.of(pair.first, pair.quanta), Path.of(pair.second, pair.quanta)

    def errors_at(shift: float) -> Array:
        errors, count = error_covariance(pair.first_times, pair.second_times(shift), x, y, bandwidth * pair.quanta)
        return errors * (count >= LEAST_BLOCKS)

    errors = np.array(spread(errors_at, pair.shifts(lags).tolist(), SWEEPS * pair.steps, "lags"))
    moments = pair.first.realized_variance, covariances, pair.second.realized_variance
    variances = correlation_variance(errors, *moments)
    # Near a correlation of 1 the terms almost cancel, and a negative sum would hide the strongest lag of all.
    variances = np.where(variances > 0, variances, correlation_variance(absolute(errors), *moments))
    return np.where(variances > 0, variances, np.nan)


def p_values(correlations: Array, variances: Array, fisher: bool) -> Array:
    from scipy.special import ndtr

    sizes = np.abs(correlations)
    if fisher:
        # At a correlation of 1 the transformation says nothing, and the plain statistic stands.
        inside = np.where(sizes < 1, sizes, 0)
        sizes = np.where(sizes < 1, np.arctanh(inside) * (1 - inside**2), sizes)
    return 2 * ndtr(-sizes / np.sqrt(variances))


def critical_correlations(correlations: Array, variances: Array, alpha: float, fisher: bool) -> Array:
    """The size that each correlation must exceed for its p-value to be under `alpha`."""
    plain = -NormalDist().inv_cdf(alpha / 2) * np.sqrt(variances)
    inside = fisher & (np.abs(correlations) < 1)
    return np.where(inside, np.tanh(plain / np.where(inside, 1 - correlations**2, 1)), plain)
