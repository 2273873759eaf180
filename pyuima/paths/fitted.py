"""`simulate` of a fit."""

from typing import Any

from pyuima.estimation.fit import Fit
from pyuima.families.fractional.dynamics import dynamics_of
from pyuima.model.yuima import Yuima
from pyuima.observations.sampling import Sampling, setSampling
from pyuima.paths.simulate import simulate_model
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function


@generics.simulate.register(Fit)
@r_function(simulate_model, setSampling)
def simulate(object: Fit, nsim: int = 1, seed: int | None = None, **options: Any) -> Any:
    """Paths of the fitted model at the estimate: by default from the first observation, and at the data's times.

    It takes the arguments of `simulate` for a model.
    """
    past, dynamics = object.problem.increments.observations, dynamics_of(object)
    defaults = {"xinit": past.values[0], "true_parameter": dict(zip(object.model.names, object.theta, strict=True))}
    if {"method", "increment_W", "increment_L"}.isdisjoint(options):
        defaults |= {"method": dynamics.scheme, "refine": int(dynamics.substeps(dynamics.data_step))}
    yuima = Yuima(model=object.model, sampling=Sampling((past.clock,)))
    return simulate_model(yuima, nsim, seed, **(defaults | options))
