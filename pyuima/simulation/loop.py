"""The one loop, generated from a step. The same source runs on numbers, on rows of paths, and compiled."""

import functools
from collections.abc import Callable
from typing import Any

from pyuima.codegen.graph import as_term, walk
from pyuima.codegen.jit import kernel
from pyuima.codegen.source import compilable, define, function_source, statements
from pyuima.model.model import Model
from pyuima.simulation.job import BATCH_PATHS, Job
from pyuima.simulation.schemes import SCHEMES
from pyuima.simulation.step import common_inputs

#: Rough costs, which decide when to compile: of one operation on a number and on a row of paths, and of compiling.
NUMBER_SECONDS, ROW_SECONDS, COMPILE_SECONDS = 1e-7, 2e-6, 0.4


class Loop:
    """Fills `path`, (time, equation, path), from its first row, given a value for each of `inputs`."""

    def __init__(self, model: Model, method: str, varied: bool) -> None:
        step = SCHEMES[method](model)
        self.inputs = [*common_inputs(model), *step.inputs]
        used = {term.label for formula in step.next_state for term in formula.variables}
        names: dict[Any, str] = {state: f"x{i}" for i, state in enumerate(model.states)}
        once, each_step, each_path = [], [], [f"x{i} = path[k, {i}, p]" for i in range(len(names))]
        for n, given in enumerate(self.inputs):
            row = "0" if given.kind == "constant" else "k"
            column = "p" if varied or given.kind == "noise" else "0"
            level = each_path if column == "p" else each_step if row == "k" else once
            for i, symbol in enumerate(given.symbols):
                if symbol in used:
                    names[symbol] = f"v{n}_{i}"
                    level.append(f"v{n}_{i} = input{n}[{i}, {row}, {column}]")
        each_path += statements([(f"path[k + 1, {i}, p] = {{}}", x) for i, x in enumerate(step.next_state)], names)
        each_step += ["for p in lanes(path.shape[2]):", *_indented(each_path)]
        body = [*once, "for k in range(len(path) - 1):", *_indented(each_step)]
        header = f"advance(path, {', '.join(f'input{n}' for n in range(len(self.inputs)))})"
        self._function = define(function_source(header, body), step.next_state)
        self._function.__globals__["lanes"] = range
        self._compiled = kernel(self._function) if compilable(step.next_state) else None
        self._operations = len(list(walk(map(as_term, step.next_state))))
        self._spent = 0.0

    def form_for(self, job: Job) -> Callable[..., None]:
        """Plain Python until that would have cost as much as compiling."""
        operations = self._operations * len(job.steps)
        if job.paths == 1:
            self._spent += operations * NUMBER_SECONDS
            seconds, scope = self._spent, {}
        else:
            seconds, scope = operations * ROW_SECONDS * -(-job.paths // BATCH_PATHS), {"lanes": lambda _: [slice(None)]}
        if self._compiled and seconds > COMPILE_SECONDS:
            return self._compiled.compiled
        return type(self._function)(self._function.__code__, self._function.__globals__ | scope)


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


loop_of = functools.lru_cache(maxsize=64)(Loop)
