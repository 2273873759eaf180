"""Mathematical functions."""

from math import inf, ulp

import numpy as np

from pyuima.port.calls.operators import ARITHMETIC, arithmetic, elementwise
from pyuima.port.facts import mingled
from pyuima.port.matching import rule, rules
from pyuima.port.values import NA, NAN, NOT_NUMBERS, UntranslatableError, Value, gaps

#: Functions of each element.
ELEMENTWISE = {
    **{name: f"np.{name}" for name in "sin cos tan sinh cosh tanh exp expm1 sqrt log10 log2 log1p sign".split()},  # noqa: SIM905
    **{name: f"np.arc{name[1:]}" for name in ["asin", "acos", "atan", "asinh", "acosh", "atanh"]},
    **{name: f"special.{name}" for name in ["gamma", "digamma", "factorial"]},
    "lgamma": "special.gammaln",
    "Conj": "np.conj",
}
NEVER_NEGATIVE = ("np.exp", "np.sqrt", "special.factorial")
#: The open interval on which a function is sure to be finite, where that is not the whole line.
DOMAINS = {
    **dict.fromkeys(["np.log", "np.log10", "np.log2", "special.gamma", "special.gammaln", "special.digamma"], (0, inf)),
    **dict.fromkeys(["np.arcsin", "np.arccos", "np.arctanh"], (-1, 1)),
    **dict.fromkeys(["np.log1p", "special.factorial"], (-1, inf)),
    "np.sqrt": (-ulp(0), inf),
    "np.arccosh": (1, inf),
}
OF_TWO = {
    "atan2": "np.arctan2",
    "beta": "special.beta",
    "lbeta": "special.betaln",
    "choose": "special.binom",
    "pmax": "np.maximum",
    "pmin": "np.minimum",
}
TO_WHOLE: dict[str, np.ufunc] = {"floor": np.floor, "ceiling": np.ceil, "trunc": np.trunc, "round": np.rint}


def mapped(function: str, x: Value) -> Value:
    x, domain = x.numeric, DOMAINS.get(function)
    is_outside = domain and (x.low <= domain[0] or (x.high >= domain[1] and domain[1] < inf))
    low = (ulp(0) if x.low > 0 else 0) if function in NEVER_NEGATIVE else -inf
    dtype = "complex" if x.dtype == "complex" else "double"
    return elementwise(None, function, [x], dtype=dtype, low=low, missing=gaps([x]) or NAN * bool(is_outside))


def of_two(function: str, x: Value, y: Value) -> Value:
    if "table" in (x.form, y.form):
        raise UntranslatableError("a data frame is paired with another value: apply as.matrix() first")
    # pmax and pmin take their shape and names from their first argument alone.
    is_plain = function.endswith("imum") and x.form != "matrix"
    pair = [x.numeric, y.elements.numeric if is_plain else y.numeric]
    facts = mingled(pair if function.endswith("imum") else [Value(dtype="double", missing=gaps(pair) or NAN)])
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
    natural = mapped("np.log", x)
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
    if x.form in NOT_NUMBERS or (x.dtype == "text" and x.missing == NA):
        raise UntranslatableError("missing values are not kept in text, or looked for in lists")
    if function == "np.isnan" and x.missing == NA:
        raise UntranslatableError("is.nan() tells NaN from NA, which are one in Python: use is.na()")
    x = x.flat if x.form == "null" else x.bare if x.form == "table" else x.array
    return elementwise(None, function, [x], dtype="logical", low=0, high=1, missing=0)


rules(tested, {"is.na": "pd.isna", "is.nan": "np.isnan", "is.finite": "np.isfinite", "is.infinite": "np.isinf"})
