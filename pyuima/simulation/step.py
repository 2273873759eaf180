"""One step of a scheme, as formulas, with the sources of the numbers that they use."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Literal

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.graph import Term
from pyuima.model.model import Model
from pyuima.simulation.job import Batch

#: The length of the step.
STEP = sympy.Symbol("h")


@dataclass(frozen=True)
class Input:
    """Symbols, and a source that yields their values for each window of a batch, as (symbol, step, path).

    A "constant" has one row for all steps. Only a "noise" has a column for each path when the job is not varied.
    """

    kind: Literal["constant", "stepwise", "noise"]
    symbols: Sequence[sympy.Symbol]
    source: Callable[[Batch], Iterator[Array]]


@dataclass(frozen=True)
class Step:
    """The next state in terms of the model's states, time and parameters, `STEP`, and the symbols of `inputs`."""

    next_state: Sequence[Term]
    inputs: Sequence[Input]
    #: The state after one jump of the size `model.marks`. A step's jumps follow it one by one.
    after_jump: Sequence[Term] = ()
    #: Whether the next state has the model's own law, however long the step.
    exact: bool = False

    @cached_property
    def used(self) -> set[sympy.Symbol]:
        return {term.label for formula in (*self.next_state, *self.after_jump) for term in formula.variables}


def symbols(stem: str, count: int) -> tuple[sympy.Symbol, ...]:
    return tuple(sympy.Symbol(f"{stem}{i}") for i in range(count))


def constants(names: Sequence[sympy.Symbol], values: Callable[[Batch], Array]) -> Input:
    """An input whose `values`, (symbol, path), are the same at every step."""
    return Input("constant", names, lambda batch: repeat(np.array(values(batch)[:, None], order="C")))


def common_inputs(model: Model) -> list[Input]:
    return [
        constants(model.symbols, lambda batch: batch.theta),
        Input("stepwise", [model.time], lambda batch: (batch.times(window)[None, :-1] for window in batch.windows)),
        Input("stepwise", [STEP], lambda batch: (batch.steps(window)[None] for window in batch.windows)),
    ]
