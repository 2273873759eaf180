"""What `qgv` and `mmfrac` read from a model: the scale in its diffusion, and the rate and level in its drift."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.errors import DataError, ModelError
from pyuima.estimation.problem import Problem
from pyuima.model.model import Model


@dataclass(frozen=True)
class Formula:
    """Parameters as a function of what the moments give directly."""

    names: tuple[str, ...]
    function: Callable[..., Array]


def diffusion_shape(problem: Problem) -> tuple[tuple[str, ...], float, float]:
    """For a diffusion sigma g: the name of sigma, the root mean square of g, and mean g^4 / (mean g^2)^2."""
    name, function = _shape_function(problem.model)
    squares = function(problem.increments.states, [problem.increments.times])[0] ** 2
    if not 0 < (mean := float(squares.mean())) < math.inf:
        raise DataError("The diffusion is undefined or zero on the data, which lie outside the model's domain.")
    return name, math.sqrt(mean), float(np.mean(squares * squares)) / mean**2


@functools.lru_cache(maxsize=64)
def _shape_function(model: Model) -> tuple[tuple[str, ...], Callable[..., Array]]:
    """No name, if the diffusion is known or is not of that form. In the second case g is 1."""
    names, (diffusion,) = model.names_in("diffusion"), model.diffusion
    shape = diffusion.diff(model.symbols[0]) if len(names) == 1 else diffusion
    if names and (shape.has(*model.symbols) or sympy.expand(shape * model.symbols[0] - diffusion) != 0):
        names, shape = (), sympy.S.One
    return names, array_function([model.states, [model.time]], [shape])


@functools.lru_cache(maxsize=64)
def linear_drift(model: Model) -> tuple[Formula, float | None]:
    """The drift's parameters from the rate k and the level m of k (m - x), and m itself if the model gives it."""
    (drift,), (state,), names = model.drift, model.states, model.names_in("drift")
    unknowns = [model.symbols[model.names.index(name)] for name in names]
    rate, level, slope = sympy.Dummy(positive=True), sympy.Dummy(real=True), -drift.diff(state)
    solutions: list[dict[Any, Any]] = []
    is_linear = slope.has(*unknowns) and not (slope.has(state) or drift.has(model.time))
    is_constant = not model.diffusion.has(state, model.time) and not model.common_names
    if is_linear and is_constant and _shape_function(model)[0] == model.names_in("diffusion"):
        own_level = sympy.cancel(drift.subs(state, 0) / slope)
        equations = [slope - rate] + ([own_level - level] if own_level.free_symbols else [])
        solutions = sympy.solve(equations, unknowns, dict=True) if len(equations) == len(unknowns) else []
    if not solutions or len(solutions[-1]) < len(unknowns):
        raise ModelError(
            'mmfrac covers the fractional Ornstein-Uhlenbeck process: a drift such as "-k*x" or "k*(m-x)", and a '
            'constant diffusion such as "sigma". For the Hurst index of another model, use qgv.'
        )
    formula = Formula(names, array_function([[rate, level]], [solutions[-1][unknown] for unknown in unknowns]))
    return formula, None if own_level.free_symbols else float(own_level)
