"""Building vectors, matrices and lists."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Any

from pyuima.port.calls.operators import ARITHMETIC, arithmetic
from pyuima.port.matching import Given, evaluated, rule, rules
from pyuima.port.values import (
    ATOMIC,
    FALSE,
    NULL,
    ONE,
    OPAQUE,
    TIMED,
    ZERO,
    UntranslatableError,
    Value,
    commas,
    common,
    counted,
    integer,
    keywords,
    mapping,
    matrix,
    mingled,
    scalar,
    text,
    vector,
)
from pyuima.rlang.tree import Call, Name, operands

if TYPE_CHECKING:
    from pyuima.port.scope import Scope

#: A Python list of constants.
LITERAL = re.compile(r"""\[(?:(?:'[^'\\]*'|\(?-?\(?[\d.]+\)?\)?)(?:, |\]$))+""")
ITEM = re.compile(r"""'[^'\\]*'|[^\[\], ']+""")
EMPTY_VECTORS = {
    "numeric": "double",
    "double": "double",
    "integer": "double",
    "logical": "logical",
    "character": "text",
}


def spread(dots: list[Given]) -> str:
    """The arguments of a helper that takes R's `...`, whose named parts must come last."""
    named = {name: value.array for name, value in dots if name}
    unnamed = [value.array for name, value in dots if not name]
    if any(name for name, _ in dots[: len(unnamed)]) or len(named) + len(unnamed) < len(dots):
        raise UntranslatableError("a named part comes before an unnamed one, or a name is repeated")
    by_name = mapping(named) if named else ""
    by_name = by_name[5:-1] if by_name.startswith("dict(") else by_name and f"**{by_name}"
    return ", ".join(filter(None, [commas(unnamed), by_name]))


@rule("c")
def combined(dots: list[Given]) -> Value:
    dots = [(name, value) for name, value in dots if value.code != "None"]
    names, values = [name for name, _ in dots], [value for _, value in dots]
    known = [value.present for value in values if value.form != "null"]
    if not values:
        return NULL
    if names == [None] and values[0].form in ("scalar", "vector") and values[0].labels != "ts":
        return values[0]
    if values[0].labels in ("zoo", "xts") and values[0].form != "scalar":
        raise UntranslatableError("c() of a zoo series joins by time: apply as.numeric() first")
    if not all(value.form in ATOMIC for value in known):
        if all(value.form == "function" for value in values):
            return listed(dots)
        if all(value.form == "record" for value in values) and not any(names):
            return _joined_records(values)
        if all(value.form == "list" for value in values) and not any(names):
            return Value(
                " + ".join(f"{value}" for value in values),
                "list",
                shape=(None,),
                item=common(v.item for v in values if v.item),
                fresh=True,
            )
        return Value(f"combine({spread(dots)})", missing=any(value.missing for value in values))
    facts, sizes = mingled(known), [value.size for value in values]
    size = None if None in sizes else sum(size or 0 for size in sizes)
    is_uniform = facts["dtype"] != "text" or all(value.dtype == "text" for value in known)
    is_named = any(names) or any(value.labels == "names" and value.form == "vector" for value in known)
    if is_uniform and all(value.form == "scalar" for value in values):
        if all(names) and len(set(names)) == len(names):
            return vector(f"pd.Series({mapping({str(n): v for n, v in dots})})", size=size, labels="names", **facts)
        if not is_named:
            words = tuple(value.word for value in values) if all(value.words for value in values) else None
            return vector(f"[{commas(values)}]", size=size, listed=True, words=words, **facts)
    if is_named or facts["dtype"] in ("text", "date") or any(value.form not in ATOMIC for value in values):
        return vector(f"combine({spread(dots)})", size=size, labels="names" * is_named, **facts)
    return vector(f"np.r_[{commas(v if v.listed else v.elements for v in values)}]", size=size, **facts)


def _joined_records(records: list[Value]) -> Value:
    fields = [entry for record in records for entry in (record.fields or {}).items()]
    if len(dict(fields)) < len(fields):
        raise UntranslatableError("c() joins lists that share a name")
    is_known = all(record.fields is not None for record in records)
    return Value(f"combine({commas(records)})", "record", fields=dict(fields) if is_known else None, fresh=True)


@rule("append")
def append(x: Value, values: Value) -> Value:
    return combined([(None, x), (None, values)])


@rule("list")
def listed(dots: list[Given]) -> Value:
    values = [value.stored for _, value in dots]
    if not any(name for name, _ in dots):
        return Value(f"[{commas(values)}]", "list", shape=(len(values),), item=common(values), fresh=True)
    fields = {str(name): value for (name, _), value in zip(dots, values, strict=True) if name}
    if len(fields) < len(values):
        raise UntranslatableError("a list has items without names, or with the same name, among named ones")
    return Value(mapping(fields), "record", fields={name: value.facts for name, value in fields.items()}, fresh=True)


def _exact(value: Value) -> Value:
    """The value as an integer if it is known to be whole."""
    value = value.numeric.single
    return value.whole if value.constant is not None and value.constant == value.known else value


@rule(":")
def colon(first: Value, last: Value) -> Value:
    first, last = _exact(first), _exact(last)
    bounds: dict[str, Any] = {"low": min(first.low, last.low), "high": max(first.high, last.high)}
    if not first.dtype == last.dtype == "integer" or not (first.high <= last.low or first.low >= last.high):
        return vector(f"colon({first}, {last})", "integer" if first.dtype == "integer" else "number", **bounds)
    step = 1 if first.high <= last.low else -1
    size = None if first.known is None or last.known is None else abs(last.known - first.known) + 1
    return _run(first, last.plus(step), step, size, bounds)


def _run(first: Value, stop: Value, step: int, size: int | None, bounds: dict[str, Any]) -> Value:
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


@rule("seq", "seq.int")
def sequence(
    from_: Value | None = None,
    to: Value | None = None,
    by: Value | None = None,
    length_out: Value | None = None,
    along_with: Value | None = None,
) -> Value:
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
    bounds: dict[str, Any] = {"low": min(first.low, last.low), "high": max(first.high, last.high)}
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
def length(x: Value) -> Value:
    if x.form in (*OPAQUE, "function"):
        return counted(f"length({x})")
    if x.form == "table":
        return counted(f"{x}.shape[1]")
    code = f"len({x})" if x.form in ("vector", "list", "record") else f"np.size({x})"
    return counted(code, x.size if x.fields is None else len(x.fields), least=int(x.labels in TIMED))


@rule("rep", "rep.int")
def repeated(x: Value, times: Value | None = None, length_out: Value | None = None, each: Value | None = None) -> Value:
    if x.form == "list" and times and not (each or length_out):
        return x.but(f"{x} * {times.whole}", shape=(None,))
    if x.form == "scalar" and not (each and times) and (count := length_out or times or each):
        code = f"np.zeros({count.whole})" if x.code == "0" else f"np.full({count.whole}, {x})"
        return vector(code, size=count.known, **(x.double if x.code == "0" else x).of_elements)
    x = x.flat
    if each:
        x = x.but(f"np.repeat({x}, {each.whole})", shape=(x.size and each.known and x.size * each.known,))
    if length_out:
        x = x.but(f"np.resize({x}, {length_out.whole})", shape=(length_out.known,))
    elif times and (times.size or 0) > 1:
        x = x.but(f"np.repeat({x}, {times.flat}.astype(int))", shape=(None,))
    elif times:
        x = x.but(f"np.tile({x}, {times.whole})", shape=(x.size and times.known and x.size * times.known,))
    return x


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


@rule("matrix")
def filled(
    data: Value | None = None, nrow: Value | None = None, ncol: Value | None = None, byrow: Value = FALSE
) -> Value:
    data = data or scalar("np.nan", "na", missing=True)
    nrow, ncol = (size and size.whole for size in (nrow, ncol))
    rows, columns = nrow and nrow.known, ncol.known if ncol else None if nrow else 1
    if data.size and (rows or columns) and not (nrow and ncol):
        rows, columns = rows or math.ceil(data.size / (columns or 1)), columns or math.ceil(data.size / (rows or 1))
    facts = {"shape": (rows, columns), **data.of_elements}
    if data.form == "scalar":
        shape = f"({nrow or ONE}, {ncol or ONE})"
        zero = data.code == "0"
        return matrix(
            f"np.zeros({shape})" if zero else f"np.full({shape}, {data})",
            **facts | ({"dtype": "double"} if zero else {}),
        )
    if rows and columns and rows * columns == data.size:
        if data.listed and LITERAL.fullmatch(data.code):
            items = ITEM.findall(data.code)
            lines = [items[k * columns : (k + 1) * columns] if byrow.truth else items[k::rows] for k in range(rows)]
            code = ", ".join(f"[{', '.join(line)}]" for line in lines)
            return matrix(f"[{code}]", listed=True, words=data.words, **facts)
        order = "" if byrow.truth else ", order='F'"
        code = f"{data.flat}.reshape({nrow or integer(rows)}, {ncol or integer(columns)}{order})"
        return matrix(code, words=data.words, fresh=data.fresh, borrowed=data.borrowed, **facts)
    options = keywords(nrow=nrow, ncol=ncol, byrow=byrow if byrow is not FALSE else None)
    return matrix(f"matrix({data.elements}{options})", words=data.words, **facts)


@rule("array")
def array(data: Value, dim: Value) -> Value:
    if dim.size != 2 or not dim.listed:
        raise UntranslatableError("only an array of two dimensions is translated")
    return matrix(f"matrix({data.elements}, *{dim})", **data.of_elements)


def bound(name: str, dots: list[Given]) -> Value:
    """`cbind` and `rbind`."""
    values = [value for _, value in dots]
    known = [value.present for value in values if value.form != "null"]
    if known and any(value.form == "table" for value in known):
        if name == "cbind" or any(value.form != "table" for value in known):
            raise UntranslatableError(f"{name}() of a data frame is translated only for adding the rows of another")
        return known[-1].but(f"pd.concat([{commas(values)}], ignore_index=True)", shape=(None, None), fields=None)
    timed = {value.labels for value in known} & set(TIMED)
    if name == "rbind" and timed - {"ts"}:
        raise UntranslatableError("rbind() of zoo series joins by time: apply as.numeric() first")
    if not known or not all(value.form in ATOMIC for value in known):
        if any(value.form in ("list", "record") for value in known):
            raise UntranslatableError(f"{name}() of lists is not translated")
        return Value(f"{name}({spread(dots)})", missing=any(value.missing for value in values))
    facts, sizes = mingled(known), {value.size for value in values}
    is_named = any(key for key, _ in dots) or any(v.labels == "names" and v.form != "scalar" for v in known)
    labels = timed.pop() if timed and name == "cbind" else "names" * is_named
    is_plain = not labels and len({value.dtype == "text" for value in values}) == 1
    if is_plain and all(value.form == "vector" for value in values) and len(sizes) == 1:
        shape, parts = (len(values), sizes.pop()), commas(value if value.listed else value.bare for value in values)
        if name == "cbind":
            return matrix(f"np.column_stack([{parts}])", shape=shape[::-1], **facts)
        return matrix(f"np.array([{parts}])", shape=shape, **facts)
    facts["missing"] |= labels in TIMED
    return matrix(f"{name}({spread(dots)})", labels=labels, **facts)


def bound_by_name(name: str, scope: Scope, node: Call) -> Value:
    """R names each row or column after its variable. That is kept where the script could look at the names."""
    dots = evaluated(scope, node.arguments)
    symbols = [argument.value.text for argument in node.arguments if isinstance(argument.value, Name)]
    is_seen = scope.program.mentioned & {"as.data.frame", "colnames", "rownames"} or scope.program.strings & {*symbols}
    if is_seen and len(set(symbols)) == len(dots) and all(value.form == "vector" for _, value in dots):
        dots = [(key or symbol, value) for symbol, (key, value) in zip(symbols, dots, strict=True)]
    return bound(name, dots)


rules(bound_by_name, {"cbind": "cbind", "rbind": "rbind"})


@rule("unlist")
def unlisted(x: Value) -> Value:
    if x.form in ATOMIC:
        return x
    if x.form == "record" and x.fields and all(field.form == "scalar" for field in x.fields.values()):
        facts = mingled(x.fields.values())
        return vector(f"unlist({x})", size=len(x.fields), labels="names", **facts)
    if x.form == "list" and x.item and x.item.form in ATOMIC and (x.item.form == "scalar" or x.item.labels != "names"):
        return vector(f"flatten({x})", **x.item.of_elements)
    return Value(f"unlist({x})")


@rule("as.list")
def as_list(x: Value) -> Value:
    if x.form in ("list", "record"):
        return x
    if x.form == "vector" and x.labels == "names":
        return Value(f"{x}.to_dict()", "record", item=scalar("", **x.of_elements), fresh=True)
    return Value(f"combine([], {x.array})", fresh=True)


@rule("as.numeric", "as.double")
def as_numeric(x: Value) -> Value:
    if x.form not in ATOMIC or x.dtype in ("text", "date", "number"):
        converted = vector(f"as_numeric({x.array})", size=x.size if x.form in ATOMIC else None, missing=x.missing)
        return converted.single if x.form == "scalar" else converted
    return x.elements.numeric


@rule("as.vector")
def as_vector(x: Value) -> Value:
    return x if x.form in ("list", "record") else x.elements


@rule("as.integer")
def as_integer(x: Value) -> Value:
    x = as_numeric(x)
    if x.missing:
        return x.but(f"np.trunc({x})")
    return (
        x.whole
        if x.form == "scalar"
        else x.flat.but(f"{x.flat}.astype(int)", dtype="integer", low=min(x.low, 1), high=max(x.high, 0))
    )


@rule("expression")
def as_written(scope: Scope, node: Call) -> Value:
    """Coefficients and labels, as the text that they were written in."""
    parts = [text(" ".join(scope.program.layout.text[slice(*part.span)].split())) for part in operands(node)]
    return parts[0] if len(parts) == 1 else combined([(None, part) for part in parts])


@rule("rev")
def reverse(x: Value) -> Value:
    if x.form == "list" or (x.form == "vector" and x.labels == "names"):
        return x.but(f"{x}[::-1]", fresh=False)
    return x.flat.but(f"{x.flat}[::-1]", fresh=False)
