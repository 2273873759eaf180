"""The particle filter, and the search for the maximum of its likelihood.

Parameter vectors that are close to the first share its random numbers and its resampling, and make up for that by
weights. Those are forgotten slowly, which keeps the variance of the scores in proportion to the data.
"""

import functools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.display.progress import progress_bar
from pyuima.doubts import Doubt
from pyuima.errors import FitWarning
from pyuima.estimation.covariance import inverse_where_known
from pyuima.estimation.fit import Estimate
from pyuima.estimation.problem import Problem
from pyuima.families.hidden.clouds.cloud import CloudFilter, lower_root
from pyuima.families.hidden.filter import StateLaws
from pyuima.families.hidden.innovations import LOG_TWO_PI
from pyuima.families.hidden.reading_laws import reading_laws
from pyuima.rlang.numbers import format_number
from pyuima.transitions.marginals import Marginals

PARTICLES = 1000
#: The share of a weight's logarithm that is kept from row to row, and the rows that the smoother looks ahead.
MEMORY, LAG = 0.98, 25
#: The search takes at most so many steps, each of at most this squared length in standard errors.
MOST_STEPS, LONGEST_STEP = 40, 30.0
#: Near the top it averages the scores of this many runs, at most so many times.
REPEATS, ROUNDS = 5, 4
#: A log-likelihood with a greater standard error is doubted. The laws of the states are kept as this many quantiles.
NOTABLE_ERROR, QUANTILES = 2.0, 200


class ParticleFilter(CloudFilter):
    method, short_time, fewest_parts = f"a particle filter with {PARTICLES} particles", 0.15, 2
    resolution, term_change = 0.5, 1e-4
    #: Every run takes its random numbers from this, so that results can be repeated.
    seed = 0

    @property
    def starts_stationary(self) -> bool:
        """The scores are too noisy to tell what the start does to them."""
        return False

    def batch_terms(self, thetas: Array) -> Array:
        return np.vstack([self.nearby_terms(theta[None]) for theta in thetas])

    @np.errstate(all="ignore")
    def nearby_terms(self, thetas: Array) -> Array:
        terms = np.full((len(thetas), len(self.table.values)), np.nan)
        for row, (term, _, _) in enumerate(self._run(thetas)):
            terms[:, row] = term
        return terms[:, self.has_term]

    def _run(self, thetas: Array) -> Iterator[tuple[Array, Array, NDArray[np.intp]]]:
        """For each row: the terms, the first vector's particles (state, particle), and the parent of each."""
        if self.pace is None:
            self.set_pace(thetas[0])
        table, seen, random = self.table, len(self.model.observed), np.random.default_rng(self.seed)
        cloud, carried, times = np.empty(0), np.zeros((len(thetas), PARTICLES)), table.clock.times
        for row, (length, values) in enumerate(zip(table.steps, table.values.copy(), strict=True)):
            if math.isnan(length):
                (cloud, skipped), logs = self._start(thetas, row, random), 0 * carried
                values[list(skipped)], carried = np.nan, 0 * carried
            else:
                cloud, logs = self._advanced(cloud, thetas, times[row - 1], length, values[:seen], random)
            logs = logs + reading_laws(self.model).log_density(
                values[seen:], cloud.swapaxes(0, 1), times[row], thetas.T[..., None]
            )
            logs = np.where(np.isnan(logs), -np.inf, logs)
            if not math.isfinite(top := logs[0].max()):
                return
            weights = np.exp(logs + carried - top)
            # In the order of a hidden state, evenly spaced draws resample with little noise.
            order = cloud[0, self.model.hidden[0]].argsort()
            shares = weights[0, order].cumsum()
            parents = order[shares.searchsorted((np.arange(PARTICLES) + random.random()) / PARTICLES * shares[-1])]
            term = top + np.log(weights.sum(axis=1) / np.exp(carried).sum(axis=1))
            carried = (carried + logs)[:, parents]
            cloud, carried = cloud[..., parents], MEMORY * (carried - carried[0])
            yield term, cloud[0], parents

    def _start(self, thetas: Array, row: int, random: np.random.Generator) -> tuple[Array, set[int]]:
        """The first particles, and the columns that they have read."""
        if self.model.xinit_covariance is not None:
            mean, covariance, skipped = self.stated_start(thetas, row)
            return mean[..., None] + lower_root(covariance) @ random.standard_normal(
                (mean.shape[1], PARTICLES)
            ), skipped
        cloud = first = np.tile(self.rough_states(np.array([row])), (len(thetas), 1, PARTICLES))
        length, count = self.settling
        for _ in range(count):
            moved = self._moved(cloud, thetas, self.table.clock.times[row], length, 0.0, np.empty(0), random)[0]
            cloud = np.where(self.is_free[:, None], moved, first)
        for i in self.model.observed:
            spread = cloud - cloud.mean(axis=2, keepdims=True)
            slopes = np.vecdot(spread, spread[:, [i]]) / np.vecdot(spread[:, [i]], spread[:, [i]])
            cloud = cloud + np.nan_to_num(slopes)[..., None] * (first - cloud)[:, [i]]
        return cloud, set()

    def _advanced(
        self, cloud: Array, thetas: Array, time: float, length: float, ends: Array, random: np.random.Generator
    ) -> tuple[Array, Array]:
        logs, parts = np.zeros((len(thetas), PARTICLES)), self.parts(length)
        for part in range(parts):
            step = length / parts
            cloud, weight = self._moved(cloud, thetas, time + part * step, step, (parts - part) * step, ends, random)
            logs += weight
        cloud[:, self.model.observed] = ends[:, None]
        return cloud, logs

    def _moved(
        self,
        cloud: Array,
        thetas: Array,
        time: float,
        step: float,
        left: float,
        ends: Array,
        random: np.random.Generator,
    ) -> tuple[Array, Array | float]:
        """A step with the drift at its middle, and its log-weight.

        The noise is that of a bridge on which the observed states reach `ends` in the time that is `left`.
        """
        drift = self.coefficient(0, cloud, time, thetas)
        noise = self.coefficient(1, cloud, time, thetas).reshape(*cloud.shape[:2], -1, PARTICLES)
        shocks = math.sqrt(step) * random.standard_normal((1, noise.shape[2], PARTICLES))
        logs: Array | float = 0.0
        found: list[tuple[Array, Array]] = []
        for state, end in zip(self.model.observed, ends, strict=False):
            direction, gap = noise[:, state], end - cloud[:, state] - drift[:, state] * left
            for earlier, its_gap in found:
                overlap = (direction * earlier).sum(axis=1)
                direction, gap = direction - overlap[:, None] * earlier, gap - overlap * its_gap
            size, share = np.sqrt((direction**2).sum(axis=1)), min(step / left, 1.0)
            found.append((direction := direction / size[:, None], gap := gap / size))
            free = (direction * shocks).sum(axis=1)
            bridged = share * gap + math.sqrt(1 - share) * free
            shocks = shocks + direction * (bridged - free)[:, None]
            if share < 1:
                logs = logs + (free**2 - bridged**2) / (2 * step) + math.log(1 - share) / 2
            else:
                logs = logs - (gap**2 / step + math.log(step) + LOG_TWO_PI) / 2 - np.log(size)
        kick = (noise * shocks[:, None]).sum(axis=2)
        middle = self.coefficient(0, cloud + (drift * step + kick) / 2, time + (step / 2 if left else 0.0), thetas)
        return cloud + middle * step + kick, logs

    def runs(self, theta: Array, count: int = 2) -> tuple[float, float]:
        """The log-likelihood from independent runs, less their bias, and its standard error."""
        terms = []
        for self.seed in range(count):
            terms.append(self.terms(theta))
        self.seed, variance = 0, float(np.var(terms, axis=0, ddof=1).sum())
        return float(np.sum(terms)) / count + variance / 2, math.sqrt(variance / count)

    def doubts(self, theta: Array) -> tuple[Doubt, ...]:
        if (error := self.runs(theta)[1]) <= NOTABLE_ERROR:
            return ()
        size = f"about {format_number(error, 2)}" if math.isfinite(error) else "an unknown amount"
        fault = f"Few particles come near some readings, so the log-likelihood may be off by {size}."
        return (Doubt(fault, FitWarning, "Look for outliers, or for readings with next to no noise."),)

    @np.errstate(all="ignore")
    def laws(self, theta: Array) -> StateLaws:
        """The smoother follows each particle's ancestors back over `LAG` rows."""
        rows: tuple[list[Array], list[Array]] = [], []
        recent = np.empty((0, self.model.equation_number, PARTICLES))
        for length, (_, cloud, parents) in zip(self.table.steps, self._run(theta[None]), strict=False):
            done = len(recent) if math.isnan(length) else len(recent) // LAG
            rows[0].append(_summary(cloud))
            rows[1].extend(map(_summary, recent[:done]))
            recent = np.concatenate([recent[done:, :, parents], cloud[None]])
        if len(rows[0]) < len(self.table.values):
            raise self.refusal(theta)
        rows[1].extend(map(_summary, recent))
        parts = [np.array(own).transpose(2, 0, 1) for own in rows]
        return StateLaws._make(
            [*(Marginals(own[0], own[1], functools.partial(_quantiles, own[2:])) for own in parts), None]
        )

    @np.errstate(all="ignore")
    def draws(self, theta: Array, rows: slice, count: int, generator: np.random.Generator) -> Array:
        wanted = range(len(self.table.values))[rows]
        clouds = (cloud for row, (_, cloud, _) in enumerate(self._run(theta[None])) if row in wanted)
        drawn = [cloud.T[generator.permutation(max(count, PARTICLES))[:count] % PARTICLES] for cloud in clouds]
        if len(drawn) < len(wanted):
            raise self.refusal(theta)
        return np.stack(drawn, axis=1)

    def estimate(self, problem: Problem, start: Array) -> Estimate:
        """Scoring with fresh random numbers at each step, and at last with the mean scores of several runs."""
        theta, free, last, value = start, problem.free, start, -math.inf
        rounds, covariance, is_near = 0, np.full((len(free),) * 2, np.nan), False
        with progress_bar(None, "Fitting by particles") as bar:
            for count in range(MOST_STEPS if free else 0):
                runs = [self._scored(theta, free, count * REPEATS + k) for k in range(REPEATS if is_near else 1)]
                scores, reached = np.array([own for _, own in runs]), float(np.mean([own for own, _ in runs]))
                bar.update()
                if not (np.isfinite(scores).all() and reached > value - 5):
                    if not count:
                        raise self.refusal(theta)
                    theta, value = (theta + 2 * last) / 3, value - 2
                    continue
                mean = scores.mean(axis=0)
                # The noise of the runs is in their scores' squares, and is no information.
                noise = np.einsum("kin,kjn", scores - mean, scores - mean) / max(len(runs) * (len(runs) - 1), 1)
                inverse = inverse_where_known(mean @ mean.T - noise)
                inverse = inverse_where_known(mean @ mean.T) if np.isnan(inverse).any() else inverse
                gain = (gradient := mean.sum(axis=1)) @ (step := np.nan_to_num(inverse) @ gradient)
                last, value, theta = theta, reached, theta.copy()
                theta[list(free)] += step * min(1.0, math.sqrt(LONGEST_STEP / max(gain, 1e-300)))
                theta = theta.clip(*(bound + 0.2 * np.nan_to_num(last - bound) for bound in problem.space.ranges))
                covariance, rounds = inverse + np.nan_to_num(inverse) @ noise @ np.nan_to_num(inverse), rounds + is_near
                if is_near and (gain < 1 + np.nansum(inverse * noise) or rounds == ROUNDS):
                    break
                if not is_near and (is_near := gain < 2 * len(free)):
                    self.set_pace(theta, self.laws(last).filtered.mean.T)
        self.seed = 0
        is_top = not free or (rounds > 0 and gain < 2 * len(free))
        return Estimate(theta, covariance, self.runs(theta)[0], is_top, self.doubts(theta))

    def _scored(self, theta: Array, free: tuple[int, ...], seed: int) -> tuple[float, Array]:
        self.seed = seed
        if not self._widths[list(free)].all():
            self._shifts(theta, free)
        shifts = np.diag(self._widths + 1e-300)[list(free)]
        terms = self.nearby_terms(np.vstack([theta, theta + shifts]))
        return float(terms[0].sum()), (terms[1:] - terms[0]) / shifts.sum(axis=1, keepdims=True)


def _summary(cloud: Array) -> Array:
    """For each state: the mean, the standard deviation, and evenly spaced quantiles."""
    quantiles = np.sort(cloud)[:, PARTICLES // QUANTILES // 2 :: PARTICLES // QUANTILES]
    return np.column_stack([cloud.mean(axis=1), cloud.std(axis=1), quantiles])


def _quantiles(table: Array, probabilities: Array) -> Array:
    return table[(probabilities * QUANTILES).astype(int)]
