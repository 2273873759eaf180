"""The one loop, generated from a step. The same source runs on numbers, on rows of paths, and compiled."""

import contextlib
import contextvars
import functools
import math
import operator
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pyuima.codegen.graph import walk
from pyuima.codegen.jit import kernel
from pyuima.codegen.primitives import PRIMITIVES
from pyuima.codegen.source import compilable, define, function_source, statements
from pyuima.model.model import Model
from pyuima.simulation.job import Batch
from pyuima.simulation.step import Input, Step, common_inputs

#: Rough costs of one operation: on a number, on a row of paths, and to compile.
NUMBER_SECONDS, ROW_SECONDS, COMPILE_SECONDS = 3e-8, 5e-7, 0.02
#: The loop's own work in a step, counted in operations.
LOOP_OPERATIONS = 6
#: How often each job will be run, if a study has said so.
EXPECTED_RUNS = contextvars.ContextVar("expected_runs", default=1)
#: The operations that NumPy and the compiled code round alike.
EXACT_OPERATIONS = {
    *("constant", "variable", "add", "multiply", "reciprocal", "sqrt", "absolute"),
    *("minimum", "maximum", "where", "less", "less_equal", "greater", "greater_equal"),
}


def loop_source(model: Model, step: Step, inputs: list[Input], varied: bool) -> str:
    """`advance(path, steps, *inputs)` fills `path`, (equation, time, path), from its first time.

    Jumps that are drawn one by one are a last input. Each state is copied forward and then moved in place: the compiler
    can then tell that the paths do not overlap, and takes several at once.
    """
    names: dict[Any, str] = {state: f"x{i}" for i, state in enumerate(model.states)}
    # Each input is read in the outermost loop in which it does not change.
    loads: dict[str, list[str]] = {"0, 0": [], "k, 0": [], "0, p": [], "k, p": []}
    for n, given in enumerate(inputs):
        place = f"{'0' if given.kind == 'constant' else 'k'}, {'p' if varied or given.kind == 'noise' else '0'}"
        for i, symbol in enumerate(given.symbols):
            if symbol in step.used:
                names[symbol] = f"v{n}_{i}"
                loads[place].append(f"v{n}_{i} = input{n}[{i}, {place}]")

    def update(formulas: Any, names: dict[Any, str]) -> list[str]:
        reads = [f"x{i} = path[{i}, k + 1, p]" for i in range(len(formulas))]
        moves = statements([(f"y{i} = {{}}", x) for i, x in enumerate(formulas)], names)
        # On rows of paths the x are views, so none is overwritten until all have been used.
        writes = [f"path[{i}, k + 1, p] = y{i}" for i in range(len(formulas))]
        return [*loads["0, p"], *loads["k, p"], *reads, *moves, *writes]

    arguments = [f"input{n}" for n in range(len(inputs))]
    loads["0, 0"].append("paths = lanes(path.shape[2])")
    copies = [f"for p in paths: path[{i}, k + 1, p] = path[{i}, k, p]" for i in range(len(model.states))]
    each_step = [*loads["k, 0"], *copies, *_block("for p in paths:", update(step.next_state, names))]
    if step.jumps:
        arguments.append("jumps")
        loads["0, 0"].append("first, owners, sizes = jumps")
        marks = {mark: f"sizes[j, {i}]" for i, mark in enumerate([*model.marks, *step.jumps.extras])}
        each_jump = ["p = owners[j]", *update(step.jumps.next_state, names | marks)]
        each_step += _block("for j in range(first[k], first[k + 1]):", each_jump)
    body = [*loads["0, 0"], *_block("for k in range(steps):", each_step)]
    return function_source(f"advance(path, steps, {', '.join(arguments)})", body)


def _block(header: str, lines: list[str]) -> list[str]:
    return [header, *(f"    {line}" for line in lines)]


def _on_numbers(name: str, function: Callable[..., float]) -> Callable[..., float]:
    def primitive(*operands: float) -> float:
        try:
            return np.float64(function(*operands))
        except (ValueError, OverflowError):
            return PRIMITIVES[name](*operands)

    return primitive


#: NumPy's functions are slow on numbers, and may round differently from the C library, which compiled code calls.
ON_FLOATS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"arc{name}": getattr(math, f"a{name}") for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    "power": math.pow,
    "expm1": math.expm1,
    "log1p": math.log1p,
    "erf": math.erf,
    "erfc": math.erfc,
    "absolute": abs,
    "mod": operator.mod,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "maximum": lambda a, b: a if a >= b or a != a else b,
    "minimum": lambda a, b: a if a <= b or a != a else b,
    "where": lambda condition, yes, no: yes if condition else no,
}
#: The same, for NumPy's numbers, which give infinity or NaN where Python's floats raise an error.
ON_NUMBERS = {name: _on_numbers(name, function) for name, function in ON_FLOATS.items()}
ON_ROWS = {"lanes": lambda count: [slice(None)]}


class Loop:
    """A model's loop under one scheme, with the sources of its arguments."""

    def __init__(self, model: Model, step: Step, varied: bool) -> None:
        formulas = step.formulas
        inputs = [*(given for given in common_inputs(model) if step.used.intersection(given.symbols)), *step.inputs]
        self.sources: list[Callable[[Batch], Iterator[Any]]] = [
            *(given.source for given in inputs),
            *([step.jumps.source] if step.jumps else []),
        ]
        self._function = define(loop_source(model, step, inputs, varied), formulas)
        self._function.__globals__["lanes"] = range
        self._kernel = kernel(self._function) if compilable(formulas) else None
        operations = [term.operation for term in walk(formulas)]
        self._operations = LOOP_OPERATIONS + len(operations)
        self._rounds_alike = EXACT_OPERATIONS.issuperset(operations)
        self._spent = 0.0

    def worth_compiling(self, numbers: float, rows: float) -> bool:
        """For a job that makes so many updates of one path's state, and of a short row of paths.

        Jobs run in plain Python until, together, they have cost as much as compiling. Where NumPy may round otherwise
        than the compiled code, earlier jobs do not count, so that a seed always gives the same ensemble.
        """
        seconds = self._operations * (numbers * NUMBER_SECONDS + rows * ROW_SECONDS)
        expected = EXPECTED_RUNS.get() * seconds
        if self._rounds_alike or not rows:
            expected += self._spent
            self._spent += seconds
        return self._kernel is not None and expected > self._operations * COMPILE_SECONDS

    def form(self, compiled: bool, paths: int) -> Callable[..., None]:
        if compiled and self._kernel:
            return self._kernel.compiled
        return self._lone_path if paths == 1 else self._with(ON_ROWS)

    def _with(self, functions: dict[str, Any]) -> Callable[..., None]:
        return types.FunctionType(self._function.__code__, self._function.__globals__ | functions)

    def _lone_path(self, *arguments: Any) -> None:
        """An array's `data` is read as Python's floats, whose arithmetic is several times as fast as NumPy's."""
        try:
            self._with(ON_FLOATS)(*(x.data if isinstance(x, np.ndarray) else x for x in arguments))
        except (ValueError, ArithmeticError):
            self._with(ON_NUMBERS)(*arguments)


@contextlib.contextmanager
def expecting(runs: int) -> Iterator[None]:
    """Tell the loops that each job will be run so many times, so that they compile at once if that will pay."""
    token = EXPECTED_RUNS.set(runs)
    try:
        yield
    finally:
        EXPECTED_RUNS.reset(token)


loop_of = functools.lru_cache(maxsize=64)(Loop)
