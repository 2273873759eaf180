"""Mixtures of Student laws, which tell the integrator and the sampler where a posterior's mass lies."""

import math

import numpy as np

from pyuima.arrays import Array
from pyuima.numerics.quadrature import log_sum


class Mixture:
    """Part k is `centres[k] + roots[k] @ z`, with z a spherical Student vector and each root lower triangular."""

    def __init__(self, weights: Array, centres: Array, roots: Array) -> None:
        self.weights, self.centres, self.roots = weights / weights.sum(), centres, roots
        #: The logarithm of each root's determinant.
        self.log_volumes = np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        sizes = np.linalg.norm(roots, axis=2)
        self._whiteners = np.linalg.inv(roots / sizes[:, :, None]) / sizes[:, None]

    def __len__(self) -> int:
        return len(self.weights)

    def log_density(self, x: Array, freedom: float) -> Array:
        """Less a constant."""
        return log_sum(self._log_parts(x, freedom))

    def log_share(self, x: Array, part: int) -> Array:
        """A smooth partition of unity. Its tails are Cauchy's, so a sharp part also takes the slopes around it."""
        parts = self._log_parts(x, 1.0)
        return parts[part] - log_sum(parts)

    def draw(self, generator: np.random.Generator, count: int, freedom: float) -> Array:
        parts = self.weights.cumsum()[:-1].searchsorted(generator.random(count))
        normals = generator.standard_normal((count, self.centres.shape[1], 1))
        stretches = math.sqrt(freedom) / np.sqrt(generator.chisquare(freedom, (count, 1)))
        return self.centres[parts] + (self.roots[parts] @ normals)[..., 0] * stretches

    def blended(self, other: "Mixture", share: float) -> "Mixture":
        """This mixture with `share` of its weight given to another."""
        weights = np.concatenate([(1 - share) * self.weights, share * other.weights])
        return Mixture(weights, np.vstack([self.centres, other.centres]), np.vstack([self.roots, other.roots]))

    @np.errstate(divide="ignore")
    def _log_parts(self, x: Array, freedom: float) -> Array:
        """Each part's weighted log-density, as an array (part, point)."""
        squares = ((self._whiteners @ (x.T.copy() - self.centres[:, :, None])) ** 2).sum(axis=1)
        falls = (freedom + x.shape[1]) / 2 * np.log(1 + squares / freedom)
        return (np.log(self.weights) - self.log_volumes)[:, None] - falls
