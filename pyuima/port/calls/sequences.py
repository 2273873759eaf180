"""Ranges, repetition and lengths."""

import math

from pyuima.port.calls.results import elements_of
from pyuima.port.facts import mingled
from pyuima.port.kinds import OPAQUE, TIMED, UntranslatableError
from pyuima.port.matching import Translated, rule
from pyuima.port.scope import Scope
from pyuima.port.values import ONE, ZERO, Value, counted, keywords, vector
from pyuima.rlang.tree import call


def _exact(value: Value) -> Value:
    """The value as an integer if it is known to be whole."""
    value = value.numeric.single
    return value.whole if value.constant is not None and value.constant == value.known else value


@rule(":")
def colon(first: Value, last: Value) -> Value:
    first, last = _exact(first), _exact(last)
    low, high = min(first.low, last.low), max(first.high, last.high)
    if not first.dtype == last.dtype == "integer" or not (first.high <= last.low or first.low >= last.high):
        dtype = "integer" if first.dtype == "integer" else "number"
        return vector(f"colon({first}, {last})", dtype, low=low, high=high)
    step = 1 if first.high <= last.low else -1
    size = None if first.known is None or last.known is None else abs(last.known - first.known) + 1
    return _run(first, last.plus(step), step, size, low, high)


def _run(first: Value, stop: Value, step: int, size: int | None, low: float, high: float) -> Value:
    code = f"np.arange({range_arguments(first, stop, step)})"
    return vector(code, "integer", size, run=(first, stop, step), low=low, high=high)


def range_arguments(first: Value, stop: Value, step: int) -> str:
    return f"{first}, {stop}, {step}" if step != 1 else f"{stop}" if first.code == "0" else f"{first}, {stop}"


@rule("seq_len")
def seq_len(length_out: Value) -> Value:
    return _run(ONE, length_out.whole.plus(1), 1, length_out.known, 1, max(1, length_out.high))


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


@rule("rep", "rep.int")
def repeated(x: Value, times: Value | None = None, length_out: Value | None = None, each: Value | None = None) -> Value:
    if x.form == "scalar" and not (each and times) and (count := length_out or times or each):
        code = f"np.zeros({count.whole})" if x.code == "0" else f"np.full({count.whole}, {x})"
        return vector(code, size=count.known, **(x.double if x.code == "0" else x).of_elements)
    counts = [length_out.known] if length_out else [x.size, (times or ONE).known, (each or ONE).known]
    code = f"rep({x.array}{keywords(times=times, length_out=length_out, each=each)})"
    result = elements_of(x._replace(varies=not all(counts)), {}).but(code)
    return result._replace(shape=(math.prod(filter(None, counts)),)) if all(counts) and result.shape else result


@rule("seq", "seq.int", "seq.Date")
def sequence(
    from_: Value | None = None,
    to: Value | None = None,
    by: Value | None = None,
    length_out: Value | None = None,
    along_with: Value | None = None,
) -> Value:
    count = length(along_with) if along_with else length_out
    if from_ and (from_.dtype == "date" or (by and by.dtype == "text")):
        return vector(f"date_sequence({from_}{keywords(to=to, by=by, length_out=count)})", "date")
    if not (by or count) and (to or (from_ and from_.form == "scalar")):
        return colon(from_ or ONE, to) if to else colon(ONE, from_ or ONE)
    if not (to or by or count) and from_:
        return vector(f"seq({from_.array})", "integer", low=0 if from_.size in (None, 1) else 1)
    first, last, step = (value and _exact(value) for value in (from_, to, by))
    code = f"seq({first or None}, {last or None}{keywords(by=step, count=count and count.single)})"
    ends = mingled([first or ONE, last]) if last and (first or not count) else mingled([Value()])
    is_whole = first and step and first.dtype == step.dtype == "integer"
    return vector(code, "integer" if is_whole else "number", count and count.known, low=ends["low"], high=ends["high"])


@rule("vector")
def of_mode(scope: Scope, mode: Value | None = None, length: Value = ZERO) -> Value:
    if mode and mode.word == "list":
        return Value(f"[None] * {length.whole}", "list", shape=(length.known,), fresh=True)
    return scope.value(call(mode.word if mode else "logical", Translated(length)))


rule("seq_along")(lambda along_with: seq_len(length(along_with)))
