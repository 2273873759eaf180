"""Approximations to a posterior, which tell the integrator and the sampler where its mass lies."""

import math
from statistics import NormalDist

import numpy as np

from pyuima.arrays import Array
from pyuima.numerics.quadrature import log_sum

#: Normal scores. Quantiles are matched at the inner ones; the outer ones carry on as an exponential tail would.
INNER, OUTER = np.array([-2.2, -1.5, -0.8, 0, 0.8, 1.5, 2.2]), np.array([3.0, 4.0, 6.0])
SCORES = np.concatenate([-OUTER[::-1], INNER, OUTER])
#: This share of a plain normal law is mixed into the fit, so that draws that were stuck cannot make it singular.
SHRINKAGE = 0.02
#: Draws are cut into so many clusters. Each one's law is this much wider than it is, to reach over its edges.
CLUSTERS, OVERLAP = 10, 1.6


class Mixture:
    """Student laws. Part k is `centres[k] + roots[k] @ z`, with z spherical and each root lower triangular."""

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


def clustered(x: Array, generator: np.random.Generator) -> Mixture:
    """A part for each of some clusters of draws. It follows a curved ridge, and covers where a walker was stuck."""
    from scipy.cluster.vq import kmeans2

    whole = (1 - SHRINKAGE) * np.cov(x.T) + SHRINKAGE * np.diag(x.var(axis=0))
    white = np.linalg.solve(np.linalg.cholesky(whole), x.T).T
    # The first centres lie far apart, and further iterations could leave a cluster empty.
    labels = kmeans2(white, CLUSTERS, iter=1, minit="++", rng=generator)[1]
    parts = [x[labels == label] for label in np.unique(labels)]
    counts, centres = np.array([len(part) for part in parts]), np.array([part.mean(axis=0) for part in parts])
    squares = np.array([(part - centre).T @ (part - centre) for part, centre in zip(parts, centres, strict=True)])
    roots = np.linalg.cholesky((squares + whole) / (counts[:, None, None] + 1))
    # Small clusters are in the tails, where a proposal must not be too rare.
    return Mixture(np.sqrt(counts), centres, OVERLAP * roots)


class Copula:
    """A law fitted to draws: each coordinate's own shape, tied together as in a Student law.

    It follows the skewness of many parameters against their bounds, which a Student law alone cannot.
    """

    def __init__(self, x: Array) -> None:
        quantiles = np.quantile(x, [NormalDist().cdf(score) for score in INNER], axis=0)
        knots = (1 - SHRINKAGE) * quantiles + SHRINKAGE * (x.mean(axis=0) + np.outer(INNER, x.std(axis=0)))
        onward = (OUTER[:, None] ** 2 - INNER[-1] ** 2) / (INNER[-1] ** 2 - INNER[-2] ** 2)
        below, above = knots[0] + onward * (knots[0] - knots[1]), knots[-1] + onward * (knots[-1] - knots[-2])
        self._knots = np.vstack([below[::-1], knots, above])
        self._slopes = np.diff(self._knots, axis=0) / np.diff(SCORES)[:, None]
        self._columns = np.arange(x.shape[1])
        scores = self._to_scores(x)[0]
        covariance = (1 - SHRINKAGE) * np.cov(scores.T) + SHRINKAGE * np.eye(x.shape[1])
        self._scores = Mixture(np.ones(1), scores.mean(axis=0)[None], np.array([np.linalg.cholesky(covariance)]))

    def draw(self, generator: np.random.Generator, count: int, freedom: float) -> Array:
        scores = self._scores.draw(generator, count, freedom)
        pieces = SCORES[1:-1].searchsorted(scores)
        return self._knots[pieces, self._columns] + (scores - SCORES[pieces]) * self._slopes[pieces, self._columns]

    def log_density(self, x: Array, freedom: float) -> Array:
        scores, slopes = self._to_scores(x)
        return self._scores.log_density(scores, freedom) - np.log(slopes).sum(axis=1)

    def _to_scores(self, x: Array) -> tuple[Array, Array]:
        pieces = (x[:, None] > self._knots[1:-1]).sum(axis=1)
        slopes = self._slopes[pieces, self._columns]
        return SCORES[pieces] + (x - self._knots[pieces, self._columns]) / slopes, slopes
