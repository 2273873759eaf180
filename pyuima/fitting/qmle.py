"""`qmle` and `quasilogl`: quasi-maximum likelihood."""

import builtins
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pyuima.display.text import vector_text
from pyuima.errors import ModelError, TwoStageWarning, choose
from pyuima.estimation.contrast import Contrast
from pyuima.estimation.fit import Doubt, Fit
from pyuima.estimation.gaussian import GaussianContrast, euler
from pyuima.estimation.increments import Increments
from pyuima.estimation.problem import Problem, require_full_rank
from pyuima.estimation.stages import TITLE, Estimate, euler_estimate
from pyuima.families.diffusion.moment_matching.contrasts import ExactContrast
from pyuima.families.diffusion.moment_matching.exact import exact_estimate
from pyuima.families.diffusion.step_bias import discretisation_doubts
from pyuima.families.jumps.poisson import jump_fit, jump_likelihood
from pyuima.model.parameters import parameter_vector
from pyuima.model.yuima import Yuima, model_and_observations
from pyuima.rlang.arguments import r_function
from pyuima.rlang.calls import RecordedCall


@r_function()
def qmle(
    yuima: Yuima,
    start: Any = None,
    method: str = "L-BFGS-B",
    fixed: Any = None,
    print: bool = False,
    envir: None = None,
    lower: Any = None,
    upper: Any = None,
    joint: bool = False,
    Est_Incr: str = "NoIncr",
    aggregation: bool = True,
    threshold: float | None = None,
    rcpp: bool | None = None,
    *,
    moments: str = "euler",
    control: Any = None,
) -> Fit:
    """Maximise the quasi-log-likelihood: the sum over steps of log N(dX; h a, h S), with S = b b'.

    By default this takes R's two stages: the diffusion parameters with the drift set to zero, then the drift
    parameters.

    Args:
        yuima: A model and its data.
        start: Start values by name. Those left out are found from the data.
        method: The optimiser of R's `optim` whose scipy counterpart is the last resort.
        fixed: Values, by name, of the parameters that are not to be estimated.
        print: Whether to print the estimates.
        envir: Has no effect. Formulas get the user's functions from `setModel(functions=)`.
        lower: Lower bounds by name.
        upper: Upper bounds by name.
        joint: Whether to maximise over all parameters at once, as is always done if drift and diffusion share one.
        Est_Incr: For CARMA models in R. It has no effect here; see `qmleLevy`.
        aggregation: As `Est_Incr`.
        threshold: For a model with jumps, the size above which an increment is a jump. By default the data choose it.
        rcpp: Whether numba compiles the repeated passes over the data. By default their cost decides.
        moments: "exact" puts the model's true mean and variance over each step in place of h a and h S, which removes
            the bias of a long step. That fit is always joint.
        control: Has no effect. R hands it to `optim`, whose limits and scales this search does not need.
    """
    call = RecordedCall.of(qmle, locals())
    estimator = choose(ESTIMATORS, moments, "moments")
    problem = Problem.of(yuima, start, lower, upper, fixed, method)
    if problem.model.jump_coeff is not None:
        fit: Fit = jump_fit(call, problem, threshold, joint, rcpp, moments)
    elif threshold is not None:
        raise ModelError("threshold tells jumps from noise, but the model has no jumps. Give setModel a jump_coeff.")
    else:
        problem.model.require_diffusion("qmle")
        contrast, found = estimator(problem, joint, rcpp)
        fit = Fit(TITLE, call, problem, contrast, *found[:4], cautions=found.cautions)
    if print:
        builtins.print(vector_text(fit.coef))
    return fit.with_warnings()


def _checked_euler_estimate(problem: Problem, joint: bool, rcpp: bool | None) -> tuple[Contrast, Estimate]:
    """Euler's estimate, which says so if its step biases it. Of two remedies it names the simpler one that works."""

    def biases(found: Estimate, joint: bool) -> tuple[Doubt, ...]:
        return discretisation_doubts(problem, found.theta, np.sqrt(found.covariance.diagonal()), joint)

    contrast, found = euler_estimate(problem, joint, rcpp)
    others = tuple([doubt for doubt in found.cautions if doubt.category is not TwoStageWarning])
    if others != found.cautions and not biases(euler_estimate(problem, True, rcpp)[1], True):
        return contrast, found
    doubts = biases(found, joint)
    return contrast, found._replace(cautions=others + doubts) if doubts else found


ESTIMATORS: dict[str, Callable[[Problem, bool, bool | None], tuple[Contrast, Estimate]]] = {
    "euler": _checked_euler_estimate,
    "exact": lambda problem, joint, rcpp: exact_estimate(problem, rcpp),
}


@r_function()
def quasilogl(
    yuima: Yuima, param: Any = None, print: bool = False, rcpp: bool | None = None, *, moments: str = "euler"
) -> float:
    """The quasi-log-likelihood that `qmle` maximises, at `param` and with its constants."""
    model, observations = model_and_observations(yuima)
    choose(ESTIMATORS, moments, "moments")
    theta, increments = parameter_vector(model, param, "param"), Increments(observations)
    if moments == "exact":
        model.require_diffusion('moments="exact"')
        contrast: Contrast = ExactContrast(model, increments)
    elif model.jump_coeff is not None:
        contrast = jump_likelihood(model, increments, theta, rcpp)
    else:
        model.require_diffusion("quasilogl")
        require_full_rank(model)
        contrast = GaussianContrast(euler, model, increments, rcpp)
    if (value := contrast.value(theta)) == -math.inf:
        raise contrast.refusal(theta)
    if print:
        builtins.print(value)
    return value
