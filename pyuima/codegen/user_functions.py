"""Python functions that a user passes for names in a formula."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from sympy.logic.boolalg import Boolean

from pyuima.codegen.vocabulary import FUNCTIONS, OPERATORS, as_number
from pyuima.errors import ExpressionError

#: NumPy's functions by R's names, where the two differ.
_R_NAMES = {
    "add": "+",
    "subtract": "-",
    "negative": "-",
    "positive": "+",
    "multiply": "*",
    "divide": "/",
    "power": "^",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
    "bitwise_and": "&",
    "bitwise_or": "|",
    "invert": "!",
    "remainder": "%%",
    "floor_divide": "%/%",
    "absolute": "abs",
    "maximum": "pmax",
    "minimum": "pmin",
    "where": "ifelse",
    "ceil": "ceiling",
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
}


class _Tracer(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands in for an argument and records what is done to it. Branching on it, or asking its value, raises."""

    def __init__(self, expression: sympy.Basic) -> None:
        self.expression = expression

    def _sympy_(self) -> sympy.Basic:
        return self.expression

    def __bool__(self) -> bool:
        raise TypeError

    def __array__(self, *arguments: Any, **options: Any) -> Any:
        raise TypeError

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> _Tracer:
        if options:
            raise TypeError
        name = _R_NAMES.get(function.__name__, function.__name__)
        if name in ("min", "max"):
            raise TypeError
        return _Tracer((OPERATORS | FUNCTIONS)[name](*(sympy.sympify(value, strict=True) for value in arguments)))

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any, **options: Any) -> _Tracer:
        if method != "__call__":
            raise TypeError
        return self.__array_function__(ufunc, (), arguments, options)


class Callee(sympy.AtomicExpr):
    """A Python function inside an expression."""

    is_commutative = True

    def __new__(cls, name: str, function: Callable[..., Any]) -> Callee:
        callee = super().__new__(cls)
        callee.name, callee.function = name, function
        return callee

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, id(self.function))

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        import cloudpickle

        return _load_callee, (self.name, cloudpickle.dumps(self.function))

    def evaluate(self, *arguments: Any) -> Any:
        """The function point by point, as it may not be written for arrays."""
        return np.vectorize(self._at_point, otypes=[float])(*arguments)[()]

    def slope(self, call: UserCall, position: int) -> sympy.Expr:
        """The derivative of a call in the argument at `position`, as a central difference."""
        point = call.args[position]
        step = 1e-5 * (abs(point) + 1e-3)
        ends = (UserCall(*call.args[:position], point + shift, *call.args[position + 1 :]) for shift in (step, -step))
        return operator.sub(*ends) / (2 * step)

    def _at_point(self, *arguments: float) -> float:
        """NaN outside the function's domain, as NumPy's own give: searches probe far and wide."""
        try:
            value = self.function(*arguments)
        except (ArithmeticError, ValueError):
            return np.nan
        return np.nan if isinstance(value, complex) else value


@functools.lru_cache(maxsize=64)
def _load_callee(name: str, pickled: bytes) -> Callee:
    import cloudpickle

    return Callee(name, cloudpickle.loads(pickled))


class UserCall(sympy.Function):
    """A call of a `Callee`, the first argument, that cannot be written as a formula."""

    is_real = True
    is_number = False

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return self.args[0].slope(self, argindex - 1)

    def _eval_evalf(self, precision: int) -> None:
        return None

    def _sympystr(self, printer: Any) -> str:
        return f"{self.args[0].name}({', '.join(map(printer.doprint, self.args[1:]))})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return printer._print_Function(sympy.Function(self.args[0].name)(*self.args[1:]), exp)


def user_call(name: str, function: Callable[..., Any], *arguments: sympy.Expr) -> sympy.Expr:
    """`function` at `arguments`: as a formula if it can be traced, which gives exact derivatives and compiled loops."""
    try:
        traced = sympy.sympify(function(*map(_Tracer, arguments)), strict=True)
    except Exception:
        traced = None
    if isinstance(traced, sympy.Expr | Boolean):
        return as_number(traced)
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError as error:
        raise ExpressionError(f"The function given for '{name}' does not take {len(arguments)} argument(s).") from error
    except ValueError:
        pass  # Some built-in functions have no signature to check.
    return UserCall(Callee(name, function), *arguments)
