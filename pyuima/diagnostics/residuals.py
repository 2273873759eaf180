"""`residuals`: what a fit leaves unexplained, which is independent standard noise if the model is right."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.codegen.derivatives import Derivatives
from pyuima.codegen.graph import apply, as_term
from pyuima.codegen.source import array_function
from pyuima.diagnostics.noise_tests import autocorrelations, noise_tests, verdict
from pyuima.display.diagnostics import draw_residuals
from pyuima.display.result import Summary
from pyuima.display.text import table_text
from pyuima.errors import choose
from pyuima.estimation.fit import Fit
from pyuima.estimation.increments import Increments
from pyuima.families.fractional.dynamics import dynamics_of
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.rlang.random import generator, own_stream

#: A step is ranked among as many simulated ones as this many values allow, within these limits.
VALUE_BUDGET, FEWEST_RIVALS, MOST_RIVALS = 10**6, 30, 2000
#: The most steps that are ranked only to test their shape.
MOST_RANKED = 4000
#: Below this, the first-order correction for the model's own skew is as good as ranks, and keeps the far tails.
SLIGHT_BEND = 0.02
PLOTTED_LAGS = 20
IS_RANKED = {"standardised": False, "standardized": False, "quantile": True}


class Residuals:
    """What the Series or DataFrame that `residuals` returns can do besides."""

    _fit: Fit
    _is_ranked: bool

    @property
    def tests(self) -> pd.DataFrame:
        """Jarque and Bera's test of normality, and Ljung and Box's of the residuals and of their squares."""
        table, scores = pd.DataFrame(self), self.normal_scores()
        tests = {name: noise_tests(table[name].to_numpy(), scores[name].to_numpy()) for name in table}
        if len(tests) == 1:
            return tests.popitem()[1]
        return pd.concat([own.rename(index=f"{name}: ".__add__) for name, own in tests.items()])

    @property
    def verdict(self) -> str:
        """What the tests find, in words."""
        return verdict(self.tests)

    def normal_scores(self) -> pd.DataFrame:
        """What should be normal: the residuals, less any skew and tails that the model itself gives its steps."""
        table, dynamics = pd.DataFrame(self), dynamics_of(self._fit)
        if self._is_ranked or dynamics.has_normal_steps:
            return table
        if (bends := _slight_bends(self._fit)) is not None:
            return table - bends * (table**2 - 1)
        return self._ranked_sample.copy()

    @cached_property
    def _ranked_sample(self) -> pd.DataFrame:
        steps, table = self._fit.problem.increments, pd.DataFrame(self)
        rows = slice(None, None, steps.n // MOST_RANKED + 1)
        return pd.DataFrame(_ranked(self._fit, steps.take(rows)), table.index[rows], table.columns)


class ResidualSeries(Residuals, pd.Series):
    _metadata: ClassVar[list[str]] = ["_name", "_fit", "_is_ranked"]


class ResidualFrame(Residuals, pd.DataFrame):
    _metadata: ClassVar[list[str]] = ["_fit", "_is_ranked"]


@generics.residuals.register(Fit)
@r_function()
def residuals(object: Fit, type: str | None = None) -> ResidualSeries | ResidualFrame:
    r"""The residual of each step, at its end: a Series, or a DataFrame for several equations.

    It has `.tests`, and `summary` and `plot` take it.

    Args:
        object: A fit.
        type: `"standardised"` is $(\Delta X - m) / \sqrt{v}$, with the conditional mean and variance that the fit
            used; of several equations, each is taken given those before it. `"quantile"` is $\Phi^{-1}(F(\Delta X))$
            for the fit's law $F$ of the step, which is simulated, always alike. They are the default with jumps.
    """
    model, increments = object.model, object.problem.increments
    is_ranked = model.measure is not None if type is None else choose(IS_RANKED, type, "type")
    # Given its past, a step of fractional noise is normal: there is nothing to simulate.
    is_ranked = is_ranked and model.hurst == 0.5
    values = _ranked(object, increments) if is_ranked else dynamics_of(object).standardised()
    names, index = increments.observations.names, increments.observations.index[1:]
    index = index if increments.kept is None else index[increments.kept]
    result = ResidualFrame(values, index, names) if names[1:] else ResidualSeries(values[:, 0], index, name=names[0])
    result._fit, result._is_ranked = object, is_ranked
    return result


def _slight_bends(fit: Fit) -> Array | None:
    """Milstein's step is w + c (w^2 - 1) for a normal w, with c = b' sqrt(h) / 2. These are the c, if all are small."""
    model, steps = fit.model, fit.problem.increments
    if model.diffusion.shape != (1, 1) or model.measure is not None or not dynamics_of(fit).is_fine:
        return None
    slope = Derivatives()(as_term(model.diffusion[0]), as_term(model.states[0])) * apply(
        "sign", as_term(model.diffusion[0])
    )
    (slopes,) = array_function([model.states, [model.time], model.symbols], [slope])(
        steps.states, [steps.times], fit.theta
    )
    bends = slopes * np.sqrt(steps.steps) / 2
    return bends[:, None] if abs(bends).max() < SLIGHT_BEND else None


def _ranked(fit: Fit, steps: Increments) -> Array:
    """Normal scores of the rank of each step among simulated ones. A uniform within the rank makes them exact."""
    from scipy.special import ndtri

    count = int(np.clip(VALUE_BUDGET // steps.n, FEWEST_RIVALS, MOST_RIVALS))
    starts, lengths = steps.states.T, np.broadcast_to(steps.steps, steps.n)
    with own_stream(0):
        changes = dynamics_of(fit).single_steps(np.tile(fit.theta, (count, 1)), starts, steps.times, lengths) - starts
        within = generator().random(starts.shape)
    below, tied = (changes < steps.changes.T).sum(axis=0), (changes == steps.changes.T).sum(axis=0)
    return ndtri((below + within * (tied + 1)) / (count + 1))


@generics.summary.register(Residuals)
def summary(object: Residuals) -> Summary:
    table, tests = pd.DataFrame(object), object.tests
    moments = pd.DataFrame({"mean": table.mean(), "sd": table.std(), "min": table.min(), "max": table.max()})
    heading = f"{'Quantile' if object._is_ranked else 'Standardised'} residuals of {len(table)} steps"
    parts = [f"{heading}\n{table_text(moments.round(4), 4)}", table_text(tests, 4), verdict(tests)]
    return Summary("\n\n".join(parts), moments=moments, tests=tests)


@generics.plot.register(Residuals)
@r_function()
def plot(x: Residuals, ax: Any = None) -> Any:
    """The residuals over time, against normal quantiles, and their autocorrelations: three panels for each series."""
    table = pd.DataFrame(x)
    lags = min(PLOTTED_LAGS, len(table) - 1)
    correlations = {
        name: {"residuals": autocorrelations(values, lags), "squares": autocorrelations(values**2, lags)}
        for name, values in zip(table, table.to_numpy().T, strict=True)
    }
    return draw_residuals(table, x.normal_scores(), correlations, ax)


@generics.plot.register(Fit)
@r_function()
def plot_fit(x: Fit, ax: Any = None) -> Any:
    return plot(residuals(x), ax)
