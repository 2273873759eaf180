"""A smooth map from all of space onto a box.

In these coordinates a posterior's mode is never on a bound, and a prior's pole at a bound is only a long tail.
"""

from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array


class Coordinates(NamedTuple):
    """Clipping to the box, with the corners rounded over a distance `soft`.

    Far from the bounds it is the identity, so a normal posterior stays normal and a wide box costs no digits.
    """

    lower: Array
    upper: Array
    soft: Array

    @np.errstate(all="ignore")
    def to_box(self, x: Array) -> tuple[Array, Array]:
        """The parameters at x, and the logarithm of each one's slope in x."""
        under, over = (self.lower - x) / self.soft, (x - self.upper) / self.soft
        lift, drop = np.log1p(np.exp(-np.abs(under))), np.log1p(np.exp(-np.abs(over)))
        theta = x.clip(self.lower, self.upper) + self.soft * (lift - drop)
        steepest = np.log(-np.expm1((self.lower - self.upper) / self.soft))
        log_slopes = steepest - lift - drop - np.maximum(np.maximum(under, over), 0)
        # Rounding must not land on a bound, where a prior may be infinite.
        return theta.clip(np.nextafter(self.lower, np.inf), np.nextafter(self.upper, -np.inf)), log_slopes

    @np.errstate(all="ignore")
    def from_box(self, theta: Array) -> Array:
        """The inverse; not finite for a value on a bound or beyond."""
        ratios = np.expm1((self.lower - theta) / self.soft) / np.expm1((theta - self.upper) / self.soft)
        return theta + self.soft * np.log(np.where(ratios > 0, ratios, np.nan))

    @np.errstate(all="ignore")
    def bend(self, x: Array) -> Array:
        """The second derivative of the map over its first."""
        halves = np.tanh((self.lower - x) / self.soft / 2) + np.tanh((self.upper - x) / self.soft / 2)
        return halves / self.soft / 2
