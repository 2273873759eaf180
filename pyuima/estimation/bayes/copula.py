"""A law fitted to draws: each coordinate's own shape, tied together as in a Student law."""

from statistics import NormalDist

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.bayes.mixture import Mixture

#: Normal scores. Quantiles are matched at the inner ones; the outer ones carry on as an exponential tail would.
INNER, OUTER = np.array([-2.2, -1.5, -0.8, 0, 0.8, 1.5, 2.2]), np.array([3.0, 4.0, 6.0])
SCORES = np.concatenate([-OUTER[::-1], INNER, OUTER])
#: This share of a plain normal law is mixed into the fit, so that draws that were stuck cannot make it singular.
SHRINKAGE = 0.02


class Copula:
    """Follows skewness, which for many parameters against their bounds a Student law alone cannot."""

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
