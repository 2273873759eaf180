"""A smooth map from all of space onto a box.

In these coordinates a posterior's mode is never on a bound, and a prior's pole at a bound is only a long tail.
"""

import numpy as np

from pyuima.arrays import Array
from pyuima.inference.bayes.priors import FAR


class Coordinates:
    """The logit of the position in the box, shifted and scaled so that x is about theta - anchor near the anchor.

    Values are reckoned from the anchor or from the nearer bound, so a box of any width costs no digits.
    """

    def __init__(self, anchor: Array, lower: Array, upper: Array) -> None:
        self.anchor, self.lower, self.upper = anchor, np.maximum(lower, -FAR), np.minimum(upper, FAR)
        self._below, self._above = anchor - self.lower, self.upper - anchor
        self._rate = 1 / self._below + 1 / self._above
        self._shares = self._above / (self._below + self._above), self._below / (self._below + self._above)
        self._inside = np.nextafter(self.lower, anchor), np.nextafter(self.upper, anchor)

    @np.errstate(all="ignore")
    def to_box(self, x: Array) -> tuple[Array, Array]:
        """The parameters at x, and the logarithm of each one's slope in x."""
        logit = self._rate * x
        odds = np.exp(np.minimum(logit, 700))
        total = self._shares[0] + self._shares[1] * odds
        over_lower, under_upper = self._below * (odds / total), self._above / total
        theta = self.anchor + np.expm1(logit) / total / self._rate
        theta = np.where(over_lower < self._below / 2, self.lower + over_lower, theta)
        theta = np.where(under_upper < self._above / 2, self.upper - under_upper, theta)
        return theta.clip(*self._inside), np.minimum(logit, 1400 - logit) - 2 * np.log(total)

    @np.errstate(all="ignore")
    def from_box(self, theta: Array) -> Array:
        """The inverse; not finite for a value on a bound or beyond."""
        shift = theta - self.anchor
        return (np.log1p(shift / self._below) - np.log1p(-shift / self._above)) / self._rate

    @np.errstate(all="ignore")
    def bend(self, x: Array) -> Array:
        """The second derivative of the map over its first."""
        return self._rate * (2 / (1 + self._shares[1] / self._shares[0] * np.exp(self._rate * x)) - 1)
