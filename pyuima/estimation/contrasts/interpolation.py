"""A smooth, costly function of one or two parameters, as a polynomial within a window."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array

#: The numbers of Chebyshev points to try along each parameter, and the most in all.
ORDERS, MOST_NODES = (8, 13, 20), 400
#: A polynomial is used only if it gives every result to this share of itself, at two corners and some points between.
PRECISION = 1e-10


class Interpolant(NamedTuple):
    """From rows of parameters to an array (result, row). Outside the window it calls the function itself."""

    function: Callable[[Array], Array]
    positions: list[int]
    lower: Array
    upper: Array
    order: int
    #: An array (product of Chebyshev polynomials, result).
    coefficients: Array

    def __call__(self, thetas: Array) -> Array:
        points = 2 * (thetas[:, self.positions] - self.lower) / (self.upper - self.lower) - 1
        results = np.einsum("rk,ks->sr", _basis(points.clip(-1, 1), self.order), self.coefficients)
        if (is_outside := (np.abs(points) > 1).any(axis=1)).any():
            results[:, is_outside] = self.function(thetas[is_outside])
        return results


def interpolant(function: Callable[[Array], Array], lower: Array, upper: Array, index: list[int]) -> Interpolant | None:
    """For a function that varies with the parameters `index` alone; None where that is needless or imprecise."""
    if not (orders := [order for order in ORDERS if 1 < order ** len(index) <= MOST_NODES]):
        return None

    def at(points: Array) -> Array:
        thetas = np.tile(lower, (len(points), 1))
        thetas[:, index] += (points + 1) / 2 * (upper - lower)[index]
        return function(thetas).T

    inner = np.random.default_rng(0).uniform(-1, 1, (4, len(index)))
    truths = at(probes := np.vstack([np.outer([-1, 1], np.ones(len(index))), inner]))
    for order in orders if np.isfinite(truths).all() else ():
        nodes = np.array(list(itertools.product(np.polynomial.chebyshev.chebpts1(order), repeat=len(index))))
        coefficients = np.linalg.solve(_basis(nodes, order), at(nodes)).astype(float)
        if np.allclose(_basis(probes, order) @ coefficients, truths, rtol=PRECISION, atol=0):
            return Interpolant(function, index, lower[index], upper[index], order, coefficients)
    return None


def _basis(points: Array, order: int) -> Array:
    """Each product of a Chebyshev polynomial in each coordinate, as an array (point, product)."""
    products = np.ones((len(points), 1))
    for coordinate in points.T:
        polynomials = np.cos(np.outer(np.arccos(coordinate), np.arange(order)))
        products = (products[:, :, None] * polynomials[:, None]).reshape(len(points), -1)
    return products
