"""Summaries, running totals and ordering."""

from math import inf

from pyuima.port.calls.building import combined
from pyuima.port.calls.logic import doubted, ignoring_na, without_na
from pyuima.port.calls.maths import of_two
from pyuima.port.matching import rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import (
    FALSE,
    NA,
    NAN,
    ONE,
    OPAQUE,
    TIMED,
    TRUE,
    ZERO,
    UntranslatableError,
    Value,
    gaps,
    keywords,
    matrix,
    scalar,
    vector,
)
from pyuima.rlang.tree import Node, callee, walk

#: Summaries of all the elements: NumPy's name and options. Each also has a `nan` form, for `na.rm = TRUE`.
SUMMARIES = {"mean": ("mean", ""), "median": ("median", ""), "sd": ("std", ", ddof=1")}


def _all_of(x: Value) -> Value:
    """The elements for a summary, in an array that does not skip NA as pandas does."""
    x = x.numeric if x.with_na else x
    return x.bare if x.form in ("vector", "matrix") else x.elements


def summary(entry: tuple[str, str], x: Value, *, na_rm: Value = FALSE) -> Value:
    x = _all_of(x)
    code = f"np.{'nan' * na_rm.truth}{entry[0]}({x if x.dtype == 'logical' else x.numeric}{entry[1]})"
    may_be_short = na_rm.truth or not (x.long or (x.size or 0) > (1 if entry[1] else 0))
    missing = (0 if na_rm.truth else x.missing) or NAN * may_be_short
    return scalar(code, "complex" if x.dtype == "complex" else "double", low=0 if entry[1] else -inf, missing=missing)


def total(name: str, *values: Value, na_rm: Value = FALSE) -> Value:
    """`sum`, `prod`, `min`, `max`, `any` and `all`, which take any number of vectors."""
    if name in ("min", "max") and len(values) == 2 and not na_rm.truth and all(v.form == "scalar" for v in values):
        return of_two(f"np.{name}imum", values[0].bare, values[1].bare)
    values = tuple(value._replace(with_na="") for value in values) if name in ("any", "all") else values
    x = _all_of(values[0]) if len(values) == 1 else combined([(None, value.elements) for value in values]).array
    if name in ("any", "all"):
        return scalar(f"np.{name}({without_na(doubted(x))})", "logical", low=0, high=1)
    x = x if x.dtype == "date" or (x.dtype == "logical" and name == "sum") else x.numeric
    x = x.double if name == "prod" else x
    low, high = (x.low, x.high) if name in ("min", "max") else (0 if x.low >= 0 else -inf, inf)
    dtype = "integer" if x.dtype == "logical" else x.dtype
    return scalar(
        f"np.{'nan' * na_rm.truth}{name}({x})", dtype, low=low, high=high, missing=0 if na_rm.truth else x.missing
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
    if x.form not in ("vector", "either") or x.labels in TIMED:
        raise UntranslatableError("diffinv() is translated only for a plain vector")
    return combined([(None, ZERO), (None, running("cumsum", x.flat))])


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
    missing = gaps([x, y or x]) or NAN
    if y and all(is_vector):
        return scalar(f"{function}({x.flat}, {y.flat})[0, 1]", missing=missing)
    if y:
        # This raises, and gives no number, if either turns out to be a matrix.
        return scalar(f"{function}({x.bare}, {y.bare}, rowvar=False)[0, 1:].item()", missing=missing)
    code = f"{function}({x.bare}, rowvar=False)"
    return (
        Value(f"{code}[()]")
        if x.form in OPAQUE
        else matrix(f"np.atleast_2d({code})", shape=x.shape[1:] * 2, missing=missing)
    )


rules(association, {"var": "np.cov", "cov": "np.cov", "cor": "np.corrcoef"})


@rule("quantile")
def quantile(x: Value, probs: Value | None = None, na_rm: Value = FALSE, names: Value = TRUE) -> Value:
    probs = probs or vector("[0, 0.25, 0.5, 0.75, 1]", size=5, listed=True)
    probs = probs if probs.listed else probs.elements
    code = f"np.{'nan' * na_rm.truth}quantile({x.elements.numeric}, {probs})"
    return Value(code, probs.form, "double", shape=probs.shape, fresh=True, missing=gaps([x]))


@rule("diff")
def diff(scope: Scope, x: Value, lag: Value = ONE) -> Value:
    if x.labels == "xts":
        return x.but(f"{x}.diff({lag.whole})", low=-inf, high=inf, missing=NA)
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
    return x.but(code, low=-inf, high=inf, shape=(size, *x.shape[1:]), fresh=True, is_column=x.is_column)


@rule("which")
def which(scope: Scope, x: Node) -> Value:
    # NumPy's False for an NA leaves it out, as R does, unless the test is negated.
    is_negated = any(callee(part) in ("!", "!=") for part in walk(x))
    mask = ignoring_na(scope, x, [] if is_negated else list(walk(x)))
    return vector(f"np.flatnonzero({without_na(mask.flat)}) + 1", "integer", low=1, high=mask.size or inf, varies=True)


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
    return x.but(code, shape=(None,) if x.missing else x.shape, missing=0, fresh=True)


@rule("unique")
def unique(x: Value) -> Value:
    if x.form not in ("scalar", "vector", "either"):
        raise UntranslatableError("unique() is translated only for a vector")
    return x.flat.but(f"pd.unique({x.flat})", shape=(None,), fresh=True)
