"""`carmaSpectrum`, `carmaAutocov` and `Diagnostic_Carma`."""

from collections.abc import Callable
from typing import cast

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.estimation.fit import Fit, tail_probabilities
from pyuima.estimation.fitted_values import fitted_values
from pyuima.families.carma.coefficients import Coefficients, Layout
from pyuima.families.carma.model import Carma
from pyuima.families.carma.space import CarmaSpace
from pyuima.families.companion.arguments import model_and_values, model_of
from pyuima.families.companion.curve import Curve
from pyuima.families.companion.matrices import companion, is_stable
from pyuima.inputs import Numbers, ParameterValues
from pyuima.model.model import Model
from pyuima.model.parameters import parameter_vector
from pyuima.model.yuima import Yuima
from pyuima.numerics.blocks import slices
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_array

#: The points of a curve whose arguments are left out, and the draws of the parameters that make its band.
POINTS, DRAWS = 200, 600


def _stationary(given: Model | Yuima | Fit, param: ParameterValues | None, verb: str) -> Coefficients:
    model, values = model_and_values(given, param, Carma, verb)
    model.require_linear(verb)
    return Layout(model.info, model.own_names)(values[None]).require_stationary(model.info)


def _roots(coefficients: Coefficients) -> np.ndarray:
    return np.linalg.eigvals(companion(coefficients.polynomial[0]))


def _curve(
    function: Callable[[Coefficients, Array], Array],
    at: Coefficients,
    fit: object,
    points: pd.Index,
    level: float | None,
) -> Curve:
    """The function at the coefficients `at`, and if there is a `fit`, its quantiles over that fit's plausible ones."""
    tails, arguments = tail_probabilities(level := 0.95 if level is None else level), points.to_numpy()
    table = pd.DataFrame({function.__name__: function(at, arguments)[0]}, points)
    if isinstance(fit, Fit):
        draws = cast(CarmaSpace, fit.problem.space).layout(fit.draws_of_theta(DRAWS, np.random.default_rng(0)))
        parts = [np.quantile(function(draws, arguments[rows]), tails, axis=0) for rows in slices(len(points), 50)]
        table["lower"], table["upper"] = np.hstack(parts)
    return Curve(table, level, is_logarithmic=points.name == "frequency")


@r_function()
def carmaSpectrum(
    object: Model | Yuima | Fit,
    freq: Numbers | None = None,
    param: ParameterValues | None = None,
    level: float | None = None,
) -> Array | Curve:
    """The spectral density scale^2 |b(2 pi i f) / a(2 pi i f)|^2, which is two-sided and integrates to the variance.

    Args:
        object: A fit, or a CARMA model with `param`.
        freq: Frequencies, in cycles per unit time. By default they span the data's, or else the model's own.
        param: The coefficients by name. For a fit, those that are to overrule its estimates.
        level: The coverage of a fit's band at each frequency; by default 0.95.

    Returns:
        A value for each of `freq`, without measurement error. With `level`, or without `freq`, it is a curve that
        `plot` draws, whose `table` also holds the band.

    Example:
        >>> carmaSpectrum(setCarma(1, 0), [0], dict(a1=2, b0=1)).tolist()
        [0.25]
    """
    coefficients = _stationary(object, param, "carmaSpectrum")
    if freq is not None:
        points = finite_array(freq, "freq").ravel()
        if level is None:
            return coefficients.spectrum(points)[0]
    elif isinstance(object, Fit):
        points = np.geomspace(1 / object.nobs, 0.5, POINTS) / object.problem.increments.observations.mean_step
    else:
        points = np.geomspace((sizes := abs(_roots(coefficients))).min() / 100, 3 * sizes.max(), POINTS)
    return _curve(
        Coefficients.spectrum,
        coefficients,
        None if param is not None else object,
        pd.Index(points, name="frequency"),
        level,
    )


@r_function()
def carmaAutocov(
    object: Model | Yuima | Fit,
    lag: Numbers | None = None,
    param: ParameterValues | None = None,
    level: float | None = None,
) -> Array | Curve:
    """The autocovariance scale^2 b' exp(A |lag|) S b, where S is the stationary covariance of the state.

    Args:
        object: A fit, or a CARMA model with `param`.
        lag: Lengths of time. By default they span four times the slowest time scale.
        param: The coefficients by name. For a fit, those that are to overrule its estimates.
        level: The coverage of a fit's band at each lag; by default 0.95.

    Returns:
        A value for each of `lag`, without measurement error. With `level`, or without `lag`, it is a curve that `plot`
        draws, whose `table` also holds the band.

    Example:
        >>> carmaAutocov(setCarma(1, 0), [0], dict(a1=2, b0=1)).tolist()
        [0.25]
    """
    coefficients = _stationary(object, param, "carmaAutocov")
    if lag is None:
        points = np.linspace(0, -4 / _roots(coefficients).real.max(), POINTS)
    else:
        points = finite_array(lag, "lag").ravel()
        if level is None:
            return coefficients.autocovariance(points)[0]
    return _curve(
        Coefficients.autocovariance,
        coefficients,
        None if param is not None else object,
        pd.Index(points, name="lag"),
        level,
    )


@r_function()
def Diagnostic_Carma(carma: Model | Yuima | Fit, param: ParameterValues | None = None) -> bool:
    """Whether a CARMA process is stationary, which it is if every root of a(z) has a negative real part.

    Args:
        carma: A fit, or a CARMA model with `param`.
        param: a1, ..., ap by name. For a fit, those that are to overrule its estimates.

    Returns:
        True or False.

    Example:
        >>> Diagnostic_Carma(setCarma(3, 0), dict(a1=1, a2=1, a3=5))
        False
    """
    model = model_of(carma, Carma, "Diagnostic_Carma")
    values = fitted_values(carma, param, model.all_names) if isinstance(carma, Fit) else param
    return bool(is_stable(parameter_vector(model, values, "param", model.info.autoregressive)))
