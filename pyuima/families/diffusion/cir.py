"""`simCIR` and `fitCIR`, for the square-root process dX = (alpha - beta X) dt + sqrt(gamma X) dW."""

import functools
import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol
from pyuima.codegen.graph import Term, as_term
from pyuima.doubts import Doubt
from pyuima.errors import DataError, FitWarning, InputError
from pyuima.estimation.contrasts.formulas import SCALE, Innovation
from pyuima.estimation.contrasts.gaussian import GaussianContrast
from pyuima.estimation.contrasts.increments import STEP, change, state
from pyuima.estimation.covariance import inverse_where_known
from pyuima.estimation.fit import Estimate, Fit
from pyuima.estimation.likelihood import EXACT_MOMENTS
from pyuima.estimation.problem import Problem
from pyuima.inputs import SeriesLike, Vector
from pyuima.model.define import setModel
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, as_data, setYuima
from pyuima.observations.data import Data
from pyuima.observations.intake import setData
from pyuima.observations.sampling import setSampling
from pyuima.rlang import generics
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.calls import RecordedCall
from pyuima.rlang.finite import finite_number, floats_or_nan
from pyuima.rlang.random import generator
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.square_root import SquareRoot, moment_formulas

NAMES = ["alpha", "beta", "gamma"]
#: Where they stand in the model's parameter vector, which begins with the diffusion's.
ORDER = (1, 2, 0)


@functools.cache
def _model() -> Model:
    return setModel(drift="alpha-beta*x", diffusion="sqrt(gamma*x)")


@r_function()
def simCIR(
    time_points: Vector | None = None,
    n: int | None = None,
    h: float | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    equi_dist: bool = False,
) -> Array:
    r"""An exact, stationary path of $dX = (\alpha - \beta X) dt + \sqrt{\gamma X} dW$.

    It starts at time 0 from the stationary gamma law, and each step is a scaled non-central chi-squared variable.

    Args:
        time_points: Increasing times, to which 0 is added if it is absent.
        n: The number of equal steps, used with `equi_dist=True` or without `time_points`.
        h: Their length.
        alpha: The drift at zero.
        beta: The rate of reversion to the mean.
        gamma: The variance per unit of time at $X = 1$.
        equi_dist: Whether to take equal steps even if `time_points` are given.

    Returns:
        An array with two rows: the times and the values.

    Example:
        >>> simCIR(n=100, h=0.1, alpha=3, beta=1, gamma=1).shape
        (2, 101)
    """
    given = zip(NAMES, (alpha, beta, gamma), strict=True)
    parameters = {name: finite_number(value, name, positive=True) for name, value in given}
    if equi_dist or time_points is None:
        sampling = setSampling(n=as_count(n, "n"), delta=finite_number(h, "h", positive=True))
    else:
        sampling = setSampling(grid=_from_zero(time_points))
    # After a thousand relaxation times, the transition from any state is the stationary law to the last digit.
    theta, forever = np.array([parameters[name] for name in _model().names]), 1000 / parameters["beta"]
    scale, degrees, _ = SquareRoot(_model()).chi_squared(theta, Steps.of(0, 0, forever))
    first = scale * generator().chisquare(degrees)
    path = generics.simulate(_model(), xinit=first, true_parameter=parameters, method="exact", sampling=sampling)
    observations = path.data.observations
    return np.vstack([observations.times, observations.values[:, 0]])


def _from_zero(time_points: Vector) -> Array:
    times = floats_or_nan(time_points).ravel()
    times = times if len(times) and times[0] == 0 else np.append(0.0, times)
    if len(times) < 2 or not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
        raise InputError(f"time_points must be increasing numbers from 0 on, not {time_points!r:.80}.")
    return times


@dataclass(frozen=True, eq=False, repr=False)
class CIRFit(Fit):
    """The estimates are Newton's. The three estimates of (alpha, beta, gamma) are also found by name and position."""

    explicit: pd.Series = field(kw_only=True)
    scoring: pd.Series = field(kw_only=True)

    @property
    def newton(self) -> pd.Series:
        return self.coef

    def __getitem__(self, key: str | int) -> pd.Series | pd.DataFrame:
        return getattr(self, key if isinstance(key, str) else ("explicit", "newton", "scoring", "vcov")[key])

    def table(self) -> pd.DataFrame:
        columns = {"Explicit": self.explicit, "Newton": self.newton, "Scoring": self.scoring}
        return pd.DataFrame({**columns, "Std. Error": self.errors})


@r_function()
def fitCIR(data: SeriesLike | Data | Yuima) -> CIRFit:
    r"""Estimate $dX = (\alpha - \beta X) dt + \sqrt{\gamma X} dW$ explicitly, then improve that by one step.

    The explicit estimator takes $\alpha$ and $\beta$ from least squares on the exact conditional mean, and $\gamma$
    from the standardised residuals. One Newton step, or one scoring step, on the Gaussian likelihood with the exact
    conditional mean and variance makes it efficient (Cheng, Hufnagel and Masuda 2022). `coef` gives Newton's.

    Args:
        data: Two rows, the times and the values, as `simCIR` gives; a Series indexed by time; or a data or yuima
            object. The times may be irregular.

    Returns:
        A fit with Newton's estimates, which also has the `explicit` and the `scoring` ones.

    Example:
        >>> set_seed(1)
        >>> fitCIR(simCIR(n=5000, h=0.1, alpha=3, beta=1, gamma=1)).coef.round().tolist()
        [3.0, 1.0, 1.0]
    """
    call = RecordedCall.of(fitCIR, locals())
    problem = Problem.of(setYuima(_data(data), _model()))
    problem.yuima.require_data().require_one_path("fitCIR")
    observations = problem.increments.observations
    if (values := observations.values[:, 0]).min() < 0:
        where = observations.time_text(int(values.argmin()))
        raise DataError(f"A square-root process is never negative, but the data are {values.min():g} at time {where}.")
    contrast = GaussianContrast(_exact_moments, problem.model, problem.increments)
    theta = _explicit(problem, contrast)
    if (point := contrast.expand(theta, ORDER)).value == -math.inf:
        raise contrast.refusal(theta)
    explicit, span = theta[list(ORDER)], observations.clock.end - observations.clock.start
    newton = explicit + np.linalg.solve(point.curvature(), point.gradient)
    scoring = explicit + _inverse_information(*explicit) @ (point.gradient / [span, span, observations.n])
    theta = newton[np.argsort(ORDER)]
    doubts = _doubts(explicit, newton, scoring)
    found = Estimate(theta, inverse_where_known(point.information), contrast.value(theta), True, doubts)
    title = "Square-root process dX = (alpha - beta X) dt + sqrt(gamma X) dW"
    others = {"explicit": pd.Series(explicit, NAMES), "scoring": pd.Series(scoring, NAMES)}
    fit = CIRFit.from_estimate(title, call, problem.holding(theta, ORDER), contrast, found, EXACT_MOMENTS, **others)
    return fit.with_warnings()


def _data(data: SeriesLike | Data | Yuima) -> Data:
    if isinstance(data, Yuima | Data | pd.Series | pd.DataFrame):
        return as_data(data)
    rows = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
    if rows.ndim != 2 or len(rows) != 2:
        raise DataError(f"data must have two rows, the times and the values, but its shape is {rows.shape}.")
    return setData(pd.Series(rows[1], rows[0]))


def _moments() -> tuple[Term, Term]:
    """The increment less its exact mean, and its exact variance."""
    alpha, beta, gamma = (as_term(symbol(name)) for name in NAMES)
    shift, variance = moment_formulas(alpha, beta, gamma, state(0), STEP)
    return change(0) - shift, variance


def _exact_moments(model: Model) -> list[Innovation]:
    return [_moments()]


def _exact_mean(model: Model) -> list[Innovation]:
    return [(_moments()[0], SCALE * STEP)]


def _explicit(problem: Problem, contrast: GaussianContrast) -> Array:
    """With regular times, least squares is a regression on the lag. Otherwise that starts the search."""
    increments = problem.increments
    (states,), (changes,), step = increments.states, increments.changes, np.mean(increments.steps)
    centred = states - states.mean()
    slope = centred @ changes / (centred @ centred) if centred.any() else 0.0
    if not -1 < slope < 0:
        raise DataError(f"fitCIR needs data that revert to a mean, but their slope on their lag is {1 + slope:g}.")
    beta = -math.log1p(slope) / step
    theta = np.array([1.0, beta * (states.mean() - changes.mean() / slope), beta])
    if not increments.regular:
        squares = GaussianContrast(_exact_mean, problem.model, increments, scale=float(changes.var() / step))
        theta = problem.holding(theta, ORDER[:2]).maximise(squares).theta.copy()
    if (theta <= 0).any():
        raise DataError(f"fitCIR needs a positive alpha and beta, but least squares gives {theta[1]:g}, {theta[2]:g}.")
    residuals, variances = contrast.innovations(theta)
    theta[0] = np.mean(residuals**2 / variances)
    return theta


def _inverse_information(alpha: float, beta: float, gamma: float) -> Array:
    """In the limit: per unit of time for alpha and beta, and per step for gamma."""
    excess = 2 * alpha - gamma
    return np.array([[alpha * excess / beta, excess, 0], [excess, 2 * beta, 0], [0, 0, 2 * gamma**2]])


def _doubts(explicit: Array, newton: Array, scoring: Array) -> tuple[Doubt, ...]:
    faults = {
        "The estimates have 2 alpha <= gamma, so the process reaches zero": 2 * explicit[0] <= explicit[2],
        "A step made a parameter negative": min(newton.min(), scoring.min()) <= 0,
    }
    advice = 'One step is then unreliable: use qmle(..., moments="exact").'
    return tuple(Doubt(f"{fault}.", FitWarning, advice) for fault, is_found in faults.items() if is_found)
