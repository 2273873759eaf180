"""`residuals`: what a fit leaves unexplained, which is independent standard noise if the model is right."""

from __future__ import annotations

import math
from functools import cached_property
from typing import ClassVar

import pandas as pd

from pyuima.diagnostics.noise_tests import (
    PLOTTED_LAGS,
    SIGNIFICANCE,
    autocorrelations,
    by_series,
    checks_summary,
    noise_tests,
    reading_error_p_value,
    verdict,
)
from pyuima.diagnostics.rescaled_gaps import GapList, GapSeries
from pyuima.display.diagnostics import draw_residuals
from pyuima.display.result import Summary
from pyuima.errors import choose
from pyuima.estimation.fit import Fit
from pyuima.families.subjects import residual_dynamics
from pyuima.inputs import Drawn, Panels
from pyuima.model.kinds import Trait
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function

READING_ERRORS = (
    "At that level they show the mark of measurement noise (anticorrelated neighbours), which inflates "
    "the diffusion and the mean reversion.\n"
    'Fit it too: by noise=True in fitModel, by --noise on the command line, or "With measurement noise" in the app.'
)
IS_QUANTILE = {"standardised": False, "standardized": False, "quantile": True}


class Residuals:
    """What the Series or DataFrame that `residuals` returns can do besides."""

    _fit: Fit
    _is_quantile: bool

    @property
    def tests(self) -> pd.DataFrame:
        """Jarque and Bera's test of normality, and Ljung and Box's of the residuals and of their squares."""
        return self._tests.copy()

    @cached_property
    def _tests(self) -> pd.DataFrame:
        table, scores = pd.DataFrame(self), self._scores
        rows = slice(0 if residual_dynamics(self._fit).knows_shape else 1, None)
        tests = {name: noise_tests(table[name].to_numpy(), scores[name].to_numpy()).iloc[rows] for name in table}
        return by_series(tests)

    @property
    def verdict(self) -> str:
        """What the tests find, in words."""
        findings = verdict(self.tests)
        return f"{findings}\n{READING_ERRORS}" if self.noise_p_value < SIGNIFICANCE else findings

    @cached_property
    def noise_p_value(self) -> float:
        """Of the test for measurement noise in a fully observed diffusion; NaN for other fits."""
        fit, table = self._fit, pd.DataFrame(self).to_numpy()
        if Trait.GAUSSIAN_STEPS not in fit.model.kind.traits or fit.problem.increments.n != len(table):
            return math.nan
        states = fit.problem.increments.states
        return min(1.0, table.shape[1] * min(reading_error_p_value(series, states) for series in table.T))

    def normal_scores(self) -> pd.DataFrame:
        """What should be normal: the residuals, less any skew and tails that the model itself gives its steps."""
        return self._scores.copy()

    @cached_property
    def _scores(self) -> pd.DataFrame:
        table = pd.DataFrame(self)
        return table if self._is_quantile else residual_dynamics(self._fit).normal_scores(table)


class ResidualSeries(Residuals, pd.Series):
    _metadata: ClassVar[list[str]] = ["_name", "_fit", "_is_quantile"]


class ResidualFrame(Residuals, pd.DataFrame):
    _metadata: ClassVar[list[str]] = ["_fit", "_is_quantile"]


@generics.main_method
def residuals(object: Fit, type: str | None = None) -> ResidualSeries | ResidualFrame | GapSeries | GapList:
    r"""The residual of each step, at its end: a Series, or a DataFrame for several equations.

    It has `.tests`, and `summary` and `plot` take it. The residuals of event times are the integrals of the intensity
    over their gaps, which should be Exp(1): a Series, or a list with one for each counter.

    Args:
        object: A fit.
        type: `"standardised"` is $(\Delta X - m) / \sqrt{v}$, with the conditional mean and variance that the fit
            used; of several equations, each is taken given those before it. `"quantile"` is $\Phi^{-1}(F(\Delta X))$
            for the fit's law $F$ of the step. Where that has no closed form it is simulated, always alike. Quantile
            residuals are the default with jumps.

    Returns:
        The residuals, indexed by time, or in a panel by subject and time.

    Example:
        >>> path = simulate(setModel("-kappa*x", "sigma"), seed=1, true_parameter=dict(kappa=1, sigma=1), n=500)
        >>> round(float(residuals(qmle(path)).std()), 1)
        1.0
    """
    dynamics = residual_dynamics(object)
    if type is None and (gaps := dynamics.rescaled_gaps()):
        return GapSeries(gaps[0]) if len(gaps) == 1 else GapList(gaps)
    is_quantile = dynamics.prefers_quantiles if type is None else choose(IS_QUANTILE, type, "type")
    table = dynamics.quantile_residuals() if is_quantile else dynamics.standardised_residuals()
    result = ResidualFrame(table) if table.shape[1] > 1 else ResidualSeries(table.iloc[:, 0])
    result._fit, result._is_quantile = object, is_quantile
    return result


@generics.summary.register(Residuals)
def summary(object: Residuals) -> Summary:
    table = pd.DataFrame(object)
    moments = pd.DataFrame({"mean": table.mean(), "sd": table.std(), "min": table.min(), "max": table.max()})
    heading = f"{'Quantile' if object._is_quantile else 'Standardised'} residuals of {len(table)} steps"
    return checks_summary(heading, moments, object.tests, object.verdict)


@generics.plot.register(Residuals)
@r_function()
def plot(x: Residuals, ax: Panels | None = None) -> Drawn:
    """The residuals over time, against normal quantiles, and their autocorrelations: three panels for each series."""
    table = pd.DataFrame(x)
    lags = min(PLOTTED_LAGS, len(table) - 1)
    correlations = {
        name: {"residuals": autocorrelations(values, lags), "squares": autocorrelations(values**2, lags)}
        for name, values in ((name, table[name].dropna().to_numpy()) for name in table)
    }
    return draw_residuals(table, x.normal_scores(), correlations, ax)


@generics.plot.register(Fit)
@r_function()
def plot_fit(x: Fit, ax: Panels | None = None) -> Drawn:
    return generics.plot(residuals(x), ax)
