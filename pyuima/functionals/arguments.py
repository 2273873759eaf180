"""Checks of the model, the starting state and the barriers that the user gives."""

import math
import numbers

from pyuima.arrays import Array
from pyuima.errors import InputError, ModelError, ParameterError, quoted
from pyuima.estimation.fit import Fit
from pyuima.fitting.given_parameters import model_and_theta, model_of
from pyuima.inputs import Numbers, ParameterValues
from pyuima.model.kinds import Trait
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima
from pyuima.simulation.start import state_vector
from pyuima.transitions.moments.conditional import in_domain
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.steps import Steps


def steady_equation(
    object: Model | Yuima | Fit, true_parameter: ParameterValues | None, verb: str
) -> tuple[Model, Array]:
    """The model and its parameters, if it is a diffusion in one equation that does not depend on time."""
    model = model_of(object)
    model.require(Trait.DIFFUSION_GENERATOR, verb)
    if model.equation_number > 1:
        raise ModelError(f"{verb} covers one equation, and the model has {model.equation_number}. Simulate it instead.")
    if generator(model).depends_on_time:
        raise ModelError(f"{verb} needs coefficients that do not depend on time. Simulate the model instead.")
    return model_and_theta(object, true_parameter)


def start_of(model: Model, theta: Array, x0: Numbers | ParameterValues, time: float = 0.0) -> Array:
    """A number for each state, in order or by name, at which the coefficients have a value."""
    start = state_vector(model, x0, "x0")
    if len(start) != model.equation_number:
        raise ParameterError(
            f"x0 needs one number for each of {quoted(model.state_variable)}, but it has {len(start)}."
        )
    if not in_domain(model, theta[: len(model.names)], Steps.of(start, time, 1e-9))[0]:
        raise ParameterError(f"The drift or the diffusion is undefined at x0 = {start.tolist()}, for these parameters.")
    return start


def barriers(lower: float, upper: float, start: float) -> tuple[float, float]:
    for name, value in (("lower", lower), ("upper", upper)):
        if not isinstance(value, numbers.Real) or math.isnan(value):
            raise InputError(f"{name} must be a number, not {value!r}.")
    if not (lower <= start <= upper and lower < upper):
        raise InputError(f"x0 = {start:g} must lie between lower = {lower:g} and upper = {upper:g}.")
    return float(lower), float(upper)
