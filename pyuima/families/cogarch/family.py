"""The family of COGARCH models."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar, cast

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.errors import InputError, choose
from pyuima.estimation.fit import Fit
from pyuima.estimation.likelihood import Terms
from pyuima.estimation.problem import Problem
from pyuima.families.cogarch.coefficients import Layout
from pyuima.families.cogarch.dynamics import CogarchDynamics
from pyuima.families.cogarch.fit import CogarchFit, noise_of
from pyuima.families.cogarch.likelihood import PseudoLikelihood
from pyuima.families.cogarch.model import Cogarch, CogarchInfo, checked_orders, setCogarch
from pyuima.families.cogarch.schemes import SCHEMES
from pyuima.families.cogarch.space import CogarchSpace, require_prices
from pyuima.families.cogarch.step_bias import step_bias
from pyuima.families.companion.family import CompanionFamily
from pyuima.families.companion.search import SAMPLE_ROWS, highest_estimate, with_sandwich
from pyuima.model.model import Model
from pyuima.model.named import NamedModel
from pyuima.model.yuima import Yuima
from pyuima.observations.data import Data
from pyuima.observations.observations import Observations
from pyuima.observations.path import ObservedPath
from pyuima.rlang.calls import RecordedCall
from pyuima.simulation.ensemble import Ensemble
from pyuima.simulation.request import Request, simulate_steps

TITLE = "Pseudo-maximum likelihood estimation of a COGARCH model"


@functools.lru_cache(maxsize=16)
def named_cogarch(p: int = 1, q: int = 1) -> NamedModel:
    info = CogarchInfo(*checked_orders(p, q))
    space = CogarchSpace.of(info, info.names)
    # A volatility of 20% a year, whose shocks fade in some months of trading days.
    example = dict(zip(space.names, space.candidates(1 / 252, 0.04)[4 if q == 1 else 13].tolist(), strict=True))
    return NamedModel(
        f"COGARCH({p}, {q}) (log price)",
        "",
        "",
        {name: float(f"{value:.3g}") for name, value in example.items()} | {"alpha": 20.0},
        (4.6, 0.04, 0.04 / example[info.polynomial[0]], *[0.0] * (q - 1)),
        {},
        is_log_price=True,
        takes_percent=True,
        make=functools.cache(lambda: setCogarch(p, q)),
        with_arguments=named_cogarch,
    )


class CogarchFamily(CompanionFamily):
    members, estimators = "COGARCH models", "qmle and gmm"
    named_models: ClassVar = {"cogarch": named_cogarch()}
    #: They are the true densities of the chain that the filter follows, so they rank beside those of other models.
    terms = Terms(is_misspecified=True)

    def includes(self, model: Model) -> bool:
        return isinstance(model, Cogarch)

    def heading(self, model: Model) -> str:
        return "COGARCH({0.p}, {0.q}) process".format(cast(Cogarch, model).info)

    def observations(self, model: Model, data: Data) -> ObservedPath:
        require_prices(path := super().observations(model, data))
        return path

    def parameter_space(self, model: Model, observations: Observations | None) -> CogarchSpace:
        assert isinstance(model, Cogarch)
        return CogarchSpace.of(model.info, model.own_names)

    def contrast(self, problem: Problem) -> PseudoLikelihood:
        return PseudoLikelihood(cast(CogarchSpace, problem.space).layout, len(problem.start), problem.increments)

    def first_stage(self, call: RecordedCall, problem: Problem) -> CogarchFit:
        space, contrast = cast(CogarchSpace, problem.space), self.contrast(problem)
        span, q = contrast.steps.sum(), space.layout.info.q
        candidates = space.candidates(span / problem.n, contrast.returns @ contrast.returns / span)
        ranked = candidates[np.argsort(-contrast.sample(SAMPLE_ROWS).values(candidates))]
        found = with_sandwich(problem, contrast, highest_estimate(problem, contrast, ranked, 3 * q - 2))
        found = found._replace(cautions=found.cautions + space.edge_doubts(found.theta))
        return CogarchFit.from_estimate(TITLE, call, problem, contrast, found, self.terms)

    def bias(self, fit: Fit) -> Array:
        return super().bias(fit) if fit.likelihood is None else step_bias(fit)

    def increments(self, fit: Fit) -> Array:
        kept = fit.problem.increments.kept
        return noise_of(fit).incr_L[1:][slice(None) if kept is None else kept]

    def labelled(self, fit: Fit, increments: Array) -> pd.Series:
        return pd.Series(noise_of(fit).incr_L, fit.problem.increments.observations.index, name="dL")

    def simulate(self, model: Model, request: Request) -> Yuima | Ensemble:
        assert isinstance(model, Cogarch)
        scheme = choose(SCHEMES, request.method, "method")
        if request.increment_W is not None:
            raise InputError("A COGARCH model has no Brownian noise. Give increment_L in place of increment_W.")
        coefficients, start = Layout(model.info, model.names)(request.theta[None]), request.start.copy()
        coefficients.require_positive(model.info)
        start[1] = coefficients.level[0] + coefficients.weights[0] @ start[2:]
        step = scheme(model, model.measure_type == "CP" and request.increment_L is None)
        return simulate_steps(model, step, replace(request, start=start))

    def best_scheme(self, model: Model) -> str:
        return "mixed"

    def study_scheme(self, model: Model) -> tuple[str, int]:
        return "mixed", 1

    def dynamics(self, fit: Fit, method: str) -> CogarchDynamics:
        return CogarchDynamics(fit)

    def views(self, fit: Fit) -> Mapping[str, str]:
        return {"Variance": "cogarchVariance"}
