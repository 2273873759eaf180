"""Whittle's likelihood of the fractional Ornstein-Uhlenbeck process, which holds at any step and from any start.

What the drift leaves of each step is stationary noise, even if the path is not. Its periodogram is set against its
exact expectation for a series of that length, so neither aliasing nor leakage biases it.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.estimation.contrasts.contrast import Contrast, Differences, Expansion, Positions, undefined
from pyuima.estimation.covariance import inverse
from pyuima.estimation.problem import Problem
from pyuima.families.fractional.noise import autocovariance
from pyuima.model.model import Model
from pyuima.numerics.quadrature import legendre_rule
from pyuima.observations.path import ObservedPath

#: A long path is cut into stretches of at least so many steps and relaxation times, whose periodograms are averaged.
STRETCH_STEPS, STRETCH_TIMES = 1000, 100
#: Beyond so many lags, the damping within a step only scales the noise's autocovariance. Before, it takes a quadrature.
NEAR_LAGS, NODES = 64, 24


class Residuals(NamedTuple):
    """They are dX + pull (X - mean) - push."""

    pull: float
    push: float
    #: Their expected periodogram, followed by the variance of their mean.
    expected: Array


class Whittle(Contrast):
    """A term for each frequency, and one for the mean. `relaxation` is a first estimate of the rate times the step."""

    is_local = has_ridges = True

    def __init__(self, problem: Problem, relaxation: float) -> None:
        self.model, self.path = problem.model, problem.increments.observations
        self.is_euler, values = problem.yuima.require_data().is_euler, self.path.values[:, 0]
        self.mean, self.move = values[:-1].mean(), (values[-1] - values[0]) / self.path.n
        stretches = max(int(self.path.n / max(STRETCH_STEPS, STRETCH_TIMES / relaxation)), 1)
        self.length = self.path.n // stretches
        moves, states = (
            np.fft.rfft(each[: stretches * self.length].reshape(stretches, -1))[:, 1:]
            for each in (np.diff(values), values - self.mean)
        )
        products = abs(moves) ** 2, (moves * states.conj()).real, abs(states) ** 2
        self.of_moves, self.of_both, self.of_states = np.mean(products, axis=1) / self.length
        is_complex = 2 * np.arange(1, len(self.of_moves) + 1) < self.length
        self.weights = np.append(stretches * np.where(is_complex, 1, 0.5), 0.5)

    @np.errstate(all="ignore")
    def terms(self, theta: Array) -> Array:
        own = self._residuals(theta)
        return -self.weights * (np.log(2 * math.pi * own.expected) + self._periodogram(own) / own.expected)

    @np.errstate(all="ignore")
    def expand(self, theta: Array, free: Positions) -> Expansion:
        if (value := self.value(theta)) == -math.inf:
            return undefined(theta, free)
        own = self._residuals(theta)
        noise, weights = math.sqrt(own.expected[-1]), self.weights / own.expected

        def parts(at: Array) -> Array:
            pull, push, expected = self._residuals(at)
            return np.append(np.log(expected), [pull, push / noise])

        slopes = Differences(parts, theta, free).scores
        logs, pull, push = slopes[:, :-2], slopes[:, -2], slopes[:, -1]
        # Half of each term's derivative in the pull.
        halves = weights * np.append(self.of_both + own.pull * self.of_states, 0)
        gradient = logs @ (weights * self._periodogram(own) - self.weights) - 2 * halves.sum() * pull
        gradient += push * (self.move - own.push) / noise
        information = (logs * self.weights) @ logs.T + np.outer(push, push)
        information += 2 * weights[:-1] @ self.of_states * np.outer(pull, pull)
        if not np.isfinite(information).all():
            return undefined(theta, free)
        both = 2 * np.outer(logs @ halves, pull)
        curvature = information - both - both.T
        information = information if inverse(curvature) is None else curvature
        return Expansion(theta, value, gradient, information, lambda: curvature)

    def reverts(self, theta: Array) -> bool:
        return self._residuals(theta).pull > 0

    def brownian_path(self, theta: Array) -> ObservedPath:
        """The path under the same drift, had its noise no memory. The noise keeps the precision of its mean."""
        from scipy.signal import fftconvolve, lfilter

        (pull, push, expected), states, n = self._residuals(theta), self.path.values[:, 0] - self.mean, self.path.n
        differencing = np.cumprod(np.append(1, 1 - (self._hurst(theta) + 0.5) / np.arange(1, n)))
        noise = fftconvolve(np.diff(states) + pull * states[:-1] - push, differencing)[:n]
        inputs = np.append(states[0], push + noise * math.sqrt(n * expected[-1]) / noise.std())
        return replace(self.path, values=self.mean + lfilter([1], [1, pull - 1], inputs)[:, None])

    def _hurst(self, theta: Array) -> float:
        return self.model.hurst or float(theta[-1])

    def _periodogram(self, own: Residuals) -> Array:
        squares = self.of_moves + own.pull * (2 * self.of_both + own.pull * self.of_states)
        return np.append(squares, (self.move - own.push) ** 2)

    def _residuals(self, theta: Array) -> Residuals:
        from scipy.special import exprel

        diffusion, drift, rate = _coefficients(self.model)([self.mean], theta[: len(self.model.names)])
        hurst, step = self._hurst(theta), self.path.mean_step
        if not 0 < hurst < 1:
            return Residuals(math.nan, math.nan, np.nan * self.weights)
        relaxation = 0.0 if self.is_euler else float(rate * step)
        expected = expectations(hurst, relaxation, self.length, self.path.n) * (diffusion * step**hurst) ** 2
        damped = float(step * exprel(-relaxation))
        return Residuals(damped * rate, damped * drift, expected)


@functools.lru_cache(maxsize=8)
def expectations(hurst: float, relaxation: float, length: int, count: int) -> Array:
    """For fractional noise of variance 1 that is damped within each step: its periodogram, and its mean's square.

    The autocovariance at the lag j is exp(-a) times that of the noise itself plus a/2 times the integral over [0, 1] of
    sinh(a (1 - r)) (|j + r|^2H + |j - r|^2H - 2 j^2H), where a is the `relaxation`.
    """
    from scipy.special import exprel

    plain, far, (nodes, weights) = autocovariance(hurst, length - 1), exprel(-relaxation) ** 2, _quadrature()
    lags, own = np.arange(length), far * plain
    near, power = lags[:NEAR_LAGS, None], 2 * hurst
    differences = (near + nodes) ** power + abs(near - nodes) ** power - 2 * near**power
    kernel = (np.exp(-relaxation * nodes) - np.exp(-relaxation * (2 - nodes))) * relaxation / 4
    own[:NEAR_LAGS] = np.exp(-relaxation) * plain[:NEAR_LAGS] + differences @ (kernel * weights)
    spectrum = 2 * np.fft.rfft(own * (1 - lags / length)).real[1:] - own[0]
    excess = own - far * plain
    return np.append(spectrum, far * count ** (power - 2) + (2 * excess @ (1 - lags / count) - excess[0]) / count)


@functools.cache
def _quadrature() -> tuple[Array, Array]:
    """On [0, 1], with nodes that crowd at 0, where rough noise has a cusp."""
    nodes, weights, *_ = legendre_rule(NODES)
    return (nodes + 1) ** 2 / 4, weights * (nodes + 1) / 2


@functools.lru_cache(maxsize=64)
def _coefficients(model: Model) -> Callable[..., Array]:
    (drift,), (state,) = model.drift, model.states
    return array_function([model.states, model.symbols], [*model.diffusion, drift, -drift.diff(state)])
