"""A doubt for covariates that change between two observations, where a likelihood cannot follow them."""

from pyuima.doubts import Doubt
from pyuima.errors import DiscretisationWarning, quoted
from pyuima.estimation.fit import Fit
from pyuima.families.markov import uses_euler
from pyuima.model.covariates import changing_within
from pyuima.transitions.geometric import in_logarithms
from pyuima.transitions.linear import linear_parts


def covariate_doubts(fit: Fit) -> list[Doubt]:
    model, steps = fit.model, fit.problem.increments
    if not (model.covariates and (names := changing_within(model, steps.times, steps.steps))):
        return []
    if not uses_euler(fit) and (linear_parts(model) is not None or in_logarithms(model) is not None):
        return []
    fault = f"The covariate {quoted(names)} changes between two observations, which this likelihood does not follow."
    return [Doubt(fault, DiscretisationWarning, "Give its mean over each step, at the time at which the step begins.")]
