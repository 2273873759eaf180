"""The sigma-point filter, which keeps the state's law normal and takes expectations by a Gauss-Hermite rule."""

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.estimation.contrasts.contrast import BySubject, Expansion, Positions, subject_sums
from pyuima.estimation.fit import Estimate
from pyuima.estimation.problem import Problem
from pyuima.families.hidden.clouds.cloud import CloudFilter, lower_root
from pyuima.families.hidden.filter import StateLaws
from pyuima.families.hidden.innovations import LOG_TWO_PI
from pyuima.families.hidden.linear.kalman import Filtered, Innovations
from pyuima.families.hidden.linear.smoother import normal_draws, normal_laws
from pyuima.families.hidden.linear.system import Readings
from pyuima.families.hidden.reading_laws import reading_laws
from pyuima.families.hidden.space import hidden_space
from pyuima.numerics.quadrature import normal_rule

#: Noise is added at Gauss's two points of each part of a step, which is right to fourth order for a linear model.
NOISE_TIMES = 0.5 + np.array([-1, 1]) / math.sqrt(12)
#: With more states, a product rule has too many points, and two on each axis serve.
MOST_IN_A_PRODUCT = 5
#: A maximum stands if the parts of a step that it calls for change the log-likelihood by less than this.
SAME_VALUE = 1e-3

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
        if self.table.subjects is None:
            return self._run(thetas)[:, self.has_term]
        return self._side_by_side(thetas[:, None])[:, self.has_term]

    def expand(self, theta: Array, free: Positions) -> Expansion:
        """A noise's scores vanish with it, but the curvature, slope / value, does not. Steps would overshoot zero."""
        point, mirrors = super().expand(theta, free), hidden_space(self.model).mirrors(theta)
        for k, position in enumerate(free):
            if (position,) in mirrors and point.gradient[k] * theta[position] < 0:
                point.information[k, k] -= point.gradient[k] / theta[position]
        return point

    def by_subject(self, count: int) -> BySubject:
        return BySubject(functools.partial(self._subject_values, count))

    def _subject_values(self, count: int, theta: Sequence[Array]) -> Array:
        thetas = np.stack(np.broadcast_arrays(*theta, np.empty(count))[:-1], axis=-1)
        return subject_sums(self._side_by_side(thetas[..., np.unique(self.table.owners), :]), self.table.owners, count)

    def _side_by_side(self, thetas: Array) -> Array:
        """The terms (..., row) for vectors (..., subject, parameter). All subjects go through their rows at once."""
        _, firsts, counts = np.unique(self.table.owners, return_index=True, return_counts=True)
        places, (*shape, _, size) = np.arange(counts.max())[:, None], thetas.shape
        rows, vectors = (
            np.where(places < counts, firsts + places, -1),
            np.broadcast_to(thetas, (*shape, len(counts), size)),
        )
        terms = self._run(vectors.reshape(-1, size), rows=np.tile(rows, math.prod(shape)))
        return terms.reshape(*shape, *rows.T.shape)[..., rows.T >= 0]

    def _run(
        self, thetas: Array, kept: list[tuple[Array, ...]] | None = None, rows: NDArray[np.intp] | None = None
    ) -> Array:
        """The term of each row. `kept` gets the fields of `Filtered` at each, for the first vector.

        `rows` may give each vector rows of its own, in a column, which ends in -1 if it is shorter than the others.
        """
        if self.pace is None:
            self.set_pace(thetas[0])
        table, d, seen = self.table, self.model.equation_number, len(self.model.observed)
        rows = np.arange(len(table.values))[:, None] if rows is None else rows
        terms, times = np.zeros((len(thetas), len(rows))), table.clock.times[:, None]
        lengths, readings = np.append(table.steps, 0)[:, None], np.vstack([table.values, np.nan * table.values[0]])
        law = settled = self._settled(thetas) if self.model.xinit_covariance is None else (np.empty(0), np.empty(0))
        for place, row in enumerate(rows):
            factors: list[Array] | None = None if kept is None else [np.eye(d)]
            before, skipped = law, set[int]()
            if not math.isnan(longest := lengths[row].max()):
                law = self._advanced(law, thetas, times[row - 1], lengths[row], self.parts(longest), factors)
            elif self.model.xinit_covariance is None:
                before = law = settled
            else:
                *first, skipped = self.stated_start(thetas, row)
                before = law = (first[0], first[1])
            ahead = law
            for column, values in enumerate(readings[row].T):
                if column not in skipped and not np.isnan(values).all():
                    law, term = self._read(law, thetas, column - seen, values, times[row])
                    terms[:, place] += term
            if kept is not None and factors:
                factor = functools.reduce(np.matmul, factors[::-1])
                step = factor, ahead[0][0] - factor @ before[0][0], ahead[1][0] - factor @ before[1][0] @ factor.T
                kept.append((law[0][0], law[1][0], np.zeros((d, d)), *step))
            if np.isnan(law[0]).all():
                terms[:, place:] = np.nan
                break
        return terms

    def _settled(self, thetas: Array) -> Normal:
        (length, count), d = self.settling, self.model.equation_number
        mean = np.tile(self.rough_states(slice(1)).T, (len(thetas), 1))
        law = mean, np.zeros((len(thetas), d, d))
        for _ in range(count):
            moved, covariance = self._advanced(
                law, thetas, self.table.clock.start, np.full((1, 1), length), 1, None, is_frozen=True
            )
            law = np.where(self.is_free, moved, mean), covariance * self.is_free * self.is_free[:, None]
        # Any variance of its own lets a held state take its first value, and leaves the others alone.
        return law[0], law[1] + np.diag(1 - self.is_free)

    def _advanced(
        self,
        law: Normal,
        thetas: Array,
        time: Array | float,
        length: Array,
        parts: int,
        factors: list[Array] | None,
        is_frozen: bool = False,
    ) -> Normal:
        """Follow the drift from one addition of noise to the next. `factors` gets the regression across each."""
        (mean, covariance), (points, weights) = law, _rule(self.model.equation_number)
        marks, span = [0, *(np.arange(parts)[:, None] + NOISE_TIMES).ravel() / parts, 1], length * (not is_frozen)
        for start, end in itertools.pairwise(marks):
            root, share = lower_root(covariance), end - start
            cloud, step = mean[..., None] + root @ points, share * length[..., None]
            first = self.coefficient(0, cloud, time + span * start, thetas)
            second = self.coefficient(0, cloud + step / 2 * first, time + span * (start + share / 2), thetas)
            third = self.coefficient(0, cloud + 0.75 * step * second, time + span * (start + 0.75 * share), thetas)
            # Ralston's rule of order 3, which never reaches the end of the step, where a held covariate changes.
            cloud += step / 9 * (2 * first + 3 * second + 4 * third)
            mean = cloud @ weights
            spread = cloud - mean[..., None]
            covariance = (spread * weights) @ spread.mT
            if factors is not None:
                factors.append((spread[0] * weights) @ points.T @ np.linalg.pinv(root[0]))
            if end < 1:
                noise = self.coefficient(1, cloud, time + span * end, thetas) * np.sqrt(weights)
                noise = noise.reshape(*mean.shape, -1)
                covariance += noise @ noise.mT * (length[..., None] / parts / 2)
        return mean, covariance

    def _read(self, law: Normal, thetas: Array, series: int, value: Array, time: Array) -> tuple[Normal, Array]:
        """Regress the state on one of the readings; on an observed state, if `series` counts back from them."""
        (mean, covariance), (points, weights) = law, _rule(self.model.equation_number)
        log_stretch: Array | float = 0.0
        if series < 0:
            state = self.model.observed[series]
            expected, cross, variance = mean[:, state], covariance[:, state], covariance[:, state, state]
        else:
            spread = lower_root(covariance) @ points
            cloud = (mean[..., None] + spread).swapaxes(0, 1)
            moments = reading_laws(self.model).moments(series, cloud, time, thetas.T[..., None])
            means, variances, _ = np.broadcast_arrays(*moments, cloud[0])
            if self.model.readings[series].law == "dlnorm":
                # Its logarithm is the reading that is normal.
                variances = np.log1p(variances / means**2)
                means, value = np.log(means) - variances / 2, np.log(np.where(value <= 0, np.inf, value))
                log_stretch = value
            expected = means @ weights
            offsets = means - expected[:, None]
            cross, variance = np.vecdot(spread, (offsets * weights)[:, None]), (variances + offsets**2) @ weights
        gain, error = cross / variance[:, None], value - expected
        term = -(error**2 / variance + np.log(variance) + LOG_TWO_PI) / 2 - log_stretch
        if (is_missing := np.isnan(value)).any():
            gain[is_missing] = error[is_missing] = term[is_missing] = 0
        return (mean + gain * error[:, None], covariance - gain[..., None] * cross[:, None]), term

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
        is_alike = found.converged and abs(self.value(found.theta) - found.value) < SAME_VALUE
        return found if is_alike else self._climbed(problem, found.theta)
