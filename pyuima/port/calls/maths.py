"""Mathematical functions."""

from math import inf

import numpy as np

from pyuima.port.calls.operators import ARITHMETIC, arithmetic, elementwise
from pyuima.port.facts import mingled
from pyuima.port.kinds import NA, NAN, NOT_NUMBERS, UntranslatableError
from pyuima.port.matching import rule, rules
from pyuima.port.values import Value, gaps

#: Functions of each element.
ELEMENTWISE = {
    **{name: f"np.{name}" for name in "sin cos tan sinh cosh tanh exp expm1 sqrt log10 log2 log1p sign".split()},  # noqa: SIM905
    **{name: f"np.arc{name[1:]}" for name in ["asin", "acos", "atan", "asinh", "acosh", "atanh"]},
    **{name: f"special.{name}" for name in ["gamma", "digamma", "factorial"]},
    "lgamma": "special.gammaln",
    "Conj": "np.conj",
}
OF_COMPLEX = {"abs": "abs", "Mod": "abs", "Re": "np.real", "Im": "np.imag", "Arg": "np.angle"}
OF_TWO = {
    "atan2": "np.arctan2",
    "beta": "special.beta",
    "lbeta": "special.betaln",
    "choose": "special.binom",
    "pmax": "np.maximum",
    "pmin": "np.minimum",
}
TO_WHOLE: dict[str, np.ufunc] = {"floor": np.floor, "ceiling": np.ceil, "trunc": np.trunc}


def mapped(function: str, x: Value) -> Value:
    x = x.numeric
    dtype = "complex" if x.dtype == "complex" and function not in OF_COMPLEX.values() else "double"
    low = 0 if function in ("np.exp", "np.sqrt", "abs") else -inf
    return elementwise(None, function, [x], dtype=dtype, low=low, missing=gaps([x]) or NAN)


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


rules(mapped, ELEMENTWISE | OF_COMPLEX)
rules(of_two, OF_TWO)
rules(to_whole, {name: name for name in TO_WHOLE})


@rule("log")
def log(x: Value, base: Value | None = None) -> Value:
    natural = mapped("np.log", x)
    return arithmetic(ARITHMETIC["/"], natural, log(base)) if base else natural


def tested(function: str, x: Value) -> Value:
    if x.form in NOT_NUMBERS or (x.dtype == "text" and x.missing == NA):
        raise UntranslatableError("missing values are not kept in text, or looked for in lists")
    if function == "np.isnan" and x.missing == NA:
        raise UntranslatableError("is.nan() tells NaN from NA, which are one in Python: use is.na()")
    x = x.flat if x.form == "null" else x.bare if x.form == "table" else x.array
    return elementwise(None, function, [x], dtype="logical", low=0, high=1, missing=0)


rules(tested, {"is.na": "pd.isna", "is.nan": "np.isnan", "is.finite": "np.isfinite", "is.infinite": "np.isinf"})
