"""The likelihood of a panel with its random effects integrated out, by adaptive Gauss-Hermite quadrature."""

import functools
import itertools
import math

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast, Expansion, Positions, undefined
from pyuima.estimation.covariance import made_positive
from pyuima.estimation.mixed.modes import Centre, log_densities, modes, newton_step
from pyuima.estimation.mixed.subjects import SubjectLikelihoods
from pyuima.numerics.differences import adapted, relative_widths

#: Differences are about this many standard errors wide, so that a density's numerical error does not show in them.
WIDTH = 0.05
#: The most values of z, over nodes, rows and subjects, that are held at once.
MOST_VALUES = 2**20


class Marginal(Contrast):
    """Each subject has one term. `nodes` is their number for each effect, and 1 is Laplace's approximation."""

    is_local = True
    resolution = 1e-3

    def __init__(self, likelihoods: SubjectLikelihoods, nodes: int, widths: Array) -> None:
        """`widths` are rough standard errors, and then follow the search."""
        self.likelihoods, self.nodes, self.widths = likelihoods, nodes, widths.copy()
        self._last: tuple[Array, Centre] | None = None

    def centre(self, theta: Array) -> Centre:
        if self._last is None or not np.array_equal(self._last[0], theta):
            self._last = theta.copy(), modes(self.likelihoods, theta[None])
        return self._last[1]

    def terms(self, theta: Array) -> Array:
        return self._near(theta, np.zeros((1, len(theta))))[0]

    @np.errstate(all="ignore")
    def scores(self, theta: Array, free: Positions) -> Array:
        shifts, sides = self._sides(theta, free, self.value(theta))
        return (sides[:, 0] - sides[:, 1]) / (2 * shifts.sum(axis=1, keepdims=True))

    @np.errstate(all="ignore")
    def expand(self, theta: Array, free: Positions) -> Expansion:
        if (value := self.value(theta)) == -math.inf:
            return undefined(theta, free)
        shifts, sides = self._sides(theta, free, value)
        (ups, downs), widths = (sides.sum(axis=2) - value).T, shifts.sum(axis=1)
        bends, (first, second) = np.diag(ups + downs), np.triu_indices(len(free), 1)
        together = (self._both_ways(theta, shifts[first] + shifts[second]).sum(axis=2) - value).sum(axis=1)
        bends[first, second] = bends[second, first] = (together - bends[first, first] - bends[second, second]) / 2
        if not np.isfinite(curvature := -bends / np.outer(widths, widths)).all():
            return undefined(theta, free)
        return Expansion(theta, value, (ups - downs) / (2 * widths), made_positive(curvature), lambda: curvature)

    def refusal(self, theta: Array) -> Exception:
        return self.likelihoods.contrast.refusal(theta[: -len(self.likelihoods.effects)])

    def _sides(self, theta: Array, free: Positions, value: float) -> tuple[Array, Array]:
        """A shift for each parameter, and the terms that far above and below `theta`: (parameter, side, subject)."""

        def size_of(sides: Array) -> Array:
            return np.sqrt(abs(sides.sum(axis=(1, 2)) - 2 * value)) / WIDTH

        index, probe = list(free), functools.partial(self._both_ways, theta)
        shifts = np.diag(WIDTH * np.where(self.widths > 0, self.widths, relative_widths(theta, 0.1)))[index]
        shifts, sides = adapted(probe, shifts, probe(shifts), size_of, (0.1, 3))
        # A parameter with no effect would otherwise get ever wider differences.
        self.widths[index] = np.where(size_of(sides) > 0.1, abs(shifts.sum(axis=1)) / WIDTH / size_of(sides), 0)
        return shifts, sides

    def _both_ways(self, theta: Array, shifts: Array) -> Array:
        pairs = np.stack([shifts, -shifts], axis=1).reshape(-1, len(theta))
        return self._near(theta, pairs).reshape(len(shifts), 2, self.likelihoods.count)

    @np.errstate(all="ignore")
    def _near(self, theta: Array, shifts: Array) -> Array:
        """The terms (shift, subject) close to `theta`, where one of Newton's steps reaches each subject's mode."""
        (points, log_weights), parts = _rule(self.nodes, len(self.likelihoods.effects)), []
        size = max(1, MOST_VALUES // (max(points.size, 8) * self.likelihoods.count))
        for first in range(0, len(shifts), size):
            thetas = theta + shifts[first : first + size]
            centre = newton_step(self.likelihoods, thetas, self.centre(theta))[1]
            if self.nodes == 1:
                # Laplace's approximation needs the curvature at the mode itself.
                value, centre = newton_step(self.likelihoods, thetas, centre)
                parts.append(value + centre.log_volume)
            else:
                values = log_densities(self.likelihoods, thetas, centre.at(points)) + log_weights[:, None, None]
                top = values.max(axis=0)
                parts.append(top + np.log(np.exp(values - top).sum(axis=0)) + centre.log_volume)
        return np.vstack([np.empty((0, self.likelihoods.count)), *parts])


@functools.cache
def _rule(nodes: int, effects: int) -> tuple[Array, Array]:
    """Points (axis, node), and the logarithms of their weights over the normal density there."""
    points, weights = np.polynomial.hermite_e.hermegauss(nodes)
    grid = np.array(list(itertools.product(range(nodes), repeat=effects))).T
    return points[grid], (np.log(weights / math.sqrt(2 * math.pi)) + points**2 / 2)[grid].sum(axis=0)
