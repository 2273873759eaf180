"""The dynamics of a fit with fractional noise, whose future depends on the whole of its past."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.errors import InputError
from pyuima.families.dynamics import HeldOut, ObservedDynamics
from pyuima.families.fractional.noise import autocovariance
from pyuima.rlang.random import generator

#: The past steps on which the noise is conditioned, and the most steps ahead.
REMEMBERED, MOST_AHEAD = 500, 4000


class FractionalDynamics(ObservedDynamics):
    """A locally linear chain at the data's step, whose noise is conditioned on the noise that the data imply."""

    def paths(self, thetas: Array, starts: Array, leads: Array) -> Array:
        from scipy.linalg import solve_triangular

        step, past = self.past.mean_step, self.fit.problem.increments.take(slice(-REMEMBERED, None))
        positions = np.maximum(np.rint(leads / step), 1)
        if (count := int(positions[-1])) > MOST_AHEAD:
            raise InputError(f"A forecast with fractional noise reaches {MOST_AHEAD} steps ahead at most, not {count}.")
        factor = self._factor(past.n + count)
        shifts, scales = self._step(thetas.T[..., None], past.states[0], past.times)
        shocks = solve_triangular(factor[: past.n, : past.n], ((past.changes[0] - shifts) / scales).T, lower=True)
        noise = factor[past.n :] @ np.vstack([shocks, generator().standard_normal((count, len(thetas)))])
        states = np.full((count + 1, len(thetas)), starts[0])
        for k in range(count):
            shift, scale = self._step(thetas.T, states[k], self.past.clock.end + k * step)
            states[k + 1] = states[k] + shift + scale * noise[k]
        return states[positions.astype(int)].T[..., None]

    def single_steps(self, thetas: Array, held_out: HeldOut) -> Array:
        steps = self.steps_to(held_out)
        starts, origins = steps.states, steps.times
        shifts, scales = self._step(self.fit.theta, starts[:-1, 0], origins[:-1])
        noise = np.concatenate([self._past_noise(), (np.diff(starts[:, 0]) - shifts) / scales, [0.0]])
        expected, spreads = (values[-len(starts) :] for values in self._predictions(noise))
        shifts, scales = self._step(thetas.T[..., None], starts[:, 0], origins)
        draws = expected + spreads * generator().standard_normal((len(thetas), len(starts)))
        return (starts[:, 0] + shifts + scales * draws)[..., None]

    def standardised_residuals(self) -> pd.DataFrame:
        noise = self._past_noise()
        expected, spreads = self._predictions(noise)
        return self.by_step(((noise - expected) / spreads)[:, None])

    def _past_noise(self) -> Array:
        past = self.fit.problem.increments
        shifts, scales = self._step(self.fit.theta, past.states[0], past.times)
        return (past.changes[0] - shifts) / scales

    def _predictions(self, noise: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of each value, given those before it."""
        count = min(len(noise), REMEMBERED + 1)
        whitening = np.linalg.inv(self._factor(count))
        shocks = np.append(whitening @ noise[:count], np.correlate(noise, whitening[-1])[1:])
        spreads = 1 / np.pad(whitening.diagonal(), (0, len(noise) - count), mode="edge")
        return noise - spreads * shocks, spreads

    def _factor(self, count: int) -> Array:
        from scipy.linalg import toeplitz

        return np.linalg.cholesky(toeplitz(autocovariance(self.fit.model.hurst or 0.5, count - 1)))

    def _step(self, theta: Array, states: Array, times: Array | float) -> tuple[Array, Array]:
        """What the drift adds in a step, and the factor of noise whose variance is 1.

        A drawn Hurst index scales the step, since the scale's estimate errs with it. The noise keeps the fit's memory.
        """
        from scipy.special import exprel

        count = len(self.fit.model.names)
        drift, diffusion, slope = self._coefficients([states], [times], theta[:count])
        # Within a step the drift damps its own effect and the noise's alike, unless the data are Euler's chain.
        damping = 1 if self.fit.data.is_euler else exprel(np.fmin(self.past.mean_step * slope, 0))
        hurst = theta[count] if len(theta) > count else self.fit.model.hurst or 0.5
        return damping * self.past.mean_step * drift, damping * self.past.mean_step**hurst * diffusion

    @cached_property
    def _coefficients(self) -> Callable[..., Array]:
        model = self.fit.model
        formulas = [*model.drift, *model.diffusion, model.drift[0].diff(model.states[0])]
        return array_function([model.states, [model.time], model.symbols], formulas)
