"""A model and its parameters, from any object that holds them."""

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.estimation.fit import Fit
from pyuima.inputs import ParameterValues
from pyuima.model.model import Model
from pyuima.model.parameters import by_name, parameter_vector
from pyuima.model.yuima import Yuima


def model_and_theta(object: Model | Yuima | Fit, true_parameter: ParameterValues | None) -> tuple[Model, Array]:
    """For a fit, `true_parameter` overrules the estimates that it names."""
    if isinstance(object, Fit):
        given = by_name(true_parameter, object.problem.space.names, "true_parameter")
        object, true_parameter = object.model, {**object.fullcoef.to_dict(), **given}
    model = object.require_model() if isinstance(object, Yuima) else object
    if not isinstance(model, Model):
        raise InputError(f"object must be a model, a yuima object or a fit, but it is a {type(model).__name__}.")
    return model, parameter_vector(model, true_parameter, "true_parameter")
