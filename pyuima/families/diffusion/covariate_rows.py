"""A doubt for covariates that change between two observations, which Euler's likelihood does not follow."""

from pyuima.doubts import Doubt
from pyuima.errors import DiscretisationWarning, quoted
from pyuima.estimation.fit import Fit
from pyuima.families.markov import uses_euler
from pyuima.model.covariates import changing_within


def covariate_doubts(fit: Fit) -> list[Doubt]:
    model, steps = fit.model, fit.problem.increments
    if not (model.covariates and uses_euler(fit) and (names := changing_within(model, steps.times, steps.steps))):
        return []
    fault = f"The covariate {quoted(names)} changes between two observations, which this likelihood does not follow."
    return [Doubt(fault, DiscretisationWarning, "Give its mean over each step, at the time at which the step begins.")]
