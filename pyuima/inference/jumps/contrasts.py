"""Likelihoods of compound Poisson jumps. Each is what the jumps add to the Gaussian part on the steps without one."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError, ModelError, ParameterError
from pyuima.inference.contrast import Contrast, Expansion, Positions, undefined
from pyuima.inference.gaussian import GaussianContrast, euler
from pyuima.inference.increments import Increments
from pyuima.inference.jumps.moves import as_points, expected_jumps, intensity, jump_sizes, law_at, rhythm_parameters
from pyuima.laws.families.classical import Constant
from pyuima.laws.law import Law, normal_log_density
from pyuima.model.model import Model
from pyuima.rlang.numbers import format_number

#: The chance of a hidden jump is worked out at this many of the small steps, and at as many more for each jump.
SMALL_STEPS, SMALL_STEPS_PER_JUMP = 2000, 2
MOST_JUMPS_IN_A_STEP = 60


class JumpContrast(Contrast):
    """Terms for the steps that are looked at one by one, less the integral of the intensity over all."""

    def __init__(self, model: Model, increments: Increments, is_jump: Array) -> None:
        self.model, self.increments, self.jumps = model, increments, increments.take(is_jump)
        self.nonlinear = rhythm_parameters(model)

    @abstractmethod
    def step_terms(self, theta: Array, law: Law) -> Array:
        """The terms of the steps, without the integral of the intensity."""

    @np.errstate(all="ignore")
    def terms(self, theta: Array) -> Array:
        try:
            terms = self.step_terms(theta, law_at(self.model, theta))
        except ParameterError:
            terms = self.undefined_terms()
        # In equal shares, as one large term would upset the widths of the differences.
        total, count = expected_jumps(self.model, theta, self.increments).mean() * self.increments.n, self.jumps.n + 1
        return np.append(terms, np.full(count, -total / count))

    def undefined_terms(self) -> Array:
        return np.full(self.jumps.n, np.nan)

    def landmarks(self) -> Array:
        moves = self.jumps.changes.ravel()
        rates = 2 * math.pi * self.increments.strongest_frequencies() if self.nonlinear else []
        return np.array([*np.quantile(moves, [0, 0.5, 1]), moves.std(), *rates]) if len(moves) else np.empty(0)


class CountedJumps(JumpContrast):
    """Each step above the threshold is one jump and nothing else: sum log(intensity f(z) / |c|) - integral.

    If `lenient`, a size that the law cannot have counts for the intensity alone. That serves to find a start.
    """

    def __init__(self, model: Model, increments: Increments, is_jump: Array, lenient: bool = False) -> None:
        super().__init__(model, increments, is_jump)
        self.lenient = lenient

    def sizes(self, theta: Array) -> Array:
        return as_points(jump_sizes(self.model, theta, self.jumps, self.jumps.changes)[0])

    def step_terms(self, theta: Array, law: Law) -> Array:
        sizes, determinants = jump_sizes(self.model, theta, self.jumps, self.jumps.changes)
        # Jumps of one size can be counted, however many share a step.
        counts = np.round(sizes[0] / law.k).clip(min=1) if isinstance(law, Constant) else 1.0
        logs = law.log_density(as_points(sizes / counts)) - (0 if law.is_discrete else np.log(determinants))
        if self.lenient:
            low, high = law.support
            logs = np.where(((low < sizes) & (sizes < high)).all(axis=0) & (not law.is_discrete), logs, 0)
        return counts * np.log(intensity(self.model, theta, self.jumps.times)) + logs

    def refusal(self, theta: Array) -> Exception:
        law = law_at(self.model, theta)
        if not (impossible := ~np.isfinite(law.log_density(self.sizes(theta)))).any():
            return ParameterError("The intensity is negative, undefined, or zero at the time of a jump.")
        first = int(impossible.argmax())
        move = ", ".join(map(format_number, self.jumps.changes[:, first]))
        advice = (
            'If a step may hold several jumps, use moments="exact".'
            if self.model.is_poisson
            else "Raise threshold, or leave it out, so that the diffusion's share of a move is allowed for."
        )
        return DataError(
            f"No jump of the {law.name} law makes the move of {move} at time {self.jumps.time_text(first)} "
            f"({impossible.sum()} of {self.jumps.n} moves are so). {advice}"
        )


class PooledJumps(JumpContrast):
    """A compound Poisson process alone, where a step may hold any number of jumps."""

    def step_terms(self, theta: Array, law: Law) -> Array:
        sizes, determinants = jump_sizes(self.model, theta, self.jumps, self.jumps.changes)
        sums = _sums_of_jumps(law, expected_jumps(self.model, theta, self.jumps))
        logs = np.logaddexp.reduce([weight + total.log_density(as_points(sizes)) for weight, total in sums])
        # As a density in the times of the jumps, which puts it on the scale of `CountedJumps`.
        return logs - np.log(self.jumps.steps) - (0 if law.is_discrete else np.log(determinants))


class MixedJumps(JumpContrast):
    """One equation, where a step is Euler's normal step plus any number of jumps, however small.

    Below the threshold the jumps only correct the Gaussian part, smoothly in the residual. So beyond `SMALL_STEPS`,
    steps with like residuals at `theta` are stood for by one of them, and the cost does not grow with their number.
    """

    def __init__(self, model: Model, increments: Increments, is_jump: Array, theta: Array) -> None:
        super().__init__(model, increments, is_jump)
        small, large = np.flatnonzero(~is_jump), np.flatnonzero(is_jump)
        (residuals,), (variances,) = GaussianContrast(euler, model, increments.take(small)).innovations(theta)
        chosen, weights = _strata(residuals / np.sqrt(variances), SMALL_STEPS + SMALL_STEPS_PER_JUMP * len(large))
        self.weights = np.append(weights, np.ones(len(large)))
        self.is_small = np.arange(len(self.weights)) < len(weights)
        self.gaussian = GaussianContrast(euler, model, increments.take(np.append(small[chosen], large)))

    def undefined_terms(self) -> Array:
        return np.nan * self.weights

    def step_terms(self, theta: Array, law: Law) -> Array:
        steps = self.gaussian.increments
        residuals, (variances,) = self.gaussian.innovations(theta)
        (sizes,), slopes = jump_sizes(self.model, theta, steps, residuals)
        noise = np.sqrt(variances)
        logs = without_jump = normal_log_density(residuals[0], noise)
        for weight, total in _sums_of_jumps(law, expected_jumps(self.model, theta, steps)):
            with_jumps = total.blurred_log_density(sizes, noise / slopes) - np.log(slopes)
            logs = np.logaddexp(logs, weight + np.where(np.isfinite(sizes), with_jumps, -np.inf))
        return self.weights * (logs - without_jump * self.is_small)


class Total(Contrast):
    """The sum of contrasts, each of which keeps its own way to its derivatives."""

    def __init__(self, parts: Sequence[Contrast]) -> None:
        self.parts = parts

    def terms(self, theta: Array) -> Array:
        return np.concatenate([part.terms(theta) for part in self.parts])

    def value(self, theta: Array) -> float:
        return sum(part.value(theta) for part in self.parts)

    def scores(self, theta: Array, free: Positions) -> Array:
        return np.hstack([part.scores(theta, free) for part in self.parts])

    def expand(self, theta: Array, free: Positions) -> Expansion:
        points = [part.expand(theta, free) for part in self.parts]
        if (value := sum(point.value for point in points)) == -math.inf:
            return undefined(theta, free)
        gradient, information, curvature = (
            np.sum(each, axis=0)
            for each in zip(*[(p.gradient, p.information, p.curvature()) for p in points], strict=True)
        )
        return Expansion(theta, value, gradient, information, lambda: curvature)

    def refusal(self, theta: Array) -> Exception:
        return min(self.parts, key=lambda part: part.value(theta)).refusal(theta)


def can_be_summed(law: Law) -> bool:
    """Whether the law of a sum of jumps is known."""
    try:
        law.over(2.0)
    except ModelError:
        return False
    return True


def _sums_of_jumps(law: Law, expected: Any) -> list[tuple[Any, Law]]:
    """For k = 1, 2, ... jumps in a step: log(expected^k / k!) and the law of their sum. If unknown, one jump's."""
    if not can_be_summed(law):
        return [(np.log(np.expm1(expected)), law)]
    busiest = np.nan_to_num(np.max(expected, initial=0))
    counts = range(1, math.ceil(min(1.5 + busiest + 4 * math.sqrt(busiest), MOST_JUMPS_IN_A_STEP)) + 1)
    return [(k * np.log(expected) - math.lgamma(k + 1), law.over(float(k))) for k in counts]


def _strata(values: Array, most: int) -> tuple[Array, Array]:
    """The middle one of each run of sorted values, and the runs' lengths. Runs shrink to one value in the tails."""
    if len(values) <= most:
        return np.arange(len(values)), np.ones(len(values))
    edges = np.unique(np.round(len(values) * np.sin(np.linspace(0, np.pi / 2, most + 1)) ** 2).astype(int))
    return np.argsort(values)[(edges[1:] + edges[:-1]) // 2], np.diff(edges).astype(float)
