"""The names, the equations and the printing of a model with a companion matrix."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy

from pyuima.codegen.formula import symbol
from pyuima.display.latex import formula_latex
from pyuima.errors import ModelError, quoted
from pyuima.model.coefficients import CoefficientReader
from pyuima.model.measure import GivenMeasure, Measure, read_measure
from pyuima.model.model import Model
from pyuima.model.views import noise_text
from pyuima.rlang.arguments import as_count

#: Beyond this order, the coefficients of a polynomial no longer fix its roots in floating point.
HIGHEST_ORDER = 12


@dataclass(frozen=True, repr=False, eq=False)
class CompanionModel(Model):
    """The state's last `order` entries follow a companion matrix. Parameter vectors end with the law's parameters."""

    @property
    def own_names(self) -> tuple[str, ...]:
        """The parameters that the first stage of a fit estimates, in the order of its estimates."""
        raise NotImplementedError

    @property
    def jump_steps(self) -> int:
        """Over how many recovered increments a jump between two observations is spread."""
        return 1

    def equation_lines(self) -> list[str]:
        raise NotImplementedError

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*self.own_names, *self.names_in("measure"))

    def __repr__(self) -> str:
        count = f"Parametric model with {len(self.all_names)} parameters"
        return "\n".join([self.kind.heading(self), *self.equation_lines(), *noise_text(self), count])


def checked_order(order: int, argument: str, least: int) -> int:
    if (count := as_count(order, argument, least)) > HIGHEST_ORDER:
        raise ModelError(f"{argument} is at most {HIGHEST_ORDER}, not {count}.")
    return count


def checked_name(name: object, argument: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[^\W\d_][\w.]*", name):
        raise ModelError(f"{argument} must be a name such as 'a' or 'mu', not {name!r}.")
    return name


def require_distinct(*names: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ModelError(f"{quoted(repeated)} would name two things in this model. Rename one of them.")


def scalar_noise(given: GivenMeasure | None, measure_type: str | None) -> tuple[Measure, tuple[str, ...]]:
    """The noise, and the names of its parameters."""
    reader = CoefficientReader({})
    noise = read_measure(reader, given, measure_type, 1)
    if noise.df.dimension > 1:
        raise ModelError(f"The noise must have one dimension, and {noise.df} has {noise.df.dimension}.")
    return noise, tuple(dict.fromkeys(reader.order["measure"]))


def column(names: Sequence[str], length: int = 0) -> sympy.ImmutableMatrix:
    """The symbols, followed by zeros up to `length`."""
    return sympy.ImmutableMatrix([*map(symbol, names), *[0] * (length - len(names))])


def symbolic_companion(names: Sequence[str]) -> sympy.ImmutableMatrix:
    return sympy.ImmutableMatrix(sympy.eye(len(names))[1:, :].col_join(-column(names).T))


def last_unit(order: int) -> sympy.ImmutableMatrix:
    return sympy.ImmutableMatrix(sympy.eye(order)[:, -1])


def definitions_latex(**matrices: sympy.ImmutableMatrix) -> str:
    return r", \quad ".join(f"{name} = {formula_latex(matrix)}" for name, matrix in matrices.items()).replace(
        "=", "&=", 1
    )
