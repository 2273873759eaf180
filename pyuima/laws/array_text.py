"""R's vectors and matrices of formulas, as the arguments of a multivariate law write them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy

from pyuima.codegen.formula import names_in, number, symbol, to_sympy
from pyuima.errors import ExpressionError, InputError, quoted
from pyuima.laws.law import Values
from pyuima.laws.ranges import Range
from pyuima.rlang.arguments import full_name, python_name
from pyuima.rlang.parser import located_error
from pyuima.rlang.tree import Argument, Call, Name, Node, callee, operands, walk

MAX_DIMENSION = 100


def matched_arguments(function: str, arguments: Sequence[Argument], names: list[str]) -> dict[str, Node]:
    """A call's arguments by their full names, in the order written: named ones are matched first, as in R."""
    written = [python_name(argument.name) for argument in arguments if argument.name]
    named = [full_name(name, names, [], written, function) for name in written]
    unnamed = [name for name in names if name not in named]
    if len(set(named)) < len(named) or len(arguments) > len(names):
        raise InputError(f"{function} takes each of {quoted(name.rstrip('_') for name in names)} once, and no more.")
    pairs = [((named if argument.name else unnamed).pop(0), argument.value) for argument in arguments]
    return {name: value for name, value in pairs if value is not None}


def count(value: np.ndarray, most: int = MAX_DIMENSION) -> int:
    size = value.item()
    if not size.is_Integer or not 1 <= size <= most:
        raise ValueError(f"a size must be a whole number from 1 to {most}, not {size}")
    return int(size)


def combine(*parts: np.ndarray) -> np.ndarray:
    return np.concatenate([part.ravel(order="F") for part in parts])


def repeat(x: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.tile(combine(x), count(times, MAX_DIMENSION**2 // x.size))


def matrix(data: np.ndarray, nrow: Any = None, ncol: Any = None, byrow: Any = 0) -> np.ndarray:
    columns = count(ncol) if ncol is not None else 1 if nrow is None else max(data.size // count(nrow), 1)
    rows = max(data.size // columns, 1) if nrow is None else count(nrow)
    if rows * columns % data.size:
        raise ValueError(f"{data.size} entries do not fill {rows} rows and {columns} columns")
    return np.resize(combine(data), rows * columns).reshape((rows, columns), order="C" if byrow else "F")


def diagonal(x: np.ndarray, nrow: Any = None, ncol: Any = None) -> np.ndarray:
    if x.ndim == 2:
        return x.diagonal()
    if nrow is None and x.size == 1:
        x, nrow = np.array(sympy.S.One), x
    size = count(np.array(sympy.Integer(x.size)) if nrow is None else nrow)
    if ncol is not None and count(ncol) != size:
        raise ValueError("the matrix must be square")
    return np.where(np.eye(size, dtype=bool), np.resize(x, size), sympy.S.Zero)


#: R's builders of arrays, with the names of their arguments; None for those that take any number.
BUILDERS: dict[str | None, tuple[Callable[..., np.ndarray], list[str] | None]] = {
    "c": (combine, None),
    "rbind": (lambda *rows: np.vstack(rows), None),
    "cbind": (lambda *columns: np.column_stack(columns), None),
    "rep": (repeat, ["x", "times"]),
    "matrix": (matrix, ["data", "nrow", "ncol", "byrow"]),
    "diag": (diagonal, ["x", "nrow", "ncol"]),
}
#: What may be done to arrays entry by entry.
ARITHMETIC: dict[str | None, Callable[..., Any]] = {
    "(": lambda x: x,
    "+": lambda x, y=0: x + y,
    "-": lambda x, y=None: -x if y is None else x - y,
    "*": np.multiply,
    "/": np.divide,
}
FLAGS = {"T": sympy.S.One, "F": sympy.S.Zero}


class ArrayReader:
    """Turns a tree into an array of sympy expressions: one without axes for a plain formula."""

    def __init__(self, text: str, functions: Mapping[str, Values]) -> None:
        self.text, self.functions = text, functions

    def read_as(self, node: Node, shape: tuple[int, ...]) -> np.ndarray:
        """`read`, where a parameter's bare name stands for an array of `shape` with entries such as "beta[1]"."""
        if not shape or not isinstance(node, Name) or node.text in self.functions or not names_in(node):
            return self.read(node)
        places = (",".join(str(i + 1) for i in index) for index in np.ndindex(shape))
        return np.array([symbol(f"{node.text}[{place}]") for place in places]).reshape(shape)

    def is_given_array(self, node: Node) -> bool:
        return isinstance(node, Name) and np.ndim(self.functions.get(node.text, 0)) > 0

    def read(self, node: Node) -> np.ndarray:
        if isinstance(node, Name) and self.is_given_array(node):
            return np.vectorize(number, otypes=[object])(Range().checked(self.functions[node.text], node.text))
        name = callee(node)
        has_arrays = any(callee(part) in BUILDERS or self.is_given_array(part) for part in walk(node))
        if not isinstance(node, Call) or not has_arrays:
            return np.array(to_sympy(node, self.text, self.functions))
        try:
            if name in ARITHMETIC:
                return np.array(ARITHMETIC[name](*map(self.read, operands(node))))
            if name in BUILDERS:
                return self.build(str(name), node)
        except ExpressionError:
            raise
        except (TypeError, ValueError, RecursionError) as error:
            raise located_error(self.text, node.span, f"'{name}' cannot be computed here: {error}") from None
        raise located_error(self.text, node.span, f"'{name}' does not take vectors: write out each entry")

    def build(self, name: str, node: Call) -> np.ndarray:
        builder, names = BUILDERS[name]
        if names is None:
            return builder(*map(self.read, operands(node)))
        arguments: dict[str, Any] = {}
        for key, part in matched_arguments(name, node.arguments, names).items():
            if key == "byrow" and isinstance(part, Name) and part.text in FLAGS:
                arguments[key] = FLAGS[part.text]
            else:
                arguments[key] = self.read(part)
        return builder(**arguments)
