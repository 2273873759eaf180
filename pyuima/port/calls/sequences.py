"""Ranges, repetition and lengths."""

import math
from typing import TypedDict

from pyuima.port.calls.operators import ARITHMETIC, arithmetic
from pyuima.port.calls.results import elements_of
from pyuima.port.facts import mingled
from pyuima.port.matching import rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import ONE, OPAQUE, TIMED, ZERO, UntranslatableError, Value, counted, keywords, vector

EMPTY_VECTORS = {
    "numeric": "double",
    "double": "double",
    "integer": "double",
    "logical": "logical",
    "character": "text",
}


class Bounds(TypedDict):
    low: float
    high: float


def _exact(value: Value) -> Value:
    """The value as an integer if it is known to be whole."""
    value = value.numeric.single
    return value.whole if value.constant is not None and value.constant == value.known else value


@rule(":")
def colon(first: Value, last: Value) -> Value:
    first, last = _exact(first), _exact(last)
    bounds: Bounds = {"low": min(first.low, last.low), "high": max(first.high, last.high)}
    if not first.dtype == last.dtype == "integer" or not (first.high <= last.low or first.low >= last.high):
        return vector(f"colon({first}, {last})", "integer" if first.dtype == "integer" else "number", **bounds)
    step = 1 if first.high <= last.low else -1
    size = None if first.known is None or last.known is None else abs(last.known - first.known) + 1
    return _run(first, last.plus(step), step, size, bounds)


def _run(first: Value, stop: Value, step: int, size: int | None, bounds: Bounds) -> Value:
    return vector(
        f"np.arange({range_arguments(first, stop, step)})", "integer", size, run=(first, stop, step), **bounds
    )


def range_arguments(first: Value, stop: Value, step: int) -> str:
    return f"{first}, {stop}, {step}" if step != 1 else f"{stop}" if first.code == "0" else f"{first}, {stop}"


@rule("seq_len")
def seq_len(length_out: Value) -> Value:
    return _run(ONE, length_out.whole.plus(1), 1, length_out.known, {"low": 1, "high": max(1, length_out.high)})


@rule("seq_along")
def seq_along(along_with: Value) -> Value:
    return seq_len(length(along_with))


@rule("seq", "seq.int", "seq.Date")
def sequence(
    from_: Value | None = None,
    to: Value | None = None,
    by: Value | None = None,
    length_out: Value | None = None,
    along_with: Value | None = None,
) -> Value:
    if from_ and (from_.dtype == "date" or (by and by.dtype == "text")):
        return vector(f"date_sequence({from_}{keywords(to=to, by=by, length_out=length_out)})", "date")
    count = length(along_with) if along_with else length_out and _exact(length_out)
    if count and count.dtype != "integer":
        count = count.but(f"int(np.ceil({count}))", dtype="integer", high=count.high + 1)
    if not (to or by or count) and from_:
        if from_.form != "scalar" and from_.size in (None, 1):
            raise UntranslatableError("seq() of one argument depends on its length: use seq_len() or seq_along()")
        return colon(ONE, from_) if from_.form == "scalar" else seq_along(from_)
    if count and not (from_ or to or by):
        return seq_len(count)
    if (to and count and (by or not from_)) or not (to or count):
        raise UntranslatableError("seq() is translated from its start, with two of to, by and length.out")
    first = _exact(from_ or ONE)
    if count and not to:
        steps = arithmetic(
            ARITHMETIC["*"],
            _exact(by or ONE),
            vector(f"np.arange({count})", "integer", count.known, low=0, high=count.high),
        )
        return arithmetic(ARITHMETIC["+"], first, steps)
    last = _exact(to or ONE)
    bounds: Bounds = {"low": min(first.low, last.low), "high": max(first.high, last.high)}
    if count:
        return vector(f"np.linspace({first}, {last}, {count})", size=count.known, **bounds)
    if not by:
        return colon(first, last)
    by = _exact(by)
    ends = (first.constant, last.constant, by.constant)
    steps_taken = (last.low - first.low) / by.low if None not in ends and by.constant else math.nan
    size = int(steps_taken + 1e-10) + 1 if 0 <= steps_taken < math.inf else None
    if first.dtype == last.dtype == by.dtype == "integer" and by.known and size:
        return _run(first, last.plus(1 if by.known > 0 else -1), by.known, size, bounds)
    return vector(f"seq({first}, {last}, by={by})", mingled([first, by])["dtype"], size, **bounds)


@rule("length")
def measured(scope: Scope, x: Value) -> Value:
    if x.form == "object" and scope.program.thins_data:
        raise UntranslatableError("after subsampling, R counts the whole path: use get.zoo.data()")
    return length(x)


def length(x: Value) -> Value:
    if x.form in (*OPAQUE, "function"):
        return counted(f"length({x})")
    if x.form == "table":
        return counted(f"{x}.shape[1]")
    code = f"len({x})" if x.form in ("vector", "list", "record") else f"np.size({x})"
    return counted(code, x.size if x.fields is None else len(x.fields), least=int(x.labels in TIMED))


def zeros(dtype: str, length: Value = ZERO) -> Value:
    code = {"double": "np.zeros({})", "logical": "np.zeros({}, dtype=bool)", "text": "np.full({}, '')"}[dtype]
    return vector(code.format(length.whole), dtype, length.known, low=0, high=0)


rules(zeros, EMPTY_VECTORS)


@rule("vector")
def of_mode(mode: Value | None = None, length: Value = ZERO) -> Value:
    kind = mode.word if mode else "logical"
    if kind in EMPTY_VECTORS:
        return zeros(EMPTY_VECTORS[kind], length)
    if kind != "list":
        raise UntranslatableError(f"a vector of mode '{kind}' is not translated")
    return Value(f"[None] * {length.whole}", "list", shape=(length.known,), fresh=True)


@rule("rep", "rep.int")
def repeated(x: Value, times: Value | None = None, length_out: Value | None = None, each: Value | None = None) -> Value:
    if x.form == "scalar" and not (each and times) and (count := length_out or times or each):
        code = f"np.zeros({count.whole})" if x.code == "0" else f"np.full({count.whole}, {x})"
        return vector(code, size=count.known, **(x.double if x.code == "0" else x).of_elements)
    counts = [length_out.known] if length_out else [x.size, (times or ONE).known, (each or ONE).known]
    result = elements_of(x, {}).but(f"rep({x.array}{keywords(times=times, length_out=length_out, each=each)})")
    return result._replace(shape=(math.prod(filter(None, counts)),)) if all(counts) and result.shape else result
