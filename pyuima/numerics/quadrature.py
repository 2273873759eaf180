"""Rules of quadrature: on an interval, and Hermite's against a normal law."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, hermite_e, legendre

from pyuima.arrays import Array

#: Integrals over steps are refined until they change by this share, or have taken so many points.
TOLERANCE, MOST_POINTS = 1e-6, 1 << 15


class Rule(NamedTuple):
    """On [-1, 1]. The matrices act on the values at the nodes."""

    nodes: Array
    weights: Array
    #: To the integrals from -1 to each node.
    running: Array
    #: To the last two Legendre coefficients, whose size measures the error.
    last: Array

    @classmethod
    def at(cls, nodes: Array) -> "Rule":
        series = np.linalg.inv(legendre.legvander(nodes, len(nodes) - 1)).astype(float)
        running = np.asarray(legendre.legval(nodes, legendre.legint(series, lbnd=-1)), dtype=float)
        return cls(nodes, 2 * series[0], running, series[-2:].T)

    def roughness(self, values: Array) -> Array:
        """About how far a polynomial is from the function that has these values along the last axis."""
        return np.abs(values @ self.last).sum(axis=-1)

    def nodes_in(self, starts: Array, widths: Array) -> Array:
        """The nodes of these panels, as (panel, node)."""
        return starts[:, None] + widths[:, None] * (self.nodes + 1) / 2

    def nodes_between(self, edges: Array) -> Array:
        return self.nodes_in(edges[:-1], np.diff(edges))


@functools.cache
def legendre_rule(count: int) -> Rule:
    nodes, weights = legendre.leggauss(count)
    return Rule.at(nodes)._replace(weights=weights)


@functools.cache
def closed_rule(count: int) -> Rule:
    """Its nodes reach the ends, or a jump near one would go unseen, but do not touch them, where a pole may be."""
    return Rule.at(chebyshev.chebpts2(count) * (1 - 1e-13))


@functools.cache
def normal_rule(count: int, dimension: int = 1) -> tuple[Array, Array]:
    """Points (axis, point) and their probabilities for the standard normal law, with `count` along each axis."""
    nodes, weights = hermite_e.hermegauss(count)
    grid = np.indices((count,) * dimension).reshape(dimension, count**dimension)
    return nodes[grid], (weights / math.sqrt(2 * math.pi))[grid].prod(axis=0)


def log_sum(logarithms: Array) -> Array:
    """Over the first axis, of finite values. It is several times faster than `logaddexp` or scipy's `logsumexp`."""
    top = logarithms.max(axis=0)
    return top + np.log(np.exp(logarithms - top).sum(axis=0))


def step_integrals(function: Callable[[Array], Array], times: Array, steps: Array) -> Array:
    """The integrals of a function that is not negative from `times` to `times + steps`, on ever more panels."""
    rule, panels, integrals = legendre_rule(3), 1, np.full(times.shape, np.inf)
    while True:
        shares = ((np.arange(panels)[:, None] + (rule.nodes + 1) / 2) / panels).reshape(-1, *[1] * times.ndim)
        values, coarser = function(times + shares * steps), integrals
        integrals = np.tensordot(np.tile(rule.weights / (2 * panels), panels), values, 1) * steps
        if abs(integrals - coarser).sum() <= TOLERANCE * integrals.sum() or values.size > MOST_POINTS:
            return integrals
        panels *= 3
