"""`simulate` of a fit."""

from typing import Any

from pyuima.estimation.fit import Fit
from pyuima.families.family import dynamics_of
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

    It takes the arguments of `simulate` for a model.
    """
    dynamics = dynamics_of(object, "simulate")
    defaults: dict[str, Any] = {
        "xinit": dynamics.first_state,
        "true_parameter": dict(zip(object.problem.space.names, object.theta, strict=True)),
    }
    if {"method", "increment_W", "increment_L"}.isdisjoint(options):
        defaults["method"], defaults["refine"] = dynamics.scheme
    yuima = Yuima(model=object.model, sampling=Sampling((dynamics.past.clock,)))
    return simulate(yuima, nsim, seed, **(defaults | options))
