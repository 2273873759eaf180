"""The dynamics of a fit with fractional noise, whose future depends on the whole of its past."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.errors import InputError, ModelError, quoted
from pyuima.estimation.fit import Fit
from pyuima.families.dynamics import Dynamics
from pyuima.rlang.random import generator
from pyuima.simulation.fractional import autocovariance

#: The past steps on which the noise is conditioned, and the most steps ahead.
REMEMBERED, MOST_AHEAD = 500, 4000


@dataclass(frozen=True)
class FractionalDynamics(Dynamics):
    """Euler's chain at the data's step, driven by noise that is conditioned on the noise which the data imply."""

    is_chain = True

    def paths(self, thetas: Array, start: Array, origin: float, leads: Array) -> Array:
        from scipy.linalg import solve_triangular

        step, past = self.data_step, self.fit.problem.increments.take(slice(-REMEMBERED, None))
        positions = np.maximum(np.rint(leads / step), 1).astype(int)
        if (count := int(positions[-1])) > MOST_AHEAD:
            raise InputError(f"A forecast with fractional noise reaches {MOST_AHEAD} steps ahead at most, not {count}.")
        factor = self._factor(past.n + count)
        shifts, scales = self._step(thetas.T[..., None], past.states[0], past.times)
        shocks = solve_triangular(factor[: past.n, : past.n], ((past.changes[0] - shifts) / scales).T)
        noise = factor[past.n :] @ np.vstack([shocks, generator().standard_normal((count, len(thetas)))])
        states = np.full((count + 1, len(thetas)), start[0])
        for k in range(count):
            shift, scale = self._step(thetas.T, states[k], origin + k * step)
            states[k + 1] = states[k] + shift + scale * noise[k]
        return states[positions].T[..., None]

    def single_steps(self, thetas: Array, starts: Array, origins: Array, lengths: Array) -> Array:
        """`starts` must be the rows that follow the data, from its last."""
        shifts, scales = self._step(self.fit.theta, starts[:-1, 0], origins[:-1])
        noise = np.concatenate([self._past_noise(), (np.diff(starts[:, 0]) - shifts) / scales, [0.0]])
        expected, spreads = (values[-len(starts) :] for values in self._predictions(noise))
        shifts, scales = self._step(thetas.T[..., None], starts[:, 0], origins)
        draws = expected + spreads * generator().standard_normal((len(thetas), len(starts)))
        return (starts[:, 0] + shifts + scales * draws)[..., None]

    def standardised(self) -> Array:
        noise = self._past_noise()
        expected, spreads = self._predictions(noise)
        return ((noise - expected) / spreads)[:, None]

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
        """What the drift adds in a step, and the factor of noise whose variance is 1."""
        drift, diffusion = self._coefficients([states], [times], theta)
        return self.data_step * drift, self.data_step ** (self.fit.model.hurst or 0.5) * diffusion

    @cached_property
    def _coefficients(self) -> Callable[..., Array]:
        model = self.fit.model
        return array_function([model.states, [model.time], model.symbols], [*model.drift, *model.diffusion])


def dynamics_of(fit: Fit) -> Dynamics:
    if unknown := [name for name, value in zip(fit.model.names, fit.theta, strict=True) if np.isnan(value)]:
        raise ModelError(f"This fit does not estimate {quoted(unknown)}, so it is no whole model. See mmfrac.")
    return Dynamics(fit) if fit.model.hurst == 0.5 else FractionalDynamics(fit)
