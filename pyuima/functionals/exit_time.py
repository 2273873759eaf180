"""`exitTime`: when, and on which side, a diffusion leaves an interval."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import sympy

from pyuima.arrays import Array
from pyuima.display.potential import draw_exit
from pyuima.display.result import Result
from pyuima.display.text import vector_text
from pyuima.errors import InputError
from pyuima.estimation.fit import Fit
from pyuima.functionals.arguments import barriers, start_of, steady_equation
from pyuima.functionals.functional import Options, PayoffFunctional
from pyuima.functionals.scale import Exit, exit_moments
from pyuima.functionals.solution import Solution
from pyuima.functionals.stationary import POINTS, potential
from pyuima.inputs import Drawn, Numbers, Panels, ParameterValues
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_array, finite_number
from pyuima.transitions.moments.domain import Domain
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.steps import Steps


@dataclass(frozen=True, eq=False, repr=False)
class ExitTime(Result):
    """Made by `exitTime`. The mean and the standard deviation are infinite if the process may never leave."""

    mean: float
    sd: float
    #: The chances of leaving at each barrier. They add up to less than one if the process may never leave.
    p_lower: float
    p_upper: float
    x0: float
    lower: float
    upper: float
    _model: Model = field(kw_only=True)
    _theta: Array = field(kw_only=True)

    @property
    def table(self) -> pd.Series:
        return pd.Series({name: self[name] for name in Exit._fields})

    def survival(self, t: Numbers) -> Array | float:
        """The chance of not having left by each time `t`."""
        times = finite_array(t, "t")
        chances = np.where(times < 0, 1.0, float(self.lower < self.x0 < self.upper))
        if (is_later := (times > 0) & (chances > 0)).any():
            staying = PayoffFunctional(self._model, sympy.S.One, barriers=(self.lower, self.upper))
            options, start = Options(warning_error=1e-3), np.array([self.x0])
            chances[is_later] = Solution(staying, self._theta, start, times[is_later], options=options).values[0]
        return chances.clip(0, 1)[()]

    def __repr__(self) -> str:
        return f"Time to leave ({self.lower:g}, {self.upper:g}) from {self.x0:g}\n{vector_text(self.table)}"


@r_function()
def exitTime(
    object: Model | Yuima | Fit,
    x0: float,
    lower: float = -math.inf,
    upper: float = math.inf,
    true_parameter: ParameterValues | None = None,
) -> ExitTime:
    """The time that a diffusion in one equation takes from `x0` to `lower` or `upper`, whichever it reaches first.

    Args:
        object: A model, a yuima object or a fit.
        x0: The starting state.
        lower: The barrier below.
        upper: The barrier above. One of the two may be left out.
        true_parameter: The parameters' values, by name. For a fit, those that overrule its estimates.

    Returns:
        The `mean` and `sd` of the time, the chances `p_lower` and `p_upper` of each side, and `survival(t)`. It plots.

    Example:
        >>> walk = exitTime(setModel("0", "1"), 1, lower=0, upper=4)
        >>> round(walk.mean, 6), round(walk.p_upper, 6), round(float(walk.survival(1)), 4)
        (3.0, 0.25, 0.68)
    """
    model, theta = steady_equation(object, true_parameter, "exitTime")
    start = float(start_of(model, theta, x0)[0])
    ends = barriers(lower, upper, start)
    if np.isinf(ends).all():
        raise InputError("Give lower or upper, or both: the process never leaves the whole line.")
    if start in ends:
        return ExitTime(
            0.0, 0.0, float(start == lower), float(start == upper), start, *ends, _model=model, _theta=theta
        )
    return ExitTime(*exit_moments(model, theta, start, ends), start, *ends, _model=model, _theta=theta)


@generics.plot.register(ExitTime)
@r_function()
@np.errstate(all="ignore")
def plot_exit_time(x: ExitTime, ax: Panels | None = None, horizon: float | None = None) -> Drawn:
    """The potential with the start and the barriers, and the survival function up to `horizon`."""
    model, theta, distance = x._model, x._theta, min(x.x0 - x.lower, x.upper - x.x0)
    if horizon is None and 0 < x.mean < math.inf:
        horizon = x.mean + 3 * min(x.sd, 2 * x.mean)
    elif horizon is None:
        variance = generator(model).evaluate([x.x0], [0.0], theta)[1]
        horizon = float(np.nan_to_num(20 * distance**2 / variance)) or 1.0
    horizon = finite_number(horizon, "horizon", positive=True)
    domain, times = Domain(model, theta, Steps.of(x.x0, 0, horizon)), np.linspace(0, horizon, POINTS)
    usual = domain.space.state(domain.within(1)).clip(x.x0 - 2 * distance, x.x0 + 2 * distance)
    ends = np.where(np.isfinite([x.lower, x.upper]), [x.lower, x.upper], usual)
    states = ends[0] + np.ptp(ends) * np.linspace(-0.1, 1.1, POINTS)
    wells = potential(model, theta, states)
    return draw_exit(wells, x.x0, (x.lower, x.upper), pd.Series(x.survival(times), times), x.mean, ax)
