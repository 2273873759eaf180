"""Python source from graphs. Users' names and text never enter it: variables are renamed and numbers reprinted."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.graph import Term, as_term, walk
from pyuima.codegen.primitives import COMPILABLE, PRIMITIVES

_OPERATORS = {"add": "{} + {}", "multiply": "{} * {}", "reciprocal": "1.0 / {}"}


def statements(assignments: Sequence[tuple[str, Any]], names: Mapping[Any, str]) -> list[str]:
    """Unindented lines that compute formulas, sharing their common parts. They serve numbers and arrays alike.

    Each assignment is a line with a `{}` for each of its formulas, such as `("x[i] = {}", formula)` or
    `("total += {} @ {}", (left, right))`. A formula is a sympy expression or a term, and `names` gives the code for
    each of its symbols, or for any term that is already computed. A line runs as soon as its formulas are ready, so
    it must not assign to one of `names`. Temporaries are called `_0`, `_1`, ...
    """
    code = {as_term(formula): name for formula, name in names.items()}
    given = set(code)
    lines = [(line, _terms(formulas)) for line, formulas in assignments]
    roots = [term for _, terms in lines for term in terms]
    uses = Counter(roots)
    uses.update(operand for term in walk(roots, stop=given.__contains__) for operand in term.operands)
    # A temporary's name is reused once it is dead, so that NumPy frees its array.
    spare: list[str] = []
    text: list[str] = []

    def consume(terms: Sequence[Term]) -> list[str]:
        for term in terms:
            uses[term] -= 1
            if not uses[term] and term.operands and term not in given:
                spare.append(code[term])
        return [code[term] for term in terms]

    for line, terms in lines:
        for term in walk(terms, stop=code.__contains__):
            if term.operation == "constant":
                code[term] = repr(term.label)
            elif term.operation == "variable":
                raise KeyError(f"No code is given for {term.label}")
            else:
                value = _operation(term, consume(term.operands))
                code[term] = spare.pop() if spare else f"_{len(text)}"
                text.append(f"{code[term]} = {value}")
        text.append(line.format(*consume(terms)))
    return text


def _terms(formulas: Any) -> list[Term]:
    return [as_term(formula) for formula in (formulas if isinstance(formulas, tuple | list) else [formulas])]


def _operation(term: Term, operands: list[str]) -> str:
    if term.operation in _OPERATORS:
        return _OPERATORS[term.operation].format(*operands)
    name = _user_name(term) if term.operation == "user" else term.operation
    return f"{name}({', '.join(operands)})"


def _user_name(term: Term) -> str:
    return f"user_{id(term.label.function)}"


def compilable(formulas: Iterable[Any]) -> bool:
    """Whether numba can compile these formulas: not if they call an opaque Python function or a Bessel function."""
    plain = {"constant", "variable", "total", *_OPERATORS, *COMPILABLE}
    return all(term.operation in plain for term in walk(map(as_term, formulas)))


def define(source: str, formulas: Iterable[Any] = ()) -> Callable[..., Any]:
    """The one function that `source` defines. It sees `np`, the primitives, and the user functions in `formulas`."""
    terms = walk(map(as_term, formulas)) if "user_" in source else ()
    users = {_user_name(term): term.label.evaluate for term in terms if term.operation == "user"}
    defined: dict[str, Any] = {}
    scope = {"__name__": __name__, "np": np, "inf": np.inf, "nan": np.nan, **PRIMITIVES, **users}
    exec(compile(source, "<generated>", "exec"), scope, defined)
    (function,) = defined.values()
    function.source = source
    return function


def function_source(header: str, body: Iterable[str]) -> str:
    return "\n    ".join([f"def {header}:", *body]) + "\n"


def unpacking(groups: Sequence[Sequence[Any]]) -> tuple[list[str], list[str], dict[Any, str]]:
    """For a function with one sequence argument for each group of symbols: arguments, unpacking lines and names."""
    arguments = [f"group{g}" for g in range(len(groups))]
    lines = [f"[{', '.join(f'g{g}_{i}' for i in range(len(group)))}] = group{g}" for g, group in enumerate(groups)]
    return arguments, lines, {symbol: f"g{g}_{i}" for g, group in enumerate(groups) for i, symbol in enumerate(group)}


def numpy_function(groups: Sequence[Sequence[Any]], formulas: Sequence[Any]) -> Callable[..., list[Any]]:
    """A function from a sequence of values for each group of symbols to the list of the formulas' values.

    The values must be NumPy numbers or arrays, for IEEE arithmetic. A formula that depends on no array stays a number.
    """
    arguments, lines, names = unpacking(groups)
    lines += statements([(f"out{i} = {{}}", formula) for i, formula in enumerate(formulas)], names)
    lines.append(f"return [{', '.join(f'out{i}' for i in range(len(formulas)))}]")
    return define(function_source(f"evaluate({', '.join(arguments)})", lines), formulas)


@functools.lru_cache(maxsize=256)
def _common_shape(shapes: frozenset[tuple[int, ...]]) -> tuple[int, ...]:
    return np.broadcast_shapes(*shapes)


def array_function(groups: Sequence[Sequence[Any]], formulas: Sequence[Any]) -> Callable[..., Array]:
    """`numpy_function` for any numbers, with one value of each formula at each point, as an array (formula, *points).

    A value that is undefined is NaN, without a warning.
    """
    evaluate = numpy_function(groups, formulas)

    @functools.wraps(evaluate)
    @np.errstate(all="ignore")
    def stacked(*values: Iterable[Any]) -> Array:
        arrays = [[np.asarray(value, dtype=float) for value in group] for group in values]
        result = np.empty((len(formulas), *_common_shape(frozenset(a.shape for group in arrays for a in group))))
        for row, value in enumerate(evaluate(*arrays)):
            result[row] = value
        return result

    return stacked
