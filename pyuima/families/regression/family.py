"""The family of Student-Lévy regressions."""

import math
from dataclasses import dataclass, replace
from typing import NoReturn, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.estimation.bayes.stages import Stages
from pyuima.estimation.contrasts.contrast import Contrast, subject_sums
from pyuima.estimation.contrasts.increments import Increments
from pyuima.estimation.fit import Fit
from pyuima.estimation.problem import Problem
from pyuima.estimation.space.parameter_space import ParameterSpace
from pyuima.families.dynamics import Dynamics, ObservedDynamics
from pyuima.families.family import Estimators, Family, Limits, QuasiOptions, family_of
from pyuima.families.regression.estimation import staged_estimate
from pyuima.families.regression.model import LevyRegression
from pyuima.laws.ranges import Range
from pyuima.laws.student import StudentIncrement
from pyuima.model.kinds import Trait
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, setYuima
from pyuima.observations.block import Block
from pyuima.observations.clock import read_only
from pyuima.observations.data import Data
from pyuima.observations.observations import Observations
from pyuima.rlang.calls import RecordedCall
from pyuima.rlang.random import generator
from pyuima.simulation.ensemble import Ensemble, clock_and_states
from pyuima.simulation.request import Request

#: The degrees of freedom within which the inversion holds. Above them the noise is as good as Brownian.
FEWEST_DEGREES, MOST_DEGREES = 0.2, 100.0


class RegressionLikelihood(Contrast):
    """In the slopes, the scale and the degrees of freedom. Its last series is the response."""

    is_local = True

    def __init__(self, increments: Increments) -> None:
        self.changes, self.steps, self.owners = increments.changes.T, increments.steps, increments.owners

    def noise(self, theta: Array) -> tuple[Array, StudentIncrement]:
        """The increments of L, and their law."""
        *slopes, scale, nu = theta
        residuals = self.changes[:, -1] - self.changes[:, :-1] @ slopes
        return residuals * math.sqrt(nu) / scale, StudentIncrement(nu, self.steps)

    def terms(self, theta: Array) -> Array:
        scale, nu = theta[-2:]
        if not (scale > 0 and FEWEST_DEGREES / 2 < nu < 2 * MOST_DEGREES):
            return np.full(len(self.changes), np.nan)
        increments, law = self.noise(theta)
        return law.log_density(increments) + math.log(math.sqrt(nu) / scale)

    def subject_values(self, thetas: Array, is_wanted: NDArray[np.bool_]) -> Array:
        return subject_sums(np.array([*map(self.terms, thetas)]), self.owners, len(is_wanted))


class Regression(Family):
    members, estimators = "Student-Lévy regressions", "mle and estimation_LRM"
    traits = frozenset({Trait.LIKELIHOOD, Trait.PANELS})

    def includes(self, model: Model) -> bool:
        return isinstance(model, LevyRegression)

    def heading(self, model: Model) -> str:
        return "Student-Lévy regression"

    def series_counts(self, model: Model) -> range:
        return range(model.equation_number + 1, model.equation_number + 2)

    def observations(self, model: Model, data: Data) -> Observations:
        return data.for_states(model.series_names).observations

    def parameter_space(self, model: Model, observations: Observations) -> ParameterSpace:
        """The regression's own parameters: the regressors are taken as they were observed."""
        *_, scale, nu = names = cast(LevyRegression, model).regression_names
        return ParameterSpace.unbounded(names, {}).bounded({scale: 0, nu: FEWEST_DEGREES}, {nu: MOST_DEGREES}, {})

    def likelihood(self, problem: Problem) -> Contrast:
        return RegressionLikelihood(problem.increments)

    def first_estimate(self, problem: Problem) -> Array:
        path = problem.increments.observations
        theta = staged_estimate(problem, problem.n, per_unit := max(1, round(1 / path.mean_step)))[0]
        theta[-2:] = theta[-2] / (per_unit * path.mean_step), np.clip(theta[-1], 1, 10)
        return theta.clip(*problem.box)

    def posterior_stages(self, call: RecordedCall, problem: Problem, options: QuasiOptions) -> Stages:
        return Stages(self.mle(call, problem), [problem.free])

    def default_fit(self, yuima: Yuima, limits: Limits, estimators: Estimators) -> Fit:
        return estimators["mle"](yuima, **limits)

    def simulate(self, model: Model, request: Request) -> Yuima | Ensemble:
        """The regressors as by themselves, and then the noise over the steps that are stored."""
        own, values = cast(LevyRegression, model), dict(zip(model.names, request.theta, strict=True))
        if request.increment_L is not None and not own.regressors.marks:
            raise InputError("increment_L does not apply to a regression: its noise is drawn.")
        theta = np.array([values[name] for name in own.regressors.names])
        paths = family_of(own.regressors).simulate(own.regressors, replace(request, theta=theta))
        clock, states = clock_and_states(paths)
        *slopes, scale, nu = (values[name] for name in own.regression_names)
        law = StudentIncrement(Range(0).checked(nu, "nu"), np.reshape(clock.steps, (-1, 1)))
        noise = law.draw(generator(), (len(clock) - 1, request.paths)).cumsum(axis=0)
        response = np.einsum("e,tep->tp", slopes, states) + scale / math.sqrt(nu) * np.pad(noise, ((1, 0), (0, 0)))
        ensemble = RegressionEnsemble(model, clock, np.concatenate([states, response[:, None]], axis=1), request.theta)
        return ensemble if request.paths > 1 else ensemble[0]

    def dynamics(self, fit: Fit, method: str) -> Dynamics:
        """The regressors' own model is not estimated, so nothing that follows the data can be drawn."""
        if method not in ("residuals", "plot"):
            raise self.refusal(method)
        return RegressionNoise(fit)


@dataclass(frozen=True, eq=False, repr=False)
class RegressionEnsemble(Ensemble):
    def _path(self, values: Array) -> Yuima:
        return setYuima(Data((Block(self.clock, read_only(values), tuple(self.names)),)), self.model)


class RegressionNoise(ObservedDynamics):
    """Residuals are normal scores, since the noise may have no variance to standardise by."""

    prefers_quantiles = True

    def standardised_residuals(self) -> pd.DataFrame:
        from scipy.special import ndtri

        increments, law = RegressionLikelihood(self.fit.problem.increments).noise(self.fit.theta)
        scores = -np.sign(increments) * ndtri(law.cdf(-abs(increments)).clip(min=1e-12))
        return self.by_step(scores[:, None].repeat(len(self.past.names), axis=1)).iloc[:, -1:]

    def paths(self, *arguments: object, **named: object) -> NoReturn:
        raise self.fit.model.kind.refusal("predict")

    single_steps = paths
