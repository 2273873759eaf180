"""The stages that CARMA's and COGARCH's `qmle` share."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.errors import DataWarning, ModelError, choose, warn
from pyuima.estimation.bayes.stages import Stages
from pyuima.estimation.contrasts.contrast import Contrast
from pyuima.estimation.fit import Fit
from pyuima.estimation.problem import Problem
from pyuima.estimation.space.parameter_space import Box, ParameterSpace
from pyuima.families.companion.fit import NoiseFit
from pyuima.families.companion.noise_law import fitted_law
from pyuima.families.family import Family, QuasiOptions
from pyuima.families.levy.qmle import FEWEST_UNITS, RECOVERIES
from pyuima.model.kinds import Trait
from pyuima.model.model import Model
from pyuima.observations.data import Data
from pyuima.observations.observations import Observations
from pyuima.observations.path import ObservedPath
from pyuima.rlang.calls import RecordedCall

#: The spellings of `Est_Incr` in older versions of R yuima.
OLD_SPELLINGS = {"Carma.Par": "NoIncr", "Carma.Inc": "Incr", "Carma.IncPar": "IncrPar"}
#: A posterior ends this many standard errors above the estimate, unless the user gives an upper bound.
POSTERIOR_REACH = 20.0


def stages_of(recovery: str) -> tuple[bool, bool]:
    """Whether `Est_Incr` asks for the increments of the noise, and whether for their law."""
    return choose(RECOVERIES, OLD_SPELLINGS.get(str(recovery), recovery), "Est_Incr")


def first_series(data: Data) -> ObservedPath:
    return (data if len(data.names) == 1 else replace(data, blocks=(data.blocks[0].columns()[0],))).observations


class CompanionFamily(Family):
    """One series is observed. A simulated path also holds the state, which a fit leaves aside."""

    traits = frozenset({Trait.LIKELIHOOD, Trait.PANELS})

    @abstractmethod
    def contrast(self, problem: Problem) -> Contrast:
        """The log-likelihood of the first stage."""

    @abstractmethod
    def first_stage(self, call: RecordedCall, problem: Problem) -> NoiseFit:
        """The maximum of `contrast`."""

    @abstractmethod
    def increments(self, fit: Fit) -> Array:
        """Those of the noise, over the data's steps from the first on."""

    def labelled(self, fit: Fit, increments: Array) -> pd.Series:
        return pd.Series(increments, fit.problem.increments.observations.index[1 : len(increments) + 1], name="dL")

    def series_counts(self, model: Model) -> range:
        return range(1, model.equation_number + 1)

    def observations(self, model: Model, data: Data) -> ObservedPath:
        if 1 < len(data.names) < model.equation_number:
            warn(f"Only the first series, '{data.names[0]}', is fitted.", DataWarning)
        return first_series(data)

    @abstractmethod
    def parameter_space(self, model: Model, observations: Observations | None) -> ParameterSpace: ...

    def ranges(self, model: Model) -> dict[str, tuple[float, float]]:
        space = self.parameter_space(model, None)
        return super().ranges(model) | space.box.by_name(space.names)

    def quasi_likelihood(self, problem: Problem, options: QuasiOptions) -> Contrast:
        return self.contrast(problem)

    def qmle(self, call: RecordedCall, problem: Problem, options: QuasiOptions) -> Fit:
        fits_law = stages_of(options.recovery)[1]
        if problem.model.measure_type != "CP":
            options.refuse_threshold()
        elif options.threshold is not None and not fits_law:
            raise ModelError("threshold serves to fit the law of the jumps. Give Est_Incr='IncrPar' too.")
        return self.with_noise(self.first_stage(call, problem), options)

    def posterior_stages(self, call: RecordedCall, problem: Problem, options: QuasiOptions) -> Stages:
        """As a root runs off to infinity the likelihood levels out at a lower order's, so flat priors need an end."""
        fit, (lower, upper) = self.qmle(call, problem, options), problem.box
        ends = fit.theta.copy()
        ends[list(problem.free)] += POSTERIOR_REACH * np.where(fit.errors > 0, fit.errors, abs(fit.estimates) + 1e-300)
        box = Box(lower, np.where((lower >= 0) & (upper == np.inf), ends, upper))
        return Stages(replace(fit, problem=fit.problem.within(box)), [problem.free])

    def with_noise(self, fit: NoiseFit, options: QuasiOptions) -> NoiseFit:
        """The fit after the later stages that `options` ask for."""
        recovers, fits_law = stages_of(options.recovery)
        if not recovers:
            return fit
        fit = replace(fit, Incr_Lev=self.labelled(fit, increments := self.increments(fit)))
        if not fits_law:
            return fit
        law = fitted_law(fit, increments, options.aggregation, options.threshold)
        return fit.with_law(law, self.contrast)

    def parameters(self, fit: Fit) -> dict[str, float]:
        """A law that the fit left out is fitted now: to sums over units of time if there are enough, else to steps."""
        known = super().parameters(fit)
        if known.keys() >= set(fit.model.names):
            return known
        aggregation = FEWEST_UNITS / fit.nobs <= fit.problem.increments.observations.mean_step < 1
        law = fitted_law(fit, self.increments(fit), aggregation, None)
        return known | dict(zip(law.problem.space.names, law.found.theta, strict=True))
