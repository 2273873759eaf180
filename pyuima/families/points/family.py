"""The family of point processes."""

import math
from collections.abc import Mapping
from typing import ClassVar, cast

from pyuima.estimation.contrasts.contrast import Contrast
from pyuima.estimation.fit import Fit
from pyuima.estimation.problem import Problem
from pyuima.estimation.space.parameter_space import ParameterSpace
from pyuima.families.dynamics import Dynamics
from pyuima.families.family import DataKind, Family, QuasiOptions
from pyuima.families.points.carma import CarmaHawkes, setCarmaHawkes
from pyuima.families.points.carma_search import fit_carma, kernel_constraint, spread_kernel
from pyuima.families.points.counts import setEvents
from pyuima.families.points.define import MOST_KINDS, setHawkes
from pyuima.families.points.dynamics import CountDynamics
from pyuima.families.points.events import Events
from pyuima.families.points.fit import EVENT_TERMS, branching_estimate, fit_events
from pyuima.families.points.likelihood import EventLikelihood
from pyuima.families.points.model import PointProcess
from pyuima.families.points.simulation import simulate_events
from pyuima.families.points.space import IntensitySpace
from pyuima.model.kinds import Trait
from pyuima.model.model import Model
from pyuima.model.named import NamedModel
from pyuima.model.yuima import Yuima
from pyuima.observations.data import Data
from pyuima.observations.observations import Observations
from pyuima.rlang.calls import RecordedCall
from pyuima.simulation.ensemble import Ensemble
from pyuima.simulation.request import Request


class AnyHawkes(PointProcess):
    """A Hawkes process of one kind of event, which takes as many kinds as its data have."""


def _hawkes(kinds: int = 1) -> NamedModel:
    typical = {"n": 20.0, "c": 50 / max(kinds, 1), "a": 100.0}
    example = {name: typical[name[0]] for name in setHawkes(dimension=kinds).names}
    return NamedModel("Hawkes process", "0", "0", example, (0,) * kinds, {}, make=lambda: setHawkes(dimension=kinds))


def _any_hawkes() -> Model:
    return AnyHawkes.of(setHawkes())


def _carma_hawkes(p: int = 2, q: int = 1) -> NamedModel:
    names = setCarmaHawkes(p, q).names
    example = dict(zip(names, spread_kernel(p, q, 20, 0.5, 10, 10, 3).tolist(), strict=True))
    return NamedModel("CARMA-Hawkes process", "0", "0", example, (0,), {}, make=lambda: setCarmaHawkes(p, q))


class Points(Family):
    members = "point processes"
    traits = frozenset({Trait.LIKELIHOOD, Trait.PANELS})
    terms = true_terms = EVENT_TERMS
    reads = DataKind("Times of events", setEvents, has_values=False)
    named_models: ClassVar = {
        "hawkes": NamedModel(
            "Hawkes process",
            "0",
            "0",
            {"nu1": 20, "c11": 50, "a11": 100},
            (0,),
            {},
            make=_any_hawkes,
            with_arguments=_hawkes,
        ),
        "carma_hawkes": NamedModel(
            "CARMA-Hawkes process",
            "0",
            "0",
            {"mu0": 20, "a1": 110, "a2": 1000, "b0": 600, "b1": 33},
            (0,),
            {},
            make=lambda: setCarmaHawkes(2, 1),
            with_arguments=_carma_hawkes,
        ),
    }

    def includes(self, model: Model) -> bool:
        return isinstance(model, PointProcess)

    def heading(self, model: Model) -> str:
        if isinstance(model, CarmaHawkes):
            return f"CARMA({model.info.p},{model.info.q})-Hawkes process"
        return "Point process"

    def series_counts(self, model: Model) -> range:
        return range(1, MOST_KINDS + 1) if isinstance(model, AnyHawkes) else super().series_counts(model)

    def matched(self, model: Model, data: Data) -> tuple[Model, Data]:
        return super().matched(setHawkes(dimension=len(data.names)) if isinstance(model, AnyHawkes) else model, data)

    def derived(self, fit: Fit) -> Mapping[str, tuple[float, float]]:
        return {"branching ratio": branching_estimate(fit)}

    def views(self, fit: Fit) -> Mapping[str, str]:
        return {"Intensity": "Intensity_PPR"} if fit.data.subjects is None else {}

    def ranges(self, model: Model) -> dict[str, tuple[float, float]]:
        positive = cast(PointProcess, model).intensity.positive
        return {name: (0.0 if name in positive else -math.inf, math.inf) for name in model.names}

    def observations(self, model: Model, data: Data) -> Observations:
        return Events.of(cast(PointProcess, model), data)

    def parameter_space(self, model: Model, observations: Observations) -> ParameterSpace:
        constraints = (kernel_constraint(model),) if isinstance(model, CarmaHawkes) else ()
        return IntensitySpace.of(cast(PointProcess, model), cast(Events, observations), constraints)

    def likelihood(self, problem: Problem) -> EventLikelihood:
        return EventLikelihood(cast(PointProcess, problem.model), cast(Events, problem.observations))

    def quasi_likelihood(self, problem: Problem, options: QuasiOptions) -> Contrast:
        return self.likelihood(problem)

    def mle(self, call: RecordedCall, problem: Problem) -> Fit:
        if isinstance(problem.model, CarmaHawkes):
            return fit_carma(call, problem, self.likelihood(problem))
        return fit_events(call, problem)

    def qmle(self, call: RecordedCall, problem: Problem, options: QuasiOptions) -> Fit:
        options.refuse_threshold()
        return self.mle(call, problem)

    def simulate(self, model: Model, request: Request) -> Yuima | Ensemble:
        return simulate_events(cast(PointProcess, model), request)

    def dynamics(self, fit: Fit, method: str) -> Dynamics:
        return CountDynamics(fit)
