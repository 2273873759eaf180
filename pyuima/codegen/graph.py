"""Formulas as graphs of single operations, in which equal subexpressions are one node.

sympy holds what a model means. Its trees repeat what they share, so the Hessian of a likelihood in several equations
takes it minutes; on this graph each operation is differentiated, and later computed, once.
"""

from __future__ import annotations

import functools
import operator
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
import sympy

from pyuima.codegen.primitives import PRIMITIVES
from pyuima.codegen.user_functions import UserCall
from pyuima.errors import ExpressionError

#: Whole powers up to this are multiplied out, which is ten times faster than `power`.
LONGEST_PRODUCT = 16


class Term:
    """A node: `operation` applied to `operands`. Equal terms are the same object, and arithmetic builds new ones.

    `label` is a constant's value, a variable's symbol, or the Python function behind a "user" call.
    """

    __slots__ = ("__weakref__", "label", "operands", "operation", "rank", "variables")
    _known: ClassVar[weakref.WeakValueDictionary[Any, Term]] = weakref.WeakValueDictionary()

    operation: str
    operands: tuple[Term, ...]
    label: Any
    variables: frozenset[Term]
    #: Orders terms alike in every process, so that generated code and its rounding are reproducible.
    rank: int

    def __new__(cls, operation: str, operands: tuple[Term, ...] = (), label: Any = None) -> Term:
        key = (operation, operands, label)
        if (term := cls._known.get(key)) is None:
            term = super().__new__(cls)
            term.operation, term.operands, term.label = key
            name = operation if label is None else f"{operation} {getattr(label, 'name', label)}"
            known, ranks = frozenset([term] if operation == "variable" else ()), [zlib.crc32(name.encode())]
            for operand in operands:
                own = operand.variables
                known = own if known <= own else known if own <= known else known | own
                ranks.append(operand.rank)
            term.variables, term.rank = known, hash(tuple(ranks))
            term = cls._known.setdefault(key, term)
        return term

    def __add__(self, other: Term | float) -> Term:
        left, right = _in_order(self, as_term(other))
        if right.operation == "constant":
            return constant(left.label + right.label)
        return right if left is ZERO else Term("add", (left, right))

    def __mul__(self, other: Term | float) -> Term:
        left, right = _in_order(self, as_term(other))
        if right.operation == "constant":
            return constant(left.label * right.label)
        if left is ZERO or left is ONE:
            return right if left is ONE else ZERO
        if left.operation == "constant" and right.operation == "multiply" and right.operands[0].operation == "constant":
            return left * right.operands[0] * right.operands[1]
        return Term("multiply", (left, right))

    def __pow__(self, other: Term | float) -> Term:
        exponent = as_term(other)
        if exponent.operation != "constant" or abs(exponent.label) > LONGEST_PRODUCT or exponent.label % 0.5:
            return apply("power", self, exponent)
        if exponent.label < 0:
            return apply("reciprocal", self) ** -exponent.label
        if exponent.label % 1:
            return apply("sqrt", self) * self ** (exponent.label - 0.5)
        return ONE if exponent is ZERO else self * self ** (exponent.label - 1)

    def __neg__(self) -> Term:
        return self * -1

    def __sub__(self, other: Term | float) -> Term:
        return self + -as_term(other)

    def __rsub__(self, other: float) -> Term:
        return -self + other

    def __truediv__(self, other: Term | float) -> Term:
        return self * as_term(other) ** -1

    def __rtruediv__(self, other: float) -> Term:
        return self**-1 * other

    __radd__, __rmul__ = __add__, __mul__


def _in_order(first: Term, second: Term) -> tuple[Term, Term]:
    """The operands of a sum or product in one fixed order, with a constant first."""
    swapped = (first.operation != "constant", first.rank) > (second.operation != "constant", second.rank)
    return (second, first) if swapped else (first, second)


def constant(value: float) -> Term:
    return Term("constant", label=float(value) + 0.0)


ZERO, ONE = constant(0), constant(1)


def apply(operation: str, *operands: Term) -> Term:
    """A primitive, or "reciprocal", applied to terms."""
    if operation == "reciprocal" and operands[0].operation == "reciprocal":
        return operands[0].operands[0]
    if operation == "where" and operands[1] is operands[2]:
        return operands[1]
    if all(operand.operation == "constant" for operand in operands):
        with np.errstate(all="ignore"):
            return constant(PRIMITIVES.get(operation, np.reciprocal)(*(operand.label for operand in operands)))
    return Term(operation, operands)


def walk(roots: Iterable[Term], stop: Callable[[Term], bool] | None = None) -> Iterator[Term]:
    """Each term under `roots` once, operands first. It neither yields nor enters the terms that `stop` accepts."""
    seen: set[Term] = set()
    stack, waiting = [], iter(list(roots))
    while True:
        for term in waiting:
            if term not in seen and not (stop and stop(term)):
                seen.add(term)
                stack.append((term, waiting))
                waiting = iter(term.operands)
                break
        else:
            if not stack:
                return
            term, waiting = stack.pop()
            yield term


#: The primitive behind each sympy function, by the name of its class.
SYMPY_FUNCTIONS = {
    **{name: name for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sign", "floor")},
    **{name: name for name in ("gamma", "erf", "erfc", "polygamma")},
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    "Abs": "absolute",
    "ceiling": "ceil",
    "Round": "rint",
    "Trunc": "trunc",
    "Mod": "mod",
    "loggamma": "gammaln",
    "besselj": "jv",
    "bessely": "yv",
    "besseli": "iv",
    "besselk": "kv",
    "StrictLessThan": "less",
    "LessThan": "less_equal",
    "StrictGreaterThan": "greater",
    "GreaterThan": "greater_equal",
    "Equality": "equal",
    "Unequality": "not_equal",
    "Not": "logical_not",
}


def _folding(function: Callable[[Term, Term], Term]) -> Callable[..., Term]:
    return lambda *operands: functools.reduce(function, operands)


#: The sympy functions that are not one primitive.
_COMPOUNDS: dict[str, Callable[..., Term]] = {
    "Add": _folding(operator.add),
    "Mul": _folding(operator.mul),
    "Pow": operator.pow,
    "Min": _folding(functools.partial(apply, "minimum")),
    "Max": _folding(functools.partial(apply, "maximum")),
    "And": _folding(functools.partial(apply, "logical_and")),
    "Or": _folding(functools.partial(apply, "logical_or")),
    "ITE": functools.partial(apply, "where"),
    "Heaviside": lambda x, at_zero: apply("where", apply("equal", x, ZERO), at_zero, (apply("sign", x) + 1) / 2),
    # The derivative of a step, which is zero almost everywhere.
    "DiracDelta": lambda *operands: ZERO,
    "cot": lambda x: 1 / apply("tan", x),
}


def as_term(expression: Any, given: Mapping[sympy.Symbol, Term] | None = None) -> Term:
    """The graph of a number or a sympy expression, with the terms `given` in place of their symbols."""
    if isinstance(expression, Term):
        return expression
    if isinstance(expression, int | float):
        return constant(expression)
    if expression.is_Symbol:
        return (given or {}).get(expression) or Term("variable", label=expression)
    if expression.is_Number or expression.is_NumberSymbol or expression in (sympy.true, sympy.false):
        return constant(bool(expression) if expression.is_Boolean else expression)
    if isinstance(expression, UserCall):
        return Term("user", tuple(as_term(part, given) for part in expression.args[1:]), expression.args[0])
    if isinstance(expression, sympy.Piecewise):
        term = constant(np.nan)
        for value, condition in reversed(expression.args):
            chosen = as_term(value, given)
            term = chosen if condition is sympy.true else apply("where", as_term(condition, given), chosen, term)
        return term
    # As they are written, exp(x) - 1 and log(1 + x) lose their digits near zero, which is often a boundary.
    if expression.is_Add and (parts := expression.as_coeff_Add())[0] in (1, -1) and parts[1].has(sympy.exp):
        if isinstance(call := -parts[0] * parts[1], sympy.exp):
            return apply("expm1", as_term(call.args[0], given)) * -int(parts[0])
    elif isinstance(expression, sympy.log) and (parts := expression.args[0].as_coeff_Add())[0] == 1:
        return apply("log1p", as_term(parts[1], given))
    kind = type(expression).__name__
    if kind not in _COMPOUNDS and kind not in SYMPY_FUNCTIONS:
        raise ExpressionError(f"'{expression}' cannot be computed: '{kind}' is not a known function.")
    operands = [as_term(part, given) for part in expression.args]
    return _COMPOUNDS[kind](*operands) if kind in _COMPOUNDS else apply(SYMPY_FUNCTIONS[kind], *operands)
