"""Matrix algebra and dimensions. A product in R is always a matrix."""

from pyuima.port.calls.results import TRUTH, doubles
from pyuima.port.kinds import OPAQUE, UntranslatableError
from pyuima.port.matching import rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import FALSE, Value, counted, gaps, keywords, matrix, scalar, vector
from pyuima.rlang.tree import Name, Node, callee, operands


def has_columns(x: Value) -> bool:
    return x.form in ("matrix", "table") or x.is_column or x.labels == "xts"


def extent(entry: tuple[int, bool], x: Value) -> Value:
    axis, takes_vectors = entry
    if x.form == "unknown" and not takes_vectors:
        return counted(f"dim({x})[{axis}]")
    if not (takes_vectors or has_columns(x)):
        raise UntranslatableError("the rows or columns of what may not be a matrix are counted: use NROW() or NCOL()")
    x = x if x.form in ("matrix", "table") else x.matrix
    return counted(f"{x.array}.shape[{axis}]", x.shape[axis])


rules(extent, {"nrow": (0, False), "NROW": (0, True), "ncol": (1, False), "NCOL": (1, True)})


@rule("dim")
def dimensions(x: Value) -> Value:
    if x.form == "object":
        return counted(f"dim({x})", least=1)
    if x.form == "array" or has_columns(x):
        x = x.matrix if x.form == "vector" else x.array
        return vector(f"np.array({x}.shape)", "integer", len(x.shape), low=min(size or 0 for size in x.shape))
    if x.form != "unknown":
        raise UntranslatableError("dim() is translated only for a matrix or a data frame")
    return vector(f"np.array(dim({x}))", "integer", low=0)


@rule("is.null")
def is_null(scope: Scope, x: Node) -> Value:
    if callee(x) in ("dim", "nrow", "ncol") and len(operands(x)) == 1:
        value = scope.value(operands(x)[0])
        return FALSE if has_columns(value) else TRUTH.but(f"not is_matrix({value})")
    return TRUTH.but(f"{scope.value(x)} is None")


@rule("missing")
def is_omitted(scope: Scope, x: Node) -> Value:
    if not (scope.definition and isinstance(x, Name)) or scope.definition.parameters.get(x.text, x) is not None:
        raise UntranslatableError("missing() is translated only for a parameter without a default")
    return is_null(scope, x)


def margin(entry: tuple[int, str], x: Value, na_rm: Value = FALSE) -> Value:
    """`rowSums` and its kin."""
    along, name = entry
    if x.form == "table" or x.labels == "names" or (x.labels and x.form == "matrix" and along == 2):
        code = f"{x}.{name}(axis={2 - along}, skipna={na_rm.truth})"
        return vector(code, "number", x.shape[along - 1], labels="names", missing=x.missing)
    if x.form in OPAQUE:
        return Value(f"apply({x}, {along}, np.{'nan' * na_rm.truth}{name})", missing=x.missing)
    x = x.matrix.numeric
    code = f"np.{'nan' * na_rm.truth}{name}({x}, axis={2 - along})"
    return vector(code, "number" if x.dtype == "integer" else x.dtype, x.shape[along - 1], missing=x.missing)


rules(margin, {"rowSums": (1, "sum"), "colSums": (2, "sum"), "rowMeans": (1, "mean"), "colMeans": (2, "mean")})


@rule("%*%")
def product(x: Value, y: Value) -> Value:
    x, y = x.numeric.bare, y.numeric.bare
    x, dtype = x if y.dtype == "double" else x.double, "complex" if "complex" in (x.dtype, y.dtype) else "double"
    if x.form == y.form == "vector" and (x.size == y.size or 1 not in (x.size, y.size)):
        return scalar(f"{x} @ {y}", dtype, missing=gaps([x, y]))
    code = f"{x} @ {y}" if x.form == y.form == "matrix" else f"matrix_product({x}, {y})"
    shape = (x.shape[0] if x.form == "matrix" else None, y.shape[1] if y.form == "matrix" else None)
    return matrix(code, dtype, shape, missing=gaps([x, y]))


@rule("solve")
def solve(a: Value, b: Value | None = None) -> Value:
    a = a.matrix.numeric
    if b is None:
        inverse = f"np.linalg.inv({a})"
        return doubles(a, {"a": a}).but(f"labelled_like({a}.T, {inverse})" if a.labels else inverse)
    b = b.numeric.bare if b.form in ("matrix", *OPAQUE) else b.numeric.flat
    return doubles(b, {"a": a, "b": b}).but(f"np.linalg.solve({a}, {b})")


@rule("diag")
def diagonal(x: Value, nrow: Value | None = None) -> Value:
    if x.form == "scalar" and not nrow:
        return matrix(f"np.eye({x.whole})", shape=(x.known,) * 2)
    code = f"diag({x.array if x.form == 'matrix' else x.bare}{keywords(nrow=nrow)})"
    if nrow or (x.form == "vector" and (x.size or 0) > 1):
        return matrix(code, x.dtype, (nrow.known if nrow else x.size,) * 2, missing=x.missing)
    if x.form == "matrix":
        return x.but(code, form="vector", shape=(None,), labels="names" * bool(x.labels), fresh=False)
    return Value(code, missing=x.missing)


@rule("t")
def transposed(x: Value) -> Value:
    if x.form in OPAQUE:
        return Value(f"cbind({x}).T", dtype=x.dtype, missing=x.missing)
    return x.matrix.but(f"{x.matrix}.T", shape=x.matrix.shape[::-1])
