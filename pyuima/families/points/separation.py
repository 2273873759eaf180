"""Kernels as sums of products: of the parameters alone, of what is known at the past event, and of the lag."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import sympy

from pyuima.families.points.model import LAG


class Product(NamedTuple):
    """factor * weight * shape. Each may use parameters."""

    factor: sympy.Expr
    #: In the variables of a row.
    weight: sympy.Expr
    #: In the lag and, where they cannot be parted from it, those variables.
    shape: sympy.Expr
    #: r, if the shape is exp(-r * lag) and r is free of those variables.
    rate: sympy.Expr | None


def products(formula: sympy.Expr, variables: Collection[sympy.Symbol]) -> list[Product]:
    return [_product(term, variables) for term in _summands(formula) if term != 0]


def _summands(formula: sympy.Expr) -> Iterator[sympy.Expr]:
    """Brackets are multiplied out only where they hold exponentials in the lag."""
    for term in sympy.Add.make_args(formula):
        factors = list(sympy.Mul.make_args(term))
        if bracket := next((f for f in factors if f.is_Add and any(e.has(LAG) for e in f.atoms(sympy.exp))), None):
            factors.remove(bracket)
            for part in bracket.args:
                yield from _summands(sympy.Mul(part, *factors))
        else:
            yield term


def _product(term: sympy.Expr, variables: Collection[sympy.Symbol]) -> Product:
    rate, factors = sympy.S.Zero, []
    for factor in sympy.Mul.make_args(term):
        base, exponent = factor.as_base_exp()
        if not exponent.has(LAG) or base.has(LAG):
            factors.append(factor)
            continue
        for part in sympy.Add.make_args(sympy.expand_mul(exponent * sympy.log(base))):
            if part.has(LAG) and not (part / LAG).has(LAG, *variables):
                rate -= part / LAG
            else:
                factors.append(sympy.exp(part))
    in_lag = [factor for factor in factors if factor.has(LAG)]
    factor, weight = sympy.Mul(*(f for f in factors if not f.has(LAG))).as_independent(*variables, as_Add=False)
    return Product(factor, weight, sympy.Mul(sympy.exp(-rate * LAG), *in_lag), None if in_lag else rate)
