"""The functions that generated code calls. Each acts point by point, on numbers as on arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np


def where(condition: Any, yes: Any, no: Any) -> Any:
    return np.where(condition, yes, no)[()]


def log_of_base(base: Any) -> Any:
    """The factor by which a power changes with its exponent. At a base of zero the power is flat."""
    return np.log(base + (base == 0))


def _special(name: str) -> Callable[..., Any]:
    def function(*arguments: Any) -> Any:
        import scipy.special

        return getattr(scipy.special, name)(*arguments)[()]

    return function


_UFUNCS = (
    "sqrt power exp log sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh absolute sign "
    "floor ceil rint trunc mod minimum maximum less less_equal greater greater_equal equal not_equal "
    "logical_and logical_or logical_not expm1 log1p"
)
_SPECIAL = "gamma gammaln erf erfc polygamma jv yv iv kv"

PRIMITIVES: dict[str, Callable[..., Any]] = {
    "where": where,
    "log_of_base": log_of_base,
    **{name: getattr(np, name) for name in _UFUNCS.split()},
    **{name: _special(name) for name in _SPECIAL.split()},
}

#: What numba compiles in place of the primitives that are not NumPy's own. The rest of those it cannot compile.
SCALAR_FORMS: dict[str, Callable[..., Any]] = {
    "where": lambda condition, yes, no: yes if condition else no,
    "log_of_base": log_of_base,
    "gamma": lambda x: math.gamma(x),
    "gammaln": lambda x: math.lgamma(x),
    "erf": lambda x: math.erf(x),
    "erfc": lambda x: math.erfc(x),
}
COMPILABLE = {*_UFUNCS.split(), *SCALAR_FORMS}
