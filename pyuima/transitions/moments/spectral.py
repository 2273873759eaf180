"""Moments of any one-dimensional model, by Chebyshev collocation of the backward equation."""

import numpy as np

from pyuima.arrays import Array
from pyuima.transitions.moments.chebyshev import Panels
from pyuima.transitions.moments.domain import Domain
from pyuima.transitions.moments.flow import Flow
from pyuima.transitions.moments.joints import joints
from pyuima.transitions.moments.method import Method, about_starts
from pyuima.transitions.moments.refinement import Grid, GridMethod, closed_at_ends, power_rates
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.moments.varying import VaryingEquation

#: Beyond this many kinks and bends, panels no longer end at them.
MOST_JOINTS = 8
#: The most matrix entries that are worked on at once, which keeps them in the processor's cache.
ENTRIES = 2**15


class Spectral(GridMethod):
    name = "spectral"
    sizes = (24, 32, 44, 60, 80, 110, 150, 210, 300, 420)

    def grid(self, domain: Domain, ends: Array, size: int) -> Grid:
        return ChebyshevGrid(self, domain, ends, size)


class ChebyshevGrid(Grid):
    """Collocation in y = asinh((z - middle) / width), which spends few nodes on long tails. Panels end at joints.

    The unknown is the change in a moment over (radius^2 + (x - c)^2)^(order / 2), which stays bounded in those tails.
    """

    def __init__(self, method: Method, domain: Domain, ends: Array, size: int) -> None:
        self.generator, self.order, self.centre = method.generator, method.order, method.steps.centre
        self.domain, self.unfolding = domain, domain.unfolding
        self.middle, self.width = domain.core.mean(), np.ptp(domain.core) / 2 or np.ptp(ends)
        self.radius = np.abs(self.unfolding.inverse(domain.core) - self.centre).max()
        edges = self._edges(domain, np.arcsinh((ends - self.middle) / self.width))
        self.panels = Panels(edges, round(size / np.sqrt(len(edges) - 1)))
        self.nodes = self._state(self.panels.points)
        self.first, self.half_second = self._derivatives()
        self.feels_noise, self.rebound = self._end_conditions(domain)
        self._last_basis = np.empty(0), np.empty(0)
        self.varying = VaryingEquation(self, method.steps, size // 14) if self.generator.depends_on_time else None

    def _edges(self, domain: Domain, ends: Array) -> Array:
        found = joints(domain.model, domain.theta, self._state(np.linspace(ends[0], ends[1], 200)), domain.times[0, 0])
        inner = self._coordinate(np.array(found if len(found) <= MOST_JOINTS else []))
        return np.unique([*ends, *inner[(ends[0] < inner) & (inner < ends[1])]])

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
        """The transposes of d/dx and of half its square, by the chain rule for y and the product rule for growth."""
        y, offsets = self.panels.points, self.nodes - self.centre
        (slope, bend), stretch = self.unfolding.slopes(self.nodes), 1 / (self.width * np.cosh(y))
        rate = stretch * slope
        first = self.panels.first.T * rate
        second = self.panels.second.T * rate**2 + self.panels.first.T * (stretch * bend - np.tanh(y) * rate**2)
        inverse = 1 / (self.radius**2 + offsets**2)
        rise = self.order * offsets * inverse
        curve = self.order * inverse + (self.order - 2) * rise * offsets * inverse
        return first + np.diag(rise), (second + np.diag(curve)) / 2 + rise * first

    def moments(self, thetas: Array, steps: Steps) -> Array:
        if self.varying is not None:
            changes = self.varying.changes(thetas, steps)
        else:
            count = ENTRIES // len(self.nodes) ** 2 + 1
            groups = [thetas[start : start + count] for start in range(0, len(thetas), count)]
            changes = np.concatenate([self._flow(group, steps) for group in groups])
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
            basis = self.panels.basis(self._coordinate(states[:, 0])) * self._growth(states[:, 0])
            self._last_basis = states, basis
        return basis

    def _growth(self, x: Array) -> Array:
        return (1 + ((x - self.centre) / self.radius) ** 2) ** (self.order / 2)

    def _coordinate(self, x: Array) -> Array:
        return np.arcsinh((self.unfolding(x) - self.middle) / self.width)

    def _state(self, y: Array) -> Array:
        return self.unfolding.inverse(self.middle + self.width * np.sinh(y))
