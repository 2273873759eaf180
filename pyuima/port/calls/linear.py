"""Matrix algebra. A product in R is always a matrix."""

from math import inf

from pyuima.port.calls.loops import called
from pyuima.port.facts import mingled
from pyuima.port.matching import rule, rules
from pyuima.port.scope import Scope
from pyuima.port.values import (
    NAN,
    OPAQUE,
    TIMED,
    UntranslatableError,
    Value,
    counted,
    gaps,
    matrix,
    partly,
    scalar,
    vector,
)
from pyuima.rlang.tree import Node, String

NORMS = {"O": "1", "1": "1", "I": "np.inf", "F": "'fro'", "2": "2"}


@rule("as.matrix")
def as_matrix(x: Value) -> Value:
    if x.form == "table" or (x.form == "matrix" and x.labels not in TIMED):
        return x.array._replace(form="matrix", labels="names" if x.form == "table" else x.labels, fields=None)
    if x.form == "matrix":
        return x.bare
    if x.form in OPAQUE:
        return matrix(f"cbind({x.bare})", x.dtype, missing=x.missing)
    return x.flat.but(f"{x.flat}[:, None]", form="matrix", shape=(x.size, 1))


@rule("t")
def transposed(x: Value) -> Value:
    if x.form in OPAQUE:
        return Value(f"cbind({x}).T", dtype=x.dtype, missing=x.missing)
    x = as_matrix(x)
    return x.but(f"{x}.T", shape=x.shape[::-1])


@rule("%*%")
def product(x: Value, y: Value) -> Value:
    x, y = (
        value.numeric.bare if value.form in ("matrix", "table", *OPAQUE) else value.numeric.flat for value in (x, y)
    )
    x = x if "double" in (x.dtype, y.dtype) else x.double
    dtype = "complex" if "complex" in (x.dtype, y.dtype) else "double"
    if x.form == y.form == "vector" and (x.size == y.size or 1 not in (x.size, y.size)):
        return scalar(f"{x} @ {y}", dtype, missing=gaps([x, y]))
    if "unknown" in (x.form, y.form) or x.form == y.form == "vector":
        return matrix(f"matrix_product({x}, {y})", dtype, missing=gaps([x, y]))
    # A vector is a row or a column, whichever fits; beside a single row or column, that gives an outer product.
    if x.form == "vector":
        x = as_matrix(x) if y.shape[0] == 1 else transposed(x)
    if y.form == "vector":
        y = transposed(y) if x.shape[1] == 1 else as_matrix(y)
    return matrix(f"{x} @ {y}", dtype, (x.shape[0], y.shape[1]), missing=gaps([x, y]))


@rule("crossprod")
def crossprod(x: Value, y: Value | None = None) -> Value:
    return product(transposed(x), as_matrix(y or x))


@rule("tcrossprod")
def tcrossprod(x: Value, y: Value | None = None) -> Value:
    return product(as_matrix(x), transposed(y or x))


@rule("norm")
def norm(x: Value, type_: Value | None = None) -> Value:
    if (kind := type_.word.upper() if type_ else "O") not in NORMS:
        raise UntranslatableError(f"the norm '{kind}' is not translated")
    return scalar(f"np.linalg.norm({as_matrix(x).numeric}, {NORMS[kind]})", low=0, missing=gaps([x]))


@rule("toeplitz")
def toeplitz(x: Value) -> Value:
    return matrix(f"linalg.toeplitz({x.flat})", shape=(x.size, x.size), **x.of_elements)


@rule("diag<-")
def with_diagonal(x: Value, value: Value) -> Value:
    x = as_matrix(x)
    return x.but(f"put({x}, {value.array}, np.eye(*{x}.shape, dtype=bool))", fresh=True, **mingled([x, value]))


@rule("outer", "%o%")
def outer(scope: Scope, X: Value, Y: Value, FUN: Node | None = None) -> Value:
    if "matrix" in (X.form, Y.form):
        raise UntranslatableError("outer() of a matrix is not translated")
    x, y = X.flat, Y.flat
    if FUN is None or (isinstance(FUN, String) and FUN.value in "+-*"):
        name = {"+": "add", "-": "subtract"}.get(FUN.value if FUN else "*", "multiply")
        return matrix(f"np.{name}.outer({x.numeric.double}, {y.numeric})", shape=(x.size, y.size), missing=gaps([x, y]))
    size = x.size and y.size and x.size * y.size
    grid = [x.but(f"np.tile({x}, len({y}))", shape=(size,)), y.but(f"np.repeat({y}, len({x}))", shape=(size,))]
    values = called(scope, FUN, [(None, value) for value in grid])
    return matrix(f"matrix({values.elements}, len({x}))", values.dtype, (x.size, y.size), missing=gaps([values]))


@rule("diag")
def diagonal(x: Value, nrow: Value | None = None) -> Value:
    if x.form == "scalar":
        order = (nrow or x).whole
        return matrix(f"{x.numeric} * np.eye({order})" if nrow else f"np.eye({order})", shape=(order.known,) * 2)
    if x.form == "matrix" and not nrow:
        size = None if None in x.shape else min(size or 0 for size in x.shape)
        values = vector(f"np.diag({x})", x.dtype, size, fresh=False, borrowed=x.borrowed, missing=x.missing)
        return values.but(f"diag({x})", labels="names") if x.labels else values
    if x.form == "vector" and (x.size or 0) > 1 and x.dtype != "text" and (not nrow or nrow.known == x.size):
        return matrix(f"np.diag({x.bare})", x.dtype, x.shape * 2)
    if nrow or x.dtype == "text":
        raise UntranslatableError("diag() of these arguments is not translated")
    return Value(f"diag({x.bare})", missing=x.missing)


@rule("solve")
def solve(a: Value, b: Value | None = None) -> Value:
    a = as_matrix(a).numeric.bare
    if b is None:
        return matrix(f"np.linalg.inv({a})", shape=a.shape, missing=a.missing)
    b = b.numeric.bare if b.form in ("matrix", *OPAQUE) else b.numeric.flat
    return b.but(f"np.linalg.solve({a}, {b})", dtype="double", low=-inf, high=inf, fresh=True)


@rule("chol")
def cholesky(x: Value) -> Value:
    x = as_matrix(x).numeric.bare
    return matrix(f"np.linalg.cholesky({x}, upper=True)", shape=x.shape)


def has_columns(x: Value) -> bool:
    return x.form in ("matrix", "table") or x.is_column or x.labels == "xts"


def extent(entry: tuple[int, bool], x: Value) -> Value:
    axis, takes_vectors = entry
    if x.form == "unknown" and not takes_vectors:
        return counted(f"dim({x})[{axis}]")
    if not (takes_vectors or has_columns(x)):
        raise UntranslatableError("the rows or columns of what may not be a matrix are counted: use NROW() or NCOL()")
    x = x if x.form in ("matrix", "table") else as_matrix(x)
    return counted(f"{x.array}.shape[{axis}]", x.shape[axis])


rules(extent, {"nrow": (0, False), "NROW": (0, True), "ncol": (1, False), "NCOL": (1, True)})


@rule("dim")
def dimensions(x: Value) -> Value:
    if x.form == "object":
        return counted(f"len(get_zoo_data({x}))", least=1)
    if x.form == "array":
        return vector(f"np.array({x}.shape)", "integer", len(x.shape), low=0)
    if has_columns(x):
        x = x if x.form != "vector" else as_matrix(x)
        return vector(f"np.array({x.array}.shape)", "integer", 2, low=min(size or 0 for size in x.shape))
    if x.form != "unknown":
        raise UntranslatableError("dim() is translated only for a matrix or a data frame")
    return vector(f"np.array(dim({x}))", "integer", low=0)


@rule("eigen")
def eigen(x: Value, *, only_values: Value | None = None) -> Value:
    """The vectors are left out, since their signs are not determined."""
    x = as_matrix(x).numeric.bare
    return partly(f"dict(values=eigenvalues({x}))", values=vector("", "number", x.shape[0]).facts)


@rule("scale")
def standardised(x: Value) -> Value:
    if x.labels in TIMED:
        raise UntranslatableError("scale() of a time series is not translated: apply as.numeric() first")
    x = as_matrix(x).numeric
    return x.but(f"scale({x})", dtype="double", low=-inf, high=inf, missing=x.missing or NAN, fresh=True)
