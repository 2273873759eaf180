"""Summaries, running totals and ordering."""

from math import inf

from pyuima.port.calls.building import combined
from pyuima.port.calls.logic import doubted, ignoring_na, without_na
from pyuima.port.calls.maths import of_two
from pyuima.port.calls.results import NAMES, TEXTS, alike, doubles, rows_of
from pyuima.port.kinds import NA, NAN, OPAQUE, UntranslatableError
from pyuima.port.matching import RULES, Translated, rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import FALSE, TRUE, Value, keywords, scalar, vector
from pyuima.rlang.tree import Name, Node, String, call, callee, operands, walk


def _all_of(x: Value) -> Value:
    """The elements for a summary, in an array that does not skip NA as pandas does."""
    x = x.numeric if x.with_na else x
    return x.bare if x.form in ("vector", "matrix") else x.elements


def summary(entry: tuple[str, str], x: Value, *, na_rm: Value = FALSE) -> Value:
    """The entry has NumPy's name and options."""
    if entry[0] == "mean" and x.form == "object":
        return Value(f"{x}.mean")
    x = _all_of(x)
    code = f"np.{'nan' * na_rm.truth}{entry[0]}({x if x.dtype == 'logical' else x.numeric}{entry[1]})"
    missing = NAN if na_rm.truth else x.missing or NAN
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
    code = f"np.{'nan' * na_rm.truth}{name}({x})"
    return scalar(code, dtype, low=low, high=high, missing=0 if na_rm.truth else x.missing)


def running(name: str, x: Value) -> Value:
    function = {"cummax": "np.maximum.accumulate", "cummin": "np.minimum.accumulate"}.get(name, f"np.{name}")
    x = x.numeric.double if name == "cumprod" else x.numeric
    result = x.flat.but(f"{function}({x.flat})", low=0 if x.low >= 0 else -inf, high=inf, fresh=True)
    if x.form == "table" or x.labels in ("zoo", "xts") or (x.form == "vector" and x.labels == "names"):
        return alike(x, {"x": x}).but(f"{x}.{name}(skipna=False)") if x.form != "scalar" else x
    return result


rules(summary, {"mean": ("mean", ""), "median": ("median", ""), "sd": ("std", ", ddof=1")})
rules(total, {name: name for name in ("sum", "prod", "min", "max", "any", "all")})
rules(running, {name: name for name in ("cumsum", "cumprod", "cummax", "cummin")})


@rule("range")
def extremes(*values: Value, na_rm: Value = FALSE) -> Value:
    return combined([(None, total(name, *values, na_rm=na_rm)) for name in ("min", "max")])


@rule("var")
def variance(scope: Scope, x: Value, y: Node | None = None, na_rm: Value = FALSE) -> Value:
    if x.form in ("scalar", "vector", "either") and y is None:
        return summary(("var", ", ddof=1"), x, na_rm=na_rm)
    use = String("complete.obs" if na_rm.truth else "everything")
    return RULES["cov"].apply(scope, call("cov", Translated(x), y or Name("NULL"), use))


@rule("diff")
def diff(scope: Scope, x: Value, lag: Value | None = None, differences: Value | None = None) -> Value:
    if x.form in OPAQUE and scope.program.mentioned & {"xts", "as.xts", "getSymbols"}:
        raise UntranslatableError("diff() pads an xts series with NA, and this may be one")
    if x.form == "vector" and not (x.labels or lag or differences or x.dtype == "date"):
        size = x.size and x.size - 1
        return x.numeric.but(f"np.diff({x.numeric})", low=-inf, high=inf, shape=(size,), fresh=True)
    x = x._replace(dtype="double") if x.dtype == "date" else x.numeric
    options = keywords(lag=lag, differences=differences) + ", kind='xts'" * (x.labels == "xts")
    missing = NA if x.labels == "xts" else x.missing
    return rows_of(x, {"x": x}).but(f"differences({x.array}{options})", is_column=x.is_column, missing=missing)


@rule("which")
def which(scope: Scope, x: Node) -> Value:
    # NumPy's False for an NA leaves it out, as R does, unless the test is negated.
    is_negated = any(callee(part) in ("!", "!=") for part in walk(x))
    mask = ignoring_na(scope, x, [] if is_negated else list(walk(x)))
    return vector(f"np.flatnonzero({without_na(mask.flat)}) + 1", "integer", low=1, high=mask.size or inf, varies=True)


@rule("names")
def names(scope: Scope, x: Node) -> Value:
    """`which.min` and `which.max` give a position without its name, so the name is looked up."""
    if callee(x) in ("which.min", "which.max") and operands(x):
        return scope.value(call("[", call("names", operands(x)[0]), x))
    value = scope.value(x)
    has_names = value.form in ("record", "table") or (value.form == "vector" and value.labels == "names")
    if not has_names and callee(x) in ("which", "quantile"):
        raise UntranslatableError("names() is applied to something whose names are not kept")
    return (TEXTS if has_names else NAMES).but(f"names_of({value.array})")


@rule("quantile")
def quantile(x: Value, probs: Value | None = None, na_rm: Value = FALSE, names: Value = TRUE) -> Value:
    probs = probs.elements if probs else vector("np.linspace(0, 1, 5)", size=5)
    return doubles(probs, {"x": x}).but(f"np.{'nan' * na_rm.truth}quantile({x.elements.numeric}, {probs})")
