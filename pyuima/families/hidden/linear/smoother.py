"""The hidden path given all the readings: backwards in time, a Gaussian Markov chain (Rauch, Tung and Striebel)."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.families.hidden.filter import StateLaws, normal_marginals
from pyuima.families.hidden.linear.kalman import Filtered
from pyuima.families.hidden.linear.recursion import UNSEEN
from pyuima.families.hidden.linear.system import Readings
from pyuima.transitions.diffusion import deviations
from pyuima.transitions.linear import covariance_root

#: The first few rows of a diffuse start are smoothed as if its variance were this many times any other.
VAGUE = 1e8
#: Directions in which a correlation matrix has less variance than this are taken as known exactly.
LEAST_VARIANCE = 1e-13


class Chain(NamedTuple):
    """Each row is `factor` times the row before, plus `shift`, plus noise of this covariance. The first factor is 0."""

    factor: Array
    #: (row, d, column), for several means at once.
    shift: Array
    covariance: Array

    def rows(self, rows: slice) -> "Chain":
        return Chain(*(part[rows] for part in self))

    def after(self, before: "Chain") -> "Chain":
        spread = self.factor @ before.covariance @ self.factor.mT + self.covariance
        return Chain(self.factor @ before.factor, self.factor @ before.shift + self.shift, spread)

    def marginals(self) -> "Chain":
        """The law of each row by itself. Steps are joined in pairs, so that NumPy needs no loop over the rows."""
        if (count := len(self.factor)) == 1:
            return self
        odd = self.rows(slice(1, None, 2)).after(self.rows(slice(0, count - 1, 2))).marginals()
        even = self.rows(slice(2, None, 2)).after(odd.rows(slice((count - 1) // 2)))
        result = Chain(*(part.copy() for part in self))
        for whole, at_odd, at_even in zip(result, odd, even, strict=True):
            whole[1::2], whole[2::2] = at_odd, at_even
        return result

    def between(self, rows: NDArray[np.intp]) -> "Chain":
        """The chain of these increasing rows. The factor from each to the next is carried along as further shifts."""
        restarts = np.isin(np.arange(len(self.factor)) - 1, rows)[:, None, None]
        shift = np.concatenate([self.shift, self.factor * restarts], axis=2)
        _, shift, covariance = Chain(self.factor * ~restarts, shift, self.covariance).marginals()
        return Chain(shift[rows, :, 1:], shift[rows, :, :1], covariance[rows])

    def draws(self, count: int, generator: np.random.Generator) -> Array:
        """An array (draw, row, d)."""
        noise = covariance_root(self.covariance) @ generator.standard_normal((*self.shift.shape[:2], count))
        return self._replace(shift=self.shift + noise).marginals().shift.transpose(2, 0, 1)


def smoothed(found: Filtered, readings: Readings) -> tuple[Array, Array]:
    """The mean (row, d) and covariance (row, d, d). A diffuse state that no reading reveals has infinite variance."""
    laws = _backwards(found, readings).marginals().rows(slice(None, None, -1))
    lasts = np.append(readings.firsts[1:], len(readings)) - 1
    unrevealed = np.repeat(found.diffuse[lasts], np.diff(lasts, prepend=-1), axis=0)
    return laws.shift[..., 0], with_diffuse(laws.covariance, unrevealed)


def path_draws(found: Filtered, readings: Readings, count: int, generator: np.random.Generator) -> Array:
    """Draws of the whole hidden path, as an array (draw, row, d)."""
    return _backwards(found, readings).draws(count, generator)[:, ::-1]


def draws_at(
    found: Filtered, readings: Readings, rows: NDArray[np.intp], count: int, generator: np.random.Generator
) -> Array:
    """`path_draws` at these increasing rows alone, whose number then decides the cost of a draw."""
    return _backwards(found, readings).between(len(readings) - 1 - rows[::-1]).draws(count, generator)[:, ::-1]


def normal_laws(found: Filtered, readings: Readings) -> StateLaws:
    mean, covariance = smoothed(found, readings)
    now = normal_marginals(found.mean, deviations(with_diffuse(found.covariance, found.diffuse)))
    return StateLaws(
        now, normal_marginals(mean, deviations(covariance)), functools.partial(path_draws, found, readings)
    )


def normal_draws(mean: Array, covariance: Array, count: int, generator: np.random.Generator) -> Array:
    """From each of the laws (row, d) by itself, as an array (draw, row, d)."""
    return mean + (covariance_root(covariance) @ generator.standard_normal((*mean.shape, count))).transpose(2, 0, 1)


def with_diffuse(covariance: Array, diffuse: Array) -> Array:
    """The whole covariance, which is infinite where a state is diffuse."""
    return np.where(abs(diffuse) > UNSEEN**0.5, np.copysign(np.inf, diffuse), covariance)


def _backwards(found: Filtered, readings: Readings) -> Chain:
    """The state at each row given that at the next and the readings so far, from the last row to the first."""
    factor, shift, noise = (np.roll(part, -1, axis=0) for part in (found.factor, found.shift, found.noise))
    covariance = found.covariance
    if found.diffuse.any():
        covariance = covariance + VAGUE * max(covariance.max(), noise.max()) * found.diffuse
    cross = covariance @ factor.mT
    gain = cross @ _inverse(factor @ cross + noise)
    gain[readings.firsts - 1] = 0
    # Joseph's form stays accurate where the filtered variance is huge.
    rest = np.eye(factor.shape[-1]) - gain @ factor
    spread = rest @ covariance @ rest.mT + gain @ noise @ gain.mT
    return Chain(gain, rest @ found.mean[..., None] - gain @ shift[..., None], spread).rows(slice(None, None, -1))


def _inverse(covariance: Array) -> Array:
    """A generalised inverse that does not depend on units."""
    scales = deviations(covariance)[..., None]
    scales = np.divide(1, scales, out=np.zeros_like(scales), where=scales > 0)
    if covariance.shape[-1] == 1:
        return scales**2
    return scales * np.linalg.pinv(scales * covariance * scales.mT, LEAST_VARIANCE, hermitian=True) * scales.mT
