"""`lse`: least squares for the drift."""

from typing import ClassVar

import numpy as np
import pandas as pd

from pyuima.errors import ModelError
from pyuima.estimation.contrasts.gaussian import GaussianContrast
from pyuima.estimation.contrasts.recipes import drift_squares
from pyuima.estimation.covariance import robust_covariance
from pyuima.estimation.fit import Fit
from pyuima.estimation.problem import Problem
from pyuima.inputs import ParameterValues
from pyuima.model.kinds import Trait
from pyuima.model.yuima import Yuima
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.rlang.calls import RecordedCall


class LeastSquares(pd.Series):
    """The estimates: a Series, as R's are a named vector, that also answers to `summary`, `vcov` and `confint`."""

    _metadata: ClassVar[list[str]] = ["_name", "_fit"]
    _fit: Fit


@r_function()
def lse(
    yuima: Yuima,
    start: ParameterValues | None = None,
    lower: ParameterValues | None = None,
    upper: ParameterValues | None = None,
    method: str = "BFGS",
    *,
    fixed: ParameterValues | None = None,
) -> LeastSquares:
    r"""Estimate the drift's parameters by least squares, whatever the diffusion.

    It minimises $\sum_i |\Delta X_i - h_i a(t_{i-1}, X_{i-1})|^2 / h_i$. Standard errors are the sandwich's, which
    holds although the increments' variances differ. Values for the diffusion's parameters are allowed and not used.

    Args:
        yuima: A diffusion and its data.
        start: Start values by name. Those left out are found from the data.
        lower: Lower bounds by name.
        upper: Upper bounds by name.
        method: The optimiser of last resort, as in `qmle`.
        fixed: Values, by name, of the parameters that are not to be estimated.

    Returns:
        A Series of the estimates, which `summary`, `coef`, `vcov` and `confint` take.

    Example:
        >>> path = simulate(setModel("-k*x", "s"), seed=1, true_parameter=dict(k=1, s=0.5), Terminal=100, n=10000)
        >>> list(lse(path).index)
        ['k']
    """
    call = RecordedCall.of(lse, locals())
    problem = Problem.of(yuima, start, lower, upper, fixed, method)
    problem.model.require(Trait.GAUSSIAN_STEPS, "lse")
    if not (free := problem.block("drift")):
        raise ModelError("lse estimates the drift's parameters, and this model's drift has none that is free.")
    increments = problem.increments
    # Dividing by the mean squared diffusion puts the sum of squares on the scale of a log-likelihood.
    changes = increments.changes
    scale = float(np.einsum("ij,ij", changes, changes) / changes.size / np.mean(increments.steps))
    contrast = GaussianContrast(drift_squares, problem.model, increments, scale=scale)
    optimum = problem.maximise(contrast, free)
    covariance = robust_covariance(contrast, optimum.theta, free)
    problem = problem.holding(problem.start, free)
    fit = Fit("Least squares estimation", call, problem, optimum.theta, covariance, None, optimum.converged)
    estimates = LeastSquares(fit.with_warnings().coef)
    estimates._fit = fit
    return estimates


generics.summary.register(LeastSquares, lambda object: object._fit.summary())
generics.coef.register(LeastSquares, lambda object: object._fit.coef)
generics.vcov.register(LeastSquares, lambda object: object._fit.vcov)
generics.confint.register(LeastSquares, lambda object, *given, **named: generics.confint(object._fit, *given, **named))
