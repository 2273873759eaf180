"""The likelihood of a panel with its random effects integrated out, by adaptive Gauss-Hermite quadrature."""

import math

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast, Expansion, Positions, undefined
from pyuima.estimation.covariance import made_positive, solve_positive
from pyuima.estimation.mixed.modes import Centre, log_densities, modes, newton_step, slope_and_curvature, stencil
from pyuima.estimation.mixed.subjects import SubjectLikelihoods, TabulatedLikelihoods
from pyuima.numerics.blocks import slices
from pyuima.numerics.differences import RETRIES, relative_widths
from pyuima.numerics.quadrature import log_sum, normal_rule

#: Differences are about this many standard errors wide, so that a density's numerical error does not show in them.
WIDTH = 0.05
#: On a lattice, a step shorter than so many standard errors is the last. A climb that went on would follow noise.
SETTLED = 0.15
#: There, no step changes a parameter by more than both this share and so many of its standard errors.
LONGEST_SHARE, LONGEST_ERRORS = 0.6, 2.0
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

    @property
    def effort(self) -> float:
        """A climb on a lattice is rationed, and shows its progress."""
        return float(isinstance(self.likelihoods, TabulatedLikelihoods))

    def centre(self, theta: Array) -> Centre:
        if self._last is None or not np.array_equal(self._last[0], theta):
            self._last = theta.copy(), modes(self.likelihoods, theta[None])
        return self._last[1]

    def terms(self, theta: Array) -> Array:
        return self._near(theta, np.zeros((1, len(theta))))[0]

    def scores(self, theta: Array, free: Positions) -> Array:
        widths, _, sides = self._stencil(theta, free)
        return (sides[0] - sides[1])[: len(free)] / (2 * widths[:, None])

    @np.errstate(all="ignore")
    def expand(self, theta: Array, free: Positions) -> Expansion:
        widths, value, sides = self._stencil(theta, free)
        slopes, bends = slope_and_curvature(sides.sum(axis=2) - value, len(free))
        if not (math.isfinite(value) and np.isfinite(curvature := bends / np.outer(widths, widths)).all()):
            return undefined(theta, free)
        gradient, information = slopes / widths, made_positive(curvature)
        if self.effort and (step := solve_positive(information, gradient)) is not None:
            # Absurd parameters are very costly on a mesh, so a long step is shortened by a steeper curvature.
            reach = np.maximum(LONGEST_SHARE * abs(theta[list(free)]), LONGEST_ERRORS * widths / WIDTH)
            excess = max(1.0, (abs(step) / reach).max(initial=0))
            if (gain := float(step @ gradient)) < SETTLED**2 and excess == 1:
                theta, value, gradient = theta.copy(), value + gain / 2, 0 * gradient
                theta[list(free)] += step
            information, curvature = excess * information, excess * curvature
        return Expansion(theta, value, gradient, information, lambda: curvature)

    def refusal(self, theta: Array) -> Exception:
        return self.likelihoods.contrast.refusal(theta[: -len(self.likelihoods.effects)])

    @np.errstate(all="ignore")
    def _stencil(self, theta: Array, free: Positions) -> tuple[Array, float, Array]:
        """A width for each parameter, the value, and the terms (side, direction, subject) at `stencil` around it."""
        index, points = list(free), stencil(len(free)).T
        shifts, widths = (
            np.zeros((len(points), len(theta))),
            np.where(self.widths, self.widths, relative_widths(theta, 0.1))[index],
        )
        for _ in range(RETRIES):
            shifts[:, index] = points * (used := WIDTH * widths)
            terms = self._near(theta, shifts)
            value, sides = float(terms[0].sum()), terms[1:].reshape(2, len(points) // 2, terms.shape[1])
            sizes = np.sqrt(abs(sides[:, : len(free)].sum(axis=(0, 2)) - 2 * value)) / WIDTH
            widths = widths / np.where(np.isfinite(sizes), sizes.clip(min=0.01), 10)
            if not math.isfinite(value) or ((sizes > 0.03) & (sizes < 5)).all():
                break
        # A parameter with no effect would otherwise get ever wider differences.
        self.widths[index] = np.where((sizes > 0.03) & np.isfinite(sizes), widths, 0)
        return used, value, sides

    @np.errstate(all="ignore")
    def _near(self, theta: Array, shifts: Array) -> Array:
        """The terms (shift, subject) close to `theta`, where one of Newton's steps reaches each subject's mode."""
        (points, probabilities), parts = normal_rule(self.nodes, len(self.likelihoods.effects)), []
        log_weights = np.log(probabilities) + (points**2).sum(axis=0) / 2
        size = max(1, MOST_VALUES // (max(points.size, 8) * self.likelihoods.count))
        for rows in slices(len(shifts), size):
            thetas = theta + shifts[rows]
            centre = newton_step(self.likelihoods, thetas, self.centre(theta))[1]
            # The rule rests on the curvature at the mode itself, and the differences must see how that changes.
            value, centre = newton_step(self.likelihoods, thetas, centre)
            if self.nodes == 1:
                parts.append(value + centre.log_volume)
            else:
                values = log_densities(self.likelihoods, thetas, centre.at(points)) + log_weights[:, None, None]
                parts.append(log_sum(values) + centre.log_volume)
        return np.vstack(parts)
