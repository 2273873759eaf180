"""Collocation nodes along one state, with the derivatives and the interpolation of a function given on them."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebpts2, chebvander

from pyuima.arrays import Array
from pyuima.transitions.moments.chebyshev import Panels
from pyuima.transitions.moments.domain import Unfolding

#: Beyond this many kinks and bends, panels no longer end at them.
MOST_JOINTS = 8
#: A function is projected from this many values for each node.
OVERSAMPLING = 12


class Axis:
    """Chebyshev panels in y = asinh((z - middle) / width), which spends few nodes on long tails.

    z is the unfolded state, in which `ends`, `middle` and `width` are given. `find_joints` takes states that span the
    axis, and gives those at which panels should end.
    """

    def __init__(
        self,
        unfolding: Unfolding,
        ends: Array,
        middle: float,
        width: float,
        size: int,
        find_joints: Callable[[Array], Sequence[float]] = lambda probes: (),
    ) -> None:
        self.unfolding, self.middle, self.width = unfolding, middle, width
        first, last = np.arcsinh((ends - middle) / width)
        found = find_joints(self._state(np.linspace(first, last, 200)))
        inner = self._coordinate(np.array(found if len(found) <= MOST_JOINTS else []))
        edges = np.unique([first, last, *inner[(first < inner) & (inner < last)]])
        self.panels = Panels(edges, round(size / np.sqrt(len(edges) - 1)))
        self.nodes = self._state(self.panels.points)
        y, (slope, bend) = self.panels.points[:, None], unfolding.slopes(self.nodes[:, None])
        stretch = 1 / (width * np.cosh(y))
        rate = stretch * slope
        #: Matrices from the values at the nodes to the derivatives by the state there.
        self.first = rate * self.panels.first
        self.second = rate**2 * self.panels.second + (stretch * bend - np.tanh(y) * rate**2) * self.panels.first

    def basis(self, states: Array) -> Array:
        """The polynomials whose coefficients `panels.to_series` gives, as (polynomial, state)."""
        return self.panels.basis(self._coordinate(states))

    def interpolation(self, states: Array) -> Array:
        """The weight of each node, as (node, state)."""
        return self.panels.to_series.T @ self.basis(states)

    def projection(self) -> tuple[Array, Array]:
        """Many states, and the matrix from values there to the nearest polynomial's at the nodes of a single panel.

        Interpolation would pass a kink off as a smooth error, which no diffusion wears away.
        """
        size, (first, last) = len(self.nodes), self.panels.edges
        points = chebpts1(OVERSAMPLING * size)
        to_series = chebvander(points, size - 1).T * np.append(1, np.full(size - 1, 2))[:, None] / len(points)
        return self._state(first + (last - first) * (points + 1) / 2), chebvander(chebpts2(size), size - 1) @ to_series

    def _coordinate(self, x: Array) -> Array:
        return np.arcsinh((self.unfolding(x) - self.middle) / self.width)

    def _state(self, y: Array) -> Array:
        return self.unfolding.inverse(self.middle + self.width * np.sinh(y))
