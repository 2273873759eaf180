"""The generator as a matrix, on the product of one or two axes."""

from collections.abc import Callable, Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.transitions.moments.axis import Axis


class TensorGrid:
    """A function is a vector of its values at `nodes`, which is an array (equation, node)."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes, self.shape = axes, tuple(len(axis.nodes) for axis in axes)
        self._positions = np.indices(self.shape).reshape(len(axes), -1)
        self.nodes = np.array([axis.nodes[own] for axis, own in zip(axes, self._positions, strict=True)])

    def generator(self, coefficients: Array) -> Array:
        """The matrix of L, from the drifts and the upper triangle of S at the nodes.

        The ends need conditions that disturb little. The curvature there is that of the next node, and a drift that
        leaves the grid with too little noise to steady it sees the slope of a cubic. Both are exact for quadratics.
        Next to an end of the state space the noise stops, so that the process leaves by its drift or else stays.
        """
        count, dimension = self.nodes.shape[1], len(self.axes)
        drifts, variances = coefficients[:dimension], coefficients[dimension::2]
        firsts = [axis.first[own] for axis, own in zip(self.axes, self._positions, strict=True)]
        if dimension == 2 and coefficients[3].any():
            matrix = ((coefficients[3][:, None] * firsts[0])[:, :, None] * firsts[1][:, None]).reshape(count, count)
        else:
            matrix = np.zeros((count, count))
        rows = np.arange(count)[:, None]
        for i, (axis, own, first) in enumerate(zip(self.axes, self._positions, firsts, strict=True)):
            last, variance = len(axis.nodes) - 1, variances[i].copy()
            for end, inner, edge in ((0, 1, axis.unfolding.lower), (last, last - 1, axis.unfolding.upper)):
                variance[own == end] *= np.isinf(edge)
                leaves = (own == end) & (drifts[i] * (axis.nodes[end] - axis.nodes[inner]) > variance)
                if leaves.any():
                    first[leaves] = _cubic_slope(axis.nodes, end)
            second = axis.second[own.clip(1, last - 1)]
            columns = rows + (np.arange(len(axis.nodes)) - own[:, None]) * int(np.prod(self.shape[i + 1 :]))
            matrix[rows, columns] += drifts[i][:, None] * first + variance[:, None] / 2 * second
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


def _cubic_slope(nodes: Array, end: int) -> Array:
    """The weights that give the slope, at an end, of the least-squares cubic."""
    span = np.ptp(nodes)
    return np.linalg.pinv(np.vander((nodes - nodes[end]) / span, 4, increasing=True))[1] / span
