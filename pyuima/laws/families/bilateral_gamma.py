"""The bilateral gamma law: the difference of two independent gamma variables."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from pyuima.laws.families.classical import Gamma
from pyuima.laws.families.integrated import IntegratedLaw
from pyuima.laws.law import Law, Size, Values
from pyuima.laws.ranges import Positive
from pyuima.numerics.blocks import slices

#: An integrand is followed until it has fallen to exp(-DEPTH) of its peak.
DEPTH = 32
POINTS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class BilateralGamma(IntegratedLaw):
    name = "bilateral gamma"
    up: Gamma
    down: Gamma

    @property
    def mean(self) -> Values:
        return self.up.mean - self.down.mean

    @property
    def variance(self) -> Values:
        return self.up.variance + self.down.variance

    def draw(self, generator: Generator, size: Size) -> np.ndarray:
        return self.up.draw(generator, size) - self.down.draw(generator, size)

    def log_density_inside(self, x: np.ndarray) -> Values:
        """The convolution of the two densities, with shape a and rate p on the point's side, b and q on the other."""
        from scipy.special import gammaln

        up, down = self.up, self.down
        side = x >= 0
        shapes = np.where(side, up.shape, down.shape), np.where(side, down.shape, up.shape)
        p, q = np.where(side, up.rate, down.rate), np.where(side, down.rate, up.rate)
        a, b, w = np.broadcast_arrays(*shapes, (p + q) * np.abs(x))
        logs = np.where(w == 0, np.where(a + b > 1, gammaln(a + b - 1), np.inf), np.nan)
        regular = np.flatnonzero((w > 0) & (w < np.inf))
        for rows in slices(len(regular), POINTS_AT_ONCE):
            block = regular[rows]
            logs.flat[block] = log_tricomi_integral(a.flat[block], b.flat[block], w.flat[block])
        constant = a * np.log(p) + b * np.log(q) - (a + b - 1) * np.log(p + q) - gammaln(a) - gammaln(b)
        return constant - p * np.abs(x) + logs

    def characteristic(self, u: Values) -> np.ndarray:
        return self.up.characteristic(u) * self.down.characteristic(-u)

    def over(self, step: Values) -> Law:
        return BilateralGamma(self.up.over(step), self.down.over(step))


def bilateral_gamma(delta_plus: Positive, gamma_plus: Positive, delta_minus: Positive, gamma_minus: Positive) -> Law:
    return BilateralGamma(Gamma(delta_plus, gamma_plus), Gamma(delta_minus, gamma_minus))


def log_tricomi_integral(a: np.ndarray, b: np.ndarray, w: np.ndarray) -> np.ndarray:
    """The logarithm of the integral over g > 0 of (w + g)^(a - 1) g^(b - 1) exp(-g).

    This is a confluent hypergeometric function, but `scipy.special.hyperu` overflows and loses its digits for large
    shapes and tiny w. In t = log g the integrand is smooth with one peak, so the trapezoidal rule is exact to rounding.
    """

    def log_integrand(t: np.ndarray) -> np.ndarray:
        g = np.exp(t)
        return b * t - g + (a - 1) * np.log(w + g)

    half = (a + b - 1 - w) / 2
    root = np.abs(half) + np.hypot(half, np.sqrt(b) * np.sqrt(w))
    peak = np.where(half > 0, np.log(root), np.log(b) + np.log(w) - np.log(root))
    height, step = log_integrand(peak), 0.6 / np.sqrt(np.exp(peak) + 4)
    reach = np.array([-step, step]) * 8
    while (short := log_integrand(peak + reach) > height - DEPTH).any():
        reach[short] *= 1.4
    left, right = peak + reach

    # Below the knee the integrand is exp(b t), which falls slowly if b is small: t = v - exp(knee - v) shortens that.
    knee = np.minimum(np.log(w), 0) - np.log1p(a) - 1
    first = np.maximum(left, knee - np.log1p(np.maximum(knee - left, 0)))
    last = right + np.exp(knee - right)
    nodes, spacing = np.linspace(first, last, int(np.max((last - first) / step)) + 2, retstep=True)
    stretch = np.exp(knee - nodes)
    return height + np.log(spacing * (np.exp(log_integrand(nodes - stretch) - height) * (1 + stretch)).sum(axis=0))
