"""Forecasts and residuals of a fit whose likelihood is Kalman's."""

from abc import abstractmethod
from typing import cast

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.families.dynamics import Dynamics, HeldOut
from pyuima.families.hidden.filter import normal_marginals
from pyuima.families.hidden.linear.kalman import filtered, innovations, last_laws, log_densities
from pyuima.families.hidden.linear.likelihood import KalmanContrast
from pyuima.families.hidden.linear.smoother import normal_draws
from pyuima.rlang.random import generator
from pyuima.transitions.marginals import Marginals

#: Each draw of the parameters gets its own filter while that takes no more rows than this, which is about a second.
MOST_ROWS = 2e8
#: Forecasts of one step take this many draws of the parameters.
STEP_FILTERS = 25


class LinearDynamics(Dynamics):
    """The rows of `past` are those of the contrast's readings. A subclass gives `past`, `paths` and `followed_by`."""

    @property
    def contrast(self) -> KalmanContrast:
        return cast(KalmanContrast, self.fit.contrast)

    @abstractmethod
    def followed_by(self, leads: Array, values: Array) -> KalmanContrast:
        """The contrast of the data and of these rows after them."""

    def last_state(self, thetas: Array) -> Array:
        readings = self.contrast.readings
        is_shared = (thetas == thetas[0]).all() or readings.regimes.any() or len(thetas) * len(readings) > MOST_ROWS
        mean, covariance = last_laws(self.contrast.system(self.fit.theta[None] if is_shared else thetas), readings)
        draws = normal_draws(mean, np.nan_to_num(covariance), len(thetas) // len(mean), generator())
        return draws.reshape(len(thetas), -1)

    def exact_laws(self, start: Array | None, leads: Array) -> Marginals | None:
        blank = np.full((len(leads), len(self.past.names)), np.nan)
        return self.exact_single_steps(HeldOut(leads, blank, start))

    def exact_single_steps(self, held_out: HeldOut) -> Marginals | None:
        return normal_marginals(*self._foreseen(self.fit.theta, held_out)) if held_out.start is None else None

    def single_steps(self, thetas: Array, held_out: HeldOut) -> Array:
        laws = np.array([self._foreseen(theta, held_out) for theta in thetas[:STEP_FILTERS]])
        mean, sd = laws[np.arange(len(thetas)) % len(laws)].swapaxes(0, 1)
        return mean + sd * self.draw_shocks(mean.shape)

    def draw_shocks(self, shape: tuple[int, ...]) -> Array:
        """Errors of forecasts of one step, in standard deviations."""
        return generator().standard_normal(shape)

    def log_density(self, held_out: HeldOut) -> float | None:
        longer = self.followed_by(held_out.leads, held_out.values)
        densities = log_densities(
            innovations(longer.system(self.fit.theta[None]), longer.readings), longer.readings.values
        )
        return float(densities[0, -len(held_out.leads) :].sum()) if held_out.start is None else None

    @np.errstate(all="ignore")
    def standardised_residuals(self) -> pd.DataFrame:
        errors, variances = innovations(self.contrast.system(self.fit.theta[None]), self.contrast.readings)
        scores = np.where(self.contrast.counted & (variances[0] < np.inf), errors[0] / np.sqrt(variances[0]), np.nan)
        return pd.DataFrame(scores, self.past.index, self.past.names).dropna(how="all")

    def _foreseen(self, theta: Array, held_out: HeldOut) -> tuple[Array, Array]:
        """The mean and standard deviation of each series at each row, given the rows before."""
        longer, count = self.followed_by(held_out.leads, held_out.values), len(held_out.leads)
        system, readings = longer.system(theta[None]), longer.readings
        found, regimes = filtered(system, readings), readings.regimes[-count:]
        loading, offset, variance = (part[0, regimes.clip(max=part.shape[1] - 1)] for part in system[3:6])
        reach = loading @ found.factor[-count:]
        mean = reach @ found.mean[-count - 1 : -1, :, None] + loading @ found.shift[-count:, :, None]
        spread = np.vecdot(reach @ found.covariance[-count - 1 : -1], reach)
        spread += np.vecdot(loading @ found.noise[-count:], loading) + variance + readings.variances[-count:]
        return mean[..., 0] + offset, np.sqrt(spread.clip(min=0))
