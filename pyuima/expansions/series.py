"""Power series, as mappings from powers to coefficients. The first variable is the size of the noise."""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence

import sympy

from pyuima.codegen.derivatives import Derivatives
from pyuima.codegen.graph import ZERO, Term, as_term
from pyuima.transitions.moments.generator import Powers, plus, taylor_polynomial

Series = dict[Powers, float]


def minus(left: Powers, right: Powers) -> Powers:
    return tuple(map(operator.sub, left, right))


def stepped(powers: Powers, position: int, step: int) -> Powers:
    return (*powers[:position], powers[position] + step, *powers[position + 1 :])


def factorial(powers: Powers) -> int:
    return math.prod(map(math.factorial, powers))


def collected(terms: Iterable[tuple[Powers, float]]) -> Series:
    series: Series = {}
    for powers, coefficient in terms:
        series[powers] = series.get(powers, 0.0) + coefficient
    return series


def product(left: Series, right: Series, order: int) -> Series:
    """Without the terms past `order` in the first variable."""
    return collected((plus(a, b), x * y) for a, x in left.items() for b, y in right.items() if a[0] + b[0] <= order)


def logarithm(series: Series, wanted: Callable[[Powers], bool]) -> Series:
    """The `wanted` terms of log(series), whose constant term is 1. All the others must be known to vanish."""
    logs: Series = {}
    for powers in filter(wanted, sorted(series, key=sum)[1:]):
        lower = sum(sum(part) * value * series.get(minus(powers, part), 0.0) for part, value in logs.items())
        logs[powers] = series[powers] - lower / sum(powers)
    return logs


def exponential(series: Series, order: int, count: int) -> Series:
    """exp(series) up to `order` in the first of `count` variables, which every term of the series must have."""
    terms = [{(0,) * count: 1.0}]
    for k in range(1, order + 1):
        terms.append({powers: value / k for powers, value in product(terms[-1], series, order).items()})
    return collected(item for term in terms for item in term.items())


def taylor(formula: sympy.Expr, size: sympy.Symbol, states: Sequence[sympy.Symbol], degree: int) -> dict[Powers, Term]:
    """The coefficients of formula(x + size y, size) as a series in `size` and y, up to `degree` in `size`."""
    derivative = Derivatives()
    return {
        (power + sum(powers), *powers): coefficient
        for power, part in _by_size(formula, size, degree).items()
        if power <= degree
        for powers, coefficient in taylor_polynomial(as_term(part), states, degree - power, derivative).items()
        if coefficient is not ZERO
    }


def _by_size(formula: sympy.Expr, size: sympy.Symbol, degree: int) -> dict[int, sympy.Expr]:
    factors = sympy.Mul.make_args(formula)
    for power in range(3):
        # The usual cases need no differentiation, whose first use takes longer than a whole expansion.
        if [factor for factor in factors if factor.has(size)] == [size**power][:power]:
            return {power: formula.xreplace({size: sympy.S.One})}
    slopes = itertools.accumulate(range(1, degree + 1), lambda slope, k: slope.diff(size) / k, initial=formula)
    return {power: slope.subs(size, 0) for power, slope in enumerate(slopes)}
