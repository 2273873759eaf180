"""`kmFit`: parameters from matching conditional moments over the sampling step."""

import builtins
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pyuima.display.figure import panels
from pyuima.display.moments import add_legend, draw_estimates
from pyuima.display.text import vector_text
from pyuima.errors import InputError, ModelError, choose
from pyuima.estimation.fit import Fit
from pyuima.estimation.likelihood import EXACT_MOMENTS
from pyuima.estimation.problem import Problem
from pyuima.estimation.search import optimise
from pyuima.estimation.search.optimise import check_control
from pyuima.families.diffusion.moment_matching.coefficients import coefficient_table
from pyuima.families.diffusion.moment_matching.contrasts import ExactContrast, MomentContrast
from pyuima.families.diffusion.moment_matching.exact import efficient_estimate, euler_start
from pyuima.families.diffusion.moment_matching.kernel import Smoother
from pyuima.families.diffusion.moment_matching.surface import Surface, objective_surface
from pyuima.families.diffusion.moment_matching.windows import window_estimate
from pyuima.inputs import Drawn, Numbers, Panels, ParameterValues, Vector
from pyuima.model.kinds import Trait
from pyuima.model.yuima import Yuima
from pyuima.rlang.arguments import r_function
from pyuima.rlang.calls import RecordedCall
from pyuima.rlang.generics import plot
from pyuima.rlang.numbers import format_number
from pyuima.transitions.moments.conditional import METHODS, automatic

TITLE = "Kramers-Moyal moment matching"
#: `method` names either the method for the moments or, as in `qmle`, the optimiser of last resort.
_METHODS = {name: (name, Problem.method) for name in METHODS} | {name: ("auto", name) for name in optimise.METHODS}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MomentFit(Fit):
    """Made by `kmFit`. `loglik` is the exact-moment quasi-likelihood at the estimate, which need not maximise it."""

    #: The weighted least squares behind the estimate.
    criterion: MomentContrast
    #: The kernel estimates that were matched, or None if every observation was.
    smoother: Smoother | None

    def objective(self, grids: Mapping[str, Vector] | None = None, /, **named: Vector) -> Surface:
        """The weighted sum of squares over values of one or two parameters: `fit.objective(gamma=[...], D=[...])`."""
        return objective_surface(self.criterion, self.theta, {**(grids or {}), **named})

    def remarks(self) -> list[str]:
        if self.smoother is not None:
            lags, bandwidth = ", ".join(map(str, self.smoother.lags)), format_number(self.smoother.bandwidth, 4)
            matched = f"at {len(self.smoother.points)} points (lag {lags}; bandwidth {bandwidth})"
        else:
            weights = "the weights of normal increments" if self.criterion is self.contrast else "efficient weights"
            matched = f"at every observation, with {weights}"
        return [f"Two moments matched {matched}", *super().remarks()]


@r_function()
def kmFit(
    obj: Yuima | None = None,
    start: ParameterValues | None = None,
    lower: ParameterValues | None = None,
    upper: ParameterValues | None = None,
    fixed: ParameterValues | None = None,
    method: str = "auto",
    *,
    x0: Numbers | None = None,
    lag: int | Sequence[int] | None = None,
    bandwidth: float | None = None,
    grid: Vector | None = None,
    yuima: Yuima | None = None,
    print: bool = False,
    joint: bool = True,
    rcpp: bool | None = None,
    envir: None = None,
    Est_Incr: str = "NoIncr",
    aggregation: bool = True,
    threshold: None = None,
    measurement_error: None = None,
    grideq: bool = False,
    control: Mapping[str, object] | None = None,
) -> MomentFit:
    """Fit a diffusion by matching its first two conditional moments over the actual steps, however long or uneven.

    By default the objective is the sum over steps of r' V^-1 r, where r = (dX - M1, dX^2 - M2) and V is the covariance
    of r, from the model's third and fourth moments. These are the efficient weights for two moments. They are taken at
    the exact-moment quasi-likelihood estimate, from which one scoring step is made. Standard errors are a sandwich.

    Args:
        obj: A model and its data.
        start: Start values by name. Those left out are found from the data.
        lower: Lower bounds by name.
        upper: Upper bounds by name.
        fixed: Values, by name, of the parameters that are not to be estimated.
        method: How the model's moments are computed, as in `kmMoments`; or one of `qmle`'s optimisers, with "auto".
        x0: As in `kmCoefficients`. This, `lag` or `bandwidth` selects the weighted least squares of Honisch and
            Friedrich on those kernel estimates, for one equation.
        lag: As in `kmCoefficients`.
        bandwidth: As in `kmCoefficients`.
        grid: As in `kmMoments`.
        yuima: `qmle`'s name for `obj`. With the arguments below, a call of `qmle` by keywords is a call of `kmFit`.
        print: Whether to print the estimates.
        joint: Has no effect: every parameter moves both moments, so the fit is always joint.
        rcpp: Whether numba compiles Euler's fit, from which the search starts.
        envir: Has no effect, as in `qmle`.
        Est_Incr: Has no effect, as in `qmle`.
        aggregation: Has no effect, as in `qmle`.
        threshold: Must be None, as jumps are not covered.
        measurement_error: Must be None, as noisy readings are not covered.
        grideq: Has no effect, as in `qmle`.
        control: Has no effect, as in `qmle`.

    Returns:
        A fit like `qmle`'s. `plot(fit)` sets the data's moments against the model's, and
        `plot(fit.objective(a=[...], b=[...]))` draws the objective.

    Example:
        >>> path = simulate(setModel("-k*x", "s"), seed=1, true_parameter=dict(k=1, s=0.5), n=2000)
        >>> kmFit(path).names
        ['s', 'k']
    """
    call = RecordedCall.of(kmFit, locals() | {"yuima": None})
    check_control(control)
    if (given := yuima if obj is None else obj) is None or (obj is not None and yuima is not None):
        raise InputError("kmFit needs one object with a model and its data, as obj or as yuima.")
    method, optimiser = choose(_METHODS, method, "method")
    problem = Problem.of(given, start, lower, upper, fixed, optimiser)
    problem.model.require(Trait.DIFFUSION_GENERATOR, "kmFit")
    if measurement_error is not None:
        raise ModelError("kmFit does not cover measurement errors. Give setModel an observation, and use mle.")
    if threshold is not None:
        raise ModelError("threshold tells jumps from noise, but kmFit covers no jumps. Use qmle.")
    criterion: MomentContrast
    if x0 is None and lag is None and bandwidth is None:
        smoother, contrast = None, ExactContrast(problem.model, problem.increments, method, grid)
        criterion, found = efficient_estimate(problem, contrast, euler_start(problem, rcpp))
    else:
        smoother = Smoother.of(problem.increments.observations, 0, x0, 1 if lag is None else lag, bandwidth)
        contrast = ExactContrast(problem.model, problem.increments)
        criterion, found = window_estimate(problem, smoother, euler_start(problem, rcpp), method, grid)
    found = found._replace(value=contrast.value(found.theta))
    fit = MomentFit.from_estimate(
        TITLE, call, problem, contrast, found, EXACT_MOMENTS, criterion=criterion, smoother=smoother
    )
    if print:
        builtins.print(vector_text(fit.coef))
    return fit.with_warnings()


@plot.register(MomentFit)
@r_function()
def _plot(x: MomentFit, ax: Panels | None = None) -> Drawn:
    """For each equation, the data's two moments with 95% intervals, against the model's smoothed in the same way."""
    axes = panels(2 * x.model.equation_number, 2, ax)
    for series, state in enumerate(x.model.state_variable):
        smoother = x.smoother or Smoother.of(x.problem.increments.observations, series, None, 1, None)
        estimates = coefficient_table(smoother)
        curves = _model_curves(x, replace(smoother, points=np.linspace(smoother.points[0], smoother.points[-1], 61)))
        for panel, column in zip(axes[2 * series :], ("M1", "M2"), strict=False):
            draw_estimates(panel, estimates, column, curves)
            panel.set(xlabel=state, ylabel=f"$M_{column[1]}$")
    add_legend(axes[0])
    return axes


def _model_curves(fit: Fit, smoother: Smoother) -> pd.DataFrame:
    unit, rows = np.eye(fit.model.equation_number, dtype=int)[smoother.series], []
    for lag in smoother.lags:
        solver = automatic(fit.model, smoother.steps(lag))
        moments = solver(fit.theta)[[solver.powers.index(tuple(order * unit)) for order in (1, 2)]]
        for window in smoother.windows(lag):
            rows.append(
                [lag, window.x0, *([np.nan] * 2 if window.is_thin else moments[:, window.rows] @ window.weights)]
            )
    return pd.DataFrame(rows, columns=["lag", "x0", "M1", "M2"])
