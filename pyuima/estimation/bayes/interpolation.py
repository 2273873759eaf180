"""A likelihood without a pass over the data for each point.

In s*x^g the sums over the data depend on g alone, and smoothly. A few passes then give them to ten digits wherever
the posterior has mass.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast
from pyuima.estimation.gaussian import GaussianContrast
from pyuima.estimation.newton import Box

#: The numbers of Chebyshev points to try along each parameter, and the most in all.
ORDERS, MOST_NODES = (8, 13, 20), 400
#: A polynomial is used only if it gives every sum to this share of itself, at two corners and some points between.
PRECISION, INNER_PROBES = 1e-10, 4


@dataclass(frozen=True, eq=False)
class Interpolated(Contrast):
    """A contrast whose sums are polynomials in the parameters `index`, within a window. Outside it they are summed."""

    contrast: GaussianContrast
    index: list[int]
    window: Box
    order: int
    #: An array (product of Chebyshev polynomials, sum).
    coefficients: Array

    def terms(self, theta: Array) -> Array:
        return self.contrast.terms(theta)

    def values(self, thetas: Array) -> Array:
        lower, upper = (bound[self.index] for bound in self.window)
        points = 2 * (thetas[:, self.index] - lower) / (upper - lower) - 1
        sums = np.einsum("rk,ks->sr", _basis(points.clip(-1, 1), self.order), self.coefficients)
        if (is_outside := (np.abs(points) > 1).any(axis=1)).any():
            sums[:, is_outside] = self.contrast.sums(thetas[is_outside])
        return self.contrast.values(thetas, sums)


@np.errstate(all="ignore")
def interpolated(contrast: Contrast, window: Box) -> Contrast:
    """The contrast with its sums interpolated over the window; or itself, where that is needless or imprecise.

    The window's two ends agree in the parameters that are held.
    """
    if not isinstance(contrast, GaussianContrast):
        return contrast
    index = [position for position in contrast.summed_over if window.lower[position] < window.upper[position]]
    if not (orders := [order for order in ORDERS if 1 < order ** len(index) <= MOST_NODES]):
        return contrast

    def sums_at(points: Array) -> Array:
        thetas = np.tile(window.lower, (len(points), 1))
        thetas[:, index] += (points + 1) / 2 * (window.upper - window.lower)[index]
        return contrast.sums(thetas).T

    inner = np.random.default_rng(0).uniform(-1, 1, (INNER_PROBES, len(index)))
    probes = np.vstack([np.outer([-1, 1], np.ones(len(index))), inner])
    truths = sums_at(probes)
    for order in orders if np.isfinite(truths).all() else ():
        nodes = np.array(list(itertools.product(np.polynomial.chebyshev.chebpts1(order), repeat=len(index))))
        coefficients = np.linalg.solve(_basis(nodes, order), sums_at(nodes)).astype(float)
        if np.allclose(_basis(probes, order) @ coefficients, truths, rtol=PRECISION, atol=0):
            return Interpolated(contrast, index, window, order, coefficients)
    return contrast


def _basis(points: Array, order: int) -> Array:
    """Each product of a Chebyshev polynomial in each coordinate, as an array (point, product)."""
    products = np.ones((len(points), 1))
    for coordinate in points.T:
        polynomials = np.cos(np.outer(np.arccos(coordinate), np.arange(order)))
        products = (products[:, :, None] * polynomials[:, None]).reshape(len(points), -1)
    return products
