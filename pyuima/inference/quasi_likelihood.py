"""`qmle` and `quasilogl`: quasi-maximum likelihood."""

import builtins
import math
from typing import Any

from pyuima.display.text import vector_text
from pyuima.inference.fit import Fit
from pyuima.inference.gaussian import GaussianContrast, euler
from pyuima.inference.increments import Increments
from pyuima.inference.problem import Problem, require_full_rank
from pyuima.inference.stages import euler_estimate
from pyuima.model.parameters import parameter_vector
from pyuima.model.yuima import Yuima, model_and_observations
from pyuima.rlang.arguments import r_function
from pyuima.rlang.calls import RecordedCall

TITLE = "Quasi-Maximum likelihood estimation"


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
) -> Fit:
    """Maximise the quasi-log-likelihood, the sum over steps of log N(dX; h a, h S) with S = b b'."""
    call = RecordedCall.of(qmle, locals())
    problem = Problem.of(yuima, start, lower, upper, fixed, method)
    problem.model.require_diffusion("qmle")
    contrast, found = euler_estimate(problem, joint, rcpp)
    fit = Fit(TITLE, call, problem, contrast, *found[:4], cautions=found.cautions)
    if print:
        builtins.print(vector_text(fit.coef))
    return fit.with_warnings()


@r_function()
def quasilogl(yuima: Yuima, param: Any = None, print: bool = False, rcpp: bool | None = None) -> float:
    """Euler's quasi-log-likelihood at `param`, constants included: the sum over steps of log N(dX; h a, h S)."""
    model, observations = model_and_observations(yuima)
    model.require_diffusion("quasilogl")
    require_full_rank(model)
    contrast, theta = (
        GaussianContrast(euler, model, Increments(observations), rcpp),
        parameter_vector(model, param, "param"),
    )
    if (value := contrast.value(theta)) == -math.inf:
        raise contrast.refusal(theta)
    if print:
        builtins.print(value)
    return value
