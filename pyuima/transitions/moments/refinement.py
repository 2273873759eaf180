"""Methods on a grid, which choose their own domain and resolution."""

from __future__ import annotations

import copy
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.model.model import Model
from pyuima.numerics.threads import one_blas_thread
from pyuima.transitions.moments.domain import Domain
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.joints import joint_formulas
from pyuima.transitions.moments.method import USELESS_ERROR, Method
from pyuima.transitions.moments.steps import Steps

#: A grid is kept for other parameters while the coefficients on it change by less than this share.
SLACK = 0.25
#: Minus the log-probability that a step leaves the coarsest grid's domain. Each finer grid reaches farther.
RARITY = 12


class Grid(ABC):
    """A discretisation of the backward equation."""

    nodes: Array

    @abstractmethod
    def moments(self, thetas: Array, steps: Steps) -> Array: ...


@dataclass(frozen=True)
class Choice:
    """A grid, with its error and the coefficients at the parameters for which it was chosen."""

    grid: Grid
    error: float
    domain: Domain
    #: Lays the grid again, with the same ends and size, where its joints have moved.
    lay: Callable[[Domain], Grid]

    @functools.cached_property
    def coefficients(self) -> Array:
        return self._at(generator(self.domain.model).evaluate, self.domain.theta[None])

    def suits(self, thetas: Array) -> np.ndarray:
        moved = self._at(generator(self.domain.model).evaluate, thetas).swapaxes(0, 1)
        return np.array([stays_near(self.coefficients[:, 0], own, 1, self.domain.duration) for own in moved])

    def grids(self, thetas: Array) -> Iterator[tuple[Grid, np.ndarray]]:
        """The grid for each set of joints, with the rows of `thetas` that have them."""
        signs = self._at(joint_formulas(self.domain.model), np.vstack([self.domain.theta, thetas]))
        rows = np.arange(len(thetas))
        while len(rows):
            is_alike = (signs[:, 1:] == signs[:, 1 + rows[:1]]).all(axis=(0, 2, 3))[rows] | (rows == rows[0])
            has_moved = (signs[:, 0] != signs[:, 1 + rows[0]]).any()
            yield self.lay(self.domain.at(thetas[rows[0]])) if has_moved else self.grid, rows[is_alike]
            rows = rows[~is_alike]

    def _at(self, formulas: Callable[..., Array], thetas: Array) -> Array:
        """An array (formula, vector, time, node)."""
        times = self.domain.times[:: len(self.domain.times) // 4 + 1]
        return formulas([self.grid.nodes], [times + np.zeros((len(thetas), 1, 1))], thetas.T[..., None, None])


class GridMethod(Method):
    """Refines and widens a grid until two in succession agree, and keeps it for parameters nearby.

    Keeping it saves the search, and makes the moments smooth in the parameters, as finite differences need.
    """

    #: The numbers of nodes to try.
    sizes: tuple[int, ...]

    def __init__(self, model: Model, steps: Steps, order: int = 2) -> None:
        super().__init__(model, steps, order)
        if model.equation_number > 1:
            raise ModelError(f'method="{self.name}" covers one equation only. Use method="auto".')
        self.probes = steps.sample(32)
        self._choice: Choice | None = None

    @abstractmethod
    def grid(self, domain: Domain, ends: Array, size: int) -> Grid:
        """A grid of about `size` nodes between `ends`, which are in the domain's coordinate."""

    def moments(self, thetas: Array) -> Array:
        moments = np.full((len(thetas), self.order, len(self.steps)), np.nan)
        waiting = np.flatnonzero(self._is_defined(thetas))
        while len(waiting):
            choice = self._choose(thetas[waiting[0]])
            served = choice.suits(thetas[waiting]) | (waiting == waiting[0])
            if choice.error <= USELESS_ERROR:
                own = waiting[served]
                for grid, rows in choice.grids(thetas[own]):
                    moments[own[rows]] = grid.moments(thetas[own[rows]], self.steps)
            waiting = waiting[~served]
        return moments

    def error(self, theta: Array) -> float:
        with np.errstate(all="ignore"), one_blas_thread():
            return self._choose(theta).error if self._is_defined(theta[None])[0] else np.inf

    def for_survey(self) -> Method:
        scout, needed = copy.copy(self), 0 if self._choice is None else len(self._choice.grid.nodes)
        scout.sizes = tuple(size for size in self.sizes if size <= max(1.5 * needed, self.sizes[4]))
        return scout

    def _is_defined(self, thetas: Array) -> np.ndarray:
        times = np.broadcast_to(self.probes.times + self.probes.lengths / 2, (len(thetas), len(self.probes)))
        values = self.generator.evaluate(self.probes.states.T, [times], thetas.T[..., None])
        return np.isfinite(values).all(axis=(0, 2)) & (values[1] >= 0).all(axis=1)

    def _choose(self, theta: Array) -> Choice:
        if self._choice is None or not self._choice.suits(theta[None])[0]:
            self._choice = self._refine(Domain(self.model, theta, self.probes))
        return self._choice

    def _refine(self, domain: Domain) -> Choice:
        tried: list[Choice] = []
        coarser = np.nan
        for level, size in enumerate(self.sizes):
            lay = functools.partial(self.grid, ends=domain.within(RARITY + level), size=size)
            grid = lay(domain)
            (moments,) = grid.moments(domain.theta[None], self.probes)
            tried.append(Choice(grid, float(self.relative_error(moments - coarser, moments).max()), domain, lay))
            errors = [choice.error for choice in tried]
            # On a fine grid, a small error that rises is rounding, which more nodes only add to.
            if errors[-1] <= self.tolerance or (level > 6 and min(errors) < min(errors[-1], 1e-4)):
                break
            coarser = moments
        self.effort = max(1.0, size / self.sizes[4]) ** 2
        best = min(range(len(tried)), key=errors.__getitem__)
        # The error is that of the coarser grid. Where each step has its own equation, the finer is too dear a margin.
        is_dear = self.generator.depends_on_time and best > 0 and len(self.steps) > len(self.probes)
        return replace(tried[best - is_dear], error=errors[best])


def stays_near(coefficients: Array, moved: Array, dimension: int, duration: float) -> bool:
    """Whether a discretisation for some drifts and upper triangle of S, along the first axis, also serves others."""
    rows, columns = np.triu_indices(dimension)
    deviations = np.sqrt(coefficients[dimension:][rows == columns])
    drifts = np.abs(coefficients[:dimension])
    # Without noise, a drift near its zeros changes by any share of itself.
    drifts = drifts + np.where(
        deviations.any(axis=-1, keepdims=True), deviations / duration**0.5, drifts.mean(axis=-1, keepdims=True)
    )
    allowed = np.concatenate([drifts, deviations[rows] * deviations[columns]])
    return bool((np.abs(moved - coefficients) <= SLACK * allowed).all())


def closed_at_ends(drift: Array, variance: Array) -> tuple[Array, Array]:
    """The coefficients along the last axis, with no diffusion and no outward drift at the first and last node.

    At a true end this is the equation itself. At an artificial one it leaves a far milder layer than reflection does.
    """
    drift, variance = drift.copy(), variance.copy()
    drift[..., 0], drift[..., -1] = np.maximum(drift[..., 0], 0), np.minimum(drift[..., -1], 0)
    variance[..., [0, -1]] = 0
    return drift, variance


def power_rates(drift: Array, variance: Array, offsets: Array, order: int) -> Array:
    """L (x - c)^n for n = 1 to `order`, along a new axis before the last. `offsets` is x - c."""
    rates = [drift + 0 * offsets]
    rates += [n * offsets ** (n - 2) * (drift * offsets + (n - 1) / 2 * variance) for n in range(2, order + 1)]
    return np.stack(rates, axis=-2)
