"""Building matrices, which R fills by columns."""

import math
import re

from pyuima.port.calls.building import spread
from pyuima.port.facts import mingled
from pyuima.port.kinds import ATOMIC, NA, NOT_NUMBERS, TIMED, UntranslatableError
from pyuima.port.matching import RULES, Given, Translated, evaluated, rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import FALSE, NULL, ONE, Value, commas, gaps, keywords, matrix, scalar
from pyuima.rlang.tree import Call, Name, Node, call, callee, operands

NOTHING = scalar("np.nan", "na", missing=NA)
#: A Python list of constants.
LITERAL = re.compile(r"""\[(?:(?:'[^'\\]*'|\(?-?\(?[\d.]+\)?\)?)(?:, |\]$))+""")
ITEM = re.compile(r"""'[^'\\]*'|[^\[\], ']+""")


@rule("matrix")
def with_dimnames(
    scope: Scope,
    data: Value = NOTHING,
    nrow: Value | None = None,
    ncol: Value | None = None,
    byrow: Value = FALSE,
    dimnames: Node | None = None,
) -> Value:
    if dimnames and (callee(dimnames) != "list" or len(operands(dimnames)) != 2):
        raise UntranslatableError("dimnames is translated when it is written as list(rows, columns)")
    result = _filled(data, nrow, ncol, byrow)
    for function, names in zip(("rownames<-", "colnames<-"), operands(dimnames) if dimnames else (), strict=False):
        result = result if names == Name("NULL") else scope.value(call(function, Translated(result), names))
    return result


def _filled(data: Value, nrow: Value | None, ncol: Value | None, byrow: Value) -> Value:
    nrow, ncol = (size and size.whole for size in (nrow, ncol))
    rows, columns = nrow and nrow.known, ncol.known if ncol else None if nrow else 1
    if data.size and (rows or columns) and not (nrow and ncol):
        rows, columns = rows or math.ceil(data.size / (columns or 1)), columns or math.ceil(data.size / (rows or 1))
    filled = matrix("", shape=(rows, columns), **data.of_elements)
    if data.form == "scalar":
        shape = f"({nrow or ONE}, {ncol or ONE})"
        if data.code == "0":
            return matrix(f"np.zeros({shape})", shape=(rows, columns), low=0, high=0)
        return filled.but(f"np.full({shape}, {data})")
    if rows and columns and rows * columns == data.size and data.listed and LITERAL.fullmatch(data.code):
        items = ITEM.findall(data.code)
        lines = [items[k * columns : (k + 1) * columns] if byrow.truth else items[k::rows] for k in range(rows)]
        code = ", ".join(f"[{', '.join(line)}]" for line in lines)
        return filled.but(f"[{code}]", listed=True, words=data.words)
    options = keywords(nrow=nrow, ncol=ncol, byrow=byrow if byrow is not FALSE else None)
    return filled.but(f"matrix({data.elements}{options})", words=data.words)


@rule("array")
def array(scope: Scope, data: Value = NOTHING, dim: Node | None = None) -> Value:
    if dim is None or callee(dim) != "c" or len(sizes := [scope.value(size).whole for size in operands(dim)]) < 2:
        raise UntranslatableError("array() is translated when its dimensions are written as c(rows, columns, ...)")
    if len(sizes) == 2:
        return _filled(data, sizes[0], sizes[1], FALSE)
    code, facts = f"recycled({data.numeric.double}, ({commas(sizes)}))", data.numeric.double.of_elements
    return Value(code, "array", shape=tuple(size.known for size in sizes), fresh=True, **facts)


def bound(name: str, dots: list[Given]) -> Value:
    """`cbind` and `rbind`."""
    values = [value for _, value in dots]
    known = [value.present for value in values if value.form != "null"]
    if all(value.code == "None" for value in values):
        return NULL
    if any(value.form == "object" for value in known):
        return Value(f"{name}({commas(values)})", "object")
    if tables := [value for value in known if value.form == "table"]:
        code = f"pd.concat([{commas(values)}], ignore_index=True)"
        if name == "rbind" and [value.form for value in values] == ["table", "vector"]:
            code = f"with_row({values[0]}, {values[1].flat})"
        elif name == "cbind" or len(tables) < len(known):
            raise UntranslatableError(f"{name}() of a data frame is translated only for adding rows to it")
        return tables[-1].but(code, shape=(None, None), fields=None)
    if name == "cbind" and len(values) == 1 and values[0].labels == "ts":
        return values[0]
    timed = {value.labels for value in known} & set(TIMED)
    if name == "rbind" and timed - {"ts"}:
        raise UntranslatableError("rbind() of zoo series joins by time: apply as.numeric() first")
    if not known or not all(value.form in ATOMIC for value in known):
        if any(value.form in NOT_NUMBERS for value in known):
            raise UntranslatableError(f"{name}() of lists or of '...' is not translated")
        if name == "cbind" and len(values) == 1 and known:
            raise UntranslatableError("cbind() of one value that may be a ts is not translated: use as.matrix()")
        return Value(f"{name}({spread(dots)})", missing=gaps(values))
    facts, sizes = mingled(known), {value.size for value in values}
    is_named = any(key for key, _ in dots) or any(v.labels == "names" and v.form != "scalar" for v in known)
    labels = timed.pop() if timed and name == "cbind" else "names" * is_named
    size = sizes.pop() if len(sizes) == 1 and all(value.form == "vector" for value in values) else None
    shape = (size, len(values) if all(value.form in ("scalar", "vector") for value in values) else None)
    facts["missing"] = NA if labels in TIMED else facts["missing"]
    return matrix(f"{name}({spread(dots)})", shape=shape if name == "cbind" else shape[::-1], labels=labels, **facts)


def bound_by_name(name: str, scope: Scope, node: Call) -> Value:
    """R names each row or column after its variable. That is kept where the script could look at the names."""
    dots = evaluated(scope, node.arguments)
    symbols = [argument.value.text for argument in node.arguments if isinstance(argument.value, Name)]
    if name == "cbind" and any(value.form == "table" for _, value in dots):
        return RULES["data.frame"].apply(scope, node)
    readers = {"data.frame", "as.data.frame", "colnames", "rownames"}
    is_seen = scope.program.mentioned & readers or scope.program.strings & {*symbols}
    if is_seen and len(set(symbols)) == len(dots) and all(value.form == "vector" for _, value in dots):
        dots = [(key or symbol, value) for symbol, (key, value) in zip(symbols, dots, strict=True)]
    return bound(name, dots)


rules(bound_by_name, {"cbind": "cbind", "rbind": "rbind"})
