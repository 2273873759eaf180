"""A contrast: the function of the parameters that an estimator maximises, as a sum of one term for each step."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ParameterError

#: Positions in a parameter vector.
Positions = tuple[int, ...]

#: Differences move each parameter until the terms change by about this much, which makes them free of units.
TERM_CHANGE = 1e-4


class Expansion(NamedTuple):
    """A contrast around `theta`, to second order in the free parameters."""

    theta: Array
    #: -inf where the contrast or its gradient is undefined.
    value: float
    gradient: Array
    #: A stand-in for the curvature that is never negative, such as Fisher's information.
    information: Array
    #: Minus the Hessian. It is a function because it may be costly, and is needed only near the optimum.
    curvature: Callable[[], Array]


class Contrast(ABC):
    """A subclass gives `terms`. Derivatives are by differences unless it knows better.

    A contrast is on the scale of a log-likelihood: a change of 1 matters, and one of 1e-6 does not. `theta` always
    holds every parameter, and `free` the positions to differentiate in.
    """

    #: The parameters in which the contrast may have several maxima.
    nonlinear: frozenset[int] = frozenset()
    #: Whether `values` takes so long for each row that a method should ask for thousands of them, and not millions.
    is_costly = True

    @abstractmethod
    def terms(self, theta: Array) -> Array:
        """The contribution of each step; NaN where it is undefined."""

    @np.errstate(all="ignore")
    def value(self, theta: Array) -> float:
        total = float(self.terms(theta).sum())
        return total if math.isfinite(total) else -math.inf

    def values(self, thetas: Array) -> Array:
        """`value` for each row of `thetas`."""
        return np.array([self.value(theta) for theta in thetas])

    @np.errstate(all="ignore")
    def scores(self, theta: Array, free: Positions) -> Array:
        """The gradient of each term, as an array (parameter, step)."""
        neighbours = (self._neighbours(theta, position) for position in free)
        return np.array([(up - down) / (2 * width) for width, up, down in neighbours])

    @np.errstate(all="ignore")
    def expand(self, theta: Array, free: Positions) -> Expansion:
        if (value := self.value(theta)) == -math.inf:
            return undefined(theta, free)
        centre, neighbours = self.terms(theta), [self._neighbours(theta, position) for position in free]
        widths = np.array([width for width, _, _ in neighbours])
        scores = np.array([(up - down) / (2 * width) for width, up, down in neighbours]).reshape(len(free), len(centre))
        bends = np.diag([(up + down - 2 * centre).sum() for _, up, down in neighbours])
        for j, k in itertools.combinations(range(len(free)), 2):
            shift = np.zeros_like(theta)
            shift[[free[j], free[k]]] = widths[[j, k]]
            together = (self.terms(theta + shift) + self.terms(theta - shift) - 2 * centre).sum()
            bends[j, k] = bends[k, j] = (together - bends[j, j] - bends[k, k]) / 2
        if not (np.isfinite(scores).all() and np.isfinite(bends).all()):
            return undefined(theta, free)
        curvature = -bends / np.outer(widths, widths)
        # Far from the optimum the scores' outer product takes tiny steps, so it serves only where it must.
        sizes = np.sqrt(np.abs(np.diag(curvature)))
        is_concave = sizes.all() and (np.linalg.eigvalsh(curvature / np.outer(sizes, sizes)) > 1e-6).all()
        information = curvature if is_concave else scores @ scores.T
        return Expansion(theta, value, scores.sum(axis=1), information, lambda: curvature)

    def _neighbours(self, theta: Array, position: int) -> tuple[float, Array, Array]:
        """A width for one parameter, and the terms that far above and below `theta`."""
        shift, width, found = np.zeros_like(theta), 1e-4 * (abs(theta[position]) or 1.0), None
        for _ in range(6):
            shift[position] = width
            tried = width, self.terms(theta + shift), self.terms(theta - shift)
            excess = math.sqrt(np.mean((tried[1] - tried[2]) ** 2)) / TERM_CHANGE
            if 0.1 < excess < 10:
                return tried
            # A parameter with little effect may be widened out of its range. The last width that worked then stands.
            found = tried if math.isfinite(excess) else found
            width /= max(excess, 1e-3) if math.isfinite(excess) else 100
        return found or tried

    def sample(self, size: int) -> Contrast:
        """The contrast on about `size` of its steps, if that is much cheaper, and otherwise itself."""
        return self

    @property
    def stand_in(self) -> Contrast:
        """A rougher contrast that is quick also far from the estimate, or this one if it is so itself."""
        return self

    def landmarks(self, position: int | None = None) -> Array:
        """Values that a wide search should try for a parameter, or for any, such as the data's level."""
        return np.empty(0)

    def refusal(self, theta: Array) -> Exception:
        """The error for a contrast that is undefined at `theta` and at all else that was tried."""
        return ParameterError("The likelihood is undefined at the start and at every other value that was tried.")


def undefined(theta: Array, free: Positions) -> Expansion:
    blank = np.full((len(free), len(free)), np.nan)
    return Expansion(theta, -math.inf, blank.diagonal(), blank, lambda: blank)
