"""`[`, `[[`, `$` and `@`: Python's own indexing where it is proved to do the same, and otherwise `pick`."""

from math import inf

from pyuima.port.calls.results import resized
from pyuima.port.calls.slots import slot
from pyuima.port.facts import common
from pyuima.port.kinds import ATOMIC, NA, NAN, NOT_NUMBERS, OPAQUE, TIMED, UntranslatableError
from pyuima.port.matching import rule
from pyuima.port.scope import Scope
from pyuima.port.values import NULL, Value, commas, keywords, text, vector
from pyuima.rlang.tree import Call, Name, String, callee, operands

#: An index that is left empty.
ALL = Value("...", "all")


def subscripts(scope: Scope, node: Call) -> list[Value]:
    arguments = [argument for argument in node.arguments[1:] if argument.name != "drop"]
    indices = [scope.value(argument.value) if argument.value else ALL for argument in arguments]
    if not indices or any(argument.name for argument in arguments):
        raise UntranslatableError("an index with a name is not translated")
    if any(index.form in ("table", *NOT_NUMBERS) for index in indices):
        raise UntranslatableError("an index is a list or a data frame")
    if callee(node) == "[[" and indices[0].dtype == "logical":
        raise UntranslatableError("[[ is given a truth value")
    if any(index.dtype == "na" or (index.dtype == "mixed" and index.missing == NA) for index in indices):
        raise UntranslatableError("an index may hold truth values stored as numbers")
    return indices


def field_name(node: Call) -> str:
    field = operands(node)[-1]
    if not isinstance(field, Name | String):
        raise UntranslatableError("a field needs a name")
    return field.text if isinstance(field, Name) else field.value


def _may_overrun(x: Value, size: int | None, index: Value) -> bool:
    """Whether the script may well read past the end, which gives NA: `which(x > 1)[1]` does."""
    return index.high < inf and (index.high > size if size is not None else x.varies and x.form == "vector")


def _along(x: Value, axis: int, index: Value) -> tuple[str, tuple[int | None, ...]] | None:
    """One Python subscript and the shape of what it selects."""
    size, name = x.shape[axis], x.code.removesuffix(".to_numpy()")
    last = f"len({name})" if x.form == "vector" else f"{name}.shape[{axis}]"
    if index.code in (last, f"-({last})"):
        return ("-1", ()) if index.code == last else (":-1", (size and size - 1,))
    if index is ALL:
        return ":", (size,)
    if index.form not in ("scalar", "vector") or index.dtype in ("text", "date", "mixed") or index.missing == NA:
        return None
    if index.dtype == "logical":
        is_mask = index.form == "vector" and index.size in (None, size)
        return (index.bare.code, (None,)) if is_mask else None
    if index.constant == -1:
        return "1:", (size and size - 1,)
    if index.low < 1 or _may_overrun(x, size, index):
        return None
    if index.form == "scalar":
        return index.whole.plus(-1).code, ()
    if index.run and index.run[2] == 1 and size is not None and index.high <= size:
        first, stop = index.run[0].plus(-1), index.run[1].plus(-1)
        return f"{first.code if first.code != '0' else ''}:{stop}", index.shape
    return (f"{index.bare} - 1", index.shape) if index.dtype == "integer" else None


def positions(x: Value, indices: list[Value], trusting: bool = False) -> Value | None:
    """Python's subscripts for R's indices, with the shape of the selection, if they are sure to select the same.

    R drops a dimension of length 1 from a selection, which does not matter to one that is `trusting`.
    """
    if len(indices) != len(x.shape):
        return None
    parts = [part for axis, index in enumerate(indices) if (part := _along(x, axis, index))]
    shape = tuple(size for _, sizes in parts for size in sizes)
    is_block = len(shape) == 2
    if len(parts) < len(indices) or (is_block and not any(code == ":" for code, _ in parts)):
        return None
    # NumPy moves the axis of a list of positions when there are more than two.
    if len(parts) > 2 and any(sizes and code != ":" for code, sizes in parts):
        return None
    if is_block and not trusting and not all(size and size > 1 for size in shape):
        return None
    return Value(", ".join(code for code, _ in parts), shape=shape)


@rule("[")
def subset(scope: Scope, node: Call) -> Value:
    x, indices = scope.value(operands(node)[0]), subscripts(scope, node)
    drop = next((scope.value(a.value) for a in node.arguments if a.name == "drop" and a.value), None)
    return selected(x, indices, drop)


def selected(x: Value, indices: list[Value], drop: Value | None = None) -> Value:
    x = x.present
    code = f"pick({commas(value.array for value in [x, *indices])}{keywords(drop=drop)})"
    if len(indices) > 2 or x.form == "array":
        where = positions(x, indices) if x.form == "array" and not drop else None
        if not where or len(where.shape) > 2:
            return Value(code, dtype=x.dtype, missing=x.missing)
        form = ("scalar", "vector", "matrix")[len(where.shape)]
        return x.but(f"{x}[{where.code}]", form=form, shape=where.shape, fresh=False)
    if x.labels in TIMED and len(indices) == 1 and indices[0].dtype == "text":
        return x.but(code, shape=(None, *x.shape[1:]), fresh=False)
    if x.form == "table":
        return _of_table(x, indices, drop)
    if x.labels in TIMED and x.form == "vector" and len(indices) == 2 and indices[1].constant == 1:
        return x._replace(is_column=False) if indices[0] is ALL else selected(x, indices[:1])
    if x.labels == "ts" and indices[0] is not ALL:
        x = x.bare
    if x.labels in TIMED and x.form == "matrix" and (len(indices) == 1 or x.labels == "xts"):
        # These classes keep a row as a matrix, and xts a column too.
        code = f"pick({commas(value.array for value in [x, *indices, ALL][:3])}, drop=False)"
        return x.but(code, shape=(None, None), fresh=False)
    if any(index.dtype == "text" for index in indices) and x.form in ATOMIC:
        return _by_name(x, indices)
    if x.form == "matrix" and len(indices) == 1 and indices[0].form in ("scalar", "vector"):
        x = x.flat
    where = None if drop or x.form not in ("vector", "matrix") else positions(x, indices)
    if where:
        is_row = len(indices) == 2 and indices[0].form == "scalar" and where.shape
        source = f"{x}.iloc" if x.labels else f"{x.array if where.shape or x.dtype != 'text' else x}"
        form = ("scalar", "vector", "matrix")[len(where.shape)]
        varies = any(index.dtype == "logical" or index.varies for index in indices)
        labels = "names" if x.labels and is_row else x.labels
        return x.but(f"{source}[{where.code}]", form=form, shape=where.shape, labels=labels, fresh=False, varies=varies)
    return _picked(x, indices, f"pick({commas(value.array for value in [x, *indices])}{keywords(drop=drop)})")


def _picked(x: Value, indices: list[Value], code: str) -> Value:
    """What is known of the result of `pick`."""
    index = indices[0]
    if x.form in ("list", "record"):
        return x.but(code, shape=(None,) if x.form == "list" else (), fields=None)
    may_be_past = len(indices) == 1 and index.high > (x.size or 0)
    missing = NA if _may_overrun(x, x.size, index) or index.missing else max(x.missing, NAN * may_be_past)
    unknown, x = Value(code, dtype=x.dtype, missing=missing), x._replace(missing=missing)
    if x.form not in ATOMIC or len(indices) == 2:
        return unknown
    if index.form in ("vector", "matrix") or index.dtype == "logical" or (index.high < 0 and x.size != 2):
        size = index.size if index.low >= 1 and index.form == "vector" else None
        return x.but(code, form="vector", shape=(size,))
    if index.form == "scalar" and index.low >= 1 and x.labels not in ("zoo", "xts"):
        dtype = {"integer": "number", "logical": "mixed"}.get(x.dtype, x.dtype)
        return x.but(code, form="scalar", shape=(), labels="", dtype=dtype)
    return unknown if x.labels else x.but(code, form="either", shape=())


def _by_name(x: Value, indices: list[Value]) -> Value:
    if not x.labels or (x.labels in TIMED and indices[0].dtype == "text") or x.form == "scalar":
        raise UntranslatableError("it indexes by name something whose names are not kept")
    if x.form == "vector" and indices[0].form in ("scalar", "vector"):
        return x.but(f"{x}[{indices[0]}]", form=indices[0].form, shape=indices[0].shape, fresh=False)
    if x.labels == "xts":
        return x.but(f"{x}[[{indices[-1]}]]", shape=(x.shape[0], 1), fresh=False)
    if indices[0] is ALL and indices[-1].form == "scalar":
        return x.but(f"{x}[{indices[-1]}]", form="vector", shape=x.shape[:1], fresh=False)
    return Value(f"pick({commas(value.array for value in [x, *indices])})", missing=x.missing)


def _of_table(x: Value, indices: list[Value], drop: Value | None) -> Value:
    if any(index.form in ("matrix", *OPAQUE) for index in indices) and len(indices) == 1:
        raise UntranslatableError("a data frame is indexed by what may be a matrix")
    rows, columns = indices if len(indices) == 2 else (ALL, indices[0])
    keeps_table = len(indices) == 1 or (drop is not None and not drop.truth)
    if columns.form == "scalar" and (columns.dtype == "text" or columns.low >= 1) and not keeps_table:
        column = item(x, columns)
        return column if rows is ALL else selected(column, [rows])
    code = f"pick({commas([x, rows.array, columns.array])}"
    if not (keeps_table or columns is ALL or ((columns.size or 0) > 1 and columns.high >= 0)):
        return Value(f"{code})", missing=NA)
    return x.but(f"{code}, drop=False)", shape=(None, None), fields=resized(x) if columns is ALL else None, fresh=True)


def item(x: Value, key: Value) -> Value:
    """`x[[key]]`."""
    if x.fields and key.known and key.known in range(1, len(x.fields) + 1):
        key = text(list(x.fields)[key.known - 1])
    known = (x.fields.get(key.word) if key.words else common(x.fields.values())) if x.fields else None
    if x.form == "table":
        column = f"{x}[{key}].to_numpy()" if key.dtype == "text" else f"pick_item({x}, {key})"
        found = known if key.words else None
        return (found or vector("", "number", missing=x.missing)).but(column, fresh=False)
    if x.form == "record" and key.dtype == "text":
        if x.partial and known is None:
            raise UntranslatableError(f"of this result, only {' and '.join(x.fields or ())} can be used")
        if x.fields is not None and known is None:
            return NULL
        return (known or x.item or Value())._replace(code=f"{x}[{key}]" if known else f"{x}.get({key})")
    if x.form == "list" and key.dtype == "text" and x.size != 0:
        raise UntranslatableError("it takes an item by name from a list whose names are not kept")
    if x.form == "list" and key.low >= 1:
        return (x.item or Value())._replace(code=f"{x}[{key.whole.plus(-1)}]")
    if x.form in ATOMIC:
        return selected(x, [key]).single._replace(labels="")
    known = x.present.item if x.present.form in ("list", "record") else None
    return (known or Value())._replace(code=f"pick_item({x}, {key})")


@rule("[[")
def double_bracket(scope: Scope, node: Call) -> Value:
    x, indices = scope.value(operands(node)[0]), subscripts(scope, node)
    return item(x, indices[0].single) if len(indices) == 1 else selected(x, indices)


@rule("$")
def dollar(scope: Scope, node: Call) -> Value:
    x, name = scope.value(operands(node)[0]).present, field_name(node)
    if x.form == "object":
        return slot(scope, x, name)
    if x.form in ATOMIC and x.size is not None and not x.labels:
        raise UntranslatableError("$ is applied to something that is not a list")
    if x.form == "matrix" and x.labels:
        return _by_name(x, [ALL, text(name)])
    # R completes a name that is the start of just one field.
    completions = [field for field in x.fields or () if field.startswith(name)]
    key = text(completions[0] if len(completions) == 1 else name)
    if x.form in (*ATOMIC, *OPAQUE) or (x.form == "record" and x.fields is None):
        return ((x.form == "record" and x.item) or Value())._replace(code=f"field({x}, {key})")
    return item(x, key)


@rule("@")
def at(scope: Scope, node: Call) -> Value:
    return slot(scope, scope.value(operands(node)[0]), field_name(node))
