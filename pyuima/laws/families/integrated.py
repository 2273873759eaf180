"""Distribution functions and quantiles by quadrature of the density.

`scipy.stats` lacks the variance gamma and bilateral gamma laws, and its quadrature misses the peak of a GIG or GH law
that is narrow or far from 0, such as that of an NIG increment over a short step.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pyuima.errors import ParameterError
from pyuima.laws.law import NODES, Law, Values
from pyuima.numerics.quadrature import legendre_rule

#: The density is followed between the distances exp(-REACH) and exp(REACH) from the centre.
REACH = 300.0
#: In the logarithm of that distance, panels widen on both sides of the peak.
OFFSETS = np.geomspace(1e-7, 2 * REACH, 140)


@dataclass(frozen=True, eq=False)
class IntegratedLaw(Law):
    """A law that may have a pole at its centre, and whose log-distance from there has one peak on each side."""

    def centred(self) -> tuple[Values, Law]:
        """The centre, and the law of the distance from it."""
        return 0.0, self

    def cdf(self, q: ArrayLike) -> np.ndarray:
        centre, table = self._table
        return table.cdf(np.asarray(q, float) - centre)

    def quantile(self, p: ArrayLike) -> np.ndarray:
        centre, table = self._table
        levels = np.asarray(p, float)
        return np.select([levels == 0, levels == 1], list(self.support), centre + table.quantile(levels))

    @cached_property
    def _table(self) -> tuple[Values, "MassTable"]:
        if self.dimension > 1 or self.log_density(1.0).ndim:
            raise ParameterError(f"cdf and quant need a univariate {self.name} law with one value of each parameter.")
        centre, law = self.centred()
        return centre, MassTable(law)


class MassTable:
    """The masses of panels that cover the line, none of which holds 0 inside it."""

    def __init__(self, law: Law) -> None:
        self.law = law
        (left, left_masses), (right, right_masses) = self._side(-1), self._side(1)
        self.edges = np.concatenate([[-np.inf], left[::-1], [0], right, [np.inf]])
        self.below = np.cumsum([0, *left_masses[::-1], *right_masses])

    def cdf(self, x: np.ndarray) -> np.ndarray:
        panel = self.edges.searchsorted(x, "right") - 1
        masses = self.below[panel] + self._mass(self.edges[panel], x)
        return np.where(np.isnan(x), np.nan, np.minimum(masses / self.below[-1], 1))

    def quantile(self, p: np.ndarray) -> np.ndarray:
        from scipy.optimize.elementwise import find_root

        panel = (self.below / self.below[-1]).searchsorted(p).clip(min=1)
        low, high = self.edges[panel - 1], self.edges[panel]
        with np.errstate(all="ignore"):
            # A quantile beyond the reach of the table rounds to the centre, or to infinity.
            is_centre, is_far = low * high == 0, np.isinf(low + high)
            roots = find_root(lambda x, p: self.cdf(x) - p, (low, high), args=(p,)).x
            return np.select([is_centre, is_far], [0, low + high], roots)

    def _side(self, sign: int) -> tuple[np.ndarray, np.ndarray]:
        """The edges on one side, outwards, and the masses before, between and beyond them."""
        logs = np.linspace(-REACH, REACH, 61)
        for _ in range(8):
            peak = logs[self._log_weight(sign, logs).argmax()]
            logs = np.linspace(-1, 1, 21) * (logs[1] - logs[0]) + peak
        logs = np.concatenate([[-REACH, REACH], peak - OFFSETS, peak + OFFSETS])
        edges = sign * np.exp(np.unique(logs.clip(-REACH, REACH)))
        # Beyond its reach the density is a power, whose mass is its weight over the rate at which that falls.
        last, before = self._log_weight(sign, np.outer([REACH, REACH - 10], [-1, 1]))
        with np.errstate(invalid="ignore"):
            inner, outer = np.nan_to_num(10 * np.exp(last) / (before - last))
        return edges, np.concatenate([[inner], self._mass(edges[:-1], edges[1:]), [outer]])

    def _log_weight(self, sign: Values, logs: np.ndarray) -> np.ndarray:
        """The log-density of log|X|, on the side of `sign`."""
        return self.law.log_density(sign * np.exp(logs)) + logs

    @np.errstate(all="ignore")
    def _mass(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Between points of one panel. The panels that end at 0 or at infinity give 0."""
        nodes, weights, *_ = legendre_rule(NODES)
        first, half = np.log(abs(a)), np.log(b / a) / 2
        logs = self._log_weight(np.sign(a), first + np.multiply.outer(nodes + 1, half))
        return np.where(np.isfinite(half), np.einsum("i,i...", weights, np.exp(logs)) * abs(half), 0)
