"""Expectations from the backward equation du/dtau = L u - r u, by collocation in one or two states."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.functionals.functional import Options, PayoffFunctional, Refining
from pyuima.model.kinds import Trait
from pyuima.numerics.exponentials import Flow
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
from pyuima.transitions.moments.state_space import StateSpace

#: The nodes of an axis at each level, in one and in two dimensions.
SIZES = {1: (36, 50, 70, 98, 136, 190, 266, 372), 2: (10, 14, 19, 25, 33, 44, 58, 76, 100)}
#: The stages in time, where the equation varies in it.
STAGES = (1, 2, 3, 5, 8, 13, 21, 34)
#: The most nodes, and the most stages times squared nodes.
MOST_NODES, MOST_WORK = 2000, 1e6
#: Minus the log-probability of leaving the first grid of one equation, and what each level adds to that.
RARITY, RARITY_STEP = 18, 4
#: Every other level leaves a gap to an end of the state space that is wider by this.
WIDER_GAP = 10


class Backward(Refining):
    name = "backward"

    def __init__(self, functional: PayoffFunctional, theta: Array, x0: Array, taus: Array, options: Options) -> None:
        super().__init__(functional, theta, x0, taus, options)
        dimension, self.varies = len(x0), functional.varies_in_time
        self.resolutions, self.usual_tolerance = dimension + self.varies, 1e-6 if dimension == 1 else 1e-4
        self.region = (Domain if dimension == 1 else Reach)(self.model, functional.of_model(theta), self.step)
        self._evolved: dict[Levels, tuple[TensorGrid, Callable[[Array], Array]]] = {}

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
            return np.array([self._on_grid(own, theta, x0 + self._offsets, taus) for own in levels])

    @functools.cached_property
    def _offsets(self) -> Array:
        """Of the starts, as (start, equation). They are within the noise's reach, and well inside the first grid."""
        region, (rows, columns) = self.region, np.triu_indices(len(self.x0))
        ends = region.inner if isinstance(region, Reach) else region.space.state(self._ends(region, 0))[:, None]
        own = generator(self.model).evaluate(self.x0, [self.functional.t0], self.functional.of_model(self.theta))
        noise = np.sqrt(own[len(self.x0) :][rows == columns] * self.taus.min())
        return np.vstack([0 * noise, ((ends - self.x0) / 10).clip(-noise / 3, noise / 3)])

    def _on_grid(self, levels: Levels, theta: Array, starts: Array, taus: Array) -> Array:
        if self.varies:
            grid = self._grid(levels, theta)
            return np.transpose([grid.interpolate(self._march(grid, levels, theta, tau), starts) for tau in taus])
        known = self._evolved.get(levels) if theta is self.theta else None
        grid, solution = known or self._evolve(levels, theta)
        if theta is self.theta:
            self._evolved[levels] = grid, solution
        return grid.interpolate(solution(taus), starts).T

    def _evolve(self, levels: Levels, theta: Array) -> tuple[TensorGrid, Callable[[Array], Array]]:
        """The grid, and a function from horizons to the values on it."""
        grid = self._grid(levels, theta)
        payoffs = self._payoffs(grid, theta, self.functional.t0)
        # Far out a payoff may be huge, and the solution is only accurate beside its largest value.
        sizes = np.abs(payoffs) + 1e3 * self.least_size + 1e-8 * np.abs(payoffs).max()
        matrix, start = self._operator(grid, theta, self.functional.t0), (payoffs / sizes)[None]
        matrix *= sizes
        matrix /= sizes[:, None]
        if len(grid.axes) == 1:
            # The whole exponential of a small matrix is quick, and a strong drift does not trouble it.
            flow = Flow(matrix.T[None], (start @ matrix.T)[None], self.step.longest)
            return grid, functools.partial(_flowed, flow, start, sizes)
        return grid, functools.partial(_evolved, Evolution(matrix, start, self.step.longest), sizes)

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
        formulas = joint_formulas(self.model, functional.features, parameters=own)
        return TensorGrid([domain.axis(self._ends(domain, levels[0]), SIZES[1][levels[0]], formulas, theta)])

    def _ends(self, domain: Domain, level: int) -> Array:
        """Two levels stop unequally short of an end of the state space, so that what lies there shows as an error."""
        ends = domain.within(RARITY + RARITY_STEP * level)
        limits = domain.limits(1 if level % 2 else WIDER_GAP)
        ends = np.where(self._is_near(domain), limits, ends.clip(*limits)).clip(*self._barriers(domain.space))
        return ends if ends[0] < ends[1] else ends + 1e-3 * np.array([-1, 1])

    def _is_near(self, domain: Domain) -> np.ndarray:
        """For each end of the state space, whether paths come as close to it as a grid can."""
        return np.isfinite(domain.space) & (np.abs(domain.within(RARITY) - domain.limits()) < 1e-9)

    def _barriers(self, space: StateSpace) -> Array:
        """In the unfolded state, in which an end of the state space is infinitely far."""
        return space.coordinate(np.array(self.functional.barriers))

    def _payoffs(self, grid: TensorGrid, theta: Array, time: float) -> Array:
        functional = self.functional
        payoffs = grid.sampled(lambda states: functional.evaluate(functional.payoff, states, time, theta))
        if isinstance(domain := self.region, Domain):
            # The last node stands for an end that paths reach and never leave.
            for end in -np.flatnonzero((self._pushes <= 0) & np.not_equal(domain.space, functional.barriers)):
                payoffs[end] = functional.evaluate(functional.payoff, np.array([domain.space[end]]), time, theta)
            payoffs[self._absorbing(grid.axes[0])] = 0
        return payoffs

    @functools.cached_property
    def _pushes(self) -> Array:
        """The inward drift at each end of the state space that paths reach, and NaN at any other."""
        domain = self.region
        assert isinstance(domain, Domain)
        if not (is_near := self._is_near(domain)).any():
            return np.full(2, np.nan)
        gaps = domain.space.state(domain.limits()) - domain.space
        (drift, _), (_, nearer), (_, variance) = (domain.coefficients(domain.space + k * gaps) for k in (0, 0.5, 1))
        # Noise that fades as fast as the distance does takes for ever to get there.
        is_reached = (drift[0] * gaps < 0) | (nearer[0] > 0.2501 * variance[0])
        return np.where(is_near & is_reached, drift[0] * np.sign(gaps), np.nan)

    def _operator(self, grid: TensorGrid, theta: Array, time: float) -> Array:
        functional, domain, axis = self.functional, self.region, grid.axes[0]
        coefficients = generator(self.model).evaluate(grid.nodes, [time], functional.of_model(theta))
        matrix, rates = grid.generator(coefficients), functional.evaluate(functional.discount, grid.nodes, time, theta)
        for end, side in ((0, -1), (-1, 1)) if isinstance(domain, Domain) else ():
            (drift, variance), distance = coefficients[:, end], abs(axis.nodes[end] - axis.space[end])
            power, gap = 1 + 2 * side * drift * distance / variance, axis.nodes[end] - axis.nodes[end - side]
            relative = coefficients[1, [end, end - side]] / (axis.nodes[[end, end - side]] - self.x0) ** 2
            if end in self._absorbing(axis):
                matrix[end] = rates[end] = 0
            elif functional.barriers[end] == axis.space[end] and np.isfinite(self._pushes[end]) and power > 0:
                # The grid stops short of this barrier. The solution is like the scale function there, a power of the
                # distance, and the last node is held to that.
                matrix[end] = -side * variance / distance * axis.first[end]
                matrix[end, end] -= variance / distance**2 * power
            elif np.isinf(distance) and relative[0] > relative[1] and abs(drift * gap) < variance:
                # Where the noise grows faster than the state, paths come back from infinity, so the end reflects. A
                # condition that is exact for a straight line would take such a process for a martingale.
                matrix[end] = -variance / gap * axis.first[end]
            elif self._pushes[end] <= 0 or 0 < drift * gap < variance:
                # Where the drift leaves the grid the paths stop. It would blow up the error of any extrapolation.
                matrix[end] = 0
        matrix.flat[:: len(matrix) + 1] -= rates
        return matrix

    def _absorbing(self, axis: Axis) -> list[int]:
        """The end nodes that lie on a barrier."""
        gaps = np.abs(axis.space.coordinate(axis.nodes[[0, -1]]) - self._barriers(axis.space))
        return [end for end in (0, -1) if gaps[end] < 1e-6 * axis.width]


def _flowed(flow: Flow, start: Array, sizes: Array, taus: Array) -> Array:
    return (start + flow(taus)[0, :, 0]) * sizes


def _evolved(evolution: Evolution, sizes: Array, taus: Array) -> Array:
    return evolution.solutions(taus) @ evolution.basis[:, 0] * sizes
