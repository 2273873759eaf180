"""Exact derivatives on the graph, by the chain rule."""

import functools
from collections.abc import Callable

import sympy

from pyuima.codegen.graph import ONE, SYMPY_FUNCTIONS, ZERO, Term, apply, as_term, walk
from pyuima.codegen.split import whole_total
from pyuima.codegen.user_functions import UserCall
from pyuima.errors import ExpressionError

_STEPS = ("sign", "floor", "ceil", "less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
#: Operations that have a value where their first operand is zero, but may have an infinite slope there.
_STEEP_AT_ZERO = ("sqrt", "power", "log_of_base")


def _power_rule(term: Term, position: int) -> Term:
    base, exponent = term.operands
    return term * apply("log_of_base", base) if position else exponent * base ** (exponent - 1)


def _root_rule(term: Term, position: int) -> Term:
    """The slope of 1/sqrt(q) stays a multiple of it, so that sums over the data share their factors."""
    return 0.5 * term / term.operands[0] if term.operands[0].operation == "reciprocal" else 0.5 / term


def _selected(term: Term, position: int) -> Term:
    first_is_chosen = apply("equal", term, term.operands[0])
    return apply("where", first_is_chosen, *((ONE, ZERO) if position == 0 else (ZERO, ONE)))


#: The derivative of a term in the operand at a position, for the common operations. sympy knows the others.
_RULES: dict[str, Callable[[Term, int], Term]] = {
    "add": lambda term, position: ONE,
    "multiply": lambda term, position: term.operands[1 - position],
    "reciprocal": lambda term, position: -(term * term),
    "sqrt": _root_rule,
    "exp": lambda term, position: term,
    "log": lambda term, position: 1 / term.operands[0],
    "expm1": lambda term, position: apply("exp", *term.operands),
    "log1p": lambda term, position: 1 / (1 + term.operands[0]),
    "sin": lambda term, position: apply("cos", *term.operands),
    "cos": lambda term, position: -apply("sin", *term.operands),
    "tanh": lambda term, position: 1 - term * term,
    "power": _power_rule,
    "log_of_base": lambda term, position: 1 / term.operands[0],
    "minimum": _selected,
    "maximum": _selected,
    "mod": lambda term, position: -apply("floor", term.operands[0] / term.operands[1]) if position else ONE,
    **dict.fromkeys(
        (*_STEPS, "rint", "trunc", "logical_and", "logical_or", "logical_not"), lambda term, position: ZERO
    ),
}


@functools.cache
def _placeholders(count: int) -> tuple[sympy.Symbol, ...]:
    return sympy.symbols(f"operand:{count}", cls=sympy.Dummy, real=True)


def _partial(term: Term, position: int) -> Term:
    if term.operation in _RULES:
        return _RULES[term.operation](term, position)
    symbols = _placeholders(len(term.operands))
    if term.operation == "user":
        call = UserCall(term.label, *symbols)
    else:
        name = next(name for name, primitive in SYMPY_FUNCTIONS.items() if primitive == term.operation)
        call = getattr(sympy, name)(*symbols)
    rule = call.diff(symbols[position])
    if rule.has(sympy.Derivative):
        raise ExpressionError(f"{call.func} cannot be differentiated in its order, so that must be a number or fixed.")
    return as_term(rule, dict(zip(symbols, term.operands, strict=True)))


class Derivatives:
    """Differentiates terms, and remembers each result. `total` sums a term over the data, whole or split.

    With `at_zeros`, a root or power of a base that rests at zero has slope 0, as sqrt(b*t) has in b at t = 0. The chain
    rule alone gives infinity times zero there. It takes a choice at each point, which no split can see through.
    """

    def __init__(self, total: Callable[[Term], Term] = whole_total, at_zeros: bool = False) -> None:
        self._total, self._at_zeros = total, at_zeros
        self._known: dict[Term, dict[Term, Term]] = {}

    def __call__(self, root: Term, variable: Term) -> Term:
        known = self._known.setdefault(variable, {variable: ONE})
        for term in walk([root], stop=lambda term: term in known or variable not in term.variables):
            slopes = [known.get(operand, ZERO) for operand in term.operands]
            if term.operation == "total":
                known[term] = self._total(slopes[0])
            elif term.operation == "where":
                # Choosing, not multiplying by 0 or 1, keeps an undefined branch that is not taken out of the result.
                known[term] = apply("where", term.operands[0], *slopes[1:])
            else:
                links = (self._link(term, i, slope) for i, slope in enumerate(slopes) if slope is not ZERO)
                known[term] = sum(links, ZERO)
        return known.get(root, ZERO)

    def _link(self, term: Term, position: int, slope: Term) -> Term:
        """The slope that `term` gets from that of one operand."""
        product = _partial(term, position) * slope
        if self._at_zeros and position == 0 and term.operation in _STEEP_AT_ZERO and slope.operation != "constant":
            rests = apply("logical_and", apply("equal", term.operands[0], ZERO), apply("equal", slope, ZERO))
            return apply("where", rests, ZERO, product)
        return product
