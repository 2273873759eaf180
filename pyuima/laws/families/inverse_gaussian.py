"""The generalised inverse Gaussian law, with its special cases: inverse Gaussian, gamma and inverse gamma."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from pyuima.laws.families.bessel import log_scaled_mass
from pyuima.laws.families.integrated import IntegratedLaw
from pyuima.laws.families.sampling import by_case, by_rejection
from pyuima.laws.law import Law, Size, Values, scipy_law
from pyuima.laws.ranges import NonNegative, Positive, Real, require


@dataclass(frozen=True, eq=False)
class GeneralisedInverseGaussian(IntegratedLaw):
    """The density is proportional to x^(lambda - 1) exp(-(delta^2 / x + gamma^2 x) / 2)."""

    name = "GIG"
    lambda_: Real
    delta: NonNegative
    gamma: NonNegative

    def __post_init__(self) -> None:
        shown = {"lambda": self.lambda_, "delta": self.delta, "gamma": self.gamma}
        require((self.delta > 0) | (self.lambda_ > 0), "delta can be 0 only if lambda > 0", **shown)
        require((self.gamma > 0) | (self.lambda_ < 0), "gamma can be 0 only if lambda < 0", **shown)

    @property
    def support(self) -> tuple[Values, Values]:
        return 0.0, np.inf

    @property
    def log_scaled_mass(self) -> Values:
        return log_scaled_mass(self.lambda_, self.delta, self.gamma)

    def moment(self, power: float) -> Values:
        return np.exp(log_scaled_mass(self.lambda_ + power, self.delta, self.gamma) - self.log_scaled_mass)

    @property
    def mean(self) -> Values:
        return self.moment(1)

    @property
    def variance(self) -> Values:
        second = self.moment(2)
        return second - np.where(np.isinf(second), 0, self.mean**2)

    def draw(self, generator: Generator, size: Size) -> np.ndarray:
        product = self.delta * self.gamma
        near_gamma = (product == 0) | ((np.abs(self.lambda_) >= 1) & (product <= 1))
        cases = np.select([self.lambda_ == -0.5, near_gamma], [0, 1], 2)
        samplers = draw_inverse_gaussian, draw_near_gamma, draw_general
        return by_case(samplers, cases, generator, size, self.lambda_, self.delta, self.gamma)

    def log_density_inside(self, x: np.ndarray) -> Values:
        from scipy.special import xlogy

        root = np.sqrt(x)
        gap = np.where(self.delta == 0, 0, self.delta / root) - self.gamma * root
        return np.where(np.isinf(gap), -np.inf, xlogy(self.lambda_ - 1, x) - gap**2 / 2 - self.log_scaled_mass)

    def characteristic(self, u: Values) -> np.ndarray:
        tilted = np.sqrt(self.gamma**2 - 2j * u)
        log_ratio = log_scaled_mass(self.lambda_, self.delta, tilted) - self.log_scaled_mass
        return np.exp(log_ratio + self.delta * (self.gamma - tilted))

    def over(self, step: Values) -> Law:
        if np.all(self.lambda_ == -0.5):
            return GeneralisedInverseGaussian(self.lambda_, self.delta * step, self.gamma)
        if np.all(self.delta == 0):
            return GeneralisedInverseGaussian(self.lambda_ * step, self.delta, self.gamma)
        return super().over(step)


def inverse_gaussian(delta: Positive, gamma: NonNegative) -> Law:
    return GeneralisedInverseGaussian(-0.5, delta, gamma)


def draw_inverse_gaussian(generator: Generator, count: int, _: Values, delta: Values, gamma: Values) -> np.ndarray:
    """Michael, Schucany and Haas's method, with the root in a form that does not cancel over short steps."""
    product = delta * gamma
    half_square = generator.standard_normal(count) ** 2 / 2
    root = np.sqrt((half_square + 2 * product) * half_square) + half_square + product
    takes_smaller = generator.random(count) * (root + product) <= root
    with np.errstate(divide="ignore"):
        return np.where(takes_smaller, delta**2 / root, root / gamma**2)


def draw_near_gamma(generator: Generator, count: int, lambda_: Values, delta: Values, gamma: Values) -> np.ndarray:
    """At and near the limit delta gamma = 0, where scipy's sampler breaks down, from the gamma or inverse gamma law."""

    def propose(generator: Generator, count: int, shape: Values, product: Values) -> tuple[np.ndarray, np.ndarray]:
        values = generator.standard_gamma(shape, count)
        return values, np.where(product == 0, 0, product**2 / (4 * values))

    values = by_rejection(propose, generator, count, np.abs(lambda_), delta * gamma)
    with np.errstate(all="ignore"):
        return np.where(lambda_ > 0, 2 * values / gamma**2, delta**2 / (2 * values))


def draw_general(generator: Generator, count: int, lambda_: Values, delta: Values, gamma: Values) -> np.ndarray:
    return scipy_law("geninvgauss", lambda_, delta * gamma, scale=delta / gamma).rvs(count, generator)
