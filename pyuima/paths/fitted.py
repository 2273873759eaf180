"""`simulate` of a fit."""

from typing import Any

from pyuima.errors import DataError
from pyuima.estimation.fit import Fit
from pyuima.estimation.fitted_values import fitted_values
from pyuima.families.family import dynamics_of, family_of
from pyuima.model.yuima import Yuima
from pyuima.observations.sampling import Sampling
from pyuima.paths.simulate import simulate
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function
from pyuima.simulation.ensemble import Ensemble


@generics.simulate.register(Fit)
@r_function(simulate)
def simulate_fit(object: Fit, nsim: int = 1, seed: int | None = None, **options: Any) -> Yuima | Ensemble:
    """Paths of the fitted model at the estimate: by default from the first observation, and at the data's times.

    It takes the arguments of `simulate` for a model. `true_parameter` overrules only the estimates that it names.
    """
    if object.data.subjects is not None:
        raise DataError("The fit is to a panel. For paths of a new subject, see predict(fit, ...).paths.")
    dynamics = dynamics_of(object, "simulate")
    values = fitted_values(object, options.pop("true_parameter", None), object.model.all_names)
    if not values.keys() >= set(object.model.names):
        values = family_of(object.model).parameters(object) | values
    defaults: dict[str, Any] = {"xinit": dynamics.first_state, "true_parameter": values}
    if nsim == 1 and not options:
        defaults["increment_L"] = dynamics.recovered_noise
    if {"method", "increment_W", "increment_L"}.isdisjoint(options):
        defaults["method"], defaults["refine"] = dynamics.scheme
    yuima = Yuima(model=object.model, sampling=Sampling((dynamics.past.clock,)))
    return simulate(yuima, nsim, seed, **(defaults | options))
