"""The true likelihood of a Lévy process, dX = a dt + c dZ with constant a and c, whose steps have the law of Z's."""

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrasts.contrast import Contrast
from pyuima.estimation.contrasts.true_likelihood import MLE_TITLE, LikelihoodFit
from pyuima.estimation.fit import Fit
from pyuima.estimation.likelihood import Terms
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import estimate_at
from pyuima.families.jumps.moves import jump_sizes
from pyuima.families.levy.cusp import differentiable, fit_law, over_spikes
from pyuima.families.levy.noise import NoiseContrast, RecoveredNoise
from pyuima.model.model import Model
from pyuima.rlang.calls import RecordedCall
from pyuima.transitions.linear import varies


def is_levy_process(model: Model) -> bool:
    is_square = model.jump_factor is not None and len(model.marks) == model.equation_number
    return is_square and not any(model.diffusion) and not varies(model, model.drift, model.jump)


class ProcessLikelihood(NoiseContrast):
    def __init__(self, problem: Problem) -> None:
        super().__init__(RecoveredNoise(problem.model, problem.increments, aggregation=False), len(problem.free))

    @property
    def effort(self) -> float:
        """Climbs are rationed, as they would creep along the ridge of a model that has a place or a scale twice."""
        return 1.0

    @np.errstate(all="ignore")
    def terms(self, theta: Array) -> Array:
        first = self.noise.increments.states[:, :1]
        return super().terms(theta) - np.log(jump_sizes(self.noise.model, theta, first, 0.0, 0 * first)[1])


def process_fit(call: RecordedCall, problem: Problem, terms: Terms) -> Fit:
    likelihood = ProcessLikelihood(problem)
    optimum = fit_law(problem, likelihood, problem.free, problem.start)
    contrast: Contrast = differentiable(likelihood, optimum.theta)
    found = estimate_at(problem, contrast, optimum)
    theta, covariance = over_spikes(problem, likelihood, problem.free, found.theta, found.covariance)
    found = found._replace(theta=theta, covariance=covariance, value=likelihood.value(theta))
    return LikelihoodFit.from_estimate(MLE_TITLE, call, problem, contrast, found, terms).checked()
