"""The true likelihood of the response, given the regressors."""

import math

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast, subject_sums
from pyuima.estimation.increments import Increments
from pyuima.laws.student import StudentIncrement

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
