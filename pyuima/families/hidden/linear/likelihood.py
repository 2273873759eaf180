"""The exact likelihood of a linear system, as a contrast with Fisher's information."""

import copy
import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast
from pyuima.families.hidden.batched import BatchedContrast, Changes
from pyuima.families.hidden.linear.kalman import innovation_blocks
from pyuima.families.hidden.linear.system import LinearSystem, Readings

#: `values` filters this many parameter vectors at a time.
MOST_AT_ONCE = 64
LOG_TWO_PI = math.log(2 * math.pi)


class KalmanContrast(BatchedContrast):
    """A subclass gives `system`. There is a term for each reading that is present and fixes no diffuse state."""

    is_costly = False

    def __init__(self, readings: Readings, parameters: int, given: int = 0) -> None:
        """The likelihood is conditional on the first `given` series of each subject's first row."""
        super().__init__(parameters)
        self.readings, self._counted = readings, ~np.isnan(readings.values)
        self._counted[readings.firsts, :given] = False
        # Rounding grows with the level of the data, against the size of their moves.
        seen = readings.values[:1000]
        level = np.fmax.reduce(abs(seen), initial=0.0) / np.fmax.reduce(abs(np.diff(seen, axis=0)), initial=1e-300)
        self.term_change *= float(np.clip(level.max() / 10, 1, 1e4)) ** 0.5

    @abstractmethod
    def system(self, thetas: Array) -> LinearSystem:
        """The system with a member of its batch for each row of `thetas`."""

    def _innovations(self, thetas: Array) -> Iterator[tuple[Array, Array]]:
        """The errors and variances that have a term, as arrays (row of `thetas`, term), some terms at a time."""
        system = self.system(thetas)
        for rows, block in innovation_blocks(system, self.readings):
            errors, variances = (part.reshape(len(part), -1) for part in block)
            counted = self._counted[rows].ravel()
            if system.start.diffuse:
                counted = counted & ~(variances == math.inf).any(axis=0)
            if not counted.all():
                errors, variances = errors.compress(counted, axis=1), variances.compress(counted, axis=1)
            if len(errors) < len(thetas):
                errors, variances = (part.repeat(len(thetas), axis=0) for part in (errors, variances))
            yield errors, variances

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
        parts = [self.nearby_values(thetas[i : i + MOST_AT_ONCE]) for i in range(0, len(thetas), MOST_AT_ONCE)]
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

    def sample(self, size: int) -> Contrast:
        """The first rows, since a filter cannot skip any."""
        if len(self.readings) < 4 * size:
            return self
        part = copy.copy(self)
        part.readings, part._counted, part._last_curvature = self.readings.rows(0, size), self._counted[:size], None
        return part
