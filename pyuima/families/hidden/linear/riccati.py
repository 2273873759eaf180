"""Euler's steps of the Kalman-Bucy filter, with the gain K = P C' S^-1 and S = D D':

dm = (A m + a) dt + K (dY - (C m + c) dt),    dP/dt = A P + P A' + B B' - P C' S^-1 C P.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pyuima.arrays import Array
from pyuima.errors import DataError, InputError, ModelError
from pyuima.families.hidden.linear.model import linear_form
from pyuima.families.hidden.table import ReadingTable
from pyuima.model.hidden import HiddenModel
from pyuima.numerics.exponentials import linear_moments, recursion
from pyuima.transitions.linear import depends_on_time, linear_parts

USE_EXACT = 'The exact filter takes that: see moments="exact", and mle.'
#: The most steps of the covariance. They take about a minute.
MOST_STEPS = 5e6


class Parts(NamedTuple):
    """A, a, B B', C, c and S, each after an axis for the time."""

    slope: Array
    inflow: Array
    noise: Array
    loading: Array
    offset: Array
    variance: Array


class Coefficients(NamedTuple):
    at: Callable[[ArrayLike], Parts]
    is_timed: bool

    @classmethod
    def of(cls, model: HiddenModel, theta: Array) -> "Coefficients":
        d, hidden, seen = model.equation_number, list(model.hidden), list(model.observed)
        symbolic, form = linear_parts(model.process), linear_form(model)
        assert symbolic is not None
        assert form is not None
        if model.readings or any(symbolic[:, seen]) or any(model.covariance[hidden, seen]):
            raise ModelError(f"The model has readings, an observed state in a drift, or a shared noise. {USE_EXACT}")

        def at(times: ArrayLike) -> Parts:
            blocks = form.entries([np.ravel(times)], theta)[: d * (2 * d + 1)].T.reshape(-1, d, 2 * d + 1)
            upper, lower = blocks[:, hidden], blocks[:, seen]
            spreads = upper[..., d + 1 :][..., hidden], lower[..., d + 1 :][..., seen]
            return Parts(upper[..., hidden], upper[..., d], spreads[0], lower[..., hidden], lower[..., d], spreads[1])

        return cls(at, depends_on_time(model))


def even_step(table: ReadingTable) -> float:
    if not isinstance(step := table.clock.steps, float) or np.isnan(table.values).any():
        raise DataError(f"The data have uneven times or missing values. {USE_EXACT}")
    return step


def _weights(parts: Parts) -> Array:
    """C' S^-1."""
    if not (np.linalg.det(parts.variance) > 0).all():
        raise ModelError(f"An observed equation has no noise of its own. {USE_EXACT}")
    return np.asarray(np.linalg.solve(parts.variance, parts.loading).mT, float)


@np.errstate(all="ignore")
def filter_means(
    coefficients: Coefficients,
    table: ReadingTable,
    mean: Array,
    covariance: Array,
    longest: float | None,
    explicit: bool,
) -> tuple[Array, Array]:
    """The means (row, state), NaN if the steps diverge, and the covariances: one for all rows if `longest` is None."""
    step, times, count = even_step(table), table.clock.times[:-1], len(mean)
    parts = coefficients.at(times if coefficients.is_timed else times[:1])
    if longest is None and coefficients.is_timed:
        raise ModelError("A steady state needs coefficients that are free of time.")
    covariances = _steady(parts) if longest is None else _solved(coefficients, times, step, longest, covariance)
    gain = (covariances if longest is None else covariances[:-1]) @ _weights(parts)
    closed = (parts.slope - gain @ parts.loading) * step
    shift = parts.inflow * step + np.einsum("...ij,...j", gain, np.diff(table.values, axis=0) - parts.offset * step)
    if explicit and longest is None:
        factor = linear_moments(closed, 0 * parts.inflow, 0 * closed)[0]
        shift = shift @ factor[0].T
    else:
        factor = np.eye(count) + closed
        # Where the filter itself is stable, its steps must be so too.
        rates = np.linalg.eigvals(np.nan_to_num(closed[-1]))
        if ((rates.real < 0) & (abs(1 + rates) > 1)).any() or (covariances.diagonal(0, 1, 2) < 0).any():
            shift = shift * np.nan
    return recursion(mean, factor, shift), covariances


def _steady(parts: Parts) -> Array:
    from scipy.linalg import solve_continuous_are

    _weights(parts)
    try:
        return solve_continuous_are(parts.slope[0].T, parts.loading[0].T, parts.noise[0], parts.variance[0])[None]
    except (np.linalg.LinAlgError, ValueError):
        raise ModelError("The filter has no steady state: a hidden state is neither stable nor revealed.") from None


def _solved(coefficients: Coefficients, times: Array, step: float, longest: float, covariance: Array) -> Array:
    substeps = math.ceil(step / longest)
    if substeps * (len(times) if coefficients.is_timed else 100) > MOST_STEPS:
        raise InputError(f"delta_vcov_solve = {longest:g} is too short for steps of {step:g}. Raise it. {USE_EXACT}")
    covariances, offsets = np.empty((len(times) + 1, *covariance.shape)), np.arange(substeps) * step / substeps
    covariances[0] = covariance
    for row, time in enumerate(times):
        if coefficients.is_timed or not row:
            parts = coefficients.at(time + offsets)
            rates = list(zip(parts.slope, parts.noise, _weights(parts) @ parts.loading, strict=True))
        for slope, noise, precision in rates:
            half = slope @ covariance
            covariance = covariance + (half + half.T + noise - covariance @ precision @ covariance) * (step / substeps)
        covariances[row + 1] = covariance
        if not (coefficients.is_timed or abs(covariance - covariances[row]).max() > 1e-15 * abs(covariance).max()):
            covariances[row + 1 :] = covariance
            break
    return covariances
