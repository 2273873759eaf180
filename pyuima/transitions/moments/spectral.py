"""Moments of any one-dimensional model, by Chebyshev collocation of the backward equation."""

from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.numerics.blocks import slices
from pyuima.transitions.moments.axis import Axis
from pyuima.transitions.moments.domain import Domain
from pyuima.transitions.moments.flow import Flow
from pyuima.transitions.moments.joints import joint_formulas, sign_changes
from pyuima.transitions.moments.method import Method, about_starts
from pyuima.transitions.moments.refinement import Grid, GridMethod, closed_at_ends, power_rates
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.moments.varying import VaryingEquation

#: The most matrix entries that are worked on at once, which keeps them in the processor's cache.
ENTRIES = 2**15


class Spectral(GridMethod):
    name = "spectral"
    sizes = (24, 32, 44, 60, 80, 110, 150, 210, 300, 420)

    def grid(self, domain: Domain, ends: Array, size: int) -> Grid:
        return ChebyshevGrid(self, domain, ends, size)


class ChebyshevGrid(Grid):
    """Collocation on an axis whose panels end at the joints of the coefficients.

    The unknown is the change in a moment over (radius^2 + (x - c)^2)^(order / 2), which stays bounded in those tails.
    """

    def __init__(self, method: Method, domain: Domain, ends: Array, size: int) -> None:
        self.generator, self.order, self.centre = method.generator, method.order, method.steps.centre
        self.domain, self.unfolding = domain, domain.unfolding
        self.radius = np.abs(self.unfolding.inverse(domain.core) - self.centre).max()
        self.axis = domain_axis(domain, ends, size, joint_formulas(domain.model), domain.theta)
        self.panels, self.nodes = self.axis.panels, self.axis.nodes
        self.first, self.half_second = self._derivatives()
        self.feels_noise, self.rebound = self._end_conditions(domain)
        self._last_basis = np.empty(0), np.empty(0)
        self.varying = VaryingEquation(self, method.steps, size // 14) if self.generator.depends_on_time else None

    def _end_conditions(self, domain: Domain) -> tuple[np.ndarray, Array]:
        """The nodes whose forcing includes the noise, and the drift per unit of S that reflects the process.

        The noise stops at the ends, unless it is so slight that this would leave too thin a layer. Where it is strong
        enough to bring the process back from infinity, as for a diffusion x^1.5, the end reflects it.
        """
        ends, rebound, feels_noise = [0, -1], 0 * self.nodes, np.ones(len(self.nodes), dtype=bool)
        drift, variance = np.abs(domain.coefficients(self.nodes[ends])).max(axis=1)
        feels_noise[ends] = variance * domain.duration < 1e-3 * self.radius**2
        distances = np.abs(self.nodes[ends] - self.centre)
        is_infinite = np.isinf([self.unfolding.lower, self.unfolding.upper])
        reflects = is_infinite & (variance > distances * (distances / domain.duration + 2 * drift))
        rebound[ends] = np.where(reflects, 1 / (self.nodes[[1, -2]] - self.nodes[ends]), 0)
        return feels_noise, rebound

    def _derivatives(self) -> tuple[Array, Array]:
        """The transposes of d/dx and of half its square, by the product rule for the growth."""
        first, second, offsets = self.axis.first.T, self.axis.second.T, self.nodes - self.centre
        inverse = 1 / (self.radius**2 + offsets**2)
        rise = self.order * offsets * inverse
        curve = self.order * inverse + (self.order - 2) * rise * offsets * inverse
        return first + np.diag(rise), (second + np.diag(curve)) / 2 + rise * first

    def moments(self, thetas: Array, steps: Steps) -> Array:
        if self.varying is not None:
            changes = self.varying.changes(thetas, steps)
        else:
            count = ENTRIES // len(self.nodes) ** 2 + 1
            changes = np.concatenate([self._flow(thetas[rows], steps) for rows in slices(len(thetas), count)])
        return about_starts(changes, steps.states - self.centre, self.order)

    def equation(self, parameters: Array, times: Array) -> tuple[Array, Array, Array]:
        """The drift and S as (..., time, node), and the forcings. A parameter has one value, or one for each time."""
        drift, variance = self.generator.evaluate([self.nodes], [times[..., None]], parameters[..., None])
        drift = drift + variance * self.rebound
        forcings = power_rates(drift, variance * self.feels_noise, self.nodes - self.centre, self.order)
        return *closed_at_ends(drift, variance), forcings / self._growth(self.nodes)

    def _flow(self, thetas: Array, steps: Steps) -> Array:
        drift, variance, forcings = self.equation(thetas.T, np.zeros(len(thetas)))
        matrices = drift[:, None] * self.first + variance[:, None] * self.half_second
        flow, parts = Flow(matrices, forcings, steps.longest), []
        for block in steps.blocks:
            series = flow(np.concatenate([octave.lengths for octave in block.octaves])) @ self.panels.to_series.T
            basis, changes = self.basis(block.states), np.empty((len(thetas), self.order, len(block)))
            for octave in block.octaves:
                own, series = np.split(series, [len(octave.lengths)], axis=1)
                values = own.reshape(-1, len(basis)) @ basis[:, octave.rows]
                changes[..., octave.rows] = np.einsum(
                    "mlks,ls->mks", values.reshape(*own.shape[:3], -1), octave.weights
                )
            parts.append(changes)
        return np.concatenate(parts, axis=2)

    def basis(self, states: Array) -> Array:
        """The last basis is kept, as a fit asks for it again and again."""
        last, basis = self._last_basis
        if states is not last:
            basis = self.axis.basis(states[:, 0]) * self._growth(states[:, 0])
            self._last_basis = states, basis
        return basis

    def _growth(self, x: Array) -> Array:
        return (1 + ((x - self.centre) / self.radius) ** 2) ** (self.order / 2)


def domain_axis(domain: Domain, ends: Array, size: int, formulas: Callable[..., Array], theta: Array) -> Axis:
    """An axis that is densest in the domain's core, with joints where one of `formulas` changes sign at `theta`."""
    core, time = domain.core.clip(*ends), domain.times[0, 0]
    width = np.ptp(core) / 2 or np.ptp(ends)
    return Axis(
        domain.unfolding, ends, core.mean(), width, size, lambda probes: sign_changes(formulas, theta, probes, time)
    )
