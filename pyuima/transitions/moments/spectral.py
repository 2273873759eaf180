"""Moments of any one-dimensional model, by Chebyshev collocation of the backward equation."""

import functools
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.numerics.blocks import cached_slices
from pyuima.numerics.exponentials import Flow
from pyuima.numerics.time_stepping import march
from pyuima.transitions.moments.domain import Domain
from pyuima.transitions.moments.joints import joint_formulas
from pyuima.transitions.moments.method import Method, about_starts, power_rates
from pyuima.transitions.moments.refinement import Layout, OnInterval, inward
from pyuima.transitions.moments.steps import Steps

#: The steps of a kind from which its matrix is made.
EXAMPLES = 32
#: The drift over a step is told apart up to this many standard deviations.
STRONGEST_DRIFT = 12


class Spectral(OnInterval):
    name, tolerance = "spectral", 1e-6
    sizes, usual_size = (24, 32, 44, 60, 80, 110, 150, 210, 300, 420), 80

    def grid(self, domain: Domain, ends: Array, size: int) -> Layout:
        return ChebyshevGrid(self, domain, ends, size, domain.theta)


class ChebyshevGrid:
    """The change w in each moment solves w' = L w + L (x - c)^n, on panels that end at the joints for `theta`."""

    def __init__(self, method: Method, domain: Domain, ends: Array, size: int, theta: Array) -> None:
        self.generator, self.order, self.centre = method.generator, method.order, method.steps.centre
        self.domain, self.theta, self.joints = domain, theta, joint_formulas(domain.model)
        self.laid_for = functools.partial(ChebyshevGrid, method, domain, ends, size)
        self.axis = axis = domain.axis(ends, size, self.joints, theta, growth=self.order)
        self.nodes = self.axis.nodes
        self.rebound = self._rebound()
        # A fit asks for the same steps again and again.
        self.basis = functools.lru_cache(maxsize=1)(lambda steps: axis.basis(steps.states[:, 0]))
        self.varying = VaryingEquation(self, method.steps, size // 14) if self.generator.depends_on_time else None

    def _rebound(self) -> Array:
        """The drift per unit of S by which an end reflects, where noise like x^1.5 brings paths back from infinity."""
        ends, rebound, duration = self.nodes[[0, -1]], 0 * self.nodes, self.domain.duration
        (drift, variance), distances = np.abs(self.domain.coefficients(ends)).max(axis=1), np.abs(ends - self.centre)
        reflects = np.isinf(self.domain.space) & (variance > distances * (distances / duration + 2 * drift))
        rebound[[0, -1]] = np.where(reflects, 1 / (self.nodes[[1, -2]] - ends), 0)
        return rebound

    def equation(self, parameters: Array, times: Array) -> tuple[Array, Array, Array]:
        """The drift and S as (..., time, node), and the forcings. A parameter has one value, or one for each time."""
        coefficients = self.generator.evaluate([self.nodes], [times[..., None]], parameters[..., None])
        drift, variance = coefficients
        drift += variance * self.rebound
        variance *= self.axis.has_noise * (self.rebound == 0)
        forcings = power_rates(coefficients, self.nodes - self.centre[:, None], self.order) / self.axis.weights
        return inward(drift), variance, np.moveaxis(forcings, 0, -2)

    def transposed(self, drift: Array, variance: Array) -> Array:
        """The matrix of L that acts on rows, for each row of coefficients."""
        return drift[..., None, :] * self.axis.first.T + variance[..., None, :] * self.axis.half_second.T

    def __call__(self, thetas: Array, steps: Steps) -> Array:
        """Parameters that move the joints get a grid of their own, with the same ends and size."""
        both, time = np.vstack([self.theta, thetas]).T[..., None], np.full((1 + len(thetas), 1), self.domain.times[0])
        own, *others = self.joints([self.nodes], [time], both).swapaxes(0, 1)
        alike, changes = defaultdict(list), np.empty((len(thetas), self.order, len(steps)))
        for row, joints in enumerate(others):
            alike[joints.tobytes()].append(row)
        for joints, rows in alike.items():
            grid = self if joints == own.tobytes() else self.laid_for(thetas[rows[0]])
            changes[rows] = grid.changes(thetas[rows], steps)
        return about_starts(changes, steps.states - self.centre, self.order)

    def changes(self, thetas: Array, steps: Steps) -> Array:
        if self.varying is not None:
            return self.varying.changes(thetas, steps)
        return np.concatenate(
            [self._flow(thetas[rows], steps) for rows in cached_slices(len(thetas), len(self.nodes) ** 2)]
        )

    def _flow(self, thetas: Array, steps: Steps) -> Array:
        drift, variance, forcings = self.equation(thetas.T, np.zeros(len(thetas)))
        flow, parts = Flow(self.transposed(drift, variance), forcings, steps.longest), []
        for block in steps.blocks:
            series = flow(np.concatenate([octave.lengths for octave in block.octaves])) @ self.axis.to_series.T
            basis, changes = self.basis(block), np.empty((len(thetas), self.order, len(block)))
            for rows, lengths, weights in block.octaves:
                own, series = np.split(series, [len(lengths)], axis=1)
                values = (own.reshape(-1, len(basis)) @ basis[:, rows]).reshape(*own.shape[:3], -1)
                changes[..., rows] = np.einsum("mlks,ls->mks", values, weights)
            parts.append(changes)
        return np.concatenate(parts, axis=2)


class VaryingEquation:
    """The equation where the coefficients vary in time, so that each step has its own. It serves any of `steps`.

    A linearly implicit rule keeps its order with any matrix in place of the equation's own, and is stable with one that
    is near it and at least as stiff. So steps of a kind share one inverse, and none solves a system of its own.
    """

    def __init__(self, grid: ChebyshevGrid, steps: Steps, stages: int) -> None:
        self.grid, self.stages = grid, stages
        kinds = self._kinds(steps)
        self.dampings = {kind: self._damping(steps.take(kinds == kind)) for kind in np.unique(kinds)}

    def changes(self, thetas: Array, steps: Steps) -> Array:
        """The changes of the moments, as (vector, order, step)."""
        changes, kinds = np.empty((len(thetas), self.grid.order, len(steps))), self._kinds(steps)
        for kind in np.unique(kinds):
            own = np.flatnonzero(kinds == kind)
            for rows in cached_slices(len(own), len(thetas) * len(self.grid.nodes)):
                changes[..., own[rows]] = self._march(thetas, steps.take(own[rows]), self.dampings[kind])
        return changes

    def _kinds(self, steps: Steps) -> Array:
        """One number for steps whose lengths, noises and drifts are alike in the middle of the grid."""
        grid = self.grid
        middle, times = grid.nodes[len(grid.nodes) // 2], steps.times + steps.lengths / 2
        drift, variance = grid.generator.evaluate([middle], [times], grid.theta) * steps.lengths
        push = (drift / np.sqrt(variance)).clip(-STRONGEST_DRIFT, STRONGEST_DRIFT)
        levels = [np.log2(steps.lengths / grid.domain.duration), np.log2(variance), push]
        return [1e8, 1e4, 1] @ np.nan_to_num(levels, posinf=0, neginf=0).round()

    def _damping(self, steps: Steps) -> Callable[[float], Array]:
        """h (I - h A)^-1 for a share h of a step, where A has these steps' middle drift and their greatest noise."""
        grid, steps = self.grid, steps.take(slice(0, None, len(steps) // EXAMPLES + 1))
        times = (steps.times + np.array([[0.01], [0.5], [0.99]]) * steps.lengths).ravel()
        drifts, variances = np.array(grid.equation(grid.theta, times)[:2]) * np.tile(steps.lengths, 3)[:, None]
        drift = (drifts.max(axis=0) + drifts.min(axis=0)) / 2
        # No noise steadies the ends, so they get the strongest inward drift.
        drift[0], drift[-1] = drifts[:, 0].max(), drifts[:, -1].min()
        matrix = grid.transposed(drift, variances.max(axis=0))
        return functools.cache(lambda share: share * np.linalg.inv(np.eye(len(matrix)) - share * matrix))

    def _march(self, thetas: Array, steps: Steps, damping: Callable[[float], Array]) -> Array:
        grid, shape = self.grid, (len(thetas), len(steps), self.grid.order, len(self.grid.nodes))
        parameters = thetas.T[..., None]

        def euler_step(changes: Array, elapsed: float, share: float) -> Array:
            times = np.broadcast_to(steps.times + (1 - elapsed) * steps.lengths, shape[:2])
            drift, variance, rates = grid.equation(parameters, times)
            rates += drift[:, :, None] * (changes @ grid.axis.first.T).reshape(shape)
            rates += variance[:, :, None] * (changes @ grid.axis.half_second.T).reshape(shape)
            return changes + (rates * steps.lengths[:, None, None]).reshape(changes.shape) @ damping(share)

        changes = march(euler_step, np.zeros(shape).reshape(-1, shape[-1]), self.stages).reshape(shape)
        return np.einsum("mskn,ns->mks", changes, grid.axis.interpolation(steps.states[:, 0]))
