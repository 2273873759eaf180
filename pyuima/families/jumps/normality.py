"""`snr` and `JBtest`: self-normalised residuals, and the removal of jumps until they look normal."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.codegen.derivatives import Derivatives
from pyuima.codegen.graph import as_term
from pyuima.codegen.source import array_function
from pyuima.display.jumps import draw_removal, draw_residuals
from pyuima.display.text import table_text, vector_text
from pyuima.errors import FitWarning, InputError, ModelError, warn
from pyuima.estimation.gaussian import GaussianContrast, euler, without_drift
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import euler_estimate
from pyuima.families.jumps.brownian import continuous_part
from pyuima.families.jumps.fit import moves_table
from pyuima.inputs import Panels, ParameterValues
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.rlang.numbers import format_number, format_numbers
from pyuima.rlang.records import Record

#: At most this share of the steps is removed.
MOST_REMOVED = 0.25
#: Within this many removals of the end, as the latest fit foresees it, each removal is followed by a fit.
LAST_REMOVALS = 4
PRINTED_JUMPS = 20


@dataclass(frozen=True, eq=False, repr=False)
class SelfNormalised(Record):
    coef: pd.Series
    #: One for each step, by the time at which it ends.
    snr: pd.Series

    estimator = property(lambda self: self.coef)

    def __repr__(self) -> str:
        shape = pd.Series({"skewness": (self.snr**3).mean(), "kurtosis": (self.snr**4).mean()})
        residuals = f"{len(self.snr)} self-normalised residuals:\n{vector_text(shape)}"
        return f"Coefficients:\n{vector_text(self.coef)}\n\n{residuals}"


@dataclass(frozen=True, eq=False, repr=False)
class JumpRemoval(Record):
    #: The moves that were removed, largest first, by the time at which they end.
    Removed: pd.DataFrame
    #: The estimates before and after.
    OGQMLE: pd.Series
    JRGQMLE: pd.Series
    #: The estimates and the statistic, "JB", at each number of removals for which there was a fit.
    path: pd.DataFrame
    critical_value: float
    #: The self-normalised residuals of the steps that are left.
    snr: pd.Series
    series: pd.Series

    def __repr__(self) -> str:
        estimates = pd.DataFrame({"Before": self.OGQMLE, "After": self.JRGQMLE})
        first, last, critical = (format_number(x, 4) for x in (*self.path["JB"].iloc[[0, -1]], self.critical_value))
        parts = [
            f"Jumps removed by the Jarque-Bera test: {len(self.Removed)}",
            f"Statistic: {first} before, {last} after; critical value {critical}",
            f"\n{table_text(estimates)}",
        ]
        if len(self.Removed):
            times = (largest := self.Removed.head(PRINTED_JUMPS)).index
            labels = format_numbers(times) if times.dtype.kind == "f" else times.astype(str)
            parts.append(f"\nThe largest:\n{table_text(largest.set_axis(labels))}")
        return "\n".join(parts)


@r_function()
def snr(
    yuima: Yuima,
    start: ParameterValues | None = None,
    lower: ParameterValues | None = None,
    upper: ParameterValues | None = None,
    withdrift: bool = False,
) -> SelfNormalised:
    """Self-normalised residuals (Masuda 2013): dX / (b sqrt(h)) at `qmle`'s estimate, less its mean, over its spread.

    Jumps in the model are left out of the fit, so they stand out in the residuals.

    Args:
        yuima: A diffusion in one equation, with or without jumps, and its data.
        start: Start values by name. Those left out are found from the data.
        lower: Lower bounds by name.
        upper: Upper bounds by name.
        withdrift: Whether the residuals are net of the drift.

    Returns:
        The estimates, and the residuals as `snr`.

    Example:
        >>> path = simulate(setModel("-k*x", "s"), seed=1, true_parameter=dict(k=1, s=0.5), n=1000)
        >>> len(snr(path).snr)
        1000
    """
    problem = _one_diffusion(yuima, start, lower, upper, "snr")
    theta = euler_estimate(problem)[1].theta
    residuals = _normalised(_residuals(problem, theta, withdrift))
    return SelfNormalised(_estimates(problem, theta), pd.Series(residuals, problem.increments.observations.index[1:]))


@r_function()
def JBtest(
    yuima: Yuima,
    start: ParameterValues | None = None,
    lower: ParameterValues | None = None,
    upper: ParameterValues | None = None,
    alpha: float = 0.01,
    skewness: bool = True,
    kurtosis: bool = True,
    withdrift: bool = False,
) -> JumpRemoval:
    """Remove the largest increments, and fit again, until the residuals pass Jarque and Bera's test of normality.

    With the m self-normalised residuals z that are left, the statistic is (sum z^3 - 3 sum sqrt(h) db/dx)^2 / (6 m) +
    (sum z^4 - 3 m)^2 / (24 m) (Masuda and Uehara 2021). `plot` of the result shows the jumps and the test's course.

    Args:
        yuima: A diffusion in one equation, with or without jumps, and its data.
        start: Where to start the search.
        lower: Lower bounds, by name.
        upper: Upper bounds, by name.
        alpha: The level of the test.
        skewness: Whether the statistic has its first term.
        kurtosis: Whether it has its second.
        withdrift: Whether the residuals are net of the drift.

    Returns:
        The jumps that were removed, and the estimates before and after.

    Example:
        >>> values = dict(mu=0, sigma=0.1, m=1, s=0.1, **{"lambda": 5})
        >>> path = simulate(namedModel("merton"), seed=1, true_parameter=values, n=1000)
        >>> len(JBtest(path).Removed) > 0
        True
    """
    from scipy.special import chdtri

    if not isinstance(alpha, int | float) or not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, as 0.01 does, not {alpha!r}.")
    if not (used := np.array([skewness, kurtosis], bool)).any():
        raise InputError("The test needs skewness or kurtosis: they cannot both be False.")
    problem, critical = _one_diffusion(yuima, start, lower, upper, "JBtest"), float(chdtri(used.sum(), alpha))
    order = np.argsort(-abs(problem.increments.changes[0]), kind="stable")
    path = _removals(problem, order, withdrift, used, critical)
    removed, (theta, statistic) = next(reversed(path.items()))
    if statistic > critical:
        fault = f"No number of removals makes the residuals pass the test, and {removed} comes nearest."
        warn(f"{fault} The model may be wrong, or the step too long.", FitWarning)
    observations, kept = problem.increments.observations, np.sort(order[removed:])
    table = pd.DataFrame({count: _estimates(problem, found) for count, (found, _) in path.items()}).T
    return JumpRemoval(
        moves_table(observations, order[:removed]),
        _estimates(problem, path[0][0]),
        _estimates(problem, theta),
        table.assign(JB=[value for _, value in path.values()]).rename_axis("removed"),
        critical,
        pd.Series(_normalised(_residuals(problem, theta, withdrift)[kept]), observations.index[kept + 1]),
        pd.Series(observations.values[:, 0], observations.index, name=observations.names[0]),
    )


def _removals(
    problem: Problem, order: np.ndarray, withdrift: bool, used: np.ndarray, critical: float
) -> dict[int, tuple[Array, float]]:
    """The estimate and the statistic by number of removals. Far from the end, half the way there is gone at once."""
    increments, most = problem.increments, int(MOST_REMOVED * problem.increments.n)
    path, removed, theta = {}, 0, problem.start
    while True:
        kept = increments.take(np.sort(order[removed:]))
        theta = euler_estimate(replace(problem.on(kept), start=theta, is_near=removed > 0))[1].theta
        slopes = _diffusion_slope(problem.model)(increments.states, [increments.times], theta)[0]
        residuals, tilts = _residuals(problem, theta, withdrift), slopes * np.sqrt(increments.steps)
        ahead = used @ _statistics(residuals[order[removed:]], tilts[order[removed:]], most - removed)
        path[removed] = theta, float(ahead[0])
        # Where no number of removals passes the test, the one that comes nearest ends the search.
        if not (distance := int(np.argmin(np.nan_to_num(ahead, nan=np.inf).clip(min=critical)))):
            return path
        removed += 1 if distance <= LAST_REMOVALS else distance // 2


@np.errstate(all="ignore")
def _statistics(residuals: Array, tilts: Array, most: int) -> Array:
    """The statistic's two terms once 0, 1, ..., `most` of the first residuals are removed."""
    centred = residuals - residuals[most:].mean()
    square = centred * centred
    m = len(residuals) - np.arange(most + 1)
    m1, m2, m3, m4, tilt = (
        np.append(values[most:].sum(), values[:most][::-1]).cumsum()[::-1] / m
        for values in (centred, square, square * centred, square * square, tilts)
    )
    variance = m2 - m1**2
    third, fourth = m3 - 3 * m1 * variance - m1**3, m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4
    return m * np.array([(third / variance**1.5 - 3 * tilt) ** 2 / 6, (fourth / variance**2 - 3) ** 2 / 24])


def _one_diffusion(
    yuima: Yuima,
    start: ParameterValues | None,
    lower: ParameterValues | None,
    upper: ParameterValues | None,
    method: str,
) -> Problem:
    problem = Problem.of(yuima, start, lower, upper)
    if problem.model.equation_number > 1:
        raise ModelError(f"{method} covers one equation, and this model has {problem.model.equation_number}.")
    return continuous_part(problem, method)


def _estimates(problem: Problem, theta: Array) -> pd.Series:
    return pd.Series(theta[list(problem.free)], problem.names(problem.free))


def _residuals(problem: Problem, theta: Array, withdrift: bool) -> Array:
    contrast = GaussianContrast(euler if withdrift else without_drift, problem.model, problem.increments)
    (residuals,), (variances,) = contrast.innovations(theta)
    return residuals / np.sqrt(variances)


def _normalised(residuals: Array) -> Array:
    return (residuals - residuals.mean()) / residuals.std()


@functools.lru_cache(maxsize=64)
def _diffusion_slope(model: Model) -> Callable[..., Array]:
    slope = Derivatives()(as_term(model.covariance[0]) ** 0.5, as_term(model.states[0]))
    return array_function([model.states, [model.time], model.symbols], [slope])


generics.coef.register(SelfNormalised, lambda object: object.coef)
generics.coef.register(JumpRemoval, lambda object: object.JRGQMLE)


@generics.plot.register(SelfNormalised)
@r_function()
def plot_residuals(x: SelfNormalised, ax: Panels | None = None) -> Any:
    """The residuals against time, and their histogram against the normal density."""
    return draw_residuals(x.snr, ax)


@generics.plot.register(JumpRemoval)
@r_function()
def plot_removal(x: JumpRemoval, ax: Panels | None = None) -> Any:
    """The path with its jumps marked, the residuals that are left, and the statistic and estimates as jumps go."""
    return draw_removal(x.series, x.Removed.index, x.snr, x.path, x.critical_value, ax)
