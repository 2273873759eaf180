"""The state space of a one-dimensional model."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.model.model import Model

#: From states to rows of values there, of which the first two are the drift a and the squared diffusion S.
Motion = Callable[[Array], Array]

#: The distances at which an end is looked for, and the shares at which the stretch that holds it is then cut.
_DISTANCES, _SHARES = np.geomspace(1e-12, 1e12, 400), np.linspace(0, 1, 513)


class StateSpace(NamedTuple):
    """An interval, with a coordinate z that unfolds it onto the line: x itself, a logarithm or a logit.

    Powers of the distance from an end, such as x^0.7, are smooth in z.
    """

    lower: float = -np.inf
    upper: float = np.inf

    @property
    def has_end(self) -> bool:
        return self.lower > -np.inf or self.upper < np.inf

    def coordinate(self, x: Array) -> Array:
        """Infinite at an end and beyond it."""
        below = np.log(np.maximum(x - self.lower, 0)) if self.lower > -np.inf else 0.0
        above = np.log(np.maximum(self.upper - x, 0)) if self.upper < np.inf else 0.0
        return np.asarray(below - above if self.has_end else x)

    def state(self, z: Array) -> Array:
        if self.upper == np.inf:
            return self.lower + np.exp(z) if self.has_end else z
        if self.lower == -np.inf:
            return self.upper - np.exp(-z)
        return self.lower + (self.upper - self.lower) / (1 + np.exp(-z))

    def slopes(self, x: Array) -> tuple[Array, Array]:
        """dz/dx and its derivative."""
        below, above = 1 / (x - self.lower), 1 / (self.upper - x)
        return below + above + (not self.has_end), above**2 - below**2

    def unfolded(self, motion: Motion, point: float) -> Motion:
        """From the motion of the state around `point` to that of its coordinate, by Itô's formula.

        Close to an end other than zero a state has lost the digits of its distance, so each row goes on as a power.
        """
        gaps = np.minimum(1e-9 * np.abs(self), 1e-4 * np.abs(np.subtract(self, point)))
        trusted = np.where(np.isinf(self), self, self.coordinate(self + gaps * [1, -1]))

        def rows(z: Array) -> Array:
            return np.array([*self.slopes(x := self.state(z)), *motion(x)])

        def of_coordinate(z: Array) -> Array:
            values = rows(inner := z.clip(*trusted))
            if (beyond := z - inner).any():
                values *= np.nan_to_num(np.abs(values / rows(inner - np.sign(beyond))), nan=1) ** np.abs(beyond)
            slope, bend, drift, variance, *others = values
            return np.array([drift * slope + variance * bend / 2, variance * slope**2, *others])

        return of_coordinate if self.has_end else motion


def state_space(model: Model, theta: Array, point: float, time: float = 0.0) -> StateSpace:
    """The widest interval around `point` on which the diffusion has no zero and the coefficients have a value.

    An end may be infinite. Both ends are `point` itself if it lies on such a zero, or outside the model's domain.
    """
    evaluate = _signs_function(model)

    def signs(x: Array) -> Array:
        return np.sign(evaluate([x], [time], theta))

    own = signs(np.array([point]))
    if not (np.abs(own) == 1).all():
        return StateSpace(point, point)
    offsets = np.outer([-1, 1], (abs(point) or 1.0) * _DISTANCES)
    return StateSpace(*(first_outside(lambda x: (signs(x) == own).all(axis=0), point, side) for side in offsets))


def first_outside(is_inside: Callable[[Array], np.ndarray], point: float, offsets: Array) -> float:
    """The first place that is not inside, to the last digit, among ever finer probes."""
    probes = np.append(point, point + offsets)
    for _ in range(8):
        first = int(is_inside(probes).argmin())
        if not first:
            return float(np.copysign(np.inf, offsets[0]))
        inner, outer = probes[first - 1 : first + 1]
        # Zero is the usual end, and no bisection would reach it.
        if inner * outer <= 0 and is_inside(inner * np.array([1e-30, -1e-30])).tolist() == [True, False]:
            return 0.0
        probes = np.append(inner + (outer - inner) * _SHARES[:-1], outer)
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
