"""The stationary CARMA models, one for each spectrum, and the points among them from which a search starts."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.estimation.space.parameter_space import ParameterSpace
from pyuima.families.carma.coefficients import Layout
from pyuima.families.carma.model import Carma
from pyuima.families.companion.matrices import from_roots, is_stable, stationary_covariance
from pyuima.families.companion.model import checked_name, require_distinct
from pyuima.families.companion.space import LogarithmicSpace
from pyuima.observations.path import ObservedPath

#: The rows from which the frequencies of candidates are drawn.
PERIODOGRAM_ROWS = 4096
#: The least ratio of damping to frequency of a candidate's oscillation.
LEAST_DAMPING = 0.03


@dataclass(frozen=True, eq=False)
class CarmaSpace(LogarithmicSpace):
    """Mirroring a root of b(z) leaves the spectrum alone. With all roots on the left, no coefficient is negative."""

    firm_error = 0.4

    layout: Layout = field(kw_only=True)
    #: The position of the standard deviation of the measurement error, if that is a parameter.
    error: list[int] = field(kw_only=True)

    @classmethod
    def of(cls, model: Carma, error: str | None = None) -> "CarmaSpace":
        info, added = model.info, [] if error is None else [checked_name(error, "measurement_error")]
        require_distinct(*model.names, *added)
        plain = ParameterSpace.unbounded(names := (*model.own_names, *added), dict(model.uses))
        positive = dict.fromkeys(set(names) - {*info.location, *info.linear}, 0.0)
        plain = plain.bounded(positive, {}, {info.moving_average[0]: 1.0} if info.scale else {})
        return cls(
            names, plain.blocks, plain.box, plain.free, layout=Layout(info, names), error=[*map(names.index, added)]
        )

    def contains(self, thetas: Array) -> NDArray[np.bool_]:
        return super().contains(thetas) & is_stable(thetas[:, self.layout.polynomial])

    @property
    def can_rescale(self) -> bool:
        return set(self._amplitudes) <= set(self.free)

    @property
    def _amplitudes(self) -> list[int]:
        return [*(self.layout.scale if len(self.layout.scale) else self.layout.weights), *self.error]

    def rescaled(self, thetas: Array, factors: Array) -> Array:
        """With the process and its measurement error multiplied by `factors`, as far as the box allows."""
        thetas = thetas.copy()
        thetas[:, self._amplitudes] *= np.where(factors > 0, factors, 1.0)[:, None]
        return thetas.clip(*self.box)

    def candidates(self, path: ObservedPath, count: int) -> Array:
        """Models with the data's mean and variance, whose time scales lie between the data's steps and their length."""
        # A generator of its own leaves the user's random stream alone, and makes every fit repeatable.
        layout, random, values = self.layout, np.random.default_rng(0), path.values[:, 0]
        (p, q), shape = (layout.info.p, layout.info.q), (count, layout.info.p)
        anywhere = np.pi / path.mean_step * (3 / path.n) ** random.uniform(-0.1, 1, shape)
        rates = np.where(random.random(shape) < 1.5 / p, _spectral_quantiles(path, random.random(shape)), anywhere)
        poles, zeros = (
            _with_oscillations(rates, random),
            _with_oscillations(rates[:, :q] * random.lognormal(0, 1.5, (count, q)), random),
        )
        thetas, polynomial, weights = np.zeros((count, len(self.names))), from_roots(poles)[:, :-1], from_roots(zeros)
        weights /= weights[:, :1]
        variances = np.einsum("ni,nij,nj->n", weights, stationary_covariance(polynomial)[:, : q + 1, : q + 1], weights)
        thetas[:, layout.polynomial], thetas[:, layout.weights], thetas[:, layout.scale] = polynomial, weights, 1.0
        thetas[:, layout.location] = values.mean()
        spread = values.std() if len(layout.location) else np.sqrt(np.mean(values**2))
        if self.error:
            shares = np.diff(values).std() / spread * random.uniform(0.05, 0.7, count)
            thetas[:, self.error[0]] = np.sqrt(variances) * shares
        return self.rescaled(thetas, spread / np.sqrt(variances))

    def minimum_phase(self, theta: Array) -> Array:
        """`theta` with the roots of b(z) mirrored to the left, unless that leaves the box."""
        if len(weights := np.trim_zeros(theta[self.layout.weights], "b")) < 4 or is_stable(weights[:-1] / weights[-1]):
            return theta
        roots, mirrored = np.roots(weights[::-1]), theta.copy()
        mirrored[self.layout.weights[: len(weights)]] = weights[-1] * from_roots(abs(roots.real) + 1j * roots.imag)
        inside = mirrored.clip(*self.box)
        return inside if np.allclose(inside, mirrored, 1e-9, 0) else theta


def _with_oscillations(rates: Array, random: np.random.Generator) -> Array:
    """The rates, with half of the neighbouring pairs turned into an oscillation at the frequency of the first."""
    if not (end := rates.shape[1] // 2 * 2):
        return rates
    result, (chances, dampings) = rates.astype(complex), random.random((2, len(rates), end // 2))
    pairs = rates[:, 0:end:2] * (LEAST_DAMPING**dampings + 1j)
    np.copyto(result[:, 0:end:2], pairs, where=chances < 0.5)
    np.copyto(result[:, 1:end:2], pairs.conj(), where=chances < 0.5)
    return result


def _spectral_quantiles(path: ObservedPath, shares: Array) -> Array:
    """The angular frequencies below which lie these shares of the variance, less that of any white noise."""
    times, values = path.times[:PERIODOGRAM_ROWS], path.values[:PERIODOGRAM_ROWS, 0]
    width = (times[-1] - times[0]) / (len(times) - 1)
    binned = np.bincount(np.rint((times - times[0]) / width).astype(int), values - values.mean())
    length = 1 << len(binned).bit_length()
    power = abs(np.fft.rfft(binned, length)[1:]) ** 2
    # Uneven times spread power over all frequencies, as measurement errors do.
    below = np.maximum.accumulate(np.cumsum(power - power[len(power) // 2 :].mean()).clip(min=0))
    return 2 * np.pi / (length * width) * (1 + below.searchsorted(shares * below[-1]))
