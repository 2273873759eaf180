"""The stationary Gaussian density of all the observations, by the exact linear filter."""

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import InputError, ParameterError
from pyuima.families.carma.space import CarmaSpace
from pyuima.families.companion.matrices import companion, stationary_covariance
from pyuima.families.hidden.linear.likelihood import KalmanContrast
from pyuima.families.hidden.linear.system import LinearSystem, Readings, Start


class CarmaLikelihood(KalmanContrast):
    #: Where roots of a(z) and b(z) nearly cancel, or one is too fast for the data to show.
    has_ridges = True

    def __init__(self, space: CarmaSpace, readings: Readings, centre: float | None = None) -> None:
        """`centre` takes the place of the model's level, for noise whose mean is not 0."""
        super().__init__(readings, len(space.names))
        self.space, self.centre, order = space, centre, space.layout.info.p
        self._noise, self._zeros = np.diag(np.eye(order)[-1])[None, None], np.zeros((1, 1, order))

    def system(self, thetas: Array) -> LinearSystem:
        polynomial, loading, location = self.space.layout(thetas)
        offset = location if self.centre is None else np.array([self.centre])
        variance = thetas[:, None, self.space.error] ** 2 if self.space.error else self._zeros[..., :1]
        start = Start(self._zeros, stationary_covariance(polynomial)[:, None])
        slope = companion(polynomial)[:, None]
        return LinearSystem(
            slope, self._zeros, self._noise, loading[:, None, None], offset[:, None, None], variance, start
        )

    def ranked(self, candidates: Array) -> Array:
        """The candidates, best first, each at the scale that gives its innovations the right size."""
        squares, logarithms = np.zeros((2, len(candidates)))
        with np.errstate(all="ignore"):
            for errors, variances in self._innovations(candidates):
                squares += np.vecdot(errors, errors / variances)
                logarithms += np.log(variances).sum(axis=1)
            ratios = squares / len(self.readings)
            scaled = self.space.rescaled(candidates, np.sqrt(ratios))
            if not self.space.can_rescale:
                return scaled[np.argsort(-self.values(scaled))]
            # This is the likelihood at the new scale but for known errors, which do not scale.
            return scaled[np.argsort(np.log(ratios) * len(self.readings) + logarithms)]

    def opening(self, theta: Array) -> float:
        own, rows = self.readings, self.readings.firsts
        firsts = Readings.of(own.steps[rows], own.values[rows], own.variances[rows])
        return CarmaLikelihood(self.space, firsts, self.centre).value(theta)

    def subject_values(self, thetas: Array, is_wanted: NDArray[np.bool_]) -> Array:
        return np.add.reduceat(self.batch_terms(thetas), self.readings.firsts, axis=1)

    def refusal(self, theta: Array) -> Exception:
        try:
            self.space.layout(theta[None]).require_stationary(self.space.layout.info)
        except InputError as error:
            return error
        return ParameterError(
            "The model leaves an observation no variance. Check that b(z) is not zero, or give a measurement_error."
        )
