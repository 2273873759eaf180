"""A fitted CARMA process among its data and after them, without measurement error."""

import functools
from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.families.carma.likelihood import CarmaLikelihood
from pyuima.families.carma.model import Carma
from pyuima.families.carma.schemes import exact, resampled
from pyuima.families.dynamics import HeldOut
from pyuima.families.hidden.filter import normal_marginals
from pyuima.families.hidden.linear.dynamics import LinearDynamics
from pyuima.families.hidden.linear.kalman import Filtered, filtered
from pyuima.families.hidden.linear.smoother import draws_at, normal_draws, smoothed
from pyuima.families.hidden.linear.system import Readings
from pyuima.observations.path import ObservedPath
from pyuima.rlang.random import generator
from pyuima.simulation.step import Scheme
from pyuima.transitions.marginals import Marginals
from pyuima.transitions.transition import Transition

#: A gap of a forecast with Lévy noise is cut into at most this many steps. A sum of more is as good as normal.
MOST_SUBSTEPS = 200
#: The first state is smoothed from this many rows.
FIRST_ROWS = 200
#: Paths among the data take this many draws of the parameters, or fewer if that would filter more rows than this.
SMOOTHERS, SMOOTHED_ROWS = 100, 10**6


class CarmaDynamics(LinearDynamics):
    """A state is a row of a simulated path: v and X. A step finds v from X, so its entry is left at 0."""

    reaches_back = True

    @property
    def model(self) -> Carma:
        return cast(Carma, self.fit.model)

    @property
    def contrast(self) -> CarmaLikelihood:
        return cast(CarmaLikelihood, self.fit.contrast)

    @property
    def past(self) -> ObservedPath:
        return self.fit.problem.increments.observations

    @property
    def first_state(self) -> Array:
        readings, theta = self.contrast.readings.rows(0, FIRST_ROWS), self.fit.theta[None]
        state = smoothed(filtered(self.contrast.system(theta), readings), readings)[0][0]
        if (centre := self.contrast.centre) is not None:
            _, loading, location = self.contrast.space.layout(theta)
            state[0] += (centre - location[0]) / loading[0, 0]
        return np.append(0, state)

    @property
    def scheme(self) -> tuple[str, int]:
        return ("exact", 1) if exact(self.model) else ("euler", 20)

    def followed_by(self, leads: Array, values: Array) -> CarmaLikelihood:
        """Held-out rows are taken to have the data's median error."""
        own, usual = self.contrast.readings, np.median(self.contrast.readings.variances)
        steps, variances = np.append(own.steps, np.diff(leads, prepend=0)), np.full(len(leads), usual)
        readings = Readings.of(steps, np.append(own.values, values), np.append(own.variances, variances))
        return CarmaLikelihood(self.contrast.space, readings, self.contrast.centre)

    def last_state(self, thetas: Array) -> Array:
        return np.column_stack([np.zeros(len(thetas)), super().last_state(thetas)])

    def first_states(self, thetas: Array) -> Array:
        start = self.contrast.system(thetas).start
        draws = normal_draws(0 * start.covariance[:, 0, 0], np.nan_to_num(start.covariance[:, 0]), 1, generator())[0]
        return np.column_stack([np.zeros(len(thetas)), draws])

    def paths(self, thetas: Array, starts: Array, leads: Array) -> Array:
        if leads[0] <= 0:
            return self._paths_among_data(thetas, leads)
        own, ordered = len(self.model.own_names), np.zeros((len(thetas), len(self.model.names)))
        ordered[:, :own] = thetas[:, :own]
        gaps = np.diff(leads, prepend=0) / self.past.mean_step
        substeps = 1 if self.model.measure is None else np.rint(gaps).clip(1, MOST_SUBSTEPS)
        values = self._chain.sample(ordered, starts, leads, substeps=substeps)[..., :1]
        if (centre := self.contrast.centre) is None:
            return values
        return values + (centre - self.contrast.space.layout(thetas).location)[:, None, None]

    def exact_laws(self, start: Array | None, leads: Array) -> Marginals | None:
        if start is not None or (self.model.measure and leads[0] > 0):
            return None
        readings, rows = self._with_rows_at(leads)
        found, loading, offset = self._filtered(self.fit.theta, readings)
        mean, covariance = (part[rows] for part in smoothed(found, readings))
        spread = np.sqrt((covariance @ loading @ loading).clip(min=0))
        return normal_marginals((mean @ loading + offset)[:, None], spread[:, None])

    def draw_shocks(self, shape: tuple[int, ...]) -> Array:
        return generator().choice(self._shocks, shape) if self.model.measure else super().draw_shocks(shape)

    def log_density(self, held_out: HeldOut) -> float | None:
        return None if self.model.measure else super().log_density(held_out)

    def standardised_residuals(self) -> pd.DataFrame:
        """One for each step, as for other paths."""
        return super().standardised_residuals()[~np.isnan(self.contrast.readings.steps)]

    @property
    def knows_shape(self) -> bool:
        return self.model.measure is None

    @cached_property
    def _shocks(self) -> Array:
        shocks = self.contrast.standardised(self.fit.theta)
        return (shocks - shocks.mean()) / shocks.std()

    @cached_property
    def _chain(self) -> Transition:
        scheme = functools.partial(resampled, self._shocks) if self.model.measure else exact
        return Transition(self.model, cast(Scheme, scheme))

    def _with_rows_at(self, leads: Array) -> tuple[Readings, NDArray[np.intp]]:
        """The readings with an empty row at each lead, and the positions of those."""
        own, times = self.contrast.readings, np.append(self.past.times - self.past.clock.end, leads)
        order, blank = np.argsort(times, kind="stable"), np.full(len(leads), np.nan)
        values, variances = np.append(own.values, blank), np.append(own.variances, np.zeros(len(leads)))
        return Readings.of(np.diff(times[order]), values[order], variances[order]), np.flatnonzero(order >= len(own))

    def _filtered(self, theta: Array, readings: Readings) -> tuple[Filtered, Array, float]:
        system = self.contrast.system(theta[None])
        return filtered(system, readings), system.loading[0, 0, 0], float(system.offset[0, 0, 0])

    def _paths_among_data(self, thetas: Array, leads: Array) -> Array:
        readings, rows = self._with_rows_at(leads)
        count, paths = min(SMOOTHERS, max(SMOOTHED_ROWS // len(readings), 10)), np.empty((len(thetas), len(leads)))
        for first, theta in enumerate(thetas[:count]):
            found, loading, offset = self._filtered(theta, readings)
            paths[first::count] = (
                draws_at(found, readings, rows, len(paths[first::count]), generator()) @ loading + offset
            )
        return paths[..., None]
