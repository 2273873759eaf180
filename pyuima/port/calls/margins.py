"""Functions of the rows, columns, groups or windows of an array."""

import re

from pyuima.port.calls.loops import called, for_each, simplified
from pyuima.port.matching import Given, rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import (
    FALSE,
    OPAQUE,
    TIMED,
    UntranslatableError,
    Value,
    integer,
    keywords,
    matrix,
    vector,
)
from pyuima.rlang.tree import Name, Node

MARGINS = {"rowSums": (1, "sum"), "colSums": (2, "sum"), "rowMeans": (1, "mean"), "colMeans": (2, "mean")}


def _as_function(variable: str, result: Value) -> str:
    plain = re.fullmatch(rf"(np\.\w+)\({variable}\)", result.code)
    return plain[1] if plain else f"lambda {variable}: {result}"


@rule("apply")
def apply(scope: Scope, X: Value, MARGIN: Value, FUN: Node, dots: list[Given]) -> Value:
    if X.form == "array":
        return _across_array(scope, X, MARGIN, FUN, dots)
    if MARGIN.known not in (1, 2) or X.form not in ("matrix", "table", "vector", *OPAQUE):
        raise UntranslatableError("apply() is translated over the rows or the columns of a matrix")
    axis = int(MARGIN.low) - 1
    shape = X.shape if len(X.shape) == 2 else (None, None)
    line = vector("", X.dtype, shape[1 - axis], missing=X.missing, fresh=False, borrowed=True)
    variable, result = for_each(scope, FUN, line, dots)
    if X.form == "matrix" and (not X.labels or result.form == "scalar"):
        names = f"{X}.{('index', 'columns')[axis]}" if X.labels == "names" or (X.labels and axis) else ""
        code = f"[{result} for {variable} in {X.bare}{'.T' * axis}]"
        return simplified(code, result, Value(shape=(shape[axis],)), names)
    code = f"apply({X.array}, {MARGIN}, {_as_function(variable, result)})"
    return Value(code, dtype=result.dtype, missing=result.missing, fresh=True)


def _across_array(scope: Scope, x: Value, margins: Value, function: Node, dots: list[Given]) -> Value:
    if margins.size != len(x.shape) - 1 or margins.size != 2:
        raise UntranslatableError("apply() of an array is translated for two margins of three")
    variable, result = for_each(scope, function, vector("", x.dtype, missing=x.missing, borrowed=True), dots)
    code = f"apply_across({x}, {margins}, {_as_function(variable, result.single)})"
    return matrix(code, result.dtype, missing=result.missing)


@rule("tapply")
def by_group(scope: Scope, X: Value, INDEX: Value, FUN: Node, dots: list[Given]) -> Value:
    if X.form != "vector" or INDEX.form != "vector":
        raise UntranslatableError("tapply() is translated for one vector of groups")
    variable, result = for_each(scope, FUN, vector("", X.dtype, missing=X.missing), dots)
    code = f"tapply({X.flat}, {INDEX.flat}, {_as_function(variable, result.single)})"
    return vector(code, result.dtype, labels="names", missing=result.missing)


@rule("rollapply")
def rolling(scope: Scope, data: Value, width: Value, FUN: Node, *, align: Value | None = None) -> Value:
    if data.form != "vector" or data.labels in ("ts", "xts"):
        raise UntranslatableError("a rolling window is translated for one vector or zoo series")
    variable, result = for_each(scope, FUN, vector("", data.dtype, width.known, missing=data.missing), [])
    code = f"rollapply({data.array}, {width.whole}, {_as_function(variable, result.single)}{keywords(align=align)})"
    return vector(code, labels=data.labels, missing=result.missing)


@rule("rollmean")
def rolling_mean(scope: Scope, x: Value, k: Value, *, align: Value | None = None) -> Value:
    return rolling(scope, x, k, Name("mean"), align=align)


@rule("sweep")
def sweep(scope: Scope, x: Value, MARGIN: Value, STATS: Value, FUN: Node | None = None) -> Value:
    if x.form != "matrix" or x.labels in TIMED or MARGIN.known not in (1, 2):
        raise UntranslatableError("sweep() is translated over the rows or the columns of a matrix")
    line = STATS.flat.but(f"{STATS.flat}{'[:, None]' * (MARGIN.known == 1)}", shape=x.shape, form="matrix")
    spread = line.but(f"np.broadcast_to({line}, {x.array}.shape)") if FUN else line
    return called(scope, FUN or Name("-"), [(None, x), (None, spread)])


def margin(entry: tuple[int, str], scope: Scope, x: Value, na_rm: Value = FALSE) -> Value:
    along, name = entry
    if x.form not in ("matrix", "table"):
        return apply(scope, x, integer(along), Name(name), [("na.rm", na_rm)] if na_rm.truth else [])
    if x.form == "table" or x.labels == "names" or (x.labels and along == 2):
        code = f"{x}.{name}(axis={2 - along}, skipna={na_rm.truth})"
        return vector(code, "number", x.shape[along - 1], labels="names", missing=x.missing)
    x = x.numeric.bare
    code = f"np.{'nan' * na_rm.truth}{name}({x}, axis={2 - along})"
    return vector(code, "number" if x.dtype == "integer" else x.dtype, x.shape[along - 1], missing=x.missing)


rules(margin, MARGINS)
