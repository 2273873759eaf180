"""The state space of a one-dimensional model."""

import functools
from collections.abc import Callable

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.model.model import Model


def state_space(model: Model, theta: Array, point: float, time: float = 0.0) -> tuple[float, float]:
    """The widest interval around `point` on which the diffusion has no zero and the coefficients have a value.

    An end may be infinite. Both ends are `point` itself if it lies on such a zero, or outside the model's domain.
    """
    evaluate = _signs_function(model)

    def signs(x: Array) -> Array:
        return np.sign(evaluate([x], [time], theta))

    own = signs(np.array([point]))
    if not (np.abs(own) == 1).all():
        return point, point
    distances = (abs(point) or 1.0) * np.geomspace(1e-12, 1e12, 400)
    lower, upper = (first_outside(lambda x: (signs(x) == own).all(axis=0), point, side * distances) for side in (-1, 1))
    return lower, upper


def first_outside(is_inside: Callable[[Array], np.ndarray], point: float, offsets: Array) -> float:
    """The first place that is not inside, to the last digit, among ever finer probes."""
    probes = np.append(point, point + offsets)
    for _ in range(12):
        first = int(is_inside(probes).argmin())
        if not first:
            return float(np.copysign(np.inf, offsets[0]))
        inner, outer = probes[first - 1 : first + 1]
        # Zero is the usual end, and no bisection would reach it.
        if inner * outer <= 0 and is_inside(inner * np.array([1e-30, -1e-30])).tolist() == [True, False]:
            return 0.0
        probes = np.linspace(inner, outer, 65)
    return float(outer)


@functools.lru_cache(maxsize=64)
def _signs_function(model: Model) -> Callable[..., Array]:
    """Formulas that keep their signs throughout the state space, and of which one changes or is NaN at each end."""
    (state,) = model.states
    coefficients = [model.drift[0], *model.diffusion]
    powers = set().union(*(coefficient.atoms(sympy.Pow) for coefficient in coefficients))
    poles = [power.base for power in powers if power.exp.is_negative]
    poles += [sympy.cos(tangent.args[0]) for tangent in model.drift[0].atoms(sympy.tan)]
    vanishing = [sympy.factor_terms(model.covariance[0]), *poles]
    factors = [factor for product in vanishing for factor in _factors(product) if factor.has(state)]
    defined = [sympy.Max(1, sympy.Abs(coefficient, evaluate=False), evaluate=False) for coefficient in coefficients]
    return array_function([model.states, [model.time], model.symbols], [*factors, *defined])


def _factors(product: sympy.Expr) -> list[sympy.Expr]:
    """Where x^2 or |x| only touches zero, its factor x changes sign, which a search cannot step over."""
    if product.is_Mul:
        return [factor for part in product.args for factor in _factors(part)]
    if product.is_Pow or isinstance(product, sympy.Abs):
        return _factors(product.args[0])
    return [] if isinstance(product, sympy.exp) else [product]
