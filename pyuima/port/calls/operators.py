"""Arithmetic, comparisons and logic, with R's recycling."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from math import inf
from typing import TYPE_CHECKING, Any

from pyuima.port.layout import Line
from pyuima.port.matching import rule, rules
from pyuima.port.values import NULL, OPAQUE, TIMED, UntranslatableError, Value, commas, joined, mingled, scalar, vector
from pyuima.rlang.tree import Call, Name, Node, callee, operands

if TYPE_CHECKING:
    from pyuima.port.scope import Scope

#: R's operator as Python's, and as the NumPy function for operands that must first be paired.
ARITHMETIC = {
    "+": ("+", "np.add"),
    "-": ("-", "np.subtract"),
    "*": ("*", "np.multiply"),
    "/": ("/", "np.divide"),
    "^": ("**", "np.float_power"),
    "%%": ("%", "np.mod"),
    "%/%": ("//", "np.floor_divide"),
}
COMPARISONS = {"<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal", "==": "equal", "!=": "not_equal"}
CORNERS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": lambda a, b: a and b and a * b,
    "/": operator.truediv,
    "**": math.pow,
    "//": operator.floordiv,
}
RANKS = ("scalar", "either", "vector", "matrix", "table", *OPAQUE)
#: Past this, R's doubles and NumPy's integers part ways.
EXACT = 2**53


def elementwise(template: str | None, function: str, values: Sequence[Value], **facts: Any) -> Value:
    """An operation on the elements of `values`: by the template where NumPy pairs them as R does."""
    arrays = [value for value in values if value.form != "scalar"]
    timed = [value for value in values if value.labels in TIMED]
    if len(timed) > 1 and any(value.form == "scalar" for value in timed):
        raise UntranslatableError("R pairs single values of a zoo series by their times: apply as.numeric() first")
    lead = max(values, key=lambda value: (RANKS.index(value.form), value.labels in TIMED, bool(value.labels)))
    if lead.form == "table":
        lead = lead._replace(form="matrix", labels="names", fields=None)
    if lead.form in OPAQUE or any(value.labels and value.form != lead.form for value in arrays):
        lead = Value()
    facts = {"low": -inf, "high": inf, "missing": any(value.missing for value in values), "item": None, **facts}
    sizes = {value.size for value in arrays} - {1}
    is_paired = len({value.form for value in arrays} - {"either"}) <= 1 and len(sizes - {None}) <= 1
    is_paired &= lead.form == "vector" or all(value.form == lead.form != "unknown" for value in arrays)
    is_paired &= None not in sizes or not any(value.code.startswith("np.array([") for value in arrays)
    if len(timed) == len(values) == 2 and is_paired:
        code = f"{function}(*{values[0]}.align({values[1]}, join='inner', axis=0))"
        return lead.but(code, shape=(None, *lead.shape[1:]), fresh=True, **facts)
    if len(arrays) < 2 or (is_paired and not (lead.labels and 1 in {value.size for value in arrays})):
        values = [value if value is lead or not value.labels or len(arrays) < 2 else value.bare for value in values]
        code = template.format(*values) if template else f"{function}({commas(values)})"
    else:
        code = f"{function}(*conform({commas(values)}))"
    if lead.form == "vector":
        sizes = {value.size for value in values}
        lead = lead._replace(shape=(None if None in sizes else max(size or 0 for size in sizes) * all(sizes),))
    return lead.but(code, fresh=True, **facts)


def _bounds(symbol: str, a: Value, b: Value) -> tuple[float, float]:
    if symbol == "%" and b.low > 0:
        return (a.low % b.low,) * 2 if None not in (a.constant, b.constant) else (0, b.high)
    if symbol == "**" and a.low < 0:
        return (0 if b.constant == 2 else -inf), inf
    if symbol == "%" or (symbol in ("/", "//") and b.low <= 0 <= b.high):
        return -inf, inf
    try:
        corners = [CORNERS[symbol](x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    except (OverflowError, ValueError):
        return -inf, inf
    return (-inf, inf) if any(map(math.isnan, corners)) else (min(corners), max(corners))


def arithmetic(spelling: tuple[str, str], a: Value, b: Value | None = None) -> Value:
    symbol, function = spelling
    if b is None:
        a = a.numeric
        offset = ("", -a.offset[1]) if a.offset and not a.offset[0] else None
        return a if symbol == "+" else a.but(f"-{a}", low=-a.high, high=-a.low, offset=offset, fresh=True)
    is_mask = (a.dtype == "logical") != (b.dtype == "logical") and symbol != "**"
    a, b = (value.array if is_mask and value.dtype == "logical" else value.numeric for value in (a, b))
    low, high = _bounds(symbol, a, b)
    is_huge = max(-low, high) >= EXACT
    is_scaling = symbol == "*" and any(abs(value.constant or inf) <= 1000 for value in (a, b))
    is_scaling &= a.form == b.form == "scalar"
    if "double" not in (a.dtype, b.dtype) and symbol in ("*", "**") and not is_scaling:
        if is_huge or (symbol == "**" and b.low < 0):
            a, b = (a, b.double) if b.code.isdigit() or (a.form != "scalar" and b.form == "scalar") else (a.double, b)
    dtype = mingled([a, b])["dtype"]
    dtype = "double" if dtype == "mixed" or (symbol == "/" and dtype != "complex") else dtype
    if dtype == "integer" and a.form == b.form == "scalar" and symbol in "+-" and b.offset and not b.offset[0]:
        shifted = a.plus(b.offset[1] if symbol == "+" else -b.offset[1])
        return shifted._replace(code=f"{a} {symbol} {b}")
    # On its own numbers, Python raises or turns complex where R and NumPy give Inf or NaN.
    is_root = symbol == "**" and a.low < 0 and b.dtype != "integer" and (b.constant is None or b.constant != b.count)
    is_pole = symbol in ("/", "%", "//") and b.low <= 0 <= b.high and b.high - b.low < inf
    is_risky = (is_root or is_pole) and dtype != "complex" and {a.form, b.form} <= {"scalar", "either", "unknown"}
    a = a.double if is_pole and is_risky and symbol != "/" else a
    template = None if is_risky else f"{{}} {symbol} {{}}"
    return elementwise(template, function, [a, b], dtype="double" if is_risky else dtype, low=low, high=high)


rules(arithmetic, ARITHMETIC)


def without_na(value: Value) -> Value:
    """The value for an operation that would hide an NA, which is then an error when the script runs."""
    return value.but(f"complete({value.array})", missing=False) if value.missing else value


def comparison(symbol: str, a: Value, b: Value) -> Value:
    if "text" in (a.dtype, b.dtype) and "date" not in (a.dtype, b.dtype):
        if symbol not in ("==", "!=") or not {a.dtype, b.dtype} <= {"text", "number"}:
            raise UntranslatableError("text is ordered, or compared with numbers, by rules that are not translated")
    pair = [
        without_na(value.array if value.labels in TIMED or value.form in OPAQUE else value.bare) for value in (a, b)
    ]
    return elementwise(f"{{}} {symbol} {{}}", f"np.{COMPARISONS[symbol]}", pair, dtype="logical", low=0, high=1)


rules(comparison, {symbol: symbol for symbol in COMPARISONS})


def ignoring_na(scope: Scope, node: Node, names: Sequence[Node]) -> Value:
    """A test in which an NA of these variables may count as FALSE."""
    variables = scope.variables
    known = {n.text: variables[n.text] for n in names if isinstance(n, Name) and n.text in variables}
    scope.variables = variables | {name: value._replace(missing=False) for name, value in known.items()}
    try:
        return scope.value(node)
    finally:
        scope.variables = variables


def logic(spelling: tuple[str, str], scope: Scope, node: Call) -> Value:
    guarded = [operands(test)[0] for part in operands(node) for test in operands(part) if _is_guard(part, spelling[0])]
    values = [without_na(ignoring_na(scope, part, guarded)).array for part in operands(node)]
    template = f"{{}} {spelling[0]} {{}}" if all(value.dtype == "logical" for value in values) else None
    return elementwise(template, spelling[1], values, dtype="logical", low=0, high=1)


def _is_guard(node: Node, symbol: str) -> bool:
    """Whether this is the `!is.na(x)` of `!is.na(x) & x > 0`."""
    return (
        symbol == "&" and callee(node) == "!" and callee(test := operands(node)[0]) == "is.na" and bool(operands(test))
    )


rules(logic, {"&": ("&", "np.logical_and"), "|": ("|", "np.logical_or")})


def condition(value: Value) -> Value:
    return value if value.form in ("scalar", "either") else value.single


def shortcut(word: str, scope: Scope, a: Value, b: Node) -> Value:
    tests = [condition(without_na(test)) for test in (a, scope.value(b))]
    first, second = (f"{test}" if test.dtype == "logical" else f"bool({test})" for test in tests)
    return scalar(f"{first} {word} {second}", "logical", low=0, high=1)


rules(shortcut, {"&&": "and", "||": "or"})


@rule("!")
def negation(x: Value) -> Value:
    x = without_na(x).array
    is_mask = x.dtype == "logical" and x.form in ("vector", "matrix")
    template = "not {}" if x.form == "scalar" else "~{}" if is_mask else None
    return elementwise(template, "np.logical_not", [x], dtype="logical", low=0, high=1)


@rule("(", "suppressWarnings", "suppressMessages", "identity")
def parentheses(x: Value) -> Value:
    return x._replace(invisible=False)


@rule("{")
def braces(scope: Scope, node: Call) -> Value:
    if len(parts := operands(node)) != 1:
        raise UntranslatableError("a block of several statements is used as a value")
    layout, key = scope.program.layout, id(parts[0])
    scope.pending += [*layout.before.get(key, []), *layout.after.get(key, [])]
    scope.pending += [Line(comment=layout.beside[key])] if key in layout.beside else []
    return scope.value(parts[0])


@rule("if")
def choice(test: Value, yes: Value, no: Value = NULL) -> Value:
    yes, no = yes.stored, no.stored
    return joined(yes.facts, no.facts)._replace(code=f"{yes} if {condition(test)} else {no}")


@rule("ifelse")
def ifelse(test: Value, yes: Value, no: Value) -> Value:
    test, yes, no = without_na(test.bare), yes.bare, no.bare
    if test.form == "scalar":
        return choice(
            test, *(x if x.form == "scalar" else x.flat.but(f"{x.flat}[0]", form="scalar", shape=()) for x in (yes, no))
        )
    if "\0" in yes.code + no.code:
        raise UntranslatableError("ifelse() may skip a branch that draws random numbers: assign them first")
    if (yes.dtype == "text") != (no.dtype == "text"):
        raise UntranslatableError("ifelse() mixes text with other values")
    result = elementwise(None, "np.where", [test, yes, no], **mingled([yes, no]))
    if result.form != test.form or (test.size and result.size not in (None, test.size)):
        raise UntranslatableError("ifelse() has a branch that may be longer than its test")
    return result.but(f"{result}[()]") if test.form == "either" else result


@rule("%in%")
def membership(x: Value, table: Value) -> Value:
    if x.form == "scalar":
        return scalar(f"{x} in {table if table.listed else table.flat}", "logical", low=0, high=1)
    return vector(f"np.isin({x.flat}, {table.flat})", "logical", x.size, low=0, high=1)
