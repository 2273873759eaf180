"""`CarmaNoise`: the increments of the noise that a CARMA path implies."""

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError, ParameterError
from pyuima.estimation.fit import Fit
from pyuima.families.carma.coefficients import Coefficients, Layout
from pyuima.families.carma.model import Carma
from pyuima.families.companion.arguments import given_data, model_and_values
from pyuima.families.companion.family import first_series
from pyuima.families.companion.matrices import companion
from pyuima.inputs import ParameterValues, SeriesLike
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima
from pyuima.numerics.exponentials import recursion
from pyuima.observations.data import Data
from pyuima.observations.path import ObservedPath
from pyuima.rlang.arguments import r_function
from pyuima.rlang.numbers import format_number


def require_equal_steps(path: ObservedPath) -> float:
    if path.subjects is not None:
        raise DataError("The noise is recovered from one path, but the data are a panel. See residuals(fit).")
    if not isinstance(path.steps, float):
        raise DataError(
            f"The noise is recovered only at equal steps, and these run from {path.steps.min():.4g} to "
            f"{path.steps.max():.4g}. residuals(fit) gives the innovations at any times."
        )
    return path.steps


def recovered_increments(path: ObservedPath, coefficients: Coefficients) -> Array:
    """Undo Euler's scheme from a state of zero. Of n + 1 observations this gives the first n + 1 - p increments."""
    step, (polynomial, loading, location) = require_equal_steps(path), (part[0] for part in coefficients)
    weights, count = np.trim_zeros(loading, "b"), path.n + 1 - len(polynomial)
    if not len(weights):
        raise ParameterError("b(z) is zero, so the data say nothing of the noise.")
    if count < 1:
        raise DataError(f"There are too few observations: {path.n + 1}, for a state of {len(polynomial)}.")
    highest, states = (path.values[:, 0] - location) / weights[-1], []
    if q := len(weights) - 1:
        factor = np.eye(q) + step * companion(weights[:-1] / weights[-1])
        if (growth := abs(np.linalg.eigvals(factor)).max()) >= 1:
            raise ParameterError(
                f"The noise cannot be recovered: each root of b(z) needs |1 + h root| < 1 at the step h = {step:g}, "
                f"and one has {format_number(growth, 3)}. That takes finer data or a lower order q."
            )
        lower = recursion(np.zeros(q), factor, np.outer(step * highest[:-1], np.eye(q)[-1]))
        highest, states = highest - lower @ weights[:-1] / weights[-1], list(lower.T)
    states.append(highest)
    while len(states) <= len(polynomial):
        states.append(np.diff(states[-1]) / step)
    return step * (np.append(polynomial, 1) @ [state[:count] for state in states])


@r_function()
def CarmaNoise(
    yuima: Model | Yuima | Fit,
    param: ParameterValues | None = None,
    data: Data | SeriesLike | None = None,
    NoNeg_Noise: bool = False,
) -> Array:
    """Recover the increments of a CARMA model's noise from a path at equal steps, by undoing Euler's scheme.

    The state is taken to start at 0. If it did not, the error fades at the rate of the roots of b(z).

    Args:
        yuima: A CARMA model, a yuima object that holds one, or a fit.
        param: The coefficients by name. For a fit, those that are to overrule its estimates.
        data: The path, in place of the object's own data.
        NoNeg_Noise: Has no effect.

    Returns:
        The increments over the second step and those after it: n - p of them, from n + 1 observations.

    Example:
        >>> truth = dict(a1=1, a2=2, b0=1, b1=0.5)
        >>> path = simulate(setCarma(2, 1), true_parameter=truth, n=4, increment_W=[0.1, -0.2, 0.3, 0.4])
        >>> CarmaNoise(path, truth).round(6).tolist()
        [-0.2, 0.3]
    """
    model, values = model_and_values(yuima, param, Carma, "CarmaNoise")
    model.require_linear("CarmaNoise")
    coefficients = Layout(model.info, model.own_names)(values[None])
    return recovered_increments(first_series(given_data(yuima, data)), coefficients)[1:]
