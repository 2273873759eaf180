"""A Gaussian likelihood from the innovations that a recursion gives, with Fisher's information."""

import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.families.hidden.batched import BatchedContrast, Changes
from pyuima.numerics.blocks import slices

#: `values` filters this many parameter vectors at a time.
MOST_AT_ONCE = 64
LOG_TWO_PI = math.log(2 * math.pi)


class InnovationContrast(BatchedContrast):
    """The sum of log N(error; 0, variance). A subclass gives `_innovations`."""

    is_costly = False

    @abstractmethod
    def _innovations(self, thetas: Array) -> Iterator[tuple[Array, Array]]:
        """The errors and variances, as new arrays (row of `thetas`, term), some terms at a time."""

    @np.errstate(all="ignore")
    def standardised(self, theta: Array) -> Array:
        """The innovation of each term over its standard deviation."""
        return np.concatenate([errors[0] / np.sqrt(spread[0]) for errors, spread in self._innovations(theta[None])])

    @np.errstate(all="ignore")
    def batch_terms(self, thetas: Array) -> Array:
        blocks = [errors**2 / variances + np.log(variances) for errors, variances in self._innovations(thetas)]
        return -(np.concatenate(blocks, axis=1) + LOG_TWO_PI) / 2

    @np.errstate(all="ignore")
    def nearby_values(self, thetas: Array) -> Array:
        totals = np.zeros(len(thetas))
        for errors, variances in self._innovations(thetas):
            totals += np.vecdot(errors, errors / variances) + np.log(variances, out=variances).sum(axis=1)
            totals += LOG_TWO_PI * errors.shape[1]
        return -totals / 2

    def values(self, thetas: Array) -> Array:
        parts = [self.nearby_values(thetas[rows]) for rows in slices(len(thetas), MOST_AT_ONCE)]
        totals = np.concatenate([np.empty(0), *parts])
        return np.where(np.isfinite(totals), totals, -math.inf)

    def value(self, theta: Array) -> float:
        return float(self.values(theta[None])[0])

    def changes(self, thetas: Array) -> Changes:
        """From the changes in each error and variance, whose squares give the expected information."""
        value, count, changes, information = 0.0, 0, np.zeros(len(thetas) - 1), np.zeros((len(thetas) - 1,) * 2)
        for errors, variances in self._innovations(thetas):
            precision = 1 / variances[0]
            scale = np.sqrt(precision)
            white, moves, growths = errors[0] * scale, errors[1:], variances[1:]
            moves -= errors[0]
            moves *= scale
            growths -= variances[0]
            growths *= precision
            value -= float(white @ white + np.log(variances[0]).sum() + LOG_TWO_PI * len(white)) / 2
            changes += growths @ (white * white - 1) / 2 - moves @ white
            information += np.vecdot(moves[:, None], moves) + np.vecdot(growths[:, None], growths) / 2
            count += len(white)
        return Changes(value, changes - information.diagonal() / 2, information, count)
