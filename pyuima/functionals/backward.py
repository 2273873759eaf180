"""Expectations from the backward equation du/dtau = L u - r u, by collocation in one or two states."""

import contextlib
import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.functionals.functional import Options, PayoffFunctional, Refining
from pyuima.model.kinds import Trait
from pyuima.numerics.krylov import Evolution
from pyuima.numerics.levels import Levels
from pyuima.numerics.panels import jumps
from pyuima.numerics.threads import one_blas_thread
from pyuima.numerics.time_stepping import march
from pyuima.transitions.moments.domain import Domain
from pyuima.transitions.moments.driven import Reach
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.grid import Axis, TensorGrid
from pyuima.transitions.moments.joints import joint_formulas

#: The nodes of an axis at each level, in one and in two dimensions.
SIZES = {1: (36, 50, 70, 98, 136, 190, 266, 372), 2: (10, 14, 19, 25, 33, 44, 58, 76, 100)}
#: The stages in time, where the equation varies in it.
STAGES = (1, 2, 3, 5, 8, 13, 21, 34)
#: The most nodes, and the most stages times squared nodes.
MOST_NODES, MOST_WORK = 2000, 1e6
#: Minus the log-probability of leaving the first grid of one equation, and what each level adds to that.
RARITY, RARITY_STEP = 18, 4


class Backward(Refining):
    name = "backward"

    def __init__(self, functional: PayoffFunctional, theta: Array, x0: Array, taus: Array, options: Options) -> None:
        super().__init__(functional, theta, x0, taus, options)
        dimension, self.varies = len(x0), functional.varies_in_time
        self.resolutions, self.usual_tolerance = dimension + self.varies, 1e-6 if dimension == 1 else 1e-4
        self.region = (Domain if dimension == 1 else Reach)(self.model, functional.of_model(theta), self.step)
        self._evolved: dict[Levels, tuple[TensorGrid, Array, Evolution]] = {}

    @classmethod
    def obstacle(cls, functional: PayoffFunctional, x0: Array) -> str:
        is_covered = Trait.DIFFUSION_GENERATOR in functional.model.kind.traits and len(x0) in SIZES
        return "" if is_covered else "a diffusion in one or two equations"

    def is_affordable(self, levels: Levels) -> bool:
        ladders = [SIZES[len(self.x0)]] * len(self.x0) + [STAGES] * self.varies
        if any(level >= len(ladder) for level, ladder in zip(levels, ladders, strict=True)):
            return False
        rungs = [ladder[level] for level, ladder in zip(levels, ladders, strict=True)]
        nodes = math.prod(rungs[: len(self.x0)])
        return rungs[-1] * nodes**2 <= MOST_WORK if self.varies else nodes <= MOST_NODES

    def solve(self, levels: Sequence[Levels], theta: Array, x0: Array, taus: Array) -> Array:
        # BLAS shares out no work on the first grids of one equation, and finding it takes as long as they do.
        with one_blas_thread() if len(x0) > 1 or max(levels)[0] > 2 else contextlib.nullcontext():
            return np.array([self._on_grid(own, theta, x0, taus) for own in levels])

    def _on_grid(self, levels: Levels, theta: Array, x0: Array, taus: Array) -> Array:
        if self.varies:
            grid = self._grid(levels, theta)
            return np.concatenate([grid.interpolate(self._march(grid, levels, theta, tau), x0[None]) for tau in taus])
        if (known := self._evolved.get(levels) if theta is self.theta else None) is None:
            grid = self._grid(levels, theta)
            payoffs = self._payoffs(grid, theta, self.functional.t0)
            # Far out a payoff may be huge, and the solution is only accurate beside its largest value.
            sizes = np.abs(payoffs) + 1e3 * self.least_size + 1e-8 * np.abs(payoffs).max()
            matrix = self._operator(grid, theta, self.functional.t0)
            matrix *= sizes
            matrix /= sizes[:, None]
            known = grid, sizes, Evolution(matrix, (payoffs / sizes)[None], self.step.longest)
            if theta is self.theta:
                self._evolved[levels] = known
        grid, sizes, evolution = known
        return evolution.solutions(taus) @ grid.interpolate(evolution.basis[:, 0] * sizes, x0[None])[:, 0]

    def _march(self, grid: TensorGrid, levels: Levels, theta: Array, tau: float) -> Array:
        maturity = self.functional.t0 + tau
        values = self._payoffs(grid, theta, maturity)
        for end, start in itertools.pairwise([maturity, *self._switches(theta, tau)[::-1], self.functional.t0]):
            stages = math.ceil(STAGES[levels[-1]] * (end - start) / tau) + levels[-1] * (end - start < tau)
            values = march(functools.partial(self._euler_step, grid, theta, end, end - start), values, stages)
        return values

    def _euler_step(
        self, grid: TensorGrid, theta: Array, end: float, length: float, values: Array, elapsed: float, share: float
    ) -> Array:
        # In the middle of the step, a coefficient that jumps at its end is still the step's own.
        matrix = self._operator(grid, theta, end - (elapsed - share / 2) * length)
        return np.linalg.solve(np.eye(len(values)) - share * length * matrix, values).astype(float, copy=False)

    def _switches(self, theta: Array, tau: float) -> list[float]:
        """The times at which a coefficient jumps, as it may by an `ifelse`, a covariate or the user's own function."""
        functional, state = self.functional, self.x0 + self.spread / 7

        def coefficients(elapsed: Array) -> Array:
            own = generator(self.model).evaluate(state, [functional.t0 + elapsed], functional.of_model(theta))
            return np.array([*own, functional.evaluate(functional.discount, state, functional.t0 + elapsed, theta)])

        return (functional.t0 + jumps(coefficients, tau)).tolist()

    def _grid(self, levels: Levels, theta: Array) -> TensorGrid:
        """Its ends do not depend on `theta`, but its joints follow the kinks."""
        if isinstance(domain := self.region, Reach):
            return TensorGrid([domain.axis(i, level, SIZES[2][level]) for i, level in enumerate(levels[:2])])
        functional, own = self.functional, self.functional.symbols[len(self.model.names) :]
        ends = domain.within(RARITY + RARITY_STEP * levels[0]).clip(*self._barriers(domain))
        if not ends[0] < ends[1]:
            ends = ends + 1e-3 * np.array([-1, 1])
        formulas = joint_formulas(self.model, functional.payoff, functional.discount, parameters=own)
        return TensorGrid([domain.axis(ends, SIZES[1][levels[0]], formulas, theta)])

    def _barriers(self, domain: Domain) -> Array:
        """In the unfolded state, in which an end of the state space is infinitely far."""
        return domain.space.coordinate(np.array(self.functional.barriers))

    def _payoffs(self, grid: TensorGrid, theta: Array, time: float) -> Array:
        payoffs = grid.sampled(lambda states: self.functional.evaluate(self.functional.payoff, states, time, theta))
        payoffs[self._absorbing(grid.axes[0])] = 0
        return payoffs

    def _operator(self, grid: TensorGrid, theta: Array, time: float) -> Array:
        functional = self.functional
        coefficients = generator(self.model).evaluate(grid.nodes, [time], functional.of_model(theta))
        matrix = grid.generator(coefficients)
        matrix.flat[:: len(matrix) + 1] -= functional.evaluate(functional.discount, grid.nodes, time, theta)
        matrix[self._absorbing(grid.axes[0])] = 0
        axis = grid.axes[0]
        for end, side, barrier in zip((0, -1), (-1, 1), functional.barriers, strict=True):
            if np.isfinite(barrier) and barrier == axis.space[end]:
                # The grid stops short of an end of the state space. If the process gets there, the solution is like
                # the scale function, a power of the distance, and the last node is held to that.
                (drift, variance), distance = coefficients[:, end], abs(axis.nodes[end] - barrier)
                if (
                    power := 1 + 2 * side * drift * distance / variance
                ) > 0 and distance**2 < 1e-3 * variance * self.step.longest:
                    matrix[end] = -side * variance / distance * axis.first[end]
                    matrix[end, end] -= variance / distance**2 * power
        return matrix

    def _absorbing(self, axis: Axis) -> list[int]:
        """The end nodes that lie on a barrier."""
        if not isinstance(self.region, Domain):
            return []
        gaps = np.abs(axis.space.coordinate(axis.nodes[[0, -1]]) - self._barriers(self.region))
        return [end for end in (0, -1) if gaps[end] < 1e-6 * axis.width]
