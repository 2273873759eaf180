"""Moments by finite differences of the backward equation (methods A and B of Arai and Ohkubo)."""

from abc import abstractmethod
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.model.model import Model
from pyuima.numerics.time_stepping import march
from pyuima.transitions.moments.domain import Domain
from pyuima.transitions.moments.method import about_starts, power_rates
from pyuima.transitions.moments.refinement import Layout, OnInterval, inward
from pyuima.transitions.moments.steps import Steps

#: Limits on the evolutions, one for each origin of the powers in each span of time, and on the nodes.
MOST_EVOLUTIONS, MOST_NODES = 500, 20_001
#: The stages in time on a grid that the user gives, and on the coarsest of the method's own.
STAGES = 3


class Differences(OnInterval):
    """Central differences on an even grid: the one given, or else one that is refined until it meets the tolerance."""

    advice = 'An even grid serves long tails and wide ranges badly: try method="auto".'
    sizes, usual_size = (201, 401, 801, 1601, 3201), 3201

    def __init__(self, model: Model, steps: Steps, order: int = 2, grid: Any = None) -> None:
        super().__init__(model, steps, order)
        evolutions = len(np.unique(self.spans(steps)[1] * len(steps) + self.origins(steps)[1]))
        if evolutions > MOST_EVOLUTIONS:
            raise InputError(
                f'method="{self.name}" would evolve {evolutions} functions of each order, and its limit is '
                f'{MOST_EVOLUTIONS}. Use method="auto", or a few points x0 with even steps.'
            )
        self.given = None if grid is None else EvenGrid(self, _even_nodes(grid, steps), STAGES)

    @abstractmethod
    def origins(self, steps: Steps) -> tuple[Array, np.ndarray]:
        """The points c whose powers (x - c)^n are evolved, and which of them each step uses."""

    def spans(self, steps: Steps) -> tuple[Array, np.ndarray]:
        """The different rows of (start, length) that need an evolution each, and which of them each step has."""
        if not self.generator.depends_on_time:
            lengths, which = steps.distinct_lengths
            return np.column_stack([0 * lengths, lengths]), which
        spans, which = np.unique(np.column_stack([steps.times, steps.lengths]), axis=0, return_inverse=True)
        return spans, which.ravel()

    def grid(self, domain: Domain, ends: Array, size: int) -> Layout:
        lower, upper = domain.space.state(ends)
        return EvenGrid(self, np.linspace(lower, upper, size), STAGES + 2 * self.sizes.index(size))

    def moments(self, thetas: Array) -> Array:
        return super().moments(thetas) if self.given is None else self.given(thetas, self.steps)

    def error(self, theta: Array) -> float:
        if self.given is None:
            return super().error(theta)
        nodes = self.given.nodes
        finer = EvenGrid(self, np.linspace(nodes[0], nodes[-1], 2 * len(nodes) - 1), 2 * STAGES)
        with np.errstate(all="ignore"):
            return self.change(*(grid(theta[None], self.probes)[0] for grid in (self.given, finer)))


class Direct(Differences):
    """Evolves (x - x0)^n for each x0 and each order."""

    name = "direct"

    def origins(self, steps: Steps) -> tuple[Array, np.ndarray]:
        return np.unique(steps.states[:, 0], return_inverse=True)


class Expanded(Differences):
    """Evolves each power once, and expands (x - x0)^n in them."""

    name = "expanded"

    def origins(self, steps: Steps) -> tuple[Array, np.ndarray]:
        return self.steps.centre, np.zeros(len(steps), dtype=int)


class EvenGrid:
    def __init__(self, method: Differences, nodes: Array, stages: int) -> None:
        self.method, self.nodes, self.stages = method, nodes, stages
        self.spacing = nodes[1] - nodes[0]

    def __call__(self, thetas: Array, steps: Steps) -> Array:
        (spans, span), (origins, origin) = self.method.spans(steps), self.method.origins(steps)
        stencils, weights = self._interpolation(steps.states[:, 0])
        changes = np.empty((len(thetas), self.method.order, len(steps)))
        for i, (start, length) in enumerate(spans):
            rows = np.flatnonzero(span == i)
            needed, which = np.unique(origin[rows], return_inverse=True)
            for own, theta in zip(changes, thetas, strict=True):
                evolved = self._evolve(theta, start, length, origins[needed])
                own[:, rows] = np.einsum("sjk,sj->ks", evolved[which[:, None], :, stencils[rows]], weights[rows])
        return about_starts(changes, steps.states - origins[origin, None], self.method.order)

    def _interpolation(self, x: Array) -> tuple[np.ndarray, Array]:
        """The four nodes around each x, and their weights in the cubic through them."""
        position = (x - self.nodes[0]) / self.spacing
        first = np.clip(position.astype(int) - 1, 0, len(self.nodes) - 4)
        return first[:, None] + np.arange(4), np.vander(position - first, 4) @ np.linalg.inv(np.vander(np.arange(4.0)))

    def _evolve(self, theta: Array, start: float, length: float, origins: Array) -> Array:
        """The change of E (X - c)^n over one span of time, as (origin, order, node)."""
        from scipy.linalg.lapack import dgtsv

        varies = self.method.generator.depends_on_time
        steady = None if varies else self._system(theta, start, origins)

        def euler_step(changes: Array, elapsed: float, share: float) -> Array:
            below, above, forcing = steady or self._system(theta, start + (1 - elapsed) * length, origins)
            h = share * length
            return dgtsv(-h * below[1:], 1 + h * (below + above), -h * above[:-1], (changes + h * forcing).T)[3].T

        zero = np.zeros((len(origins) * self.method.order, len(self.nodes)))
        return march(euler_step, zero, self.stages).reshape(len(origins), self.method.order, -1)

    def _system(self, theta: Array, time: float, origins: Array) -> tuple[Array, Array, Array]:
        """The weights of the node below and the node above in the generator, and L of each power."""
        coefficients = self.method.generator.evaluate([self.nodes], [time], theta)
        forcing = power_rates(coefficients, self.nodes - origins[None, :, None], self.method.order).swapaxes(0, 1)
        drift, variance = inward(coefficients[0]) / (2 * self.spacing), coefficients[1] / (2 * self.spacing**2)
        # At the ends there is no noise, and the difference is one-sided.
        variance[[0, -1]] = np.abs(drift[[0, -1]])
        return variance - drift, variance + drift, forcing.reshape(-1, len(self.nodes))


def _even_nodes(grid: Any, steps: Steps) -> Array:
    nodes = np.asarray(grid, dtype=float)
    gaps = np.diff(nodes.ravel())
    if nodes.ndim != 1 or not 5 <= len(nodes) <= MOST_NODES or not np.ptp(gaps) < 1e-6 * gaps[0]:
        raise InputError(f"grid must hold 5 to {MOST_NODES} evenly spaced, rising points, as numpy.linspace gives.")
    if steps.states.min() < nodes[0] or steps.states.max() > nodes[-1]:
        raise InputError(
            f"The grid spans {nodes[0]:g} to {nodes[-1]:g}, but moments are needed from {steps.states.min():g} to "
            f"{steps.states.max():g}."
        )
    return nodes
