"""Metropolis-Hastings proposals for `emcee.moves.MHMove`.

Each takes the walkers' positions and gives new ones, with log q(old | new) - log q(new | old).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pyuima.arrays import Array
from pyuima.estimation.bayes.copula import Copula
from pyuima.estimation.bayes.mixture import Mixture

Proposal = tuple[Array, Array]


class Shape(NamedTuple):
    """What a local move is tuned to: a centre, a square root of a covariance, and MpCN's persistence."""

    centre: Array
    root: Array
    rho: float


def random_walk(shape: Shape, x: Array, generator: Generator) -> Proposal:
    """A normal step with the shape's covariance."""
    return x + generator.standard_normal(x.shape) @ shape.root.T, np.zeros(len(x))


def mixed_crank_nicolson(shape: Shape, x: Array, generator: Generator) -> Proposal:
    """Kamatani's MpCN: an autoregressive step whose size follows the distance from the centre."""
    dimension = x.shape[1]
    old = np.linalg.solve(shape.root, (x - shape.centre).T).T
    radii = np.linalg.norm(old, axis=1)
    sizes = radii / np.sqrt(generator.chisquare(dimension, len(x)))
    new = math.sqrt(shape.rho) * old + math.sqrt(1 - shape.rho) * sizes[:, None] * generator.standard_normal(x.shape)
    return shape.centre + new @ shape.root.T, dimension * np.log(np.linalg.norm(new, axis=1) / radii)


def leap(guide: Mixture | Copula, x: Array, generator: Generator) -> Proposal:
    """A fresh draw from an approximation to the posterior. It forgets the past at once, and crosses between modes."""
    # Tails as heavy as they can be while most leaps are accepted, which in many dimensions is not very.
    freedom = 4.0 + 2 * x.shape[1]
    new = guide.draw(generator, len(x), freedom)
    heights = guide.log_density(np.vstack([x, new]), freedom)
    return new, heights[: len(x)] - heights[len(x) :]


#: The local move for each of R's `algorithm`s.
ALGORITHMS: dict[str, Callable[[Shape, Array, Generator], Proposal]] = {
    "randomwalk": random_walk,
    "MpCN": mixed_crank_nicolson,
}
