"""A law of the table written as R's call, "dnorm(z, m, s)", whose arguments are formulas in a model's parameters."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sympy

from pyuima.codegen.formula import names_in, symbol
from pyuima.codegen.source import array_function
from pyuima.errors import InputError, quoted, suggestion
from pyuima.inputs import UserFunctions
from pyuima.laws.array_text import MAX_DIMENSION, ArrayReader, matched_arguments
from pyuima.laws.law import Law
from pyuima.laws.parametric import ParametricLaw
from pyuima.laws.table import LAWS, Family
from pyuima.rlang.parser import located_error, parse_expression
from pyuima.rlang.tree import Call, Name, Node, callee


@dataclass(frozen=True)
class LawArgument:
    name: str
    #: () for a number, (d,) for a vector, (d, d) for a matrix.
    shape: tuple[int, ...]
    #: Row by row.
    entries: tuple[sympy.Expr, ...]


@dataclass(frozen=True, repr=False)
class LawCall(ParametricLaw):
    family: Family
    arguments: tuple[LawArgument, ...]
    text: str = field(compare=False)

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        bounds: dict[str, tuple[float, float]] = {}
        for argument in self.arguments:
            allowed = self.family.range(argument.name)
            for name in (entry.name for entry in argument.entries if entry.is_Symbol):
                low, high = bounds.get(name, (-math.inf, math.inf))
                bounds[name] = max(low, allowed.low), min(high, allowed.high)
        return bounds

    @property
    def broadcasts(self) -> bool:
        return self.dimension == 1 and all(argument.name != "Lambda" for argument in self.arguments)

    def law(self, values: list[Any]) -> Law:
        numbers = argument_function(self)(values)
        arguments, start = {}, 0
        for argument in self.arguments:
            entries = numbers[start : (start := start + len(argument.entries))]
            arguments[argument.name] = entries.reshape(argument.shape + entries.shape[1:])
        return self.family.law(**arguments)

    def __repr__(self) -> str:
        return self.text


@functools.lru_cache(maxsize=256)
def argument_function(call: LawCall) -> Callable[..., np.ndarray]:
    entries = [entry for argument in call.arguments for entry in argument.entries]
    return array_function([list(map(symbol, call.parameters))], entries)


def parse_law(text: str, functions: UserFunctions | None = None, dimension: int = 1) -> LawCall:
    """The law that `text` calls for. Its first argument is a placeholder, whatever its name.

    If the caller expects a `dimension` above 1, a bare name for a vector or a matrix stands for one parameter for each
    entry: "beta[1]", "Lambda[1,2]".
    """
    node = parse_expression(text)
    if not isinstance(node, Call) or not node.arguments:
        raise located_error(text, node.span, 'A law is written as a call, such as "dnorm(z, 0, 1)"')
    family = named_family(node, text)
    nodes = law_arguments(node, family, text)
    reader = ArrayReader(text, functions or {})
    spreads = dimension > 1 and ("Lambda" in nodes or "Lambda" not in family.signature.parameters)
    shapes = {name: (dimension,) * family.range(name).axes if spreads else () for name in nodes}
    arrays = {name: reader.read_as(part, shapes[name]) for name, part in nodes.items()}
    dimension = common_dimension(family, arrays, node, text)
    arguments = tuple(
        LawArgument(name, array.shape if dimension > 1 else (), tuple(array.flat)) for name, array in arrays.items()
    )
    parameters = dict.fromkeys(each for name in nodes for each in parameters_in(arrays[name], nodes[name]))
    call = LawCall(tuple(parameters), dimension, family, arguments, text.strip())
    if not call.parameters:
        call.at({})
    return call


def parameters_in(array: np.ndarray, node: Node) -> list[str]:
    """The names that an argument depends on, in the order written."""
    used = dict.fromkeys(each.name for entry in array.flat for each in entry.free_symbols)
    return list(used) if isinstance(node, Name) else [name for name in names_in(node) if name in used]


def named_family(node: Call, text: str) -> Family:
    name = callee(node) or ""
    if name[:1] not in ("d", "r") or name[1:] not in LAWS:
        choices = [("r" if name.startswith("r") else "d") + law for law in LAWS]
        message = f"Unknown law '{name}'. {suggestion(name, choices)} setLaw makes any other"
        raise located_error(text, node.function.span, message)
    return Family(name)


def law_arguments(node: Call, family: Family, text: str) -> dict[str, Node]:
    placeholder, *rest = node.arguments
    if placeholder.name not in (None, "x", "n") or not (placeholder.name or isinstance(placeholder.value, Name)):
        example = ", ".join(["z", *(name.rstrip("_") for name in family.signature.parameters)])
        message = f"The first argument of a law is a placeholder name, as z in {family.name}({example})"
        raise located_error(text, node.span, message)
    try:
        nodes = matched_arguments(family.name, rest, list(family.signature.parameters))
    except InputError as error:
        raise located_error(text, node.span, str(error)) from None
    if missing := family.missing(nodes):
        raise located_error(text, node.span, f"After its placeholder, {family.name} also needs {quoted(missing)}")
    return nodes


def common_dimension(family: Family, arrays: dict[str, np.ndarray], node: Node, text: str) -> int:
    """The dimension that the arguments' shapes agree on. A single number may stand for a vector."""
    axes = {name: family.range(name).axes for name in arrays}
    lengths = [
        len(np.atleast_1d(array)) if axes[name] == 2 else array.size for name, array in arrays.items() if axes[name]
    ]
    dimension = max(lengths, default=1)
    if dimension > MAX_DIMENSION:
        raise located_error(text, node.span, f"A law has at most {MAX_DIMENSION} dimensions, not {dimension}")
    for name, array in arrays.items():
        fits = array.shape == (dimension, dimension) if axes[name] == 2 else array.size in (1, dimension ** axes[name])
        if not fits and not array.size == dimension == 1:
            wanted = ("one number", f"a vector of length {dimension}", f"a {dimension} x {dimension} matrix")
            raise located_error(text, node.span, f"The argument '{name}' of {family.name} must be {wanted[axes[name]]}")
    if dimension > 1 and "Lambda" in family.signature.parameters and "Lambda" not in arrays:
        raise located_error(text, node.span, f"With vectors, {family.name} needs Lambda, such as diag({dimension})")
    return dimension
