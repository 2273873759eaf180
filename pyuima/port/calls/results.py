"""What is known of the result of a call: one of a few kinds, or a function of the call's arguments."""

from collections.abc import Callable, Mapping
from math import inf

from pyuima.port.kinds import ATOMIC, LISTS, NA, NAN, OPAQUE, TIMED, UntranslatableError
from pyuima.port.values import Value, action, gaps, matrix, partly, scalar, vector

#: A call's arguments by their parameters. A function that is passed stands for its result.
Arguments = Mapping[str, Value]
Outcome = Value | Callable[[Value, Arguments], Value]

UNKNOWN, OBJECT, ACTION = Value(), Value(form="object"), action()
NUMBER, NUMBERS = scalar(""), Value(form="either", dtype="number")
TRUTH, TEXT = scalar("", "logical", low=0, high=1), scalar("", "text")
VECTOR, MATRIX = vector("", fresh=False), matrix("", fresh=False)
TRUTHS, TEXTS = vector("", "logical", low=0, high=1, fresh=False), vector("", "text", fresh=False)
POSITIONS = vector("", "integer", low=1, fresh=False)
NAMED, ZOO = VECTOR._replace(labels="names"), VECTOR._replace(labels="zoo")
LABELLED = MATRIX._replace(labels="names", missing=NAN)
TABLE = Value(form="table", shape=(None, None), missing=NA)
#: Text, or NULL where there are no names.
NAMES = Value(dtype="text", item=TEXTS)
TEST = partly("", "statistic", "p.value")


def list_of(item: Value) -> Value:
    return Value(form="list", shape=(None,), item=item)


def alike(x: Value, given: Arguments) -> Value:
    """Other values in the shape of the first argument, with its names or times."""
    x = x.present._replace(low=-inf, high=inf, missing=gaps(given.values()))
    return Value(dtype=x.dtype, missing=x.missing) if x.form in OPAQUE else x.but("", fields=resized(x), fresh=False)


def doubles(x: Value, given: Arguments) -> Value:
    return alike(x, given)._replace(dtype="complex" if x.dtype == "complex" else "double")


def filled(dtype: str, length: Value, given: Arguments) -> Value:
    """A vector of zeros, which nothing else holds."""
    return vector("", dtype, length.known, low=0, high=0)


def as_list(x: Value, given: Arguments) -> Value:
    is_named = x.form == "vector" and x.labels == "names"
    return Value(form="record", item=scalar("", **x.of_elements)) if is_named else x if x.form in LISTS else UNKNOWN


def averages(x: Value, given: Arguments) -> Value:
    return rows_of(x, given)._replace(dtype="double")


def rows_of(x: Value, given: Arguments) -> Value:
    """As `alike`, with another number of rows."""
    x = alike(x, given)
    if x.form in ("record", *OPAQUE):
        return x
    return x.but("", shape=(None, *x.shape[1:]), form=x.form if x.shape else "vector")


def elements_of(x: Value, given: Arguments) -> Value:
    """Some of the elements or items of the first argument, with their names but not their times."""
    x = x.present
    if x.form == "table":
        raise UntranslatableError("R takes a data frame as its columns here: it reverses its columns, for example")
    if x.form not in ATOMIC:
        return Value(dtype=x.dtype, missing=x.missing) if x.form != "list" else rows_of(x, given)
    labels = "names" * (x.form == "vector" and x.labels == "names")
    return vector("", labels=labels, fresh=False, varies=x.varies, **x.of_elements)


def each(dtype: str) -> Callable[[Value, Arguments], Value]:
    """One value of this type for a scalar, and a vector for a vector."""

    def outcome(x: Value, given: Arguments) -> Value:
        form = "scalar" if x.form == "scalar" else "vector" if x.form in ("vector", "matrix") else "either"
        return Value("", form, dtype, shape=(x.size,) * (form == "vector"))

    return outcome


def series(kind: str) -> Outcome:
    """The first argument as a series of this class. An xts series is always a matrix."""

    def outcome(x: Value, given: Arguments) -> Value:
        if kind == "xts" or x.form in ("matrix", "table"):
            shape = (None, x.shape[1] if x.form == "matrix" else None)
            return matrix("", x.dtype, shape, labels=kind, missing=gaps([x]), fresh=False)
        if x.form not in ATOMIC:
            return alike(x, {"x": x})
        return vector("", x.dtype, None if "order_by" in given else x.size, labels=kind, missing=x.missing, fresh=False)

    return outcome


def retimed(x: Value, given: Arguments) -> Value:
    """A series of a known class at other times."""
    if x.labels not in TIMED or x.form == "scalar":
        raise UntranslatableError("it is translated only for a series that is known to be a zoo, an xts or a ts")
    return rows_of(x, given)._replace(missing=NA if x.labels == "xts" or "na_pad" in given else x.missing)


def with_names(x: Value, given: Arguments) -> Value:
    """The result of `names<-`, `rownames<-` or `colnames<-`."""
    x = alike(x, {"x": x})._replace(fields=None, item=x.item)
    if list(given.values())[-1].form == "null" or x.form in OPAQUE:
        return x if x.form == "table" else Value(dtype=x.dtype, missing=x.missing)
    if x.form in ("list", "record", "table"):
        return x._replace(form=x.form.replace("list", "record"), shape=x.shape * (x.form == "table"))
    return x._replace(labels=x.labels or "names") if x.form == "matrix" else x.flat._replace(labels="names")


def columns_of(x: Value, given: Arguments) -> Value:
    """A data frame, whose columns are known if each is a vector with a name."""
    columns = {name: value for name, value in given.items() if name not in ("row_names", "check_names")}
    is_known = all(name[0].isalpha() and v.form in ("scalar", "vector", "either") for name, v in columns.items())
    fields = {name: value.flat.but("", shape=(None,)).facts for name, value in columns.items() if is_known}
    return TABLE._replace(fields=fields or None)


def by_margin(x: Value, given: Arguments) -> Value:
    """The result of `apply`."""
    result, axis = given["FUN"], (given["MARGIN"].known or 0) - 1
    if result.form == "scalar" and x.form == "array" and given["MARGIN"].size == 2:
        return matrix("", **result.of_elements)
    if x.form == "matrix" and not x.labels and axis in (0, 1) and result.form == "scalar":
        return vector("", size=x.shape[axis], **result.of_elements)
    return Value(dtype=result.dtype, missing=result.missing)


def resized(table: Value) -> dict[str, Value] | None:
    """The columns of a data frame after its rows have been chosen."""
    return {name: column._replace(shape=(None,)) for name, column in table.fields.items()} if table.fields else None
