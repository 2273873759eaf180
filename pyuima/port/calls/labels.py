"""Names and times, which pandas holds."""

from pyuima.port.calls.indexing import resized
from pyuima.port.calls.linear import as_matrix, has_columns
from pyuima.port.matching import rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import (
    ATOMIC,
    FALSE,
    NULL,
    ONE,
    OPAQUE,
    TIMED,
    UntranslatableError,
    Value,
    scalar,
    vector,
)
from pyuima.rlang.tree import Name, Node, call, callee, operands

#: The fields of a date format that mean the same to R and to pandas.
DATE_FIELDS = "YmdbB"


def _names(code: str, size: int | None = None) -> Value:
    return vector(f"list({code})", "text", size, listed=True)


@rule("names")
def names(scope: Scope, x: Node) -> Value:
    if callee(x) in ("which.min", "which.max") and operands(x):
        return scope.value(call("[", call("names", operands(x)[0]), x))
    return _names_of(scope.value(x))


def _names_of(x: Value) -> Value:
    if x.form in ("record", "table"):
        return _names(x.code, (x.fields and len(x.fields)) or None)
    if (x.form == "vector" and x.labels == "names") or x.form in OPAQUE:
        return _names(f"{x}.keys()" if x.form in OPAQUE else f"{x}.index")
    raise UntranslatableError("names() is applied to something whose names are not kept")


def axis_names(axis: str, x: Value) -> Value:
    if not (x.form in ("table", "unknown") or (x.form == "matrix" and x.labels)):
        raise UntranslatableError("the names of this matrix are not kept")
    return _names(f"{x}.{axis}")


@rule("setNames")
def named(object_: Value, nm: Value) -> Value:
    x = object_
    if nm.form == "null":
        return unnamed(x)
    if x.form == "unknown":
        return Value(f"set_names({x}, {nm})", fresh=True)
    if x.form in ("list", "record"):
        items = f"{x}.values()" if x.form == "record" else x.code
        return Value(
            f"dict(zip({nm if nm.listed else nm.flat}, {items}, strict=True))", "record", item=x.item, fresh=True
        )
    if x.form == "table" or (x.form == "matrix" and x.labels in TIMED):
        return with_axis_names("columns", x, nm)
    if x.form not in ("scalar", "vector", "either") or x.labels in TIMED or nm.dtype != "text":
        raise UntranslatableError("only a list, a vector or a data frame can be given names, which must be text")
    return x.flat.but(f"pd.Series({x.flat}, {nm if nm.listed else nm.flat})", labels="names", fresh=True)


def with_axis_names(axis: str, x: Value, value: Value) -> Value:
    if x.form not in ("matrix", "table", "unknown") or (x.labels in TIMED and axis == "index"):
        raise UntranslatableError("only a matrix or a data frame can be given names for its rows or columns")
    table = f"{x}" if x.labels or x.form == "table" else f"pd.DataFrame({x})"
    labels = value if value.listed and value.dtype == "text" else f"as_character({value.flat})"
    kind = x.labels or "names" * (x.form == "matrix")
    return x.but(f"{table}.set_axis({labels}, axis={axis!r})", labels=kind, fields=None, fresh=True)


rules(axis_names, {"colnames": "columns", "rownames": "index"})
rules(with_axis_names, {"colnames<-": "columns", "rownames<-": "index"})


@rule("unname", "coredata")
def unnamed(obj: Value) -> Value:
    if obj.form == "table":
        raise UntranslatableError("a data frame without names is not translated: use as.matrix()")
    return obj.bare


@rule("is.null")
def is_null(scope: Scope, x: Node) -> Value:
    if callee(x) in ("dim", "nrow", "ncol") and len(operands(x)) == 1:
        value = scope.value(operands(x)[0])
        return FALSE if has_columns(value) else scalar(f"not is_matrix({value})", "logical", low=0, high=1)
    if callee(x) in ("names", "colnames", "rownames"):
        raise UntranslatableError("whether something has names is not translated")
    return scalar(f"{scope.value(x)} is None", "logical", low=0, high=1)


@rule("missing")
def is_omitted(scope: Scope, x: Node) -> Value:
    if not (scope.definition and isinstance(x, Name)) or scope.definition.parameters.get(x.text, x) is not None:
        raise UntranslatableError("missing() is translated only for a parameter without a default")
    return is_null(scope, x)


def _series(x: Value, labels: str, times: str = "", nth_time: str = "") -> Value:
    """A series at the given times, or at those that an expression gives for each `item` from 0."""
    if x.form in OPAQUE:
        series = Value(f"pd.DataFrame({x.bare}).squeeze('columns')", missing=x.missing)
    elif x.form in ("matrix", "table"):
        series = as_matrix(x).but(f"pd.DataFrame({x.array})" + ".reset_index(drop=True)" * (not times), labels=labels)
    else:
        series = x.flat.but(f"pd.Series({x.flat})", labels=labels)
    if times and series.form == "vector":
        return series.but(f"pd.Series({x.flat}, {times})", fresh=True)
    return series.but(
        f"{series}.set_axis({times})" if times else f"{series}.rename(lambda item: {nth_time})", fresh=True
    )


def timed(labels: str, x: Value, order_by: Value | None = None) -> Value:
    if order_by is None:
        return _series(x, labels, nth_time="item + 1.0")
    if order_by.dtype == "text":
        raise UntranslatableError("times are given as text: apply as.Date() first")
    times = order_by.flat.double if order_by.dtype == "integer" else order_by.flat
    series = _series(x, labels, f"as_times({times})" if times.dtype == "number" else times.code)
    return series if order_by.run and order_by.run[2] > 0 else series.but(f"{series}.sort_index(kind='stable')")


@rule("time<-")
def retimed(x: Value, value: Value) -> Value:
    return timed(x.labels or "zoo", x, value)


rules(timed, {"zoo": "zoo", "xts": "xts"})


@rule("as.zoo")
def as_zoo(x: Value) -> Value:
    if x.form in OPAQUE:
        raise UntranslatableError("as.zoo() is applied to something that may or may not have times")
    return x._replace(labels="zoo") if x.labels in TIMED else timed("zoo", x)


@rule("ts")
def regular(data: Value, start: Value = ONE, *, frequency: Value = ONE, deltat: Value | None = None) -> Value:
    step = f"{deltat.single}" if deltat else f"(1 / {frequency.single})"
    origin = f"np.dot({start} - np.array([0, 1]), [1, {step}])" if start.size == 2 else f"{start.single}"
    if data.form == "vector" and data.code.isidentifier():
        return _series(data, "ts", f"{origin} + {step} * np.arange(len({data}), dtype=float)".removeprefix("(0) + "))
    return _series(data, "ts", nth_time=f"float({origin} + item * {step})")


@rule("time", "index")
def times(x: Value) -> Value:
    if x.form != "unknown" and (x.labels not in TIMED or x.form == "scalar"):
        raise UntranslatableError("time() is applied to something whose times are not kept")
    return vector(f"{x}.index.to_numpy()", "number", x.shape[0] if x.shape else None, fresh=False)


def edge(position: int, x: Value) -> Value:
    if x.labels not in ("zoo", "xts") or x.form == "scalar":
        raise UntranslatableError("start() and end() are translated only for a zoo series")
    return scalar(f"{times(x)}[{position}]", "number")


rules(edge, {"start": 0, "end": -1})


@rule("window")
def window(x: Value, *, start: Value = NULL, end: Value = NULL) -> Value:
    if x.labels != "zoo" or x.form == "scalar":
        raise UntranslatableError("window() is translated only for a zoo series")
    first, last = ("" if edge is NULL else f"{edge.single}" for edge in (start, end))
    return x.but(f"{x}.loc[{first}:{last}]", shape=(None, *x.shape[1:]), fresh=False)


@rule("na.omit")
def without_missing(object_: Value) -> Value:
    x = object_
    if x.form in OPAQUE:
        raise UntranslatableError("na.omit() is applied to something whose kind is not known")
    if x.form == "table":
        return x.but(f"{x}.dropna(ignore_index=True)", shape=(None, x.shape[1]), fields=resized(x), missing=0)
    x = x.array if x.form in ("vector", "matrix") else x.flat
    code = (
        f"{x}.dropna()"
        if x.labels
        else f"pd.{'DataFrame' if x.form == 'matrix' else 'Series'}({x}).dropna().to_numpy()"
    )
    return x.but(code, shape=(None, *x.shape[1:]), missing=0, fresh=False)


@rule("as.Date")
def dates(x: Value, format_: Value | None = None) -> Value:
    pattern = format_.word if format_ else "%Y-%m-%d"
    if x.form not in ATOMIC or x.dtype not in ("text", "number", "date"):
        raise UntranslatableError("as.Date() is translated only for text")
    if any(field[:1] not in DATE_FIELDS for field in pattern.split("%")[1:]):
        raise UntranslatableError(f"the date format {pattern!r} is not translated")
    x = x.elements
    return x.but(f"pd.to_datetime({x}, format={pattern!r}).to_numpy()", dtype="date")
