"""A model and its parameters, from any object that holds them."""

from collections.abc import Sequence

from pyuima.arrays import Array
from pyuima.errors import FitWarning, ParameterError, of_type, quoted, warn
from pyuima.estimation.fit import Fit
from pyuima.estimation.fitted_values import fitted_values
from pyuima.inputs import ParameterValues
from pyuima.model.model import Model
from pyuima.model.parameters import by_name, parameter_vector
from pyuima.model.yuima import Yuima, as_yuima


def model_of(object: Model | Yuima | Fit) -> Model:
    of_type(object, Model | Yuima | Fit, "object", "a model, a yuima object or a fit")
    return object.model if isinstance(object, Fit) else as_yuima(object, "object").require_model()


def model_and_theta(
    object: Model | Yuima | Fit, true_parameter: ParameterValues | None, others: Sequence[str] = ()
) -> tuple[Model, Array]:
    """The values of `others` follow the model's own. For a fit, `true_parameter` overrules the estimates it names."""
    model = model_of(object)
    values = fitted_values(object, true_parameter, others) if isinstance(object, Fit) else true_parameter
    given = by_name(values, others, "true_parameter", ignore_others=True)
    if missing := [name for name in others if name not in given]:
        states = quoted(model.state_variable)
        raise ParameterError(f"true_parameter has no value for {quoted(missing)}. The model's states are {states}.")
    if isinstance(object, Fit):
        _warn_of_random_effects(object, true_parameter)
    return model, parameter_vector(model, values, "true_parameter", [*model.names, *others])


def _warn_of_random_effects(fit: Fit, true_parameter: ParameterValues | None) -> None:
    spreads = fit.problem.names(tuple(position for position in fit.problem.block("random") if fit.theta[position]))
    random = [name.removeprefix("sd.") for name in spreads]
    chosen = by_name(true_parameter, random, "true_parameter", ignore_others=True)
    if left := [name for name in random if name not in chosen]:
        warn(
            f"The subjects differ in {quoted(left)}. This result is for a subject with the central value, and not for "
            "the population. To choose a subject, give true_parameter its value from fit.subjects.",
            FitWarning,
        )
