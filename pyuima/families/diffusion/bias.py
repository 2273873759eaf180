"""The known biases of a diffusion's estimates, which its intervals take in."""

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.calibration import SLIGHT_BIAS
from pyuima.estimation.covariance import solve_positive
from pyuima.estimation.fit import Fit
from pyuima.families.diffusion.rounding import rounding_bias
from pyuima.families.diffusion.step_bias import without_step_bias
from pyuima.families.markov import uses_euler


def known_bias(fit: Fit) -> Array:
    return _euler_bias(fit) + rounding_bias(fit)


def _euler_bias(fit: Fit) -> Array:
    """That of a first stage that ignores the drift, and that of Euler's step."""
    problem, theta, free = fit.problem, fit.theta, list(fit.problem.free)
    if not (free and uses_euler(fit)) or fit.degeneracy:
        return np.zeros(len(free))
    point = fit.contrast.expand(theta, problem.free)
    if (
        step := solve_positive(point.information, point.gradient)
    ) is None or step @ point.gradient > SLIGHT_BIAS**2 / 2:
        theta = problem.holding(theta, problem.free).maximise(fit.contrast).theta
    corrected = without_step_bias(problem, theta, fit.errors, True, SLIGHT_BIAS)
    return (fit.theta - (theta if corrected is None else corrected))[free]
