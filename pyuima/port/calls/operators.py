"""Arithmetic, with R's recycling."""

import math
import operator
from collections.abc import Sequence
from math import inf

from pyuima.port.facts import mingled
from pyuima.port.kinds import NAN, NOT_NUMBERS, OPAQUE, TIMED, UntranslatableError
from pyuima.port.matching import rules
from pyuima.port.values import Fact, Value, commas, gaps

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
CORNERS = {"+": operator.add, "-": operator.sub, "*": lambda a, b: a and b and a * b, "/": operator.truediv}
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
    # Beside a short vector of known length, another of unknown length is probably meant to be recycled.
    is_short = None in sizes and any(size and 1 < size < 10 for size in sizes)
    is_short |= any(value.varies and value.size is None for value in arrays)
    # pandas does not recycle even one element.
    return not is_short and not (1 in sizes and any(value.labels for value in arrays))


def elementwise(template: str | None, function: str, values: Sequence[Value], **facts: Fact) -> Value:
    """An operation on the elements of `values`, written by the template or else as a call of the function."""
    if any(value.form in NOT_NUMBERS for value in values):
        raise UntranslatableError("a list or a function is used where numbers are expected")
    arrays = [value for value in values if value.form != "scalar"]
    timed = [value for value in values if value.labels in TIMED]
    if len(timed) > 1 and any(value.form == "scalar" for value in timed):
        raise UntranslatableError("R pairs single values of a zoo series by their times: apply as.numeric() first")
    lead = max(values, key=lambda value: (RANKS.index(value.form), value.labels in TIMED, bool(value.labels)))
    result = _shaped_like(lead, values)
    if len(timed) == len(values) == 2:
        code = f"{function}(*conform(*{values[0]}.align({values[1]}, join='inner', axis=0)))"
        result = result._replace(shape=(None, *result.shape[1:]))
    elif is_paired(values) and len(timed) < 2:
        # pandas would pair two named vectors by name.
        values = [value.bare if value.labels and value is not lead and len(arrays) > 1 else value for value in values]
        code = template.format(*values) if template else f"{function}({commas(values)})"
    else:
        code = f"{function}(*conform({commas(values)}))"
    unbounded = result._replace(low=-inf, high=inf, missing=gaps(values), item=None, fresh=True)
    return unbounded.but(code, is_column=result.is_column and len(arrays) == 1, **facts)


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
    if symbol not in CORNERS or (symbol == "/" and b.low <= 0 <= b.high):
        return (0 if a.low >= 0 and (symbol == "**" or b.low > 0) else -inf), inf
    corners = [CORNERS[symbol](x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return (-inf, inf) if any(map(math.isnan, corners)) else (min(corners), max(corners))


def arithmetic(spelling: tuple[str, str], a: Value, b: Value | None = None) -> Value:
    symbol, function = spelling
    if b is None:
        return a.numeric if symbol == "+" else _negative(a.numeric)
    if "date" in (a.dtype, b.dtype) and symbol in ("+", "-"):
        days = [v.flat.but(f"as_numeric({v.flat})", dtype="double") if v.dtype == "date" else v for v in (a, b)]
        total = arithmetic(spelling, *(day.single if day.size == 1 else day for day in days))
        return total if a.dtype == b.dtype else total.but(f"as_date({total})", dtype="date")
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
    missing = gaps([a, b]) or NAN * (dtype != "integer" and low != high)
    return elementwise(template, function, [a, b], dtype=dtype, low=low, high=high, missing=missing)


def _negative(a: Value) -> Value:
    offset = ("", -a.offset[1]) if a.offset and not a.offset[0] else None
    return a.but(f"-{a}", low=-a.high, high=-a.low, offset=offset, fresh=True, is_column=a.is_column)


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
