"""The initial state of a simulation, from what the user gives."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol
from pyuima.codegen.source import array_function
from pyuima.errors import ParameterError
from pyuima.inputs import Numbers, ParameterValues
from pyuima.model.model import Model
from pyuima.model.parameters import parameter_vector
from pyuima.rlang.finite import finite_array


def initial_state(
    model: Model, xinit: Numbers | ParameterValues | None, true_parameter: ParameterValues | None, time: float = 0.0
) -> Array:
    """`xinit` as one number for each equation; without it, the model's own initial state at this `time`."""
    count = model.equation_number
    if xinit is None:
        values = parameter_vector(model, true_parameter, "true_parameter", model.names_in("xinit"))
        xinit = _own_start(model)([time], values)
    start = state_vector(model, xinit, "xinit")
    if len(start) not in (1, count):
        raise ParameterError(f"xinit has {len(start)} values, but the model has {count} equation(s).")
    return np.resize(start, count)


def state_vector(model: Model, given: Any, argument: str) -> Array:
    """Numbers that are given in the order of the states, or by their names."""
    if hasattr(given, "keys") and set(given.keys()) == set(model.state_variable):
        given = [given[name] for name in model.state_variable]
    return finite_array(given, argument).ravel()


@functools.lru_cache(maxsize=64)
def _own_start(model: Model) -> Callable[..., Array]:
    return array_function([[model.time], [symbol(name) for name in model.names_in("xinit")]], list(model.xinit))
