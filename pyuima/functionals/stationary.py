"""`stationaryDensity`: the law to which a diffusion settles."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.potential import draw_stationary
from pyuima.display.result import Result
from pyuima.display.text import vector_text
from pyuima.estimation.fit import Fit
from pyuima.functionals.arguments import steady_equation
from pyuima.inputs import Drawn, Matrix, Numbers, Panels, ParameterValues
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_array
from pyuima.simulation.start import initial_state
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.stationary import stationary_law

#: A curve has this many points, and leaves out this share of the law at each end.
POINTS, TAIL = 400, 1e-3


@dataclass(frozen=True, eq=False, repr=False)
class StationaryDensity(Result):
    """Made by `stationaryDensity` without `x`. The curves are indexed by the state."""

    #: NaN if the law has none.
    mean: float
    sd: float
    median: float
    density: pd.Series
    #: Minus the integral of the drift, from its lowest point.
    potential: pd.Series
    _observed: Array | None = field(kw_only=True)

    def __repr__(self) -> str:
        figures = pd.Series({"mean": self.mean, "sd": self.sd, "median": self.median})
        return f"Stationary law of {self.density.index.name}\n{vector_text(figures)}"


@r_function()
def stationaryDensity(
    object: Model | Yuima | Fit, x: Numbers | Matrix | None = None, true_parameter: ParameterValues | None = None
) -> Array | float | StationaryDensity:
    """The stationary density of a diffusion in one equation, proportional to exp(integral of 2 a / b^2) / b^2.

    It lives on the interval around the data, or around the model's initial state, in which the diffusion b has no
    zero. If it cannot be normalised there, that is an error.

    Args:
        object: A model, a yuima object or a fit.
        x: The states at which it is wanted.
        true_parameter: The parameters' values, by name. For a fit, those that overrule its estimates.

    Returns:
        The density at `x`. Without `x`, the law's `mean`, `sd`, `median`, `density` and `potential`, which `plot`
        draws over the histogram of any data.

    Example:
        >>> stationaryDensity(setModel("-x", "sqrt(2)"), [0, 1]).round(4).tolist()
        [0.3989, 0.242]
    """
    model, theta = steady_equation(object, true_parameter, "stationaryDensity")
    data = None if isinstance(object, Model) else object.data
    observed = None if data is None else data.observations.values[:, 0]
    start = float(initial_state(model, None, true_parameter)[0] if observed is None else np.median(observed))
    law = stationary_law(model, theta, start, lambda x: np.concatenate([np.abs(x), x**2]))
    if x is not None:
        points = finite_array(x, "x")
        return np.exp(law.logpdf(points.ravel())).reshape(points.shape)[()]
    shares = law.probabilities.cumsum() - law.probabilities / 2
    states = law.space.state(law.nodes)
    first, median, last = np.interp([TAIL, 0.5, 1 - TAIL], shares, states)
    if observed is not None:
        first, last = min(first, observed.min()), max(last, observed.max())
    wells = potential(model, theta, np.linspace(first, last, POINTS))
    density = pd.Series(np.exp(law.logpdf(wells.index.to_numpy())), wells.index)
    mean = float(law.probabilities @ states) if np.isfinite(law.means[0]) else np.nan
    sd = float(np.sqrt(law.probabilities @ (states - mean) ** 2)) if np.isfinite(law.means[1]) else np.inf
    return StationaryDensity(mean, sd, float(median), density, wells, _observed=observed)


def potential(model: Model, theta: Array, states: Array) -> pd.Series:
    """At those of the sorted states where the model is defined, by the midpoint rule."""
    evaluate = generator(model).evaluate
    drift, variance = evaluate([states], [0.0], theta)
    states = states[np.isfinite(drift) & (variance >= 0)]
    heights = np.append(0, -evaluate([(states[1:] + states[:-1]) / 2], [0.0], theta)[0] * np.diff(states)).cumsum()
    return pd.Series(heights - heights.min(), pd.Index(states, name=model.state_variable[0]))


@generics.plot.register(StationaryDensity)
@r_function()
def plot_stationary(x: StationaryDensity, ax: Panels | None = None) -> Drawn:
    """The density, over the histogram of any data, and the potential below it."""
    return draw_stationary(x.density, x.potential, x._observed, ax)
