"""R's operators and mathematical functions, as sympy expressions. All act point by point, `min` and `max` too."""

import operator
from collections.abc import Callable
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

#: A whole power past this has no use in floating point, and sympy would multiply it out exactly.
LARGEST_EXPONENT = 1000


def _is_logical(value: sympy.Basic) -> bool:
    return isinstance(value, Boolean) and not value.is_Symbol


def as_number(value: sympy.Basic) -> sympy.Expr:
    """R counts TRUE as 1 and FALSE as 0."""
    return sympy.Piecewise((1, value), (0, True)) if _is_logical(value) else value


def as_logical(value: sympy.Basic) -> Boolean:
    return value if _is_logical(value) else sympy.Ne(value, 0)


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values, **named: function(*map(as_number, values), **named)


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    if exponent.is_Number and abs(exponent) > LARGEST_EXPONENT:
        raise OverflowError(f"the exponent is larger than {LARGEST_EXPONENT}")
    # With 0.5 as the exact half, the square of x^0.5 is the polynomial x.
    return base ** (sympy.Rational(exponent) if exponent.is_Float and float(exponent) % 0.25 == 0 else exponent)


def _pnorm(q: Any, mean: Any = 0, sd: Any = 1) -> sympy.Expr:
    return sympy.erfc((mean - q) / (sd * sympy.sqrt(2))) / 2


def _dnorm(x: Any, mean: Any = 0, sd: Any = 1) -> sympy.Expr:
    return sympy.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * sympy.sqrt(2 * sympy.pi))


def _ifelse(test: Any, yes: Any, no: Any) -> sympy.Expr:
    # A chain of `ifelse` is one flat list of cases: printing a long nest of them would exhaust the stack.
    rest = no.args if isinstance(no, sympy.Piecewise) else [(as_number(no), True)]
    return sympy.Piecewise((as_number(yes), as_logical(test)), *rest)


class _Staircase(sympy.Function):
    """One node, where a formula in `floor` would repeat its argument and grow exponentially when nested."""

    is_real = True

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return sympy.S.Zero


class Round(_Staircase):
    """Halves go to the even neighbour, as in R."""

    @classmethod
    def eval(cls, x: sympy.Expr) -> sympy.Expr | None:
        return sympy.Integer(round(float(x))) if x.is_number else None


class Trunc(_Staircase):
    @classmethod
    def eval(cls, x: sympy.Expr) -> sympy.Expr | None:
        return sympy.Integer(int(x)) if x.is_number else None


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: sympy.Add(*terms),
    "-": lambda first, second=None: -first if second is None else first - second,
    "*": operator.mul,
    "/": operator.truediv,
    "^": _power,
    "%%": sympy.Mod,
    "%/%": lambda first, second: sympy.floor(first / second),
    "<": sympy.Lt,
    "<=": sympy.Le,
    ">": sympy.Gt,
    ">=": sympy.Ge,
    "==": sympy.Eq,
    "!=": sympy.Ne,
}

OPERATORS: dict[str, Callable[..., Any]] = {
    **{name: _numeric(function) for name, function in _ARITHMETIC.items()},
    **dict.fromkeys(("(", "{"), lambda inner: inner),
    **dict.fromkeys(("&", "&&"), lambda first, second: as_logical(first) & as_logical(second)),
    **dict.fromkeys(("|", "||"), lambda first, second: as_logical(first) | as_logical(second)),
    "!": lambda value: ~as_logical(value),
    "if": _ifelse,
}

_SAME_NAME = (
    "exp sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh sign floor ceiling gamma digamma trigamma"
)
_MATHS: dict[str, Callable[..., Any]] = {
    **{name: getattr(sympy, name) for name in _SAME_NAME.split()},
    "abs": sympy.Abs,
    "min": sympy.Min,
    "max": sympy.Max,
    "pmin": sympy.Min,
    "pmax": sympy.Max,
    "lgamma": sympy.loggamma,
    "pnorm": _pnorm,
    "dnorm": _dnorm,
    "round": Round,
    "sqrt": lambda x: sympy.sqrt(x),
    "log": lambda x, base=sympy.E: sympy.log(x) / sympy.log(base),
    "log2": lambda x: sympy.log(x) / sympy.log(2),
    "log10": lambda x: sympy.log(x) / sympy.log(10),
    "log1p": lambda x: sympy.log(1 + x),
    "expm1": lambda x: sympy.exp(x) - 1,
    "sinpi": lambda x: sympy.sin(sympy.pi * x),
    "cospi": lambda x: sympy.cos(sympy.pi * x),
    "tanpi": lambda x: sympy.tan(sympy.pi * x),
    "trunc": Trunc,
    "factorial": lambda x: sympy.gamma(x + 1),
    "beta": lambda a, b: sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b),
    "plogis": lambda q, location=0, scale=1: 1 / (1 + sympy.exp((location - q) / scale)),
    "besselI": lambda x, nu: sympy.besseli(nu, x),
    "besselJ": lambda x, nu: sympy.besselj(nu, x),
    "besselK": lambda x, nu: sympy.besselk(nu, x),
    "besselY": lambda x, nu: sympy.bessely(nu, x),
    "as.numeric": lambda x: x,
}

FUNCTIONS: dict[str, Callable[..., Any]] = {**{name: _numeric(f) for name, f in _MATHS.items()}, "ifelse": _ifelse}

CONSTANTS: dict[str, sympy.Basic] = {"pi": sympy.pi, "TRUE": sympy.true, "FALSE": sympy.false, "Inf": sympy.oo}
