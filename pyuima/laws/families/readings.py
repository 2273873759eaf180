"""Laws that serve only for readings of a hidden state."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from pyuima.errors import ParameterError
from pyuima.laws.families.from_scipy import ScipyLaw
from pyuima.laws.law import Law, Size, Values, scipy_law
from pyuima.laws.ranges import NonNegative, Positive, Probability, Real


@dataclass(frozen=True, eq=False)
class Rounded(Law):
    """A normal value, rounded to the nearest multiple of `unit`."""

    name = "rounded normal"
    centre: Values
    sd: Values
    unit: Values

    @property
    def mean(self) -> Values:
        """This and the variance are Sheppard's, which hold unless `sd` is far below `unit`."""
        return self.centre

    @property
    def variance(self) -> Values:
        return self.sd**2 + self.unit**2 / 12

    def draw(self, generator: Generator, size: Size) -> np.ndarray:
        return np.rint(generator.normal(self.centre, self.sd, size) / self.unit) * self.unit

    def log_density_inside(self, x: np.ndarray) -> Values:
        from scipy.special import log_ndtr

        # Both ends are taken in the lower tail, where nothing cancels.
        near, far = (log_ndtr((side * self.unit / 2 - abs(x - self.centre)) / self.sd) for side in (1, -1))
        return near + np.log(-np.expm1(far - near))


def rounded(mean: Real, sd: Positive, unit: Positive = 1.0) -> Law:
    return Rounded(mean, sd, unit)


def negative_binomial(size: Positive, prob: Probability = None, mu: NonNegative = None) -> Law:
    if (prob is None) == (mu is None):
        raise ParameterError("give either prob or mu.")
    return ScipyLaw(scipy_law("nbinom", size, size / (size + mu) if prob is None else prob))
