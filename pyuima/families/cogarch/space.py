"""The stationary, positive COGARCH models, and the points among them from which a search starts."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.errors import BoundaryWarning, DataError
from pyuima.estimation.contrasts.increments import Increments
from pyuima.estimation.space.parameter_space import ParameterSpace
from pyuima.families.cogarch.coefficients import Layout
from pyuima.families.cogarch.model import CogarchInfo
from pyuima.families.companion.matrices import from_roots
from pyuima.families.companion.space import LogarithmicSpace
from pyuima.observations.path import ObservedPath

#: Per step: the rates at which candidates forget a shock, and the weights that they give to a squared return.
FORGETTING, REACTION = (0.3, 0.06, 0.015, 0.002), (0.025, 0.12)
#: Per step, the rates of the further components of Y, each of which is 4 times as fast as the last.
FURTHER_RATES = (0.03, 0.25, 1.0)
#: A variance whose bq - a1 is below this share of bq is as good as integrated.
INTEGRATED = 1e-4


@dataclass(frozen=True, eq=False)
class CogarchSpace(LogarithmicSpace):
    layout: Layout = field(kw_only=True)

    @classmethod
    def of(cls, info: CogarchInfo, names: Sequence[str]) -> "CogarchSpace":
        layout, plain = Layout(info, names), ParameterSpace.unbounded(names, {"drift": names})
        plain = plain.bounded(
            dict.fromkeys([info.loc_par, info.weights[0], info.weights[-1], *info.polynomial], 0), {}, {}
        )
        # In one dimension the bounds alone keep the variance positive.
        return cls(
            plain.names, plain.blocks, plain.box, plain.free, (layout.is_positive,) * (info.q > 1), layout=layout
        )

    def contains(self, thetas: Array) -> NDArray[np.bool_]:
        coefficients = self.layout(thetas)
        return super().contains(thetas) & coefficients.has_mean() & (coefficients.level > 0)

    def positive_combinations(self) -> tuple[Array, NDArray[np.bool_]]:
        """In place of bq, the rate bq - a1, which is 0 where the variance ceases to have a mean."""
        matrix, is_positive = super().positive_combinations()
        if (last := self.layout.polynomial[0]) in self.free:
            matrix[last, self.layout.weights[0]] = -1
        return matrix, is_positive

    def candidates(self, step: float, variance: float) -> Array:
        """Models with this mean variance per unit time, whose volatility clusters over some `step`s."""
        layout, p, q = self.layout, self.layout.info.p, self.layout.info.q
        grid = np.array([*itertools.product(FORGETTING, REACTION, FURTHER_RATES[: 1 if q == 1 else None])]) / step
        further = grid[:, 2:] * 4.0 ** np.arange(q - 1)
        # Each zero of a(z) lies just beyond a further root, so that the kernel is near that of one dimension.
        weights = from_roots(1.3 * further[:, : p - 1])
        weights *= grid[:, 1:2] * further.prod(axis=1, keepdims=True) / weights[:, :1]
        thetas = np.zeros((len(grid), len(self.names)))
        thetas[:, layout.weights] = weights
        thetas[:, layout.polynomial] = from_roots(np.column_stack([grid[:, 0] + grid[:, 1], further]))[:, :-1]
        thetas = thetas.clip(*self.box)
        if (first := layout.weights[0]) not in self.free:
            thetas[:, layout.polynomial[0]] += thetas[:, first] - weights[:, 0]
        elif (last := layout.polynomial[0]) not in self.free:
            thetas[:, first] = thetas[:, last] * grid[:, 1] / (grid[:, 0] + grid[:, 1])
        thetas[:, layout.level] = self.level_for(thetas, variance)
        return thetas.clip(*self.box)

    def level_for(self, thetas: Array, variance: float) -> Array:
        """The a0 that gives V this mean."""
        return variance * (1 - thetas[:, self.layout.weights[0]] / thetas[:, self.layout.polynomial[0]])

    def edge_doubts(self, theta: Array) -> tuple[Doubt, ...]:
        nearby = theta * (1 + INTEGRATED * np.vstack([np.eye(len(theta)), -np.eye(len(theta))]))
        if self.constraints and not self.admits(nearby).all():
            fault = "The fit ended where a further step would let the variance turn negative."
            return (Doubt(fault, BoundaryWarning, "Standard errors are unreliable. A lower order may do."),)
        if self.level_for(theta[None], 1.0)[0] > INTEGRATED:
            return ()
        names = self.layout.info.weights[0], self.layout.info.polynomial[0]
        fault = "The fit ended at {} = {}, where the variance has no stationary mean.".format(*names)
        return (Doubt(fault, BoundaryWarning, "The data are too short to show it revert, or it has a trend.", names),)


def require_prices(path: ObservedPath) -> None:
    """Returns stay within a step of their mean, where a price wanders off by the root of the number of steps."""
    if path.values.var() < min(0.8, path.n / 100) * np.mean(Increments(path).changes ** 2):
        raise DataError(
            f"'{path.names[0]}' looks like returns, but COGARCH is a model of a log price. Give their cumulative sum."
        )
