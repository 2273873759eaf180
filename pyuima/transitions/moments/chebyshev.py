"""Functions on an interval, by their values at the Chebyshev points of one or more panels."""

import functools

import numpy as np
from numpy.polynomial import chebyshev

from pyuima.arrays import Array


class Panels:
    """Piecewise polynomials between `edges`, of `size` coefficients each, with a continuous slope at the joints.

    Those two conditions determine the values at the joints, so `points` leaves them out.
    """

    def __init__(self, edges: Array, size: int) -> None:
        self.edges, self.size = edges, size
        span = edges[-1] - edges[0]
        points, first, second, self.to_series = _unit_panels(tuple((edges - edges[0]) / span), size)
        self.points = edges[0] + span * points
        #: Matrices from the values at `points` to the derivatives there. `to_series` gives the coefficients of `basis`.
        self.first, self.second = first / span, second / span**2

    def basis(self, y: Array) -> Array:
        """Each panel's Chebyshev polynomials, which are zero outside it, as (polynomial, y)."""
        position = np.interp(y, self.edges, np.arange(len(self.edges)))
        panel = np.minimum(position.astype(int), len(self.edges) - 2)
        values = chebyshev.chebvander(2 * (position - panel) - 1, self.size - 1).T
        return (
            values if len(self.edges) == 2 else np.vstack([values * (panel == i) for i in range(len(self.edges) - 1)])
        )


@functools.lru_cache(maxsize=16)
def _unit_panels(edges: tuple[float, ...], size: int) -> tuple[Array, Array, Array, Array]:
    points, to_series, slope = _standard_panel(size)
    halves = np.diff(edges) / 2
    first = np.kron(np.diag(1 / halves), slope)
    left = size * np.arange(1, len(halves))
    joints, identity = np.append(left - 1, left), np.eye(len(first))
    free = np.setdiff1d(np.arange(len(first)), joints)
    conditions = np.vstack([identity[left - 1] - identity[left], first[left - 1] - first[left]])
    filled = identity[:, free]
    filled[joints] = -np.linalg.solve(conditions[:, joints], conditions[:, free])
    points = (np.array(edges)[:-1, None] + halves[:, None] * (points + 1)).ravel()[free]
    return points, first[free] @ filled, first[free] @ first @ filled, np.kron(np.eye(len(halves)), to_series) @ filled


@functools.cache
def _standard_panel(size: int) -> tuple[Array, Array, Array]:
    """The points in [-1, 1], and the matrices from values there to Chebyshev coefficients and to slopes."""
    points = chebyshev.chebpts2(size)
    to_series = np.linalg.inv(chebyshev.chebvander(points, size - 1))
    weights = (-1.0) ** np.arange(size)
    weights[[0, -1]] /= 2
    slope = weights / weights[:, None] / (points[:, None] - points + np.eye(size))
    return points, to_series.astype(float), slope - np.diag(slope.sum(axis=1))
