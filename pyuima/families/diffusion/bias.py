"""The known biases of estimates from short-step approximations, which their intervals take in."""

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.estimation.calibration import SLIGHT_BIAS
from pyuima.estimation.covariance import inverse_where_known
from pyuima.estimation.fit import Fit
from pyuima.estimation.replicas import Replicas
from pyuima.families.diffusion.moment_matching.contrasts import ExactContrast
from pyuima.families.diffusion.rounding import rounding_bias
from pyuima.families.diffusion.step_bias import without_step_bias
from pyuima.transitions.moments.generator import generator


def known_bias(fit: Fit) -> Array:
    """Of a diffusion's estimates."""
    if fit.likelihood is None:
        return drift_bias(fit)
    of_step = {"euler": _euler_bias, "hypoelliptic": _hypoelliptic_bias}.get(str(fit.likelihood.terms.approximation))
    return rounding_bias(fit) + (of_step(fit) if of_step and not fit.degeneracy else 0)


def drift_bias(fit: Fit) -> Array:
    """That of Euler's step in the drift's parameters, whatever the noise. It is found in the model's twin."""
    bias = np.zeros(len(fit.problem.free))
    if twin := Replicas.with_normal_noise(fit.problem, fit.theta):
        (theirs, own), theta, errors = twin.columns, twin.own(fit.theta), np.zeros(len(twin.problem.free))
        errors[own] = fit.errors[theirs]
        if (corrected := without_step_bias(twin.problem, theta, errors, True, SLIGHT_BIAS)) is not None:
            bias[theirs] = (theta - corrected)[list(twin.problem.free)][own]
    return bias


def _euler_bias(fit: Fit) -> Array:
    """That of a first stage that ignores the drift, and that of Euler's step."""
    problem, theta = fit.problem, fit.theta
    point = fit.contrast.expand(theta, problem.free)
    if not point.gradient @ inverse_where_known(point.information) @ point.gradient <= SLIGHT_BIAS**2 / 2:
        theta = problem.holding(theta, problem.free).maximise(fit.contrast).theta
    corrected = without_step_bias(problem, theta, fit.errors, True, SLIGHT_BIAS)
    return (fit.theta - (theta if corrected is None else corrected))[list(problem.free)]


def _hypoelliptic_bias(fit: Fit) -> Array:
    """The distance to the estimate from the exact moments, by one scoring step."""
    exact = ExactContrast(fit.model, fit.problem.increments, "auto" if generator(fit.model).closes else "expansion")
    try:
        point = exact.expand(fit.theta, fit.problem.free)
    except InputError:
        return np.zeros(len(fit.problem.free))
    return -np.nan_to_num(inverse_where_known(point.information) @ point.gradient)
