"""Mathematical functions."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from pyuima.port import functions
from pyuima.port.calls.operators import ARITHMETIC, arithmetic, elementwise
from pyuima.port.facts import mingled
from pyuima.port.matching import rule, rules
from pyuima.port.values import (
    NOT_NUMBERS,
    UntranslatableError,
    Value,
    keywords,
    scalar,
    vector,
)

if TYPE_CHECKING:
    from pyuima.port.scope import Scope

#: Functions of each element, with the least value that they give.
ELEMENTWISE = {
    **{
        name: (f"np.{name}", -inf)
        for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh", "log10", "log2", "log1p", "expm1", "sign"]
    },
    **{name: (f"np.arc{name[1:]}", -inf) for name in ["asin", "acos", "atan", "asinh", "acosh", "atanh"]},
    "exp": ("np.exp", 0),
    "sqrt": ("np.sqrt", 0),
    "gamma": ("special.gamma", -inf),
    "lgamma": ("special.gammaln", -inf),
    "digamma": ("special.digamma", -inf),
    "factorial": ("special.factorial", 0),
    "Conj": ("np.conj", -inf),
}
OF_TWO = {
    "atan2": "np.arctan2",
    "beta": "special.beta",
    "lbeta": "special.betaln",
    "choose": "special.binom",
    "pmax": "np.maximum",
    "pmin": "np.minimum",
}
TO_WHOLE: dict[str, Any] = {"floor": np.floor, "ceiling": np.ceil, "trunc": np.trunc, "round": np.round}


def mapped(entry: tuple[str, float], x: Value) -> Value:
    dtype = "complex" if x.dtype == "complex" else "double"
    return elementwise(None, entry[0], [x.numeric], dtype=dtype, low=entry[1])


def of_two(function: str, x: Value, y: Value) -> Value:
    # pmax and pmin take their shape and names from their first argument alone.
    is_plain = function.endswith("imum") and x.form in ("scalar", "vector", "either")
    pair = [x.numeric, y.elements.numeric if is_plain else y.numeric]
    facts: dict[str, Any] = mingled(pair) if function.endswith("imum") else {"dtype": "double"}
    if function == "np.maximum":
        facts["low"] = max(x.low, y.low)
    return elementwise(None, function, pair, **facts)


def to_whole(name: str, x: Value) -> Value:
    low, high = TO_WHOLE[name]([x.low, x.high]).tolist()
    dtype = "number" if x.dtype in ("integer", "number", "logical") else "double"
    return elementwise(None, f"np.{name.removesuffix('ing')}", [x.numeric], dtype=dtype, low=low, high=high)


def part(function: str, z: Value) -> Value:
    return elementwise(None, function, [z.numeric.bare], dtype="number")


rules(mapped, ELEMENTWISE)
rules(of_two, OF_TWO)
rules(to_whole, {name: name for name in TO_WHOLE if name != "round"})
rules(part, {"Re": "np.real", "Im": "np.imag", "Arg": "np.angle"})


@rule("abs", "Mod")
def absolute(x: Value) -> Value:
    x = x.numeric
    dtype = "double" if x.dtype == "complex" else x.dtype
    return elementwise(None, "abs", [x], dtype=dtype, low=max(0, x.low), high=max(-x.low, x.high))


@rule("log")
def log(x: Value, base: Value | None = None) -> Value:
    natural = mapped(("np.log", -inf), x)
    return arithmetic(ARITHMETIC["/"], natural, log(base)) if base else natural


@rule("besselK")
def bessel(x: Value, nu: Value) -> Value:
    return of_two("special.kv", nu, x)


@rule("round")
def rounded(x: Value, digits: Value | None = None) -> Value:
    if digits is None:
        return to_whole("round", x)
    return elementwise("rounded({}, {})", "", [x.numeric, digits.single], dtype="double")


@rule("signif")
def significant(x: Value, digits: Value) -> Value:
    return elementwise("rounded({}, {}, significant=True)", "", [x.numeric, digits.single], dtype="double")


def tested(function: str, x: Value) -> Value:
    if x.form in NOT_NUMBERS or (x.dtype == "text" and x.missing):
        raise UntranslatableError("missing values are not kept in text, or looked for in lists")
    if function == "np.isnan" and x.missing:
        raise UntranslatableError("is.nan() tells NaN from NA, which are one in Python: use is.na()")
    x = x.flat if x.form == "null" else x.bare if x.form == "table" else x.array
    return elementwise(None, function, [x], dtype="logical", low=0, high=1, missing=False)


rules(tested, {"is.na": "pd.isna", "is.nan": "np.isnan", "is.finite": "np.isfinite", "is.infinite": "np.isinf"})


@rule("integrate")
def integral(scope: Scope, f: Value, lower: Value, upper: Value, *, rel_tol: Value | None = None) -> Value:
    height = functions.invoke(scope, f, [(None, vector("np.array([item])", size=1))])
    code = f"integrate.quad(lambda item: {height.single}, {lower.single}, {upper.single}{keywords(epsrel=rel_tol)})"
    fields = dict.fromkeys(["value", "abs.error"], scalar(""))
    return Value(f"dict(zip({list(fields)}, {code}))", "record", fields=fields)
