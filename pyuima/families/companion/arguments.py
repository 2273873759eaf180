"""The first arguments of the functions that take a model, a yuima object or a fit."""

from typing import TypeVar

from pyuima.arrays import Array
from pyuima.errors import DataError, ModelError
from pyuima.estimation.fit import Fit
from pyuima.estimation.fitted_values import fitted_values
from pyuima.families.companion.model import CompanionModel
from pyuima.inputs import ParameterValues, SeriesLike
from pyuima.model.model import Model
from pyuima.model.parameters import parameter_vector
from pyuima.model.yuima import Yuima, as_data
from pyuima.observations.data import Data

Wanted = TypeVar("Wanted", bound=CompanionModel)


def model_of(given: Model | Yuima | Fit, wanted: type[Wanted], verb: str) -> Wanted:
    if not isinstance(model := getattr(given, "model", given), wanted):
        found = model.kind.members if isinstance(model, Model) else f"a {type(given).__name__} without one"
        raise ModelError(f"{verb} needs a model made by set{wanted.__name__}, and does not cover {found}.")
    return model


def model_and_values(
    given: Model | Yuima | Fit, param: ParameterValues | None, wanted: type[Wanted], verb: str
) -> tuple[Wanted, Array]:
    """The values are in the order of `own_names`. A fit gives those that `param` leaves out."""
    model = model_of(given, wanted, verb)
    if isinstance(given, Fit):
        param = fitted_values(given, param, model.all_names)
    return model, parameter_vector(model, param, "param", model.own_names)


def given_data(given: Model | Yuima | Fit, data: Data | Yuima | SeriesLike | None) -> Data:
    if data is None and (data := getattr(given, "data", None)) is None:
        raise DataError("There are no data. Give data=, or a yuima object that holds some.")
    return as_data(data)
