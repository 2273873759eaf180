"""One step of a scheme, as formulas, with the sources of the numbers that they use."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Literal, NamedTuple

import numpy as np
import sympy
from numpy.typing import NDArray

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


#: Of a window: where each step's jumps begin in the list, each jump's path, and the sizes (jump, component).
JumpList = tuple[NDArray[np.intp], NDArray[np.intp], Array]


class Jumps(NamedTuple):
    """Jumps that follow a step one by one."""

    #: The state after one jump of the size `model.marks`.
    next_state: Sequence[Term]
    source: Callable[[Batch], Iterator[JumpList]]
    #: About the most jumps that a path expects in a step.
    busiest: Callable[[Batch], float]
    #: The symbols for any further columns of the sizes.
    extras: Sequence[sympy.Symbol] = ()


@dataclass(frozen=True, eq=False)
class Step:
    """The next state in terms of the model's states, time and parameters, `STEP`, and the symbols of `inputs`."""

    next_state: Sequence[Term]
    inputs: Sequence[Input]
    jumps: Jumps | None = None
    #: Whether the next state has the model's own law, however long the step.
    exact: bool = False
    #: Whether the noise of all the steps is drawn at once, as noise with a memory is.
    drawn_at_once: bool = False

    @property
    def formulas(self) -> list[Term]:
        return [*self.next_state, *(self.jumps.next_state if self.jumps else ())]

    @functools.cached_property
    def used(self) -> set[sympy.Symbol]:
        return {term.label for formula in self.formulas for term in formula.variables}


#: Gives the step of a model's drift and diffusion under Brownian noise, for one path as for many.
Scheme = Callable[[Model], Step]
#: Puts a family's own noise into such a step: it adds jumps, or replaces the Brownian increments.
Noise = Callable[[Model, Step], Step]


@functools.lru_cache(maxsize=64)
def model_step(model: Model, scheme: Scheme, noises: tuple[Noise, ...]) -> Step:
    return functools.reduce(lambda step, noise: noise(model, step), noises, scheme(model))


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
