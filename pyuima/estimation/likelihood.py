"""A fit's likelihood, and what it is made of, which decides what may be done with it."""

from collections.abc import Hashable
from typing import NamedTuple

from pyuima.arrays import Array
from pyuima.estimation.contrasts.contrast import Contrast


class Terms(NamedTuple):
    """What the terms of a log-likelihood are."""

    #: As they stand in a sentence.
    description: str = "log-densities of the observations"
    #: What else must agree, beside the description, for two likelihoods to compare.
    selection: Hashable = None
    #: "euler" for Euler's scheme, "moments" for normal laws with the true means and variances, a family's own word for
    #: another approximation, or None for the model's true law.
    approximation: str | None = None
    #: Whether each observation has one term, so that the terms' scores give a sandwich covariance.
    is_one_each: bool = True
    #: Whether they knowingly take another law than the model's. Ratios of the likelihood are then not chi-squared, and
    #: the fit's covariance is a sandwich already.
    is_misspecified: bool = False

    @property
    def measure(self) -> Hashable:
        """Equal for likelihoods that compare."""
        return self.description, self.selection


EULER, EXACT_MOMENTS = Terms(approximation="euler"), Terms(approximation="moments")
#: For Lévy noise that is taken as Brownian.
AS_IF_BROWNIAN = Terms("Gaussian terms that ignore the law of the noise", approximation="euler", is_misspecified=True)


class Likelihood(NamedTuple):
    """The log-likelihood or quasi-log-likelihood of a whole model, and its value at an estimate."""

    contrast: Contrast
    value: float
    terms: Terms

    def at(self, theta: Array) -> "Likelihood":
        return self._replace(value=self.contrast.value(theta))
