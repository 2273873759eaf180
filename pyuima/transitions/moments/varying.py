"""The backward equation on a grid where the coefficients vary in time, so that each step has its own.

A linearly implicit rule keeps its order with any matrix in place of the equation's own, and is stable with one that is
near it and at least as stiff. So steps of a kind share one inverse, and none solves a system of its own.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from pyuima.arrays import Array
from pyuima.numerics.blocks import cached_slices
from pyuima.numerics.time_stepping import march
from pyuima.transitions.moments.steps import Steps

if TYPE_CHECKING:
    from pyuima.transitions.moments.spectral import ChebyshevGrid

#: The steps of a kind from which its matrix is made.
EXAMPLES = 32
#: The drift over a step is told apart up to this many standard deviations.
STRONGEST_DRIFT = 12


class VaryingEquation:
    """Solves over `steps`, or any of them. Each step's result is the same whichever others are solved with it."""

    def __init__(self, grid: ChebyshevGrid, steps: Steps, stages: int) -> None:
        self.grid, self.stages, kinds = grid, stages, self._kinds(grid, steps)
        self.dampings = {kind: self._damping(steps.take(kinds == kind)) for kind in np.unique(kinds)}

    def changes(self, thetas: Array, steps: Steps) -> Array:
        """The changes of the moments, as (vector, order, step)."""
        changes, kinds = np.empty((len(thetas), self.grid.order, len(steps))), self._kinds(self.grid, steps)
        for kind in np.unique(kinds):
            own = np.flatnonzero(kinds == kind)
            for rows in cached_slices(len(own), len(thetas) * len(self.grid.nodes)):
                changes[..., own[rows]] = self._march(thetas, steps.take(own[rows]), self.dampings[kind])
        return changes

    @staticmethod
    def _kinds(grid: ChebyshevGrid, steps: Steps) -> Array:
        """One number for steps whose lengths, noises and drifts are alike in the middle of the grid."""
        middle, times = grid.nodes[len(grid.nodes) // 2], steps.times + steps.lengths / 2
        drift, variance = grid.generator.evaluate([middle], [times], grid.domain.theta) * steps.lengths
        push = (drift / np.sqrt(variance)).clip(-STRONGEST_DRIFT, STRONGEST_DRIFT)
        levels = [np.log2(steps.lengths / grid.domain.duration), np.log2(variance), push]
        return [1e8, 1e4, 1] @ np.nan_to_num(levels, posinf=0, neginf=0).round()

    def _damping(self, steps: Steps) -> Callable[[float], Array]:
        """h (I - h A)^-1 for a share h of a step, where A has these steps' middle drift and their greatest noise."""
        grid, steps = self.grid, steps.take(slice(0, None, len(steps) // EXAMPLES + 1))
        times = (steps.times + np.array([[0.01], [0.5], [0.99]]) * steps.lengths).ravel()
        drifts, variances = np.array(grid.equation(grid.domain.theta, times)[:2]) * np.tile(steps.lengths, 3)[:, None]
        drift = (drifts.max(axis=0) + drifts.min(axis=0)) / 2
        # No noise steadies the ends, so they get the strongest inward drift.
        drift[0], drift[-1] = drifts[:, 0].max(), drifts[:, -1].min()
        matrix = drift * grid.axis.first.T + variances.max(axis=0) * grid.axis.half_second.T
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
