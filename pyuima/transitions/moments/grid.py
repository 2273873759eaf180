"""Chebyshev collocation: the generator as a matrix, which acts on a function's values at the nodes of a grid."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebpts2, chebvander

from pyuima.arrays import Array
from pyuima.transitions.moments.state_space import StateSpace

#: Beyond this many kinks and bends, panels no longer end at them.
MOST_JOINTS = 8


class Axis:
    """Chebyshev panels in y = asinh((z - middle) / width), which spends few nodes on long tails.

    z is the coordinate of the state space, in which `ends`, `middle` and `width` are given. `find_joints` takes states
    that span the axis, and gives those at which panels should end. A function that may grow as the power `growth` of
    the state is held as its ratio to `weight`, which stays bounded.

    The ends need conditions that disturb little. The curvature there is that of the next node, which is exact for
    quadratics. Next to an end of the state space the noise stops, so the process leaves by its drift or else stays.
    """

    def __init__(
        self,
        space: StateSpace,
        ends: Array,
        middle: float,
        width: float,
        size: int,
        find_joints: Callable[[Array], Sequence[float]] = lambda probes: (),
        growth: int = 0,
    ) -> None:
        self.space, self.middle, self.width, self.growth = space, middle, width, growth
        low, high = np.arcsinh((ends - middle) / width)
        found = find_joints(self._state(np.linspace(low, high, 200)))
        inner = self._coordinate(np.array(found if len(found) <= MOST_JOINTS else []))
        self.edges = np.unique([low, high, *inner[(low < inner) & (inner < high)]])
        self.size, span = round(size / np.sqrt(len(self.edges) - 1)), high - low
        points, first, second, self.to_series = _panels(tuple((self.edges - low) / span), self.size)
        y = low + span * points[:, None]
        x, stretch = self._state(y), 1 / (span * width * np.cosh(y))
        (slope, bend), (self.centre, *around) = space.slopes(x), space.state(middle + width * np.array([0, -1, 1]))
        self.nodes, self.radius, rate = x[:, 0], np.abs(around - self.centre).max(), stretch * slope
        first, second = rate * first, rate**2 * second + (stretch * bend - span * np.tanh(y) * rate**2) * first
        # The product rule, for the weight.
        inverse, identity = 1 / (self.radius**2 + (x - self.centre) ** 2), np.eye(len(x))
        rise = growth * (x - self.centre) * inverse
        curve = inverse * (growth + (growth - 2) * rise * (x - self.centre))
        #: Matrices from the values at the nodes to the slope in the state there, and to half the curvature.
        self.first, self.half_second = first + rise * identity, (second + curve * identity) / 2 + rise * first
        self.weights = self.weight(self.nodes)
        self.half_second[[0, -1]] = self.half_second[[1, -2]] * (self.weights[[1, -2]] / self.weights[[0, -1]])[:, None]
        self.has_noise = np.concatenate([[np.isinf(space.lower)], np.ones(len(x) - 2), [np.isinf(space.upper)]])

    def weight(self, states: Array) -> Array:
        return (1 + ((states - self.centre) / self.radius) ** 2) ** (self.growth / 2)

    def basis(self, states: Array) -> Array:
        """The functions whose coefficients `to_series` gives, as (function, state). Each is zero outside its panel."""
        count = len(self.edges) - 1
        position = np.interp(self._coordinate(states), self.edges, np.arange(count + 1))
        panel = np.minimum(position.astype(int), count - 1)
        values = chebvander(2 * (position - panel) - 1, self.size - 1).T * self.weight(states)
        return values if count == 1 else np.vstack([values * (panel == i) for i in range(count)])

    def interpolation(self, states: Array) -> Array:
        """The weight of each node, as (node, state)."""
        return self.to_series.T @ self.basis(states)

    def projection(self) -> tuple[Array, Array]:
        """Many states, and the matrix from values there to the nearest polynomial's at the nodes of a single panel.

        Interpolation would pass a kink off as a smooth error, which no diffusion wears away.
        """
        size, (low, high), points = self.size, self.edges, chebpts1(12 * self.size)
        to_series = chebvander(points, size - 1).T * np.append(1, np.full(size - 1, 2))[:, None] / len(points)
        return self._state(low + (high - low) * (points + 1) / 2), chebvander(chebpts2(size), size - 1) @ to_series

    def _coordinate(self, x: Array) -> Array:
        return np.arcsinh((self.space.coordinate(x) - self.middle) / self.width)

    def _state(self, y: Array) -> Array:
        return self.space.state(self.middle + self.width * np.sinh(y))


class TensorGrid:
    """The product of one or two axes. A function is a vector of its values at `nodes`, an array (equation, node)."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes, self.shape = axes, tuple(len(axis.nodes) for axis in axes)
        self._positions = np.indices(self.shape).reshape(len(axes), -1)
        self.nodes = np.array([axis.nodes[own] for axis, own in zip(axes, self._positions, strict=True)])

    def generator(self, coefficients: Array) -> Array:
        """The matrix of L, from the drifts and the upper triangle of S at the nodes.

        A drift that leaves the grid, with too little noise to steady it, sees the slope of the least-squares cubic.
        """
        count, dimension = self.nodes.shape[1], len(self.axes)
        firsts = [axis.first[own] for axis, own in zip(self.axes, self._positions, strict=True)]
        if dimension == 2 and coefficients[3].any():
            matrix = ((coefficients[3][:, None] * firsts[0])[:, :, None] * firsts[1][:, None]).reshape(count, count)
        else:
            matrix = np.zeros((count, count))
        rows = np.arange(count)[:, None]
        for i, (axis, own, first) in enumerate(zip(self.axes, self._positions, firsts, strict=True)):
            x, drift, variance = axis.nodes, coefficients[i], coefficients[dimension + 2 * i] * axis.has_noise[own]
            for end, inner in ((0, 1), (len(x) - 1, -2)):
                if (leaves := (own == end) & (drift * (x[end] - x[inner]) > variance)).any():
                    first[leaves] = np.linalg.pinv(np.vander((x - x[end]) / np.ptp(x), 4))[2] / np.ptp(x)
            columns = rows + (np.arange(len(x)) - own[:, None]) * int(np.prod(self.shape[i + 1 :]))
            matrix[rows, columns] += drift[:, None] * first + variance[:, None] * axis.half_second[own]
        return matrix

    def sampled(self, function: Callable[[Sequence[Array]], Array]) -> Array:
        """A function of the states, which may have kinks. One axis has panels that end at them."""
        if len(self.axes) == 1:
            return function(list(self.nodes))
        (down, left), (across, right) = (axis.projection() for axis in self.axes)
        return (left @ function([down[:, None], across]) @ right.T).ravel()

    def interpolate(self, values: Array, states: Array) -> Array:
        """From values (..., node) to those at `states` (point, equation), as (..., point)."""
        *others, last = (axis.interpolation(own) for axis, own in zip(self.axes, states.T, strict=True))
        result = (values.reshape(-1, len(last)) @ last).reshape(*values.shape[:-1], *self.shape[:-1], -1)
        return (result * others[0]).sum(axis=-2) if others else result


@functools.lru_cache(maxsize=32)
def _panels(edges: tuple[float, ...], size: int) -> tuple[Array, Array, Array, Array]:
    """The points between `edges`, and the matrices from values there to two derivatives and to Chebyshev's series.

    A continuous value and slope determine the values at the joints, so the points leave those out.
    """
    points, to_series, slope = _standard_panel(size)
    halves = np.diff(edges) / 2
    first = np.kron(np.diag(1 / halves), slope)
    left = size * np.arange(1, len(halves))
    joints, identity = np.append(left - 1, left), np.eye(len(first))
    free = np.delete(np.arange(len(first)), joints)
    conditions = np.vstack([identity[left - 1] - identity[left], first[left - 1] - first[left]])
    filled = identity[:, free]
    filled[joints] = -np.linalg.solve(conditions[:, joints], conditions[:, free])
    points = (np.array(edges)[:-1, None] + halves[:, None] * (points + 1)).ravel()[free]
    return points, first[free] @ filled, first[free] @ first @ filled, np.kron(np.eye(len(halves)), to_series) @ filled


@functools.cache
def _standard_panel(size: int) -> tuple[Array, Array, Array]:
    """The points in [-1, 1], and the matrices from values there to Chebyshev coefficients and to slopes."""
    points, weights = chebpts2(size), (-1.0) ** np.arange(size)
    weights[[0, -1]] /= 2
    slope = weights / weights[:, None] / (points[:, None] - points + np.eye(size))
    return points, np.linalg.inv(chebvander(points, size - 1)).astype(float), slope - np.diag(slope.sum(axis=1))
