"""`phi_test`: the phi-divergence test of a simple hypothesis."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol, to_sympy
from pyuima.codegen.source import array_function
from pyuima.display.result import Result, Summary
from pyuima.display.text import paragraphs
from pyuima.errors import InputError, ModelError, ParameterError, of_type, quoted
from pyuima.estimation.contrasts.contrast import defined_terms
from pyuima.estimation.contrasts.gaussian import GaussianContrast
from pyuima.estimation.contrasts.increments import Increments
from pyuima.estimation.contrasts.recipes import euler
from pyuima.estimation.problem import require_full_rank
from pyuima.fitting.qmle import QmleOptions, qmle
from pyuima.inputs import ParameterValues
from pyuima.model.kinds import Trait
from pyuima.model.parameters import named_values, parameter_vector
from pyuima.model.yuima import Yuima, model_and_observations
from pyuima.numerics.differences import slope_and_bend
from pyuima.rlang.arguments import r_function
from pyuima.rlang.numbers import format_number
from pyuima.rlang.parser import parse_expression

Phi = Callable[[Array], Any]

#: Log-ratios are cut here, so that their exponentials are neither 0 nor infinite.
LARGEST_LOG_RATIO = 300.0
STARS = {"***": 0.001, "**": 0.01, "*": 0.05, ".": 0.1}


@dataclass(frozen=True, eq=False, repr=False)
class PhiTest(Result):
    """The divergence, the statistic and its p-value. `est` says whether `H1` was estimated."""

    div: float
    stat: float
    H0: pd.Series
    H1: pd.Series
    phi: str
    pvalue: float
    df: int
    est: bool

    def summary(self) -> Summary:
        null, other = (" ".join(f"{k} = {format_number(v, 4)}" for k, v in h.items()) for h in (self.H0, self.H1))
        stars = next((mark for mark, level in STARS.items() if self.pvalue < level), "")
        figures = f"{self.stat:.5g}, df = {self.df}, p-value = {format_number(self.pvalue)} {stars}"
        text = paragraphs(
            [f"Phi-Divergence test statistic based on phi = '{self.phi}'", f"H0: {null}", "versus", f"H1: {other}"],
            f"Test statistic = {figures}".rstrip(),
            "H1 was estimated by qmle." if self.est else "Note: the p-value holds only if H1 is the data's estimate.",
        )
        return Summary(text, div=self.div, stat=self.stat, df=self.df, pvalue=self.pvalue)


@r_function(qmle)
def phi_test(
    yuima: Yuima,
    H0: ParameterValues,
    H1: ParameterValues | None = None,
    phi: str | Phi | None = None,
    print: bool = False,
    **options: Unpack[QmleOptions],
) -> PhiTest:
    r"""Test that the parameters are those of `H0`.

    With $y_i$ the ratio of step $i$'s quasi-likelihoods under `H1` and `H0`, the statistic is $2 \sum_i \phi(y_i)$.
    If `H0` is true and `H1` is the estimate, it is chi-squared in the limit, with a degree of freedom for each free
    parameter.

    Args:
        yuima: A diffusion and its data.
        H0: A value for each parameter.
        H1: The same for the alternative. By default `qmle` estimates it.
        phi: A convex function of an array, or a formula in `x`; by default `"1-x+x*log(x)"`, which is the
            likelihood-ratio test in the limit. The statistic uses it with $\phi(1) = \phi'(1) = 0$ and
            $\phi''(1) = 1$, as the chi-squared law requires.
        print: Whether `qmle` prints its estimates.
        options: Further arguments of `qmle`.

    Returns:
        The divergence `div`, the statistic `stat`, its degrees of freedom and its `pvalue`.

    Example:
        >>> path = simulate(setModel("-k*x", "s"), seed=1, true_parameter=dict(k=1, s=0.5), Terminal=100, n=10000)
        >>> phi_test(path, H0=dict(k=1, s=0.6)).pvalue < 0.01
        True
    """
    from scipy.special import chdtrc

    model, observations = model_and_observations(yuima)
    model.require(Trait.GAUSSIAN_STEPS, "phi_test")
    require_full_rank(model)
    phi = "1-x+x*log(x)" if phi is None else phi
    function = phi if callable(phi) else _parsed(of_type(phi, str, "phi", "a function or a formula in x"))
    level, slope, bend = _near_one(function)
    fixed = named_values(options.get("fixed"), model.all_names, "fixed")
    null = _hypothesis(yuima, H0, fixed, "H0")
    contrast = GaussianContrast(euler, model, Increments(observations))
    under_null = defined_terms(contrast, null)
    fit = qmle(yuima, print=print, **options) if H1 is None else None
    other = fit.theta if fit else _hypothesis(yuima, H1, fixed, "H1")
    if not (df := len(fit.names) if fit else len(model.names) - len(fixed)):
        raise ModelError("phi_test has nothing to test: no parameter is free.")
    ratios = np.exp((defined_terms(contrast, other) - under_null).clip(-LARGEST_LOG_RATIO, LARGEST_LOG_RATIO))
    with np.errstate(all="ignore"):
        div = float(_values(function, ratios).mean())
    stat = max(2 * len(ratios) * float(div - level - slope * (ratios.mean() - 1)) / bend, 0.0)
    hypotheses = (pd.Series(null, model.names), pd.Series(other, model.names))
    name = phi if isinstance(phi, str) else getattr(phi, "__name__", "phi")
    return PhiTest(div, stat, *hypotheses, name, float(chdtrc(df, stat)), df, H1 is None)


def _hypothesis(yuima: Yuima, given: ParameterValues | None, fixed: dict[str, float], argument: str) -> Array:
    model = yuima.require_model()
    values = named_values(given, model.all_names, argument)
    if clashes := [name for name in fixed if values.get(name, fixed[name]) != fixed[name]]:
        raise ParameterError(f"{argument} and fixed give different values for {quoted(clashes)}.")
    return parameter_vector(model, fixed | values, argument)


@functools.lru_cache(maxsize=32)
def _parsed(text: str) -> Phi:
    if not isinstance(text, str) or (formula := to_sympy(parse_expression(text), text)).free_symbols != {symbol("x")}:
        raise InputError(f"phi must be a function, or a formula in x alone, not {text!r}.")
    evaluate = array_function([[symbol("x")]], [formula])
    return lambda x: evaluate([x])[0]


def _values(phi: Phi, ratios: Array) -> Array:
    try:
        values = np.broadcast_to(np.asarray(phi(ratios), dtype=float), ratios.shape)
    except (TypeError, ValueError) as error:
        raise InputError("phi must take an array and give a number for each entry, as numpy.log does.") from error
    if np.isnan(values).any():
        raise InputError(f"phi is undefined at {ratios[np.isnan(values).argmax()]:g}.")
    return values


def _near_one(phi: Phi) -> tuple[float, float, float]:
    """phi(1), phi'(1) and phi''(1). Rounding leaves a phi that is already standard exactly as it is."""
    value, *derivatives = slope_and_bend(lambda ratios: _values(phi, ratios), 1.0, 2.0**-9)
    slope, bend = (round(float(derivative), 8) for derivative in derivatives)
    if not bend > 0:
        raise InputError(f"phi must be strictly convex at 1, but its second derivative there is {bend:g}.")
    return float(value), slope, bend
