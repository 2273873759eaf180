"""Laws that have a closed form in the logarithm of the state, or in a power of it.

Itô's formula gives the model of the new variable. The logarithm serves geometric Brownian motion and the exponential
of a linear model. A power serves the 3/2 model, CEV and Bessel processes, whose powers are square-root processes.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.model.model import Model
from pyuima.transitions.diffusion import Generated
from pyuima.transitions.geometric import in_logarithms
from pyuima.transitions.linear import Linear, depends_on_time
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.square_root import SquareRoot
from pyuima.transitions.transition import Quantiles

#: A smaller power of the state keeps too few of its digits.
LEAST_POWER = 1e-3


class Change(NamedTuple):
    """The law of y = x^p, or of y = log x."""

    law: Generated
    #: From the parameters to p. None for the logarithm.
    power: Callable[..., Array] | None


class Transformed(Generated):
    """Where no change of variable helps, this is the generator's own law."""

    @np.errstate(all="ignore")
    def is_closed(self, theta: Array, steps: Steps) -> bool:
        if (change := _change(self.model)) is None or not (steps.states > 0).all():
            return False
        law, power, steps = self._changed(theta, steps)
        if not (np.isfinite(steps.states).all() and law.is_closed(theta, steps)):
            return False
        if change.power is None:
            return True
        # A square-root process that reaches zero is reflected, where this model may be absorbed or explode.
        drift, variance = generator(law.model).evaluate([np.array([0, 1])], [0], theta)
        return bool(abs(power) > LEAST_POWER and 2 * drift[0] >= variance[1])

    @np.errstate(all="ignore")
    def logpdf(self, theta: Array, steps: Steps, ends: Array) -> Array:
        if not self.is_closed(theta, steps):
            return super().logpdf(theta, steps, ends)
        law, power, steps = self._changed(theta, steps)
        slopes = (np.log(abs(power or 1)) + (power - 1) * np.log(ends)).sum(axis=1)
        return np.where((ends > 0).all(axis=1), law.logpdf(theta, steps, _forward(ends, power)) + slopes, -np.inf)

    def condensed(self, steps: Steps, ends: Array) -> tuple[Steps, Array] | None:
        """In the logarithms, in which the Jacobian's part is linear."""
        if (change := _change(self.model)) is None or change.power or min(steps.states.min(), ends.min()) <= 0:
            return None
        few = change.law.condensed(replace(steps, states=np.log(steps.states)), np.log(ends))
        return few and (replace(few[0], states=np.exp(few[0].states)), np.exp(few[1]))

    @np.errstate(all="ignore")
    def cdf(self, theta: Array, steps: Steps, ends: Array) -> Array:
        if not self.is_closed(theta, steps):
            return super().cdf(theta, steps, ends)
        law, power, steps = self._changed(theta, steps)
        shares = law.cdf(theta, steps, _forward(ends, power))
        return np.where(ends > 0, 1 - shares if power < 0 else shares, 0)

    def quantiles(self, theta: Array, steps: Steps) -> Quantiles:
        if not self.is_closed(theta, steps):
            return super().quantiles(theta, steps)
        law, power, steps = self._changed(theta, steps)
        inverse = law.quantiles(theta, steps)
        return lambda p: inverse(1 - p if power < 0 else p) ** (1 / power) if power else np.exp(inverse(p))

    def _changed(self, theta: Array, steps: Steps) -> tuple[Generated, float, Steps]:
        change = _change(self.model)
        assert change is not None
        power = float(change.power(theta)[0]) if change.power else 0.0
        return change.law, power, replace(steps, states=_forward(steps.states, power))


def _forward(x: Array, power: float) -> Array:
    return x**power if power else np.log(x)


@functools.lru_cache(maxsize=64)
def _change(model: Model) -> Change | None:
    if (logarithm := in_logarithms(model)) is not None:
        return Change(Linear(logarithm), None)
    return _to_square_root(model) if model.equation_number == 1 and not depends_on_time(model) else None


def _to_square_root(model: Model) -> Change | None:
    """With the variance c x^(2 - p), y = x^p has the variance p^2 c y. Its drift must be affine too."""
    (state,), x = model.states, sympy.Dummy(positive=True)
    drift, variance = (part[0].xreplace({state: x}) for part in (model.drift, model.covariance))
    if (power := 2 - _exponent(variance, x)).has(x) or power == 0:
        return None
    scale = variance.xreplace({x: sympy.S.One})
    changed = power * (power - 1) * scale / 2
    for term in sympy.Add.make_args(sympy.expand_mul(drift)) if drift else ():
        exponent = sympy.expand(_exponent(term, x) + power - 1)
        if exponent not in (0, sympy.expand(power)):
            return None
        changed += power * term.xreplace({x: sympy.S.One}) * (state if exponent else 1)
    parts = (sympy.ImmutableMatrix([part]) for part in (changed, power * sympy.sqrt(scale) * sympy.sqrt(state)))
    law = SquareRoot(replace(model, **dict(zip(("drift", "diffusion"), parts, strict=True))))
    return Change(law, array_function([model.symbols], [power]))


def _exponent(product: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """The power of x in a product, or a formula in x if it is no multiple of a power."""
    factors = (factor.as_base_exp() for factor in sympy.Mul.make_args(product) if factor.has(x))
    return sympy.Add(*(exponent if base == x else x for base, exponent in factors))
