"""`sapply` and its kin, as comprehensions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyuima.port import functions
from pyuima.port.calls.matrices import bound
from pyuima.port.calls.operators import is_paired
from pyuima.port.calls.sequences import range_arguments
from pyuima.port.facts import common
from pyuima.port.matching import Given, Translated, rule, rules
from pyuima.port.values import (
    ATOMIC,
    FALSE,
    OPAQUE,
    TIMED,
    TRUE,
    UntranslatableError,
    Value,
    commas,
    integer,
    keywords,
    matrix,
    scalar,
    vector,
)
from pyuima.rlang.tree import Argument, Call, Function, Name, Node, String, call, callee, operands

if TYPE_CHECKING:
    from pyuima.port.scope import Scope

MARGINS = {"rowSums": (1, "sum"), "colSums": (2, "sum"), "rowMeans": (1, "mean"), "colMeans": (2, "mean")}


def iterated(scope: Scope, node: Node, is_index: bool = False) -> tuple[Value, Value]:
    """What Python loops over, and what is known of each item.

    A range of indices that might run backwards is taken to ascend, and checked when the script runs.
    """
    x = scope.value(node)
    if is_index and callee(node) == ":" and not x.run:
        first, last = (scope.value(end).numeric.single for end in operands(node))
        if first.dtype == "integer" and first.low >= 1 and first.high <= last.high and not x.size:
            return Value(f"upto({first}, {last})"), Value("", "scalar", "integer", low=first.low, high=last.high)
    if x.form == "list":
        return x, x.item or Value()
    if x.form == "record":
        return x.but(f"{x}.values()"), (common(x.fields.values()) if x.fields else x.item) or Value()
    if x.form == "table":
        raise UntranslatableError("a loop over the columns of a data frame is not translated")
    if x.form in OPAQUE:
        return Value(f"items_of({x})"), Value(dtype=x.dtype, missing=x.missing)
    item = scalar("", **x.of_elements)
    return x.but(
        f"range({range_arguments(*x.run)})"
    ) if x.run else x if x.listed and x.form == "vector" else x.flat, item


def called(scope: Scope, function: Node, given: Sequence[Given]) -> Value:
    """A call, with arguments that are already translated, of a function that R names or writes out."""
    function = Name(function.value) if isinstance(function, String) else function
    return scope.outcome(Call(function, tuple(Argument(name, Translated(value)) for name, value in given)))


def _mapped(scope: Scope, function: Node, item: Value, dots: list[Given]) -> tuple[str, Value]:
    """The variable and the expression that apply a function to each item."""
    if any("\0" in value.code for _, value in dots):
        raise UntranslatableError("a random argument would be drawn again for each item: assign it first")
    if any(re.search(r"\bitem\b", value.code) for _, value in dots):
        raise UntranslatableError("a further argument is too involved: assign it first")
    if isinstance(function, Function) and function.parameters and not dots:
        variable, result = functions.inlined(scope, function, item)
    else:
        variable, result = "item", called(scope, function, [(None, item._replace(code="item")), *dots])
    if "\n" in result.code:
        raise UntranslatableError("a plot is applied to each item: write it as a function")
    return variable, result.stored


def _as_function(variable: str, result: Value) -> str:
    plain = re.fullmatch(rf"(np\.\w+)\({variable}\)", result.code)
    return plain[1] if plain else f"lambda {variable}: {result}"


def _comprehension(
    scope: Scope, x: Value, FUN: Node, dots: list[Given], by_text: bool
) -> tuple[str, Value, Value, str]:
    """The code of a list of results, one result, what is looped over, and the code of the results' names."""
    if x.labels in ("zoo", "xts") and x.form != "scalar":
        raise UntranslatableError("R applies the function to a zoo series as a whole: use as.numeric() or coredata()")
    items, item = iterated(scope, Translated(x))
    variable, result = _mapped(scope, FUN, item, dots)
    is_text = by_text and x.dtype == "text" and x.form in ATOMIC
    names = f"list({x})" if x.form == "record" else f"{x}.index" if x.labels == "names" and x.form == "vector" else ""
    return f"[{result} for {variable} in {items}]", result, x, names or (x.flat.code if is_text else "")


@rule("lapply")
def lapply(scope: Scope, X: Value, FUN: Node, dots: list[Given]) -> Value:
    return _listed(*_comprehension(scope, X, FUN, dots, by_text=False))


def _listed(code: str, result: Value, x: Value, names: str = "") -> Value:
    if names:
        fields = dict.fromkeys(x.fields, result.facts) if x.fields else None
        return Value(f"dict(zip({names}, {code}))", "record", item=result.facts, fields=fields, fresh=True)
    return Value(code, "list", shape=(x.size,), item=result.facts, fresh=True)


@rule("sapply")
def sapply(
    scope: Scope, X: Value, FUN: Node, dots: list[Given], simplify: Value = TRUE, USE_NAMES: Value = TRUE
) -> Value:
    return (_simplified if simplify.truth else _listed)(*_comprehension(scope, X, FUN, dots, USE_NAMES.truth))


@rule("vapply")
def vapply(scope: Scope, X: Value, FUN: Node, FUN_VALUE: Node, dots: list[Given]) -> Value:
    return sapply(scope, X, FUN, dots)


def _simplified(code: str, result: Value, x: Value, names: str = "") -> Value:
    facts = result.of_elements
    if result.form == "scalar":
        code = f"pd.Series({code}, {names})" if names else f"np.array({code})"
        return vector(code, size=x.size, labels="names" * bool(names), **facts)
    if result.form in ("table", "record", "list"):
        raise UntranslatableError("lists would be simplified into a matrix: use lapply()")
    is_long = result.labels == "ts" or (not result.labels and (result.long or (result.size or 0) > 1))
    if result.form == "vector" and is_long and not names:
        return matrix(f"np.column_stack({code})", shape=(result.size, x.size), **facts)
    return Value(f"simplify({code}{', ' * bool(names)}{names})", dtype=result.dtype, missing=result.missing, fresh=True)


@rule("replicate")
def replicate(scope: Scope, n: Value, expr: Node, simplify: Value = TRUE) -> Value:
    definition = functions.define(scope, Function((), expr, span=expr.span), key=("replicate", expr.span))
    result = definition.receive({})
    function = functions.as_value(scope, definition)
    each = definition.expression or functions.invoke(scope, function, []).code
    code = f"[{each} for _ in range({n.whole})]"
    code = scope.program.once(code) if definition.has_effects else code
    return (_simplified if simplify.truth else _listed)(code, result, Value(shape=(n.known,)))


@rule("apply")
def apply(scope: Scope, X: Value, MARGIN: Value, FUN: Node, dots: list[Given]) -> Value:
    if X.form == "array":
        return _across_array(scope, X, MARGIN, FUN, dots)
    if MARGIN.known not in (1, 2) or X.form not in ("matrix", "table", "vector", *OPAQUE):
        raise UntranslatableError("apply() is translated over the rows or the columns of a matrix")
    axis = int(MARGIN.low) - 1
    shape = X.shape if len(X.shape) == 2 else (None, None)
    line = vector("", X.dtype, shape[1 - axis], missing=X.missing, fresh=False, borrowed=True)
    variable, result = _mapped(scope, FUN, line, dots)
    if X.form == "matrix" and (not X.labels or result.form == "scalar"):
        names = f"{X}.{('index', 'columns')[axis]}" if X.labels == "names" or (X.labels and axis) else ""
        code = f"[{result} for {variable} in {X.bare}{'.T' * axis}]"
        return _simplified(code, result, Value(shape=(shape[axis],)), names)
    code = f"apply({X.array}, {MARGIN}, {_as_function(variable, result)})"
    return Value(code, dtype=result.dtype, missing=result.missing, fresh=True)


def _across_array(scope: Scope, x: Value, margins: Value, function: Node, dots: list[Given]) -> Value:
    if margins.size != len(x.shape) - 1 or margins.size != 2:
        raise UntranslatableError("apply() of an array is translated for two margins of three")
    variable, result = _mapped(scope, function, vector("", x.dtype, missing=x.missing, borrowed=True), dots)
    code = f"apply_across({x}, {margins}, {_as_function(variable, result.single)})"
    return matrix(code, result.dtype, missing=result.missing)


@rule("mapply")
def mapply(scope: Scope, FUN: Node, dots: list[Given]) -> Value:
    if not dots or any(value.form not in ("vector", "either") or value.labels for _, value in dots):
        raise UntranslatableError("mapply() is translated for vectors without names")
    if dots[0][1].dtype == "text" or not is_paired([value.array for _, value in dots]):
        raise UntranslatableError("mapply() would name its results, or recycle its arguments")
    given = [(name, scalar(f"item[{k}]", **value.of_elements)) for k, (name, value) in enumerate(dots)]
    result = called(scope, FUN, given).stored
    code = f"[{result} for item in zip({commas(value.flat for _, value in dots)}, strict=True)]"
    return _simplified(code, result, dots[0][1])


@rule("rollapply")
def rolling(scope: Scope, data: Value, width: Value, FUN: Node, *, align: Value | None = None) -> Value:
    if data.form != "vector" or data.labels in ("ts", "xts"):
        raise UntranslatableError("a rolling window is translated for one vector or zoo series")
    variable, result = _mapped(scope, FUN, vector("", data.dtype, width.known, missing=data.missing), [])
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


@rule("Vectorize")
def vectorised(scope: Scope, FUN: Node) -> Value:
    body = call("sapply", Name(".v"), FUN, span=FUN.span)
    function = Function((Argument(".v", None),), body, span=FUN.span)
    return functions.as_value(scope, functions.define(scope, function, key=("Vectorize", FUN.span)))


@rule("do.call")
def do_call(what: Node, args: Value) -> Value:
    name = what.text if isinstance(what, Name) else what.value if isinstance(what, String) else ""
    if name not in ("rbind", "cbind") or args.form != "list":
        raise UntranslatableError("do.call() is translated only for rbind or cbind of a list without names")
    part = (args.item or Value())._replace(code="item")
    example = bound(name, [(None, part), (None, part)])
    code = f"pd.concat({args}, ignore_index=True)" if part.form == "table" else f"{name}(*{args})"
    return example.but(code, shape=(None,) * len(example.shape))
