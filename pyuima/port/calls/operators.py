"""Arithmetic, comparisons and logic, with R's recycling."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from math import inf
from typing import TYPE_CHECKING, Any

from pyuima.port.bindings import words_in
from pyuima.port.facts import joined, mingled
from pyuima.port.layout import Line
from pyuima.port.matching import rule, rules
from pyuima.port.values import (
    NA,
    NAN,
    NOT_NUMBERS,
    NULL,
    OPAQUE,
    TIMED,
    ZERO,
    UntranslatableError,
    Value,
    commas,
    gaps,
    scalar,
    vector,
)
from pyuima.rlang.tree import Call, Name, Node, String, call, callee, operands, walk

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


def is_paired(values: Sequence[Value]) -> bool:
    """Whether NumPy pairs the elements of these values as R does, or else raises."""
    arrays = [value for value in values if value.form != "scalar"]
    forms, sizes = {value.form for value in arrays}, {value.size for value in arrays}
    if len(arrays) < 2:
        return True
    if not (forms <= {"vector", "either"} or forms == {"matrix"}) or len(sizes - {1, None}) > 1:
        return False
    # A short vector that is written out is probably meant to be recycled; pandas does not recycle even one element.
    is_short = None in sizes and any(value.code.startswith("np.array([") for value in arrays)
    is_short |= bool(sizes - {1, None}) and any(value.varies and value.size is None for value in arrays)
    return not is_short and not (1 in sizes and any(value.labels for value in arrays))


def elementwise(template: str | None, function: str, values: Sequence[Value], **facts: Any) -> Value:
    """An operation on the elements of `values`, written by the template or else as a call of the function."""
    if any(value.form in NOT_NUMBERS for value in values):
        raise UntranslatableError("a list or a function is used where numbers are expected")
    arrays = [value for value in values if value.form != "scalar"]
    timed = [value for value in values if value.labels in TIMED]
    if len(timed) > 1 and any(value.form == "scalar" for value in timed):
        raise UntranslatableError("R pairs single values of a zoo series by their times: apply as.numeric() first")
    lead = max(values, key=lambda value: (RANKS.index(value.form), value.labels in TIMED, bool(value.labels)))
    result = _shaped_like(lead, values)
    if len(timed) == len(values) == 2 and lead.form == "vector":
        code = f"{function}(*{values[0]}.align({values[1]}, join='inner'))"
        result = result._replace(shape=(None,))
    elif is_paired(values) and len(timed) < 2:
        # pandas would pair two named vectors by name.
        values = [value.bare if value.labels and value is not lead and len(arrays) > 1 else value for value in values]
        code = template.format(*values) if template else f"{function}({commas(values)})"
    else:
        code = f"{function}(*conform({commas(values)}))"
    unbounded = {"low": -inf, "high": inf, "missing": gaps(values), "item": None}
    return result.but(code, fresh=True, **unbounded | facts)


def _shaped_like(lead: Value, values: Sequence[Value]) -> Value:
    """The form, labels and shape of an operation's result, where `lead` is the operand of the highest rank."""
    if lead.form in OPAQUE:
        return Value()
    if lead.form == "table":
        return lead._replace(fields=None)
    if lead.form != "vector":
        return lead
    sizes = [value.size for value in values]
    size = None if None in sizes else all(sizes) * max(size or 0 for size in sizes)
    return Value() if lead.labels and size not in (None, lead.size) else lead._replace(shape=(size,))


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
        return a.numeric if symbol == "+" else _negative(a.numeric)
    is_mask = (a.dtype == "logical") != (b.dtype == "logical") and symbol != "**" and not (a.with_na or b.with_na)
    a, b = (value.array if is_mask and value.dtype == "logical" else value.numeric for value in (a, b))
    if a.form == "scalar" and a.dtype == "integer" and symbol in ("+", "-") and b.offset and not b.offset[0]:
        return a.plus(b.offset[1] if symbol == "+" else -b.offset[1])._replace(code=f"{a} {symbol} {b}")
    low, high = _bounds(symbol, a, b)
    is_undefined = _may_be_undefined(symbol, a, b)
    if _needs_doubles(symbol, a, b, max(-low, high)):
        a, b = (a, b.double) if b.code.isdigit() or (a.form != "scalar" and b.form == "scalar") else (a.double, b)
    dtype = mingled([a, b])["dtype"]
    dtype = "double" if is_undefined or (symbol == "/" and dtype != "complex") else dtype
    # R's remainder is never -0, whose reciprocal is -Inf.
    template = "{} % {} + 0" if symbol == "%" and b.high < 0 else None if is_undefined else f"{{}} {symbol} {{}}"
    missing = gaps([a, b]) or NAN * _may_give_nan(symbol, a, b)
    return elementwise(template, function, [a, b], dtype=dtype, low=low, high=high, missing=missing)


def _may_give_nan(symbol: str, a: Value, b: Value) -> bool:
    """Whether the result may be NaN, or an infinity that a later step turns into one."""
    if symbol == "**":
        return (a.low < 0 and b.dtype != "integer" and b.known != b.high) or (a.low <= 0 and b.low < 0)
    is_infinite = any(value.low == inf or value.high == -inf for value in (a, b))
    return is_infinite or (symbol in ("/", "%", "//") and b.low <= 0 <= b.high)


def _negative(a: Value) -> Value:
    offset = ("", -a.offset[1]) if a.offset and not a.offset[0] else None
    return a.but(f"-{a}", low=-a.high, high=-a.low, offset=offset, fresh=True)


def _needs_doubles(symbol: str, a: Value, b: Value, largest: float) -> bool:
    """Whether integers could overflow, refuse a negative power, or give 0 for a division by zero."""
    if {a.dtype, b.dtype} & {"double", "complex"} or symbol in ("+", "-", "/"):
        return False
    if symbol in ("%", "//"):
        return b.low <= 0 <= b.high and (b.high - b.low < inf or {a.form, b.form} != {"scalar"})
    if symbol == "*" and a.form == b.form == "scalar" and any(abs(x.constant or inf) <= 1000 for x in (a, b)):
        return False
    return largest >= EXACT or (symbol == "**" and b.low < 0)


def _may_be_undefined(symbol: str, a: Value, b: Value) -> bool:
    """Whether Python's own numbers would raise or turn complex where R and NumPy give Inf or NaN."""
    if "complex" in (a.dtype, b.dtype) or not {a.form, b.form} <= {"scalar", "either", "unknown"}:
        return False
    if symbol == "**":
        return a.low < 0 and b.dtype != "integer" and (b.known is None or b.known != b.constant)
    return symbol in ("/", "%", "//") and b.low <= 0 <= b.high and b.high - b.low < inf


rules(arithmetic, ARITHMETIC)


def without_na(value: Value) -> Value:
    """The value for an operation that would hide an NA, which is then an error when the script runs."""
    return value.but(f"complete({value.array})", missing=0) if value.missing else value


def comparison(symbol: str, a: Value, b: Value) -> Value:
    dtypes = {a.dtype, b.dtype}
    if "text" in dtypes and not (symbol in ("==", "!=") and dtypes <= {"text", "number"}):
        raise UntranslatableError(
            "text is ordered, or compared with numbers or dates, by rules that are not translated"
        )
    pair = [value.array if value.labels in TIMED or value.form in OPAQUE else value.bare for value in (a, b)]
    checked = [without_na(value._replace(missing=gaps([value]))) for value in pair]
    return _truths(f"{{}} {symbol} {{}}", f"np.{COMPARISONS[symbol]}", checked, pair)


def _truths(template: str | None, function: str, checked: list[Value], unchecked: list[Value]) -> Value:
    """A test that refuses an NA, with its other form for a sum or a mean that can carry one."""
    result = elementwise(template, function, checked, dtype="logical", low=0, high=1, missing=0)
    if gaps(unchecked) < NA or any(value.labels or value.dtype in ("text", "date") for value in unchecked):
        return result
    return result._replace(with_na=f"truths({function}, {commas(unchecked)})")


def compared(symbol: str, scope: Scope, a: Node, b: Node) -> Value:
    if callee(a) == "class" and b == String("try-error") and symbol in ("==", "!="):
        has_failed = scope.value(call("inherits", *operands(a), b))
        return has_failed if symbol == "==" else negation(has_failed)
    return comparison(symbol, scope.value(a), scope.value(b))


rules(compared, {symbol: symbol for symbol in COMPARISONS})


def ignoring_na(scope: Scope, node: Node, names: Sequence[Node]) -> Value:
    """A test in which an NA of these variables may count as FALSE."""
    variables = scope.variables
    known = {n.text: variables[n.text] for n in names if isinstance(n, Name) and n.text in variables}
    scope.variables = variables | {name: value._replace(missing=0) for name, value in known.items()}
    try:
        return scope.value(node)
    finally:
        scope.variables = variables


def logic(spelling: tuple[str, str], scope: Scope, node: Call) -> Value:
    guarded = [name for part in operands(node) if _is_guard(part, spelling[0]) for name in walk(part)]
    parts = [ignoring_na(scope, part, guarded) for part in operands(node)]
    values = [without_na(part).array for part in parts]
    template = f"{{}} {spelling[0]} {{}}" if all(value.dtype == "logical" for value in values) else None
    return _truths(template, spelling[1], values, [part.numeric if part.with_na else part.array for part in parts])


def _is_guard(node: Node, symbol: str) -> bool:
    """Whether this is the `!is.na(x)` of `!is.na(x) & x > 0`."""
    return symbol == "&" and callee(node) == "!" and callee(operands(node)[0]) == "is.na"


rules(logic, {"&": ("&", "np.logical_and"), "|": ("|", "np.logical_or")})


def condition(value: Value) -> Value:
    value = without_na(value) if value.dtype != "logical" else value
    return value if value.form in ("scalar", "either") else value.single


def shortcut(word: str, scope: Scope, a: Value, b: Node) -> Value:
    tests = [condition(without_na(test)) for test in (a, scope.value(b))]
    first, second = (f"{test}" if test.dtype == "logical" else f"bool({test})" for test in tests)
    return scalar(f"{first} {word} {second}", "logical", low=0, high=1)


rules(shortcut, {"&&": "and", "||": "or"})


@rule("!")
def negation(x: Value) -> Value:
    unchecked, x = x.numeric if x.with_na else x.array, without_na(x).array
    is_mask = x.dtype == "logical" and x.form in ("vector", "matrix")
    template = "not {}" if x.form == "scalar" else "~{}" if is_mask else None
    return _truths(template, "np.logical_not", [x], [unchecked])


@rule("(", "suppressWarnings", "suppressMessages", "identity", "I")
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
def ifelse(scope: Scope, node: Call, test: Value, yes: Value, no: Value) -> Value:
    loose, test, yes, no = test.numeric if test.with_na else None, without_na(test.bare), yes.bare, no.bare
    if test.form == "scalar":
        return choice(
            test, *(x if x.form == "scalar" else x.flat.but(f"{x.flat}[0]", form="scalar", shape=()) for x in (yes, no))
        )
    if "\0" in yes.code + no.code:
        raise UntranslatableError("ifelse() may skip a branch that draws random numbers: assign them first")
    if (yes.dtype == "text") != (no.dtype == "text"):
        raise UntranslatableError("ifelse() mixes text with other values")
    result = elementwise(None, "np.where", [test, yes, no], **mingled([yes, no]))
    # A test that may be one value is as long as its branches only if they are made of its own variables.
    first, *others = (
        {word for word in words_in(part) if (x := scope.lookup(word)) and x.form not in ("scalar", "function")}
        for part in operands(node)
    )
    apart = test.form == "either" and not all(words <= first for words in others)
    apart |= test.size == 1 and {yes.size, no.size} != {1}
    if apart or result.form != test.form or (test.size and result.size not in (None, test.size)):
        raise UntranslatableError("ifelse() has a branch that may be longer than its test")
    if loose and result.dtype in ("integer", "double", "number"):
        return result.but(f"ifelse({commas([loose, yes, no])})", dtype="double", missing=NA)
    return result.but(f"{result}[()]") if test.form == "either" else result


@rule("isTRUE")
def is_true(x: Value) -> Value:
    if x.form != "scalar" or x.dtype != "logical":
        raise UntranslatableError("isTRUE() is translated only for one truth value")
    return x


@rule("as.logical")
def as_logical(x: Value) -> Value:
    return comparison("!=", x.elements.numeric, ZERO)


@rule("%in%")
def membership(x: Value, table: Value) -> Value:
    if x.form == "table":
        raise UntranslatableError("%in% of a data frame is not translated")
    if x.form == "scalar":
        return scalar(f"{x} in {table if table.listed else table.flat}", "logical", low=0, high=1)
    return vector(f"np.isin({x.flat}, {table.flat})", "logical", x.size, low=0, high=1)
