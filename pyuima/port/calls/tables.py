"""Data frames and files."""

from pyuima.port.calls.building import spread
from pyuima.port.calls.indexing import ALL, item, selected
from pyuima.port.calls.linear import as_matrix
from pyuima.port.matching import Given, Translated, evaluated, rule, rules, substituted
from pyuima.port.scope import Scope
from pyuima.port.values import (
    FALSE,
    NA,
    TRUE,
    UntranslatableError,
    Value,
    action,
    commas,
    mapping,
    scalar,
    text,
    vector,
)
from pyuima.rlang.tree import Call, Name, Node

#: The defaults of each reader: whether there is a header, the separator and the decimal mark.
READERS = {
    "read.csv": (TRUE, ",", "."),
    "read.csv2": (TRUE, ";", ","),
    "read.delim": (TRUE, "\t", "."),
    "read.table": (FALSE, "", "."),
}


def table(code: str, fields: dict[str, Value] | None = None) -> Value:
    return Value(code, "table", shape=(None, None), fields=fields, missing=NA, fresh=True)


def read(
    defaults: tuple[Value, str, str],
    file: Value,
    header: Value | None = None,
    sep: Value | None = None,
    *,
    dec: Value | None = None,
    skip: Value | None = None,
    na_strings: Value | None = None,
    stringsAsFactors: Value = FALSE,
) -> Value:
    if stringsAsFactors.truth:
        raise UntranslatableError("factors are not translated")
    separator, mark = (
        given.word if given else default for given, default in zip((sep, dec), defaults[1:], strict=True)
    )
    options = [
        f", sep={separator or chr(92) + 's+'!r}" * (separator != ","),
        f", decimal={mark!r}" * (mark != "."),
        ", header=None" * (not (header or defaults[0]).truth),
        ", comment='#'" * (defaults[0] is FALSE),
        f", skiprows={skip.whole}" if skip else "",
        f", na_values={na_strings}" if na_strings else "",
    ]
    return table(f"pd.read_csv({file}{''.join(options)}).rename(columns=make_name)")


rules(read, READERS)


@rule("write.csv")
def write(x: Value, file: Value, *, row_names: Value = TRUE) -> Value:
    if x.form != "table" or row_names.truth:
        raise UntranslatableError("write.csv() is translated for a data frame, with row.names = FALSE")
    return action(f"{x}.to_csv({file}, index=False, na_rep='NA')")


@rule("file.path")
def path(*parts: Value) -> Value:
    if any(part.form not in ("scalar", "unknown") for part in parts):
        raise UntranslatableError("file.path() is translated for one path")
    pieces = (part if part.dtype == "text" else scalar(f"str({part})") for part in parts)
    return scalar(f"'/'.join([{commas(pieces)}])", "text")


@rule("data.frame")
def data_frame(scope: Scope, node: Call) -> Value:
    arguments = [a for a in node.arguments if (a.name, a.value) != ("stringsAsFactors", Name("FALSE"))]
    columns: dict[str, Value] = {}
    for argument, (name, value) in zip(arguments, evaluated(scope, arguments), strict=True):
        name = name or (argument.value.text if isinstance(argument.value, Name) else "")
        if not name or name in (*columns, "row.names", "check.names", "stringsAsFactors") or value.form == "matrix":
            raise UntranslatableError("data.frame() is translated for vectors that each have a name")
        columns[name] = value.elements
    rows = ", index=[0]" if columns and all(column.form == "scalar" for column in columns.values()) else ""
    columns = {name: column.flat if column.form == "either" else column for name, column in columns.items()}
    sizes = {column.size for column in columns.values()} - {1}
    size = sizes.pop() if len(sizes) == 1 else None
    fields = {name: column.flat.facts._replace(shape=(size,)) for name, column in columns.items()}
    return table(f"pd.DataFrame({mapping(columns)}{rows})", fields)


@rule("as.data.frame")
def as_data_frame(x: Value) -> Value:
    if x.form not in ("matrix", "table") and x.labels != "ts":
        raise UntranslatableError("as.data.frame() is translated only for a matrix")
    return table(f"pd.DataFrame({x}).reset_index(drop=True).rename(columns=make_name)")


@rule("with")
def within(scope: Scope, data: Value, expr: Node) -> Value:
    if data.form not in ("table", "record"):
        raise UntranslatableError("with() is translated only for a data frame or a list")
    if not data.code.isidentifier():
        inner = within(scope, data._replace(code="item"), expr)
        return inner.but(f"(lambda item: {inner.array})({data})")

    def resolved(node: Name) -> Node:
        if node.text in (data.fields or ()):
            return Translated(item(data, text(node.text)))
        if data.fields is not None or node.text in ("TRUE", "FALSE", "NA", "NULL", "Inf", "pi"):
            return node
        if (outer := scope.lookup(node.text)) and outer.form != "function":
            raise UntranslatableError(f"'{node.text}' may be a variable or a column of the data")
        return Translated(item(data, text(node.text)))

    return scope.value(substituted(expr, resolved))


@rule("subset")
def rows_where(scope: Scope, x: Value, subset: Node) -> Value:
    return selected(x, [within(scope, x, subset), ALL])


@rule("expand.grid")
def combinations(dots: list[Given]) -> Value:
    if not dots or not all(name and value.dtype != "text" for name, value in dots):
        raise UntranslatableError("expand.grid() is translated for numbers that each have a name")
    fields = {str(name): value.flat.but("", shape=(None,)).facts for name, value in dots}
    return table(f"expand_grid({spread([(name, value.flat) for name, value in dots])})", fields)


@rule("complete.cases")
def complete_rows(x: Value) -> Value:
    rows = x if x.form == "table" else Value(f"pd.DataFrame({as_matrix(x)})")
    return vector(f"{rows}.notna().all(axis='columns').to_numpy()", "logical", low=0, high=1)
