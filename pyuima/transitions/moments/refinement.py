"""Methods that choose their own resolution, and keep it for parameters nearby."""

from __future__ import annotations

import copy
import functools
import math
from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.model.model import Model
from pyuima.numerics.levels import Levels, raised, settle
from pyuima.numerics.threads import one_blas_thread
from pyuima.transitions.moments.domain import Domain
from pyuima.transitions.moments.method import USELESS_ERROR, WORKING_TOLERANCE, Method
from pyuima.transitions.moments.steps import Steps

#: A layout is kept for other parameters while the coefficients change by less than this share.
SLACK = 0.25
#: Minus the log-probability that a step leaves the coarsest grid of one equation. Each finer grid reaches farther.
RARITY = 12

#: A discretisation: from rows of parameters and steps to the moments, as (vector, monomial, step).
Layout = Callable[[Array, Steps], Array]


class Choice(NamedTuple):
    layout: Layout
    levels: Levels
    error: float
    #: The parameters for which it was chosen.
    theta: Array


class Refined(Method):
    """Refines a layout until the moments at some probes settle.

    Keeping it saves the search, and makes the moments smooth in the parameters, as finite differences need.
    """

    tolerance = WORKING_TOLERANCE
    #: How many resolutions a layout has, and the most that it may cost.
    resolutions, most_cost = 1, math.inf
    #: The size that has a cost of 1: cheap enough to try at any parameters.
    usual_size: int

    def __init__(self, model: Model, steps: Steps, order: int = 2) -> None:
        super().__init__(model, steps, order)
        self.probes = steps.sample(24)
        self._choice: Choice | None = None

    @abstractmethod
    def layouts(self, theta: Array) -> Callable[[Levels], Layout]: ...

    @abstractmethod
    def cost(self, levels: Levels) -> float:
        """Against a layout of the usual size. It is infinite past the finest."""

    def change(self, coarse: Array, fine: Array) -> float:
        """The error that two layouts' moments at the probes show."""
        return self.mean_square(coarse - fine, fine) ** 0.5

    def chance(self, moments: Array) -> float:
        """The error that no refinement removes."""
        return 0.0

    def used(self, settled: Levels) -> Levels:
        """The levels to work with, when these are accurate enough."""
        return settled

    def watched(self, layout: Layout) -> Array:
        """The states (equation, point) at which the coefficients must stay near those that a layout was chosen for."""
        return self.probes.states.T

    def is_hopeless(self, thetas: Array) -> np.ndarray:
        times = np.broadcast_to(self.probes.times + self.probes.lengths / 2, (len(thetas), len(self.probes)))
        return ~np.isfinite(self.generator.evaluate(self.probes.states.T, [times], thetas.T[..., None]).sum((0, 2)))

    def mean_square(self, errors: Array, moments: Array) -> float:
        return float(np.mean(self.relative_error(errors, moments) ** 2))

    def moments(self, thetas: Array) -> Array:
        moments = np.full((len(thetas), len(self.powers), len(self.steps)), np.nan)
        waiting = np.flatnonzero(~self.is_hopeless(thetas))
        while len(waiting):
            choice = self._choose(thetas[waiting[0]])
            served = self._suits(choice, thetas[waiting]) | (waiting == waiting[0])
            if choice.error <= USELESS_ERROR:
                moments[waiting[served]] = choice.layout(thetas[waiting[served]], self.steps)
            waiting = waiting[~served]
        return moments

    def error(self, theta: Array) -> float:
        with np.errstate(all="ignore"), one_blas_thread():
            return math.inf if self.is_hopeless(theta[None])[0] else self._choose(theta).error

    def for_survey(self) -> Method:
        scout, needed = copy.copy(self), self.cost(self.used(self._choice.levels)) if self._choice else 0
        scout.most_cost = min(self.most_cost, max(1.1, 2.5 * needed))
        return scout

    def _choose(self, theta: Array) -> Choice:
        if self._choice is None or not self._suits(self._choice, theta[None])[0]:
            lay = functools.cache(self.layouts(theta))
            moments = functools.cache(lambda levels: lay(levels)(theta[None], self.probes)[0])

            def excess(coarse: Levels, fine: Levels) -> float:
                return max(self.change(moments(coarse), moments(fine)) - self.chance(moments(fine)), 0.0)

            known = self._choice.levels if self._choice and self._choice.error < math.inf else (0,) * self.resolutions
            first = tuple(max(level - 2, 0) for level in known)
            levels = settle(excess, first, lambda each: self.cost(each) < self.most_cost, self.tolerance)
            changes = [self.change(moments(levels), moments(finer)) for finer in raised(levels)]
            error = np.nan_to_num(math.hypot(sum(changes), self.chance(moments(levels))), nan=np.inf, posinf=np.inf)
            self._choice = Choice(lay(self.used(levels)), levels, float(error), theta.copy())
            self.effort = max(1.0, self.cost(self.used(levels)))
        return self._choice

    def _suits(self, choice: Choice, thetas: Array) -> np.ndarray:
        middles = self.probes.times + self.probes.lengths / 2
        times = middles[:: len(middles) // 4 + 1] if self.generator.depends_on_time else middles[:1]
        both = np.vstack([choice.theta, thetas]).T[..., None, None]
        values = self.generator.evaluate(self.watched(choice.layout), [times[:, None] + np.zeros(both.shape[1:])], both)
        d, own = self.model.equation_number, values[:, :1]
        rows, columns = np.triu_indices(d)
        drifts, deviations = np.abs(own[:d]), np.sqrt(own[d:][rows == columns])
        # Without noise, a drift near its zeros changes by any share of itself.
        usual = deviations / self.probes.longest**0.5, drifts.mean(axis=-1, keepdims=True)
        drifts += np.where(deviations.any(axis=-1, keepdims=True), *usual)
        allowed = SLACK * np.concatenate([drifts, deviations[rows] * deviations[columns]])
        return (np.abs(values[:, 1:] - own) <= allowed).all(axis=(0, 2, 3))


class OnInterval(Refined):
    """A grid in one equation, which is widened as it is refined."""

    #: The numbers of nodes to try.
    sizes: tuple[int, ...]

    def __init__(self, model: Model, steps: Steps, order: int = 2) -> None:
        super().__init__(model, steps, order)
        if model.equation_number > 1:
            raise ModelError(f'method="{self.name}" covers one equation only. Use method="auto".')

    @abstractmethod
    def grid(self, domain: Domain, ends: Array, size: int) -> Layout:
        """One with about `size` `nodes` between `ends`, which are in the domain's coordinate."""

    def layouts(self, theta: Array) -> Callable[[Levels], Layout]:
        domain = Domain(self.model, theta, self.probes)
        return lambda levels: self.grid(domain, domain.within(RARITY + levels[0]), self.sizes[levels[0]])

    def cost(self, levels: Levels) -> float:
        return (self.sizes[levels[0]] / self.usual_size) ** 2 if levels[0] < len(self.sizes) else math.inf

    def change(self, coarse: Array, fine: Array) -> float:
        return float(self.relative_error(coarse - fine, fine).max())

    def used(self, settled: Levels) -> Levels:
        """The next finer grid, for a margin. That is too dear where each step has its own equation."""
        return settled if self.generator.depends_on_time and len(self.steps) > len(self.probes) else raised(settled)[0]

    def watched(self, layout: Layout) -> Array:
        return layout.nodes[None]  # type: ignore[attr-defined]


def one_by_one(moments: Callable[..., Array], *arguments: object) -> Layout:
    """The layout that calls `moments(*arguments, theta, steps)` for each vector of parameters."""
    return lambda thetas, steps: np.array([moments(*arguments, theta, steps) for theta in thetas])


def inward(drift: Array) -> Array:
    """A drift at the nodes, along the last axis, that does not leave the grid at its ends."""
    return np.concatenate([drift[..., :1].clip(min=0), drift[..., 1:-1], drift[..., -1:].clip(max=0)], axis=-1)
