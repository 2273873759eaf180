"""Mathematical functions, summaries and distributions."""

from __future__ import annotations

import math
from math import inf
from typing import TYPE_CHECKING

from pyuima.port import functions
from pyuima.port.calls.building import combined
from pyuima.port.calls.operators import ARITHMETIC, arithmetic, elementwise, ignoring_na, is_paired, without_na
from pyuima.port.matching import Given, matched, rule, rules
from pyuima.port.values import (
    FALSE,
    NOT_NUMBERS,
    ONE,
    OPAQUE,
    TIMED,
    TRUE,
    ZERO,
    UntranslatableError,
    Value,
    keywords,
    matrix,
    mingled,
    scalar,
    vector,
)
from pyuima.rlang.tree import Node, callee, walk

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
TO_WHOLE = {"floor": math.floor, "ceiling": math.ceil, "trunc": math.trunc}
#: Summaries of all the elements: NumPy's name and options. Each also has a `nan` form, for `na.rm = TRUE`.
SUMMARIES = {"mean": ("mean", ""), "median": ("median", ""), "sd": ("std", ", ddof=1")}
#: R's distributions in scipy: each of R's parameters with its default, and scipy's arguments in terms of them.
DISTRIBUTIONS = {
    "norm": ({"mean": "0", "sd": "1"}, "norm({mean}, {sd})"),
    "lnorm": ({"meanlog": "0", "sdlog": "1"}, "lognorm({sdlog}, scale=np.exp({meanlog}))"),
    "unif": ({"min": "0", "max": "1"}, "uniform({min}, {max} - {min})"),
    "exp": ({"rate": "1"}, "expon(scale=1 / {rate})"),
    "gamma": ({"shape": "", "rate": "1", "scale": "1"}, "gamma({shape}, scale={scale} / {rate})"),
    "beta": ({"shape1": "", "shape2": ""}, "beta({shape1}, {shape2})"),
    "chisq": ({"df": ""}, "chi2({df})"),
    "t": ({"df": ""}, "t({df})"),
    "cauchy": ({"location": "0", "scale": "1"}, "cauchy({location}, {scale})"),
    "pois": ({"lambda": ""}, "poisson({lambda})"),
    "binom": ({"size": "", "prob": ""}, "binom({size}, {prob})"),
}
DISCRETE = ("pois", "binom")
#: For each of R's prefixes: the first parameter, the options with their defaults, and scipy's method for each choice.
USES: dict[str, tuple[str, dict[str, Value], dict[tuple[bool, ...], str]]] = {
    "d": ("x", {"log": FALSE}, {(False,): "pdf", (True,): "logpdf"}),
    "q": ("p", {"lower.tail": TRUE}, {(True,): "ppf", (False,): "isf"}),
    "p": (
        "q",
        {"lower.tail": TRUE, "log.p": FALSE},
        {(True, False): "cdf", (False, False): "sf", (True, True): "logcdf", (False, True): "logsf"},
    ),
}


def mapped(entry: tuple[str, float], x: Value) -> Value:
    dtype = "complex" if x.dtype == "complex" else "double"
    return elementwise(None, entry[0], [x.numeric], dtype=dtype, low=entry[1])


def of_two(function: str, x: Value, y: Value) -> Value:
    # pmax and pmin take their shape and names from their first argument alone.
    is_plain = function.endswith("imum") and x.form in ("scalar", "vector", "either")
    pair = [x.numeric, y.elements.numeric if is_plain else y.numeric]
    facts = mingled(pair) if function.endswith("imum") else {"dtype": "double"}
    if function == "np.maximum":
        facts["low"] = max(x.low, y.low)
    return elementwise(None, function, pair, **facts)


def to_whole(name: str, x: Value) -> Value:
    low, high = (bound if abs(bound) == inf else TO_WHOLE.get(name, round)(bound) for bound in (x.low, x.high))
    dtype = "number" if x.dtype in ("integer", "number", "logical") else "double"
    return elementwise(None, f"np.{name.removesuffix('ing')}", [x.numeric], dtype=dtype, low=low, high=high)


def part(function: str, z: Value) -> Value:
    return elementwise(None, function, [z.numeric.bare], dtype="number")


rules(mapped, ELEMENTWISE)
rules(of_two, OF_TWO)
rules(to_whole, {name: name for name in TO_WHOLE})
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
    x = x.flat if x.form == "null" else x.bare if x.form == "table" else x.array
    return elementwise(None, function, [x], dtype="logical", low=0, high=1, missing=False)


rules(tested, {"is.na": "pd.isna", "is.nan": "np.isnan", "is.finite": "np.isfinite", "is.infinite": "np.isinf"})


def _all_of(x: Value) -> Value:
    """The elements for a summary, in an array that does not skip NA as pandas does."""
    return x.bare if x.form in ("vector", "matrix") else x.elements


def summary(entry: tuple[str, str], x: Value, *, na_rm: Value = FALSE) -> Value:
    x = _all_of(x)
    code = f"np.{'nan' * na_rm.truth}{entry[0]}({x if x.dtype == 'logical' else x.numeric}{entry[1]})"
    return scalar(code, "complex" if x.dtype == "complex" else "double", missing=x.missing and not na_rm.truth)


def total(name: str, *values: Value, na_rm: Value = FALSE) -> Value:
    """`sum`, `prod`, `min`, `max`, `any` and `all`, which take any number of vectors."""
    if name in ("min", "max") and len(values) == 2 and not na_rm.truth and all(v.form == "scalar" for v in values):
        return of_two(f"np.{name}imum", values[0].bare, values[1].bare)
    x = _all_of(values[0]) if len(values) == 1 else combined([(None, value.elements) for value in values]).array
    if name in ("any", "all"):
        return scalar(f"np.{name}({without_na(x)})", "logical", low=0, high=1)
    x = x if x.dtype == "date" or (x.dtype == "logical" and name == "sum") else x.numeric
    x = x.double if name == "prod" else x
    low, high = (x.low, x.high) if name in ("min", "max") else (0 if x.low >= 0 else -inf, inf)
    dtype = "integer" if x.dtype == "logical" else x.dtype
    return scalar(
        f"np.{'nan' * na_rm.truth}{name}({x})", dtype, low=low, high=high, missing=x.missing and not na_rm.truth
    )


def running(name: str, x: Value) -> Value:
    function = {"cummax": "np.maximum.accumulate", "cummin": "np.minimum.accumulate"}.get(name, f"np.{name}")
    x = x.numeric.double if name == "cumprod" else x.numeric
    if x.form in ("matrix", "table") and x.labels != "ts" and (x.labels or x.form == "table"):
        raise UntranslatableError(f"{name}() of several series or columns is not translated")
    result = x.flat.but(f"{function}({x.flat})", low=0 if x.low >= 0 else -inf, high=inf, fresh=True)
    if x.form == "vector" and x.labels not in ("", "ts"):
        return result.but(f"{x}.{name}(skipna=False)", labels=x.labels)
    return result


rules(summary, SUMMARIES)
rules(total, {name: name for name in ("sum", "prod", "min", "max", "any", "all")})
rules(running, {name: name for name in ("cumsum", "cumprod", "cummax", "cummin")})


@rule("diffinv")
def summed(x: Value) -> Value:
    if x.form not in ("vector", "either") or x.labels:
        raise UntranslatableError("diffinv() is translated only for a plain vector")
    return combined([(None, ZERO), (None, running("cumsum", x))])


@rule("range")
def extremes(*values: Value, na_rm: Value = FALSE) -> Value:
    return combined([(None, total(name, *values, na_rm=na_rm)) for name in ("min", "max")])


def association(function: str, x: Value, y: Value | None = None, *, na_rm: Value = FALSE) -> Value:
    """`var`, `cov` and `cor`."""
    is_vector = [value.form in ("scalar", "vector", "either") for value in (x, y) if value]
    if is_vector == [True] and function == "np.cov":
        return summary(("var", ", ddof=1"), x, na_rm=na_rm)
    if na_rm.truth or (y and not all(value.form != "matrix" for value in (x, y))):
        raise UntranslatableError("only the covariance of two vectors or of one matrix, with no NA, is translated")
    if y and all(is_vector):
        return scalar(f"{function}({x.flat}, {y.flat})[0, 1]")
    if y:
        # This raises, and gives no number, if either turns out to be a matrix.
        return scalar(f"{function}({x.bare}, {y.bare}, rowvar=False)[0, 1:].item()")
    code = f"{function}({x.bare}, rowvar=False)"
    return Value(f"{code}[()]") if x.form in OPAQUE else matrix(f"np.atleast_2d({code})", shape=x.shape[1:] * 2)


rules(association, {"var": "np.cov", "cov": "np.cov", "cor": "np.corrcoef"})


@rule("quantile")
def quantile(x: Value, probs: Value | None = None, na_rm: Value = FALSE, names: Value = TRUE) -> Value:
    probs = probs or vector("[0, 0.25, 0.5, 0.75, 1]", size=5, listed=True)
    probs = probs if probs.listed else probs.elements
    code = f"np.{'nan' * na_rm.truth}quantile({x.elements.numeric}, {probs})"
    return Value(code, probs.form, "double", shape=probs.shape, fresh=True)


@rule("diff")
def diff(scope: Scope, x: Value, lag: Value = ONE) -> Value:
    if x.labels == "xts":
        return x.but(f"{x}.diff({lag.whole})", low=-inf, high=inf, missing=True)
    if x.form in OPAQUE and "xts" in scope.program.mentioned:
        raise UntranslatableError("diff() pads an xts series with NA, and this may be one")
    x = x.flat if x.form in ("scalar", "either") else x.numeric
    code = (
        f"np.diff({x})"
        if x.form == "vector" and not x.labels and lag is ONE
        else f"differences({x}{keywords(lag=None if lag is ONE else lag.whole)})"
    )
    if x.form in OPAQUE:
        return Value(code, missing=x.missing)
    size = x.shape[0] and lag.known and max(0, x.shape[0] - lag.known)
    return x.but(code, low=-inf, high=inf, shape=(size, *x.shape[1:]), fresh=True)


@rule("which")
def which(scope: Scope, x: Node) -> Value:
    # NumPy's False for an NA leaves it out, as R does, unless the test is negated.
    is_negated = any(callee(part) in ("!", "!=") for part in walk(x))
    mask = ignoring_na(scope, x, [] if is_negated else list(walk(x)))
    return vector(f"np.flatnonzero({without_na(mask.flat)}) + 1", "integer", low=1, high=mask.size or inf)


def place(function: str, x: Value) -> Value:
    position = scalar(f"np.{function}({x.flat.numeric})", "integer", low=0, high=(x.size or inf) - 1)
    return position.plus(1)


rules(place, {"which.max": "nanargmax", "which.min": "nanargmin"})


@rule("order")
def order(x: Value, *, decreasing: Value = FALSE) -> Value:
    keys = f"{'-' * decreasing.truth}{x.flat if x.dtype == 'date' else x.flat.numeric}"
    return vector(f"np.argsort({keys}, kind='stable') + 1", "integer", x.size, low=1, high=x.size or inf)


@rule("sort")
def sort(x: Value, decreasing: Value = FALSE) -> Value:
    if x.labels in TIMED:
        raise UntranslatableError("sort() of a time series is not translated: apply as.numeric() first")
    if x.labels and x.form == "vector":
        return x.but(
            f"{x.numeric}.dropna().sort_values(ascending={not decreasing.truth}, kind='stable')", shape=(None,)
        )
    x = x.flat.numeric
    code = f"np.sort({f'pd.Series({x}).dropna()' if x.missing else x}){'[::-1]' * decreasing.truth}"
    return x.but(code, shape=(None,) if x.missing else x.shape, missing=False, fresh=True)


@rule("unique")
def unique(x: Value) -> Value:
    if x.form not in ("scalar", "vector", "either"):
        raise UntranslatableError("unique() is translated only for a vector")
    return x.flat.but(f"pd.unique({x.flat})", shape=(None,), fresh=True)


def distribution(entry: tuple[str, str], dots: list[Given]) -> Value:
    prefix, law = entry
    defaults, template = DISTRIBUTIONS[law]
    point, options, methods = USES[prefix]
    unsupported = ["ncp"] if law in ("beta", "chisq", "t") else []
    targets = matched([name for name, _ in dots], [point, *defaults, *unsupported, *options], f"{prefix}{law}()")
    given = dict(zip(targets, (value for _, value in dots), strict=True))
    if "ncp" in given or not given.keys() >= {point, *(name for name in defaults if not defaults[name])}:
        raise UntranslatableError(f"{prefix}{law}() is translated only with its usual parameters")
    method = methods[tuple(given.pop(name, default).truth for name, default in options.items())]
    method = method.replace("pdf", "pmf") if law in DISCRETE else method
    values = [value.numeric.bare for value in given.values()]
    slots = defaults | {name: f"{{{position}}}" for position, name in enumerate(given)}
    code = f"stats.{template.format_map(slots)}.{method}({slots[point]})".replace("norm(0, 1)", "norm")
    if not is_paired(values):
        raise UntranslatableError(f"the arguments of {prefix}{law}() may need recycling")
    return elementwise(code, "", values, dtype="double")


rules(distribution, {prefix + law: (prefix, law) for prefix in USES for law in DISTRIBUTIONS})


def other_draws(name: str, dots: list[Given]) -> Value:
    raise UntranslatableError(f"pyuima does not reproduce R's stream for {name}(): draw from numpy.random instead")


rules(other_draws, {f"r{law}": f"r{law}" for law in DISTRIBUTIONS.keys() - {"norm", "unif", "exp"}})


@rule("sample", "sample.int")
def sample(scope: Scope, x: Value, size: Value | None = None, replace: Value | None = None) -> Value:
    code = scope.program.once(f"sample({x.elements}{keywords(size=size and size.single, replace=replace)})")
    return vector(code, x.dtype, size and size.known, low=min(x.low, 1), high=x.high, missing=x.missing)


@rule("integrate")
def integral(scope: Scope, f: Value, lower: Value, upper: Value, *, rel_tol: Value | None = None) -> Value:
    height = functions.invoke(scope, f, [(None, vector("np.array([item])", size=1))])
    code = f"integrate.quad(lambda item: {height.single}, {lower.single}, {upper.single}{keywords(epsrel=rel_tol)})"
    fields = dict.fromkeys(["value", "abs.error"], scalar(""))
    return Value(f"dict(zip({list(fields)}, {code}))", "record", fields=fields)
