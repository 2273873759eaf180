"""A normal law with corrections in powers of the noise's size: Edgeworth's series."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import InputError, ModelError
from pyuima.expansions.series import Series, exponential, minus, stepped
from pyuima.numerics.blocks import CACHED
from pyuima.numerics.panels import nested_integral
from pyuima.transitions.moments.generator import Powers

#: Integrals follow the law this many standard deviations out, to this share of their size, in so many variables.
REACH, TOLERANCE, MOST_VARIABLES = 12.0, 1e-8, 3


@dataclass(frozen=True, eq=False)
class Edgeworth:
    """The signed law of Y with E exp(v . Y) = exp(v . mean + v' covariance v / 2) sum_j e^j P_j(v), where P_0 = 1.

    Methods return a row for each j, to be weighted by e^j.
    """

    mean: Array
    covariance: Array
    #: The coefficient of e^j v^a, at the powers (j, *a).
    polynomials: Series
    order: int

    @classmethod
    def of(cls, cumulants: Series, order: int) -> Edgeworth:
        """From log E exp(v . Y) as a series in e and v."""
        zero = (0,) * len(next(iter(cumulants)))
        units = [stepped(zero, axis, 1) for axis in range(1, len(zero))]
        seconds = np.array([[cumulants[stepped(unit, axis, 1)] for axis in range(1, len(zero))] for unit in units])
        corrections = {powers: value for powers, value in cumulants.items() if powers[0]}
        mean, covariance = np.array([cumulants[unit] for unit in units]), seconds + np.diag(seconds.diagonal())
        return cls(mean, covariance, exponential(corrections, order, len(zero)), order)

    def marginal(self, axes: Sequence[int]) -> Edgeworth:
        kept = {
            (j, *own): value
            for (j, *powers), value in self.polynomials.items()
            if sum(own := [powers[axis] for axis in axes]) == sum(powers)
        }
        return Edgeworth(self.mean[list(axes)], self.covariance[np.ix_(axes, axes)], kept, self.order)

    def by_order(self, monomial: Callable[[Powers], Any], like: NDArray[Any]) -> NDArray[Any]:
        """Each P_j with `monomial(a)` in place of v^a. A row has the shape and type of `like`."""
        rows = np.zeros((self.order + 1, *like.shape), like.dtype)
        for powers, value in self.polynomials.items():
            rows[powers[0]] += value * monomial(powers[1:])
        return rows

    def density(self, y: Array) -> Array:
        """At points (variable, point). Each v^a becomes the derivative (-d/dy)^a of the normal density."""
        whitening = np.linalg.inv(self.root)
        blocks = []
        for block in np.array_split(y - self.mean[:, None], y.size // CACHED + 1, axis=1):
            # Further out the normal density is zero, and a polynomial may overflow.
            white = (whitening @ block).clip(-50, 50)
            normal = np.exp(-(white**2 + math.log(2 * math.pi)).sum(axis=0) / 2) * whitening.diagonal().prod()
            blocks.append(normal * self.by_order(normal_moments(whitening.T @ white, -whitening.T @ whitening), normal))
        return np.hstack(blocks)

    def characteristic(self, u: Array) -> NDArray[np.complex128]:
        """At points (variable, point)."""
        normal = np.exp(1j * self.mean @ u - (u * (self.covariance @ u)).sum(axis=0) / 2)
        return normal * self.by_order(lambda powers: np.prod((1j * u.T) ** powers, axis=1), normal)

    def moment(self, powers: Powers, shift: Array, scale: float) -> Array:
        """E[(shift + scale Y)^powers]."""
        normal = normal_moments(shift + scale * self.mean, scale**2 * self.covariance)

        def monomial(own: Powers) -> float:
            ways = math.prod(map(math.perm, powers, own))
            return ways and ways * scale ** sum(own) * normal(minus(powers, own))

        return self.by_order(monomial, np.zeros(()))

    def integral(self, function: Callable[[Array], Array], lower: Array, upper: Array) -> tuple[Array, Array]:
        """The integrals over a box of the density times a function of points (variable, point), and their errors."""
        if (count := len(self.mean)) > MOST_VARIABLES:
            raise InputError(f"An expansion is integrated over {MOST_VARIABLES} variables at most, not {count}.")

        # In whitened coordinates the law is the same size along every line, however narrow or correlated it is.
        def limits(white: Array) -> tuple[Array, Array]:
            axis = len(white)
            centre, spread = self.mean[axis] + self.root[axis, :axis] @ white, self.root[axis, axis]
            low, high = (((end[axis] - centre) / spread).clip(-REACH, REACH) for end in (lower, upper))
            return low, high

        def integrand(white: Array) -> Array:
            y = self.mean[:, None] + self.root @ white
            return function(y) * self.density(y) * self.root.diagonal().prod()

        return nested_integral(integrand, limits, count, TOLERANCE * 10 ** (count - 1))

    @functools.cached_property
    def root(self) -> Array:
        """Cholesky's factor of the covariance."""
        spreads = np.sqrt(self.covariance.diagonal().clip(min=0))
        if not spreads.all() or np.linalg.eigvalsh(self.covariance / np.outer(spreads, spreads))[0] < 1e-9:
            raise ModelError(
                "The limiting covariance is singular, so there is no density. Moments exist, and so may marginals."
            )
        return np.linalg.cholesky(self.covariance).astype(float)


def normal_moments(mean: Array, covariance: Array) -> Callable[[Powers], Any]:
    """The raw moments of a normal law, by Stein's recursion. With minus a precision they are Hermite's polynomials."""

    @functools.cache
    def moment(powers: Powers) -> Any:
        if (i := next((i for i, own in enumerate(powers) if own), None)) is None:
            return 1.0
        rest = stepped(powers, i, -1)
        links = (covariance[i, k] * own * moment(stepped(rest, k, -1)) for k, own in enumerate(rest) if own)
        return mean[i] * moment(rest) + sum(links)

    return moment
