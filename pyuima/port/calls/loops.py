"""`sapply` and its kin, as comprehensions."""

import functools
import re
from collections.abc import Sequence

from pyuima.port import functions
from pyuima.port.calls.matrices import bound
from pyuima.port.calls.sequences import range_arguments
from pyuima.port.facts import common
from pyuima.port.kinds import ATOMIC, LISTS, OPAQUE, TIMED, UntranslatableError
from pyuima.port.matching import Given, Translated, rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import FALSE, NULL, TRUE, Value, commas, matrix, scalar, vector
from pyuima.rlang.tree import Argument, Call, Function, Name, Node, String, call, callee, operands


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
        column = (common(x.fields.values()) if x.fields else None) or vector("", "number", missing=x.missing).facts
        return Value(f"map(flatten, dict({x}).values())"), column
    if x.form in OPAQUE:
        return Value(f"items_of({x})"), Value(dtype=x.dtype, missing=x.missing)
    item = scalar("", **x.of_elements)
    if x.run:
        return x.but(f"range({range_arguments(*x.run)})"), item
    return x if x.listed and x.form == "vector" else x.flat, item


def called(scope: Scope, function: Node, given: Sequence[Given]) -> Value:
    """A call, with arguments that are already translated, of a function that R names or writes out."""
    function = Name(function.value) if isinstance(function, String) else function
    return scope.outcome(Call(function, tuple(Argument(name, Translated(value)) for name, value in given)))


def for_each(scope: Scope, function: Node, item: Value, dots: list[Given]) -> tuple[str, Value]:
    """The variable and the expression that apply a function to each item."""
    if any("\0" in value.code for _, value in dots):
        raise UntranslatableError("a random argument would be drawn again for each item: assign it first")
    if any(re.search(r"\bitem\b", value.code) for _, value in dots):
        raise UntranslatableError("a further argument is too involved: assign it first")
    if isinstance(function, Function) and function.parameters and not dots:
        variable, result = functions.inlined(scope, function, item)
    else:
        variable, result = "item", called(scope, function, [(None, item._replace(code="item")), *dots])
    return variable, result.stored


def _comprehension(
    scope: Scope, x: Value, FUN: Node, dots: list[Given], by_text: bool
) -> tuple[str, Value, Value, str]:
    """The code of a list of results, one result, what is looped over, and the code of the results' names."""
    if x.labels in TIMED and x.form != "scalar":
        raise UntranslatableError("R applies the function to a time series as a whole: use as.numeric() or coredata()")
    items, item = iterated(scope, Translated(x))
    variable, result = for_each(scope, FUN, item, dots)
    looped = x._replace(shape=()) if x.form == "table" else x
    return f"[{result} for {variable} in {items}]", result, looped, _names(x, by_text)


def _names(x: Value, by_text: bool) -> str:
    """The code of the names that the results take from what is looped over."""
    if x.form in ("record", "table") or (x.labels == "names" and x.form == "vector"):
        return f"list({x}.keys())"
    return x.flat.code if by_text and x.dtype == "text" and x.form in ATOMIC else ""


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
    return (simplified if simplify.truth else _listed)(*_comprehension(scope, X, FUN, dots, USE_NAMES.truth))


def simplified(code: str, result: Value, x: Value, names: str = "") -> Value:
    facts = result.of_elements
    if result.form == "scalar":
        code = f"pd.Series({code}, {names})" if names else f"np.array({code})"
        return vector(code, size=x.size, labels="names" * bool(names), **facts)
    if result.form in ("table", "record", "list"):
        raise UntranslatableError("lists would be simplified into a matrix: use lapply()")
    if result.form == "vector" and (result.is_column or (not result.labels and (result.size or 0) > 1)) and not names:
        return matrix(f"np.column_stack({code})", shape=(result.size, x.size), **facts)
    return Value(f"simplify({code}{', ' * bool(names)}{names})", dtype=result.dtype, missing=result.missing, fresh=True)


@rule("replicate")
def replicate(scope: Scope, n: Value, expr: Node, simplify: Value = TRUE) -> Value:
    definition = functions.define(scope, Function((), expr, span=expr.span), "replicate")
    result = functions.receive(definition, {})
    function = functions.as_value(scope, definition)
    each = definition.expression or functions.invoke(scope, function, []).code
    code = f"[{each} for _ in range({n.whole})]"
    code = scope.program.once(code) if definition.has_effects else code
    return (simplified if simplify.truth else _listed)(code, result, Value(shape=(n.known,)))


def closure(name: str, scope: Scope, FUN: Node) -> Value:
    """A call that gives a function of one argument, which passes that and the call's own to another function."""
    function = Function((Argument(".v", None),), call(name, Name(".v"), FUN, span=FUN.span), span=FUN.span)
    return functions.as_value(scope, functions.define(scope, function, name))


rules(closure, {"Vectorize": "sapply", "colorRampPalette": ".ramp"})


@rule("mapply")
def mapply(scope: Scope, FUN: Node, dots: list[Given], MoreArgs: Value = NULL, SIMPLIFY: Value = TRUE) -> Value:
    if not dots:
        raise UntranslatableError("mapply() is given nothing to apply the function to")
    items = [(name, iterated(scope, Translated(value))[1]) for name, value in dots]
    given = [(name, value._replace(code=f"item[{k}]")) for k, (name, value) in enumerate(items)]
    result = called(scope, FUN, [*given, *_listed_arguments(MoreArgs)]).stored
    code = f"[{result} for item in zipped({commas(value.array for _, value in dots)})]"
    return (simplified if SIMPLIFY.truth else _listed)(code, result, Value(), _names(dots[0][1], by_text=True))


def _listed_arguments(x: Value) -> list[Given]:
    """The items of a list as the arguments of a call."""
    if x.form == "record" and x.fields is not None:
        return [(name, value._replace(code=f"{x}[{name!r}]")) for name, value in x.fields.items()]
    if x.form == "null" or (x.form == "list" and x.size is not None):
        return [(None, (x.item or Value())._replace(code=f"{x}[{k}]")) for k in range(x.size or 0)]
    raise UntranslatableError("a list of arguments is translated only if the script shows its items")


@rule("do.call")
def do_call(scope: Scope, what: Node, args: Node) -> Value:
    function = Name(what.value) if isinstance(what, String) else what
    if isinstance(args, Call) and callee(args) == "list":
        return scope.outcome(Call(function, args.arguments, span=args.span))
    given = scope.value(args)
    if function not in (Name("rbind"), Name("cbind")) or given.form not in LISTS or given.fields:
        return called(scope, function, _listed_arguments(given))
    name, part = str(getattr(function, "text", "")), (given.item or Value())._replace(code="item")
    example = bound(name, [(key if given.form == "record" else None, part) for key in "ab"])
    code = f"{name}({'**' if given.form == 'record' else '*'}{given})"
    code = f"pd.concat({given}, ignore_index=True)" if part.form == "table" else code
    return example.but(code, shape=(None,) * len(example.shape))


@rule("vapply")
def vapply(scope: Scope, X: Value, FUN: Node, FUN_VALUE: Node, dots: list[Given]) -> Value:
    return sapply(scope, X, FUN, dots)


rule("Map")(functools.partial(mapply, SIMPLIFY=FALSE))
