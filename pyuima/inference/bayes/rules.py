"""Three ways to integrate a bell-shaped function over all of space, from the quickest to the most patient."""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np

from pyuima.arrays import Array

#: Takes points (count, dimension) and gives values (count, integral). Its bell has about unit width.
Integrand = Callable[[Array], Array]

ORDERS = (6, 9, 13, 19, 28, 42, 63)
#: The most points in one product rule, in an adaptive cubature, and in one call of the integrand.
MOST_NODES, MOST_ADAPTIVE_NODES, CHUNK = 3_000_000, 4_000_000, 20_000
#: The half-width of the bell's middle, beyond which the adaptive rules spread their points ever wider.
MIDDLE = 3.0


@functools.cache
def line_rule(order: int) -> tuple[Array, Array]:
    """Gauss and Hermite's nodes and weights. High orders are stretched to reach tails that are only exponential."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(order)
    stretch = min(order / 100, 0.3)
    return np.sinh(stretch * nodes) / stretch, weights * np.exp(nodes**2 / 2) * np.cosh(stretch * nodes)


def product_rule(order: int, dimension: int) -> Iterator[tuple[Array, Array]]:
    """Points and weights, in chunks. The first coordinate changes most slowly."""
    nodes, weights = line_rule(order)
    for start in range(0, order**dimension, CHUNK):
        numbers = np.arange(start, min(start + CHUNK, order**dimension))
        digits = numbers[:, None] // order ** np.arange(dimension)[::-1] % order
        yield nodes[digits], weights[digits].prod(axis=1)


def rising_orders(integrand: Integrand, dimension: int) -> Iterator[tuple[int, Array]]:
    """Each order of product rule that is affordable, and its integrals."""
    for order in ORDERS:
        if order**dimension <= MOST_NODES:
            yield order, np.sum([weights @ integrand(z) for z, weights in product_rule(order, dimension)], axis=0)


def by_cubature(integrand: Integrand, dimension: int, tolerance: float) -> tuple[Array, Array]:
    """The integrals and their errors by adaptive Gauss-Kronrod rules, each of which splits a region in 2^dimension."""
    from scipy.integrate import cubature

    corner, order = np.full(dimension, math.pi / 2), 21 if dimension < 4 else 15
    splits = min(MOST_ADAPTIVE_NODES // (2 * (2 * order) ** dimension), 500)
    result = cubature(
        _on_cube(integrand), -corner, corner, rule=f"gk{order}", rtol=tolerance, atol=tolerance, max_subdivisions=splits
    )
    return result.estimate, result.error


def by_nquad(integrand: Integrand, dimension: int, tolerance: float) -> tuple[Array, Array]:
    """The same by nested QUADPACK, which extrapolates at singularities but takes one point at a time."""
    from scipy.integrate import nquad

    on_cube = _on_cube(integrand)
    at = functools.cache(lambda *angles: on_cube(np.array([angles]))[0])
    ranges = [(-math.pi / 2, math.pi / 2)] * dimension
    options = {"epsabs": tolerance, "epsrel": tolerance, "limit": 200 if dimension == 1 else 6}
    results = [
        nquad(lambda *angles, k=k: at(*angles)[k], ranges, opts=options, full_output=True)[:2]
        for k in range(len(at(*[0.0] * dimension)))
    ]
    integrals, errors = np.transpose(results)
    return integrals, errors


def _on_cube(integrand: Integrand) -> Integrand:
    def in_angles(angles: Array) -> Array:
        return integrand(MIDDLE * np.tan(angles)) * (MIDDLE / np.cos(angles) ** 2).prod(axis=1, keepdims=True)

    return in_angles
