"""Normal mean-variance mixtures in any dimension: GH, NIG, variance gamma, normal tempered stable and the normal."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from pyuima.errors import ModelError, ParameterError
from pyuima.laws.families.bessel import log_scaled_mass
from pyuima.laws.families.classical import Constant
from pyuima.laws.families.integrated import IntegratedLaw
from pyuima.laws.families.inverse_gaussian import GeneralisedInverseGaussian
from pyuima.laws.families.inverted import Form, InvertedLaw
from pyuima.laws.families.stable import PositiveTemperedStable, tempered_characteristic
from pyuima.laws.law import LOG_ROOT_TWO_PI, Cusp, Law, Size, Values
from pyuima.laws.ranges import Fraction, Matrix, NonNegative, Positive, Real, Vector, require

#: Room for the rounding in a matrix that was scaled to determinant 1, and in alpha^2 = beta' Lambda beta.
DETERMINANT_TOLERANCE = 1e-6
ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class NormalMixture(Law):
    """The law of mu + Z Lambda beta + sqrt(Z) root N, where root root' = Lambda, Z follows `mixing` and N is normal.

    `beta` and `mu` have the axis of the d components last, even if d is 1.
    """

    mixing: Law
    beta: np.ndarray
    mu: np.ndarray
    root: np.ndarray

    @property
    def dimension(self) -> int:
        return len(self.root)

    @property
    def skew(self) -> np.ndarray:
        return np.dot(self.beta, self.root @ self.root.T)

    @property
    def mean(self) -> Values:
        return self.without_axis(self.mu + weighted(np.expand_dims(self.mixing.mean, -1), self.skew))

    @property
    def variance(self) -> Values:
        mean, variance = (np.expand_dims(moment, (-2, -1)) for moment in (self.mixing.mean, self.mixing.variance))
        skews = self.skew[..., None] * self.skew[..., None, :]
        return self.without_axis(self.without_axis(weighted(mean, self.root @ self.root.T) + weighted(variance, skews)))

    def with_axis(self, x: Values) -> np.ndarray:
        return np.expand_dims(x, -1) if self.dimension == 1 else x

    def without_axis(self, x: np.ndarray) -> np.ndarray:
        return x[..., 0][()] if self.dimension == 1 else x

    def whitened(self, x: np.ndarray) -> np.ndarray:
        return np.einsum("...j,ij", self.with_axis(x) - self.mu, np.linalg.inv(self.root))

    @property
    def log_normal_constant(self) -> float:
        return self.dimension * LOG_ROOT_TWO_PI + np.log(self.root.diagonal()).sum()

    def draw(self, generator: Generator, size: Size) -> np.ndarray:
        spread = np.sqrt(self.mixing.draw(generator, size))[..., None]
        draws = np.einsum("...j,ij", generator.standard_normal((*spread.shape[:-1], self.dimension)), self.root)
        draws += weighted(spread, self.skew)
        draws *= spread
        draws += self.mu
        return self.without_axis(draws)

    def characteristic(self, u: Values) -> np.ndarray:
        u = self.with_axis(u)
        given_z = (u * self.skew).sum(axis=-1) + 0.5j * (np.dot(u, self.root) ** 2).sum(axis=-1)
        return np.exp(1j * (u * self.mu).sum(axis=-1)) * self.mixing.characteristic(given_z)

    def over(self, step: Values) -> Law:
        return replace(self, mixing=self.mixing.over(step), mu=self.mu * np.expand_dims(step, -1))


def weighted(weight: Values, x: np.ndarray) -> np.ndarray:
    """weight * x, where an infinite weight leaves zeros as they are."""
    return weight * x if np.all(x) else np.where(x == 0, 0, weight) * x


@dataclass(frozen=True, eq=False)
class MultivariateNormal(NormalMixture):
    name = "multivariate normal"
    mixing: Constant

    def log_density_inside(self, x: np.ndarray) -> Values:
        squares, time = (self.whitened(x) ** 2).sum(axis=-1), self.mixing.k
        return -(squares / time + self.dimension * np.log(time)) / 2 - self.log_normal_constant


@dataclass(frozen=True, eq=False)
class NormalTemperedStable(NormalMixture, InvertedLaw):
    name = "normal tempered stable"
    mixing: PositiveTemperedStable

    def form(self) -> tuple[Form, tuple[Values, ...]]:
        if self.dimension > 1:
            raise ModelError(f"The density of the {self.name} law is available in one dimension only.")
        return _tempered_mixture, (self.mu[..., 0], self.skew[..., 0], self.root[0, 0], *self.mixing.form()[1])


def _tempered_mixture(u: Values, mu: Values, skew: Values, root: Values, *mixing: Values) -> np.ndarray:
    return np.exp(1j * u * mu) * tempered_characteristic(u * skew + 0.5j * (u * root) ** 2, *mixing)


@dataclass(frozen=True, eq=False)
class GeneralisedHyperbolic(NormalMixture, IntegratedLaw):
    name = "GH"
    mixing: GeneralisedInverseGaussian

    @property
    def mean(self) -> Values:
        exists = np.expand_dims(np.isfinite(self.mixing.moment(0.5)), -1)
        return self.without_axis(np.where(exists, self.with_axis(super().mean), np.nan))

    @property
    def cusp(self) -> Cusp | None:
        return None if np.any(self.mixing.delta) else Cusp(self.mu, 2 * np.min(self.mixing.lambda_) - self.dimension)

    def log_density_inside(self, x: np.ndarray) -> Values:
        """Given the point, Z is again GIG, so the density is a ratio of two GIG masses."""
        z, points, tilt = self.mixing, self.whitened(x), np.dot(self.beta, self.root)
        alpha = np.hypot(z.gamma, np.linalg.norm(tilt, axis=-1))
        # The modulus of a complex number is as safe from overflow as `hypot`, and several times as fast.
        radius = functools.reduce(lambda a, b: np.abs(a + 1j * b), np.moveaxis(points, -1, 0), z.delta)
        # (gamma, tilt) . (delta, point) - alpha radius, by the chord between the two directions: nothing large cancels.
        chord = (z.gamma / alpha - z.delta / radius) ** 2
        chord += ((tilt / np.expand_dims(alpha, -1) - points / np.expand_dims(radius, -1)) ** 2).sum(axis=-1)
        exponent = np.where(alpha * radius == 0, 0, -alpha * radius * chord / 2)
        log_ratio = log_scaled_mass(z.lambda_ - self.dimension / 2, radius, alpha) - z.log_scaled_mass
        return exponent + log_ratio - self.log_normal_constant

    def over(self, step: Values) -> Law:
        closed = np.all(self.mixing.lambda_ == -0.5) or np.all(self.mixing.delta == 0)
        return super().over(step) if closed else Law.over(self, step)

    def centred(self) -> tuple[Values, Law]:
        return self.without_axis(self.mu), replace(self, mu=np.zeros_like(self.mu))


def cholesky_root(matrix: np.ndarray, argument: str) -> np.ndarray:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ParameterError(f"{argument} must be a square matrix, but its shape is {matrix.shape}.")
    if not np.allclose(matrix, matrix.T, rtol=1e-8, atol=ROUNDING * np.abs(matrix).max()):
        raise ParameterError(f"{argument} must be symmetric.")
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise ParameterError(f"{argument} must be positive definite.") from None


def components(values: Values, dimension: int, argument: str) -> np.ndarray:
    if np.size(values) not in (1, dimension):
        raise ParameterError(f"{argument} has {np.size(values)} entries, but the law has {dimension} dimensions.")
    return np.resize(values, dimension)


def geometry(beta: Values, mu: Values, Lambda: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`beta`, `mu` and `root` of a mixture. Without `Lambda` it is univariate, whatever the shapes of the others."""
    if Lambda is None:
        return np.expand_dims(beta, -1), np.expand_dims(mu, -1), np.ones((1, 1))
    root = cholesky_root(np.atleast_2d(Lambda), "Lambda")
    determinant = root.diagonal().prod() ** 2
    rule = f"Lambda must have determinant 1 (divide it by det^(1/{len(root)}))"
    require(abs(determinant - 1) < DETERMINANT_TOLERANCE, rule, det=determinant)
    return components(beta, len(root), "beta"), components(mu, len(root), "mu"), root


def generalised_hyperbolic(
    lambda_: Real, alpha: NonNegative, beta: Vector, delta: NonNegative, mu: Vector, Lambda: Matrix = None
) -> Law:
    beta, mu, root = geometry(beta, mu, Lambda)
    tilt = np.linalg.norm(np.dot(beta, root), axis=-1)
    length = "|beta|" if Lambda is None else "sqrt(beta' Lambda beta)"
    shown = {"alpha": alpha, length: tilt}
    require(alpha >= tilt * (1 - ROUNDING), f"alpha must be at least {length}", **shown)
    require((alpha > tilt) | (lambda_ < 0), f"alpha must exceed {length}", **shown)
    require((delta > 0) | (lambda_ > 0), "delta can be 0 only if lambda > 0", **{"lambda": lambda_})
    gamma = np.sqrt(np.maximum(alpha - tilt, 0) * (alpha + tilt))
    return GeneralisedHyperbolic(GeneralisedInverseGaussian(lambda_, delta, gamma), beta, mu, root)


def normal_inverse_gaussian(
    alpha: NonNegative, beta: Vector, delta: Positive, mu: Vector, Lambda: Matrix = None
) -> Law:
    return generalised_hyperbolic(-0.5, alpha, beta, delta, mu, Lambda)


def variance_gamma(lambda_: Positive, alpha: Positive, beta: Vector, mu: Vector, Lambda: Matrix = None) -> Law:
    return generalised_hyperbolic(lambda_, alpha, beta, 0.0, mu, Lambda)


def normal_tempered_stable(
    alpha: Fraction, a: Positive, b: Positive, beta: Vector, mu: Vector, Lambda: Matrix = None
) -> Law:
    return NormalTemperedStable(PositiveTemperedStable(alpha, a, b), *geometry(beta, mu, Lambda))


def multivariate_normal(mean: Vector = 0.0, sigma: Matrix = None) -> Law:
    root = np.eye(np.size(mean)) if sigma is None else cholesky_root(np.atleast_2d(sigma), "sigma")
    return MultivariateNormal(Constant(1.0), np.zeros(len(root)), components(mean, len(root), "mean"), root)
