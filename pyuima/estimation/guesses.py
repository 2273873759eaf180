"""Other places to climb from, for when the first climb may have missed the highest maximum."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast, Positions, Suspects
from pyuima.estimation.newton import Optimum, climb
from pyuima.estimation.parameter_space import ParameterSpace

RANDOM_STARTS = 6

# No whole numbers: x^p is defined for negative x at those alone, which would hide data outside the model's domain.
_MAGNITUDES = np.concatenate([sign * 1.1 * np.exp(np.arange(-24, 25, 1.5)) for sign in (1, -1)])
_FACTORS = np.array([-1, *np.geomspace(0.26, 3.9, 12)])


class Guesses:
    def __init__(self, contrast: Contrast, space: ParameterSpace, free: Positions) -> None:
        self.contrast, self.space, self.free, self.box = contrast, space, free, space.box
        self.landmarks = functools.cache(contrast.landmarks)
        # A generator of its own leaves the user's random stream alone, and makes every fit repeatable.
        self.random = np.random.default_rng(0)

    def after(self, first: Optimum, start: Array, suspects: Suspects) -> Iterator[Array]:
        """Few guesses after a clean climb from `start`, and more the less clean it was."""
        if singly := suspects.singly if first.is_interior else self.free:
            yield self._swept(first.theta, singly, np.empty(0) if first.is_interior else _MAGNITUDES)
            yield from self._best_landmark(first.theta, singly)
        if len(suspects.together) > 1:
            yield from (self._shuffled(first.theta, suspects.together) for _ in range(RANDOM_STARTS))
        if not first.is_interior:
            yield self._swept(start, self.free * 2)
            if not first.converged or not self.contrast.nonlinear.isdisjoint(self.free):
                yield from (self._scattered(start) for _ in range(RANDOM_STARTS))

    def on_scale(self, theta: Array, values: Array, guessed: Positions) -> Array:
        """Move each parameter that has no start to the best of `values`, if that is a gain."""
        for position in reversed(guessed * 2):
            theta = self._best_of(theta, position, self._inside(position, values))
        return theta

    def admitted(self, start: Array) -> Iterator[Array]:
        """The best of some points of every scale that meet the space's constraints, if any is found to."""
        index = sorted(self.contrast.nonlinear.intersection(self.free))
        trials = np.tile(start, (len(_MAGNITUDES) * RANDOM_STARTS, 1))
        factors = np.exp(3 * self.random.standard_t(3, (len(trials), len(index))).clip(-8, 8))
        trials[:, index] = np.where(start[index], start[index], 1) * factors
        trials[:, index] *= self.random.choice([-1, 1, 1, 1], factors.shape)
        trials = trials.clip(*self.box)
        if len(trials := trials[self.space.admits(trials)][: 3 * RANDOM_STARTS]):
            yield trials[self.contrast.values(trials).argmax()]

    def _swept(self, theta: Array, positions: Positions, far: Array = _MAGNITUDES) -> Array:
        """Set each parameter in turn to the best of a grid: near its value, across its box, and `far` away."""
        for position in positions:
            theta = self._best_of(theta, position, self._candidates(position, theta[position] * _FACTORS, far))
        return theta

    def _best_of(self, theta: Array, position: int, values: Array) -> Array:
        trials = np.tile(theta, (len(values) + 1, 1))
        trials[1:, position] = values
        trials = trials[self.space.admits(trials)]
        return trials[self.contrast.values(trials).argmax()] if len(trials) else theta

    def _best_landmark(self, theta: Array, positions: Positions) -> Iterator[Array]:
        """Try each parameter at each landmark, with those that are cheap to fit adjusted to it."""
        trials = []
        for position in positions:
            cheap = tuple(other for other in self.free if other != position and other not in self.contrast.nonlinear)
            for landmark in self._inside(position, self.landmarks(position)):
                trial = theta.copy()
                trial[position] = landmark
                trials.append(climb(self.contrast, trial, cheap, self.box, most_steps=2).theta if cheap else trial)
        if trials:
            yield max(trials, key=self.contrast.value)

    def _shuffled(self, theta: Array, positions: Positions) -> Array:
        guess, index = theta.copy(), list(positions)
        guess[index] = self.random.permutation(abs(theta[index])) * self.random.lognormal(size=len(index))
        return guess.clip(*self.box)

    def _scattered(self, start: Array) -> Array:
        guess = start.copy()
        for position in self.free:
            if len(values := self._candidates(position, self.random.uniform(0.2, 2) * _FACTORS)):
                guess[position] = self.random.choice(values)
        return guess if self.contrast.value(guess) > -math.inf else self._swept(guess, self.free)

    def _candidates(self, position: int, *grids: Array) -> Array:
        lower, upper = self.box.lower[position], self.box.upper[position]
        across = np.linspace(lower, upper, 42) if math.isfinite(upper - lower) else np.empty(0)
        return self._inside(position, np.concatenate([*grids, self.landmarks(position), across]))

    def _inside(self, position: int, values: Array) -> Array:
        return values[(self.box.lower[position] < values) & (values < self.box.upper[position])]
