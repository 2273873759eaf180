"""Whittle's likelihood of the fractional Ornstein-Uhlenbeck process, which holds at any step.

The periodogram is set against its exact expectation for a series of that length, and not against the spectral density.
So neither aliasing nor leakage biases it.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.estimation.contrasts.contrast import Contrast, Differences, Expansion, Positions, undefined
from pyuima.estimation.problem import Problem
from pyuima.families.fractional.noise import autocovariance
from pyuima.families.fractional.variations import autocorrelation, average_variances
from pyuima.model.model import Model

#: A long path is cut into stretches of at least so many steps and relaxation times, whose periodograms are averaged.
STRETCH_STEPS, STRETCH_TIMES = 1000, 100


class Whittle(Contrast):
    """A term for each frequency, and one for the mean. `relaxation` is a first estimate of the rate times the step."""

    is_local = has_ridges = True

    def __init__(self, problem: Problem, relaxation: float) -> None:
        path = problem.increments.observations.values[:, 0]
        self.model, self.step, self.mean, self.count = problem.model, problem.increments.steps, path.mean(), len(path)
        self.is_euler = problem.yuima.require_data().is_euler
        # Without most of its autocorrelation the path has a flat spectrum, and nearly independent ordinates.
        self.memory = float(np.corrcoef(path[:-1], path[1:])[0, 1])
        whitened = (path[1:] - self.mean) - self.memory * (path[:-1] - self.mean)
        stretches = max(int(len(whitened) / max(STRETCH_STEPS, STRETCH_TIMES / relaxation)), 1)
        self.length = len(whitened) // stretches
        rows = whitened[: stretches * self.length].reshape(stretches, -1)
        self.periodogram = (abs(np.fft.rfft(rows)[:, 1:]) ** 2).mean(axis=0) / self.length
        is_complex = 2 * np.arange(1, len(self.periodogram) + 1) < self.length
        self.weights = np.append(stretches * np.where(is_complex, 1, 0.5), 0.5)

    @np.errstate(all="ignore")
    def terms(self, theta: Array) -> Array:
        return self._terms(*self._parts(theta))

    @np.errstate(all="ignore")
    def expand(self, theta: Array, free: Positions) -> Expansion:
        """With Fisher's information for the curvature, since rounding would swamp second differences along a ridge."""
        expected, error = self._parts(theta)
        if not np.isfinite(value := self._terms(expected, error).sum()):
            return undefined(theta, free)

        def logs_and_error(at: Array) -> Array:
            own = self._parts(at)
            return np.append(np.log(own[0]), own[1] / math.sqrt(expected[-1]))

        slopes, weights = Differences(logs_and_error, theta, free).scores, np.append(self.weights, 1)
        misses = np.append(np.append(self.periodogram, error**2) / expected - 1, -error / math.sqrt(expected[-1]))
        if not np.isfinite(information := (slopes * weights) @ slopes.T).all():
            return undefined(theta, free)
        return Expansion(theta, float(value), slopes @ (weights * misses), information, lambda: information)

    def _terms(self, expected: Array, error: float) -> Array:
        return -self.weights * (np.log(2 * math.pi * expected) + np.append(self.periodogram, error**2) / expected)

    def _parts(self, theta: Array) -> tuple[Array, float]:
        """The expected periodogram followed by the variance of the path's mean, and that mean less the level."""
        diffusion, rate, level = _coefficients(self.model)(theta[: len(self.model.names)])
        hurst, relaxation = self.model.hurst or float(theta[-1]), float(rate * self.step)
        if not (0 < hurst < 1 and 0 < relaxation < (2 if self.is_euler else math.inf)):
            return np.nan * self.weights, math.nan
        expected = _expectations(hurst, relaxation, self.memory, self.length, self.count, self.is_euler)
        return expected * (diffusion * self.step**hurst) ** 2, self.mean - level


@functools.lru_cache(maxsize=8)
def _expectations(hurst: float, relaxation: float, memory: float, length: int, count: int, is_euler: bool) -> Array:
    """Of the periodogram and of the mean's squared error, if a step of the noise has variance 1."""
    variance, lags = math.gamma(2 * hurst + 1) / 2 / relaxation ** (2 * hurst), np.arange(length + 1)
    own = _of_chain(hurst, relaxation, length) if is_euler else variance * autocorrelation(relaxation * lags, hurst)
    whitened = (1 + memory**2) * own[:-1] - memory * (own[1:] + own[abs(lags[:-1] - 1)])
    spectrum = 2 * np.fft.rfft(whitened * (1 - lags[:-1] / length)).real[1:] - whitened[0]
    return np.append(spectrum, variance * average_variances(hurst, relaxation, count)[1])


def _of_chain(hurst: float, relaxation: float, length: int) -> Array:
    """The autocovariances of Euler's chain, which is an autoregression driven by fractional noise."""
    from scipy.signal import fftconvolve

    reach, memory = int(min(30 / min(relaxation, 2 - relaxation), 30 * length)), 1 - relaxation
    noise = autocovariance(hurst, length + reach)[abs(np.arange(-reach, length + reach + 1))]
    return fftconvolve(noise, memory ** abs(np.arange(-reach, reach + 1)), "valid") / (1 - memory**2)


@functools.lru_cache(maxsize=64)
def _coefficients(model: Model) -> Callable[..., Array]:
    (drift,), (state,) = model.drift, model.states
    rate = -drift.diff(state)
    return array_function([model.symbols], [*model.diffusion, rate, drift.subs(state, 0) / rate])
