"""What all methods for conditional moments share."""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.model.model import Model
from pyuima.numerics.threads import one_blas_thread
from pyuima.transitions.moments.generator import Powers, generator, monomials_up_to
from pyuima.transitions.moments.steps import Steps

#: Moments with a greater relative error are refused.
USELESS_ERROR = 0.02
#: The relative error that serves a fit or a forecast. A grid's estimate of it is that of the next coarser grid.
WORKING_TOLERANCE = 1e-4
#: A state's spread counts as at least this share of its move, as it may have none.
LEAST_SPREAD = 0.01


class Method(ABC):
    """The moments E[(X(t + tau) - x)^p | X(t) = x] over fixed steps, for each monomial p of degree 1 to `order`."""

    name: str
    #: The relative error that the method aims at.
    tolerance = 1e-6
    #: About how costly the last evaluation was, against one on a grid of 80 nodes.
    effort = 1.0
    #: What may be wrong where it falls far short of that.
    advice = (
        "The step may be too long for the drift's fastest motion. Or the process may explode, leave its domain, or "
        "have tails too heavy for the moments to exist."
    )

    def __init__(self, model: Model, steps: Steps, order: int = 2) -> None:
        self.model, self.steps, self.order = model, steps, order
        self.generator = generator(model)
        self.powers = monomials_up_to(model.equation_number, order)
        self._last = np.empty(0), np.empty(0)

    def __call__(self, theta: Array) -> Array:
        """An array (monomial, step) for a parameter vector, or (vector, monomial, step) for rows of them.

        Moments are NaN where the model is undefined. The last are kept, as the end of a fit asks for them again.
        """
        thetas, (known, moments) = np.array(theta, ndmin=2), self._last
        if not np.array_equal(thetas, known[: len(thetas)]):
            with np.errstate(all="ignore"), one_blas_thread():
                moments = self.moments(thetas)
            self._last = thetas, moments
        return moments[: len(thetas)] if np.ndim(theta) == 2 else moments[0]

    def for_survey(self) -> Method:
        """The method for trying many vectors, some absurd: it spends on none much more than the last one needed."""
        return self

    @abstractmethod
    def moments(self, thetas: Array) -> Array: ...

    def error(self, theta: Array) -> float:
        """An estimate of the moments' error, in the sense of `relative_error`."""
        return 0.0

    def checked_error(self, theta: Array) -> float:
        """`error`, or a refusal if the moments are of no use."""
        if not (error := self.error(theta)) <= USELESS_ERROR:
            size = f"its relative error is about {error:.0e}" if math.isfinite(error) else "they are undefined"
            raise ModelError(f'The method "{self.name}" cannot give these conditional moments: {size}. {self.advice}')
        return error

    def relative_error(self, errors: Array, moments: Array) -> Array:
        """Each step's largest error, relative to the moment, or to the increments' size if that is greater."""
        squares = [self.powers.index(tuple(2 * power for power in unit)) for unit in self.powers[: len(self.powers[0])]]
        sizes = monomial_values(np.sqrt(np.abs(moments[squares])).T, self.powers)
        shares = np.abs(errors) / (np.maximum(sizes, np.abs(moments)) + np.finfo(float).tiny)
        if (d := len(squares)) > 1:
            # A state with no noise of its own moves far more than it spreads, and a fit weighs it by its spread.
            (rows, columns), shift = np.triu_indices(d), moments[:d]
            spreads = (
                np.sqrt(np.abs(moments[squares] - shift**2)) + LEAST_SPREAD * sizes[:d] + np.finfo(float).tiny ** 0.5
            )
            central = errors[d : d + len(rows)] - shift[rows] * errors[columns] - shift[columns] * errors[rows]
            shares = np.vstack(
                [shares, np.abs(errors[:d]) / spreads, np.abs(central) / (spreads[rows] * spreads[columns])]
            )
        return np.where(np.isnan(shares), np.inf, shares).max(axis=0)


def monomial_values(points: Array, monomials: list[Powers]) -> Array:
    """An array (monomial, point), for points in rows."""
    values = np.ones((len(monomials), len(points)))
    for row, powers in zip(values, monomials, strict=True):
        for coordinate, power in zip(points.T, powers, strict=True):
            for _ in range(power):
                row *= coordinate
    return values


def power_rates(coefficients: Array, offsets: Array, order: int) -> Array:
    """L (x - c)^p for each monomial p, as (monomial, ...), from the generator's `formulas` and the offsets x - c."""
    monomials = monomials_up_to(len(offsets), order)
    rates = np.zeros((len(monomials), *np.broadcast_shapes(coefficients.shape[1:], offsets.shape[1:])))
    for rate, whole in zip(rates, monomials, strict=True):
        for coefficient, taken in zip(coefficients, monomials, strict=False):
            if count := math.prod(map(math.comb, whole, taken)):
                rest = (x ** (w - t) for x, w, t in zip(offsets, whole, taken, strict=True) if w > t)
                rate += coefficient * math.prod(rest, start=count)
    return rates


def about_starts(changes: Array, offsets: Array, order: int) -> Array:
    """E (Z - z)^p from the changes E Z^p - z^p, as in M2 = u2 - 2 z u1 + z^2. `offsets` holds the z in rows.

    Working with the changes keeps the digits that u2 and z^2 share from being lost over a short step.
    """
    monomials = monomials_up_to(offsets.shape[1], order)
    factors = monomial_values(-offsets, monomials_up_to(offsets.shape[1], order - 1))
    moments = changes.copy()
    for moment, change, factor, count in _binomial_terms(tuple(monomials)):
        moments[:, moment] += changes[:, change] * (count * factors[factor])
    return moments


@functools.cache
def _binomial_terms(monomials: tuple[Powers, ...]) -> list[tuple[int, int, int, int]]:
    position = {powers: i for i, powers in enumerate(monomials)}
    return [
        (position[whole], position[part], position[rest], math.prod(map(math.comb, whole, part)))
        for whole in monomials
        for part in monomials
        if (rest := tuple(w - p for w, p in zip(whole, part, strict=True))) in position
    ]
