"""The places where a model's coefficients have a kink, or may bend as sharply as if they had."""

import functools
import itertools
from collections.abc import Callable

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.model.model import Model
from pyuima.transitions.moments.state_space import first_outside


@functools.lru_cache(maxsize=64)
def kink_formulas(model: Model, *others: sympy.Expr) -> tuple[sympy.Expr, ...]:
    """Formulas that change sign where an `abs`, `sign`, `min`, `max`, `floor` or comparison of the state switches.

    They are looked for in the coefficients and in `others`.
    """
    formulas = switch_formulas(sympy.Tuple(*model.drift, *model.covariance, *others))
    return tuple(formula for formula in formulas if formula.has(*model.states))


def switch_formulas(coefficients: sympy.Tuple) -> list[sympy.Expr]:
    """The same for switches in any variable."""
    formulas = [call.args[0] for call in coefficients.atoms(sympy.Abs, sympy.sign)]
    formulas += [sympy.sin(sympy.pi * call.args[0]) for call in coefficients.atoms(sympy.floor, sympy.ceiling)]
    for choice in coefficients.atoms(sympy.Min, sympy.Max, sympy.Rel):
        formulas += [first - second for first, second in itertools.combinations(choice.args, 2)]
    return formulas


@functools.lru_cache(maxsize=64)
def joint_formulas(
    model: Model, *others: sympy.Expr, parameters: tuple[sympy.Symbol, ...] = ()
) -> Callable[..., Array]:
    """([x], [time], parameters) -> formulas that change sign at the kinks and the bends of one equation.

    A bend is the middle of tanh(k x) or of sqrt(d^2 + x^2), which become kinks as k grows or d shrinks. `others`
    are further formulas, whose own `parameters` follow the model's.
    """
    (state,), coefficients = model.states, sympy.Tuple(*model.drift, *model.covariance, *others)
    bends = [call.args[0] for call in coefficients.atoms(sympy.tanh, sympy.atan, sympy.erf)]
    bends += [power.base.diff(state) for power in coefficients.atoms(sympy.Pow) if _has_a_rounded_corner(power, state)]
    formulas = sorted({*kink_formulas(model, *others), *(bend for bend in bends if bend.has(state))}, key=str)
    return array_function([model.states, [model.time], [*model.symbols, *parameters]], formulas)


def sign_changes(formulas: Callable[..., Array], theta: Array, probes: Array, time: float) -> list[float]:
    """Where one of `formulas` changes sign, between rising probes."""

    def sides(x: Array) -> np.ndarray:
        return formulas([x], [time], theta) > 0

    def has_sides(own: np.ndarray, x: Array) -> np.ndarray:
        return (sides(x) == own).all(axis=0)

    found = []
    for i in np.flatnonzero(np.diff(sides(probes)).any(axis=0)):
        start, stop, last = probes[i], probes[i + 1], sides(probes[i + 1 : i + 2])
        for _ in range(2 * len(last)):
            if ((own := sides(np.array([start]))) == last).all():
                break
            start = first_outside(functools.partial(has_sides, own), start, np.array([stop - start]))
            found.append(start := min(start, stop))
            start += 1e-12 * (stop - start)
    return found


def _has_a_rounded_corner(power: sympy.Pow, state: sympy.Symbol) -> bool:
    is_entire = power.exp.is_Integer and power.exp > 0
    return not is_entire and power.base.is_Add and bool(power.base.is_polynomial(state))
