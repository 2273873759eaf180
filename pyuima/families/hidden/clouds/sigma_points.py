"""The sigma-point filter, which keeps the state's law normal and takes expectations by a Gauss-Hermite rule."""

import functools
import itertools
import math

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.fit import Estimate
from pyuima.estimation.problem import Problem
from pyuima.families.hidden.clouds.cloud import CloudFilter, lower_root
from pyuima.families.hidden.filter import StateLaws
from pyuima.families.hidden.innovations import LOG_TWO_PI
from pyuima.families.hidden.linear.kalman import Filtered, Innovations
from pyuima.families.hidden.linear.smoother import normal_draws, normal_laws
from pyuima.families.hidden.linear.system import Readings
from pyuima.families.hidden.reading_laws import reading_laws
from pyuima.numerics.quadrature import normal_rule

#: Noise is added at Gauss's two points of each part of a step, which is right to fourth order for a linear model.
NOISE_TIMES = 0.5 + np.array([-1, 1]) / math.sqrt(12)
#: With more states, a product rule has too many points, and two on each axis serve.
MOST_IN_A_PRODUCT = 5

#: The mean (vector, state) and the covariance (vector, state, state).
Normal = tuple[Array, Array]


@functools.cache
def _rule(d: int) -> tuple[Array, Array]:
    """Points (state, point) and weights for the standard normal law."""
    if d > MOST_IN_A_PRODUCT:
        return math.sqrt(d) * np.hstack([np.eye(d), -np.eye(d)]), np.full(2 * d, 0.5 / d)
    return normal_rule(3, d)


class SigmaPointFilter(CloudFilter):
    method, short_time, fewest_parts = "a sigma-point filter", 0.6, 1

    @np.errstate(all="ignore")
    def batch_terms(self, thetas: Array) -> Array:
        return self._run(thetas)[:, self.has_term]

    def _run(self, thetas: Array, kept: list[tuple[Array, ...]] | None = None) -> Array:
        """The term of each row. `kept` gets the fields of `Filtered` at each, for the first vector."""
        if self.pace is None:
            self.set_pace(thetas[0])
        table, d, seen = self.table, self.model.equation_number, len(self.model.observed)
        terms, times = np.zeros((len(thetas), len(table.values))), table.clock.times
        law = settled = self._settled(thetas) if self.model.xinit_covariance is None else (np.empty(0), np.empty(0))
        for row, (length, values) in enumerate(zip(table.steps, table.values, strict=True)):
            factors: list[Array] | None = None if kept is None else [np.eye(d)]
            before, skipped = law, set[int]()
            if not math.isnan(length):
                law = self._advanced(law, thetas, times[row - 1], length, self.parts(length), factors)
            elif self.model.xinit_covariance is None:
                before = law = settled
            else:
                *first, skipped = self.stated_start(thetas, row)
                before = law = (first[0], first[1])
            ahead = law
            for column in np.flatnonzero(~np.isnan(values)).tolist():
                if column not in skipped:
                    law, term = self._read(law, thetas, column - seen, values[column], times[row])
                    terms[:, row] += term
            if kept is not None and factors:
                factor = functools.reduce(np.matmul, factors[::-1])
                step = factor, ahead[0][0] - factor @ before[0][0], ahead[1][0] - factor @ before[1][0] @ factor.T
                kept.append((law[0][0], law[1][0], np.zeros((d, d)), *step))
            if np.isnan(law[0]).all():
                terms[:, row:] = np.nan
                break
        return terms

    def _settled(self, thetas: Array) -> Normal:
        (length, count), d = self.settling, self.model.equation_number
        mean = np.tile(self.rough_states(slice(1)).T, (len(thetas), 1))
        law = mean, np.zeros((len(thetas), d, d))
        for _ in range(count):
            moved, covariance = self._advanced(law, thetas, self.table.clock.start, length, 1, None, is_frozen=True)
            law = np.where(self.is_free, moved, mean), covariance * self.is_free * self.is_free[:, None]
        # Any variance of its own lets a held state take its first value, and leaves the others alone.
        return law[0], law[1] + np.diag(1 - self.is_free)

    def _advanced(
        self,
        law: Normal,
        thetas: Array,
        time: float,
        length: float,
        parts: int,
        factors: list[Array] | None,
        is_frozen: bool = False,
    ) -> Normal:
        """Follow the drift from one addition of noise to the next. `factors` gets the regression across each."""
        (mean, covariance), (points, weights) = law, _rule(self.model.equation_number)
        marks, clock = [0, *((np.arange(parts)[:, None] + NOISE_TIMES).ravel() * length / parts), length], not is_frozen
        for start, end in itertools.pairwise(marks):
            root, step = lower_root(covariance), end - start
            cloud = mean[..., None] + root @ points
            first = self.coefficient(0, cloud, time + clock * start, thetas)
            second = self.coefficient(0, cloud + step / 2 * first, time + clock * (start + step / 2), thetas)
            third = self.coefficient(0, cloud + 0.75 * step * second, time + clock * (start + 0.75 * step), thetas)
            # Ralston's rule of order 3, which never reaches the end of the step, where a held covariate changes.
            cloud += step / 9 * (2 * first + 3 * second + 4 * third)
            mean = cloud @ weights
            spread = cloud - mean[..., None]
            covariance = (spread * weights) @ spread.mT
            if factors is not None:
                factors.append((spread[0] * weights) @ points.T @ np.linalg.pinv(root[0]))
            if end < length:
                noise = self.coefficient(1, cloud, time + clock * end, thetas) * np.sqrt(weights)
                noise = noise.reshape(*mean.shape, -1)
                covariance += noise @ noise.mT * (length / parts / 2)
        return mean, covariance

    def _read(self, law: Normal, thetas: Array, series: int, value: float, time: float) -> tuple[Normal, Array]:
        """Regress the state on one of the readings; on an observed state, if `series` counts back from them."""
        (mean, covariance), (points, weights) = law, _rule(self.model.equation_number)
        if series < 0:
            state = self.model.observed[series]
            expected, cross, variance = mean[:, state], covariance[:, state], covariance[:, state, state]
        else:
            spread = lower_root(covariance) @ points
            cloud = (mean[..., None] + spread).swapaxes(0, 1)
            moments = reading_laws(self.model).moments(series, cloud, time, thetas.T[..., None])
            means, variances, _ = np.broadcast_arrays(*moments, cloud[0])
            expected = means @ weights
            offsets = means - expected[:, None]
            cross, variance = np.vecdot(spread, (offsets * weights)[:, None]), (variances + offsets**2) @ weights
        gain, error = cross / variance[:, None], value - expected
        law = mean + gain * error[:, None], covariance - gain[..., None] * cross[:, None]
        return law, -(error**2 / variance + np.log(variance) + LOG_TWO_PI) / 2

    @np.errstate(all="ignore")
    def filtered(self, theta: Array) -> Filtered:
        kept: list[tuple[Array, ...]] = []
        if not np.isfinite(self._run(theta[None], kept)).all():
            raise self.refusal(theta)
        return Filtered._make([*map(np.array, zip(*kept, strict=True)), Innovations(np.empty(0), np.empty(0))])

    def laws(self, theta: Array) -> StateLaws:
        return normal_laws(self.filtered(theta), Readings.of(self.table.steps, self.table.values))

    def draws(self, theta: Array, rows: slice, count: int, generator: np.random.Generator) -> Array:
        found = self.filtered(theta)
        return normal_draws(found.mean[rows], found.covariance[rows], count, generator)

    def estimate(self, problem: Problem, start: Array) -> Estimate:
        self.set_pace(start)
        found = self._climbed(problem, start)
        self.set_pace(found.theta, self.filtered(found.theta).mean.T)
        return self._climbed(problem, found.theta)
