"""Moments of several equations over steps of any length: on a tensor grid for two, and by simulation for any."""

from __future__ import annotations

import copy
import functools
import math
from abc import abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.model.model import Model
from pyuima.numerics.blocks import slices
from pyuima.numerics.levels import Levels, raised, settle
from pyuima.numerics.threads import one_blas_thread
from pyuima.transitions.moments.driven import Reach, driven_paths, extents, relaxations
from pyuima.transitions.moments.krylov import Evolution
from pyuima.transitions.moments.method import USELESS_ERROR, Method, about_starts, monomial_values
from pyuima.transitions.moments.refinement import stays_near
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.moments.tensor import TensorGrid

#: A discretisation: from parameters and steps to the moments, as (monomial, step).
Layout = Callable[[Array, Steps], Array]


class Choice(NamedTuple):
    layout: Layout
    levels: Levels
    error: float
    #: The drifts and the upper triangle of S at the probes, for the parameters at which it was chosen.
    coefficients: Array


class Refined(Method):
    """Refines a layout until the moments settle, and keeps it for parameters nearby, in which they are then smooth."""

    tolerance = 1e-4
    #: How many resolutions a layout has.
    resolutions: int

    def __init__(self, model: Model, steps: Steps, order: int = 2) -> None:
        super().__init__(model, steps, order)
        self.probes, self._most_cost = steps.sample(24), 1.0
        self._choice: Choice | None = None

    @abstractmethod
    def layouts(self, theta: Array) -> Callable[[Levels], Layout]: ...

    @abstractmethod
    def cost(self, levels: Levels) -> float:
        """As a share of the most that is ever spent."""

    def change(self, coarse: Array, fine: Array) -> float:
        """The error that two layouts' moments at the probes show."""
        return self._mean_square(coarse - fine, fine) ** 0.5

    def chance(self, moments: Array) -> float:
        """The error that no refinement removes."""
        return 0.0

    def _mean_square(self, errors: Array, moments: Array) -> float:
        return float(np.mean(self.relative_error(errors, moments) ** 2))

    def moments(self, thetas: Array) -> Array:
        moments = np.full((len(thetas), len(self.powers), len(self.steps)), np.nan)
        for own, theta in zip(moments, thetas, strict=True):
            if (choice := self._choose(theta)) and choice.error <= USELESS_ERROR:
                own[:] = choice.layout(theta, self.steps)
        return moments

    def error(self, theta: Array) -> float:
        with np.errstate(all="ignore"), one_blas_thread():
            return choice.error if (choice := self._choose(theta)) and not math.isnan(choice.error) else math.inf

    def for_survey(self) -> Method:
        scout = copy.copy(self)
        scout._most_cost = min(1.0, max(0.4, 2.5 * self.cost(self._choice.levels) if self._choice else 0))
        return scout

    def _choose(self, theta: Array) -> Choice | None:
        probes, d = self.probes, self.model.equation_number
        coefficients = self.generator.evaluate(probes.states.T, [probes.times + probes.lengths / 2], theta)
        if not np.isfinite(coefficients).all():
            return None
        if self._choice is None or not stays_near(self._choice.coefficients, coefficients, d, probes.longest):
            lay = functools.cache(self.layouts(theta))
            moments = functools.cache(lambda levels: lay(levels)(theta, probes))
            known = self._choice.levels if self._choice else (0,) * self.resolutions
            first = tuple(max(level - 2, 0) for level in known)

            def excess(coarse: Levels, fine: Levels) -> float:
                return max(self.change(moments(coarse), moments(fine)) - self.chance(moments(fine)), 0.0)

            levels = settle(excess, first, lambda each: self.cost(each) <= self._most_cost, self.tolerance).levels
            changes = [self.change(moments(levels), moments(finer)) for finer in raised(levels)]
            self._choice = Choice(
                lay(levels), levels, math.hypot(sum(changes), self.chance(moments(levels))), coefficients
            )
        return self._choice


class Tensor(Refined):
    """Collocation of the backward equation on a product of two Chebyshev grids."""

    name, resolutions = "tensor", 2
    sizes, most_nodes = (5, 8, 12, 16, 21, 27, 35, 45, 58, 75, 97, 125), 1000
    #: Steps of different lengths are interpolated this many at a time, which bounds memory.
    chunk = 256

    def __init__(self, model: Model, steps: Steps, order: int = 2) -> None:
        super().__init__(model, steps, order)
        if model.equation_number != 2 or self.generator.depends_on_time:
            raise ModelError('method="tensor" covers two equations that do not depend on time. Use method="auto".')

    def cost(self, levels: Levels) -> float:
        return math.prod(self.sizes[i] for i in levels) / self.most_nodes if max(levels) < len(self.sizes) else math.inf

    def layouts(self, theta: Array) -> Callable[[Levels], Layout]:
        reach = Reach(self.model, theta, self.probes)

        def lay(levels: Levels) -> Layout:
            axes = [reach.axis(i, level, self.sizes[level], is_even=True) for i, level in enumerate(levels)]
            return functools.partial(self._on_grid, TensorGrid(axes))

        return lay

    def _on_grid(self, grid: TensorGrid, theta: Array, steps: Steps) -> Array:
        """The change w in each moment solves w' = L w + L (x - c)^p."""
        centre, coefficients = self.steps.centre, self.generator.evaluate(grid.nodes, [0.0], theta)
        if not np.isfinite(coefficients).all():
            return np.full((len(self.powers), len(steps)), np.nan)
        forcings = self._power_rates(grid.nodes.T - centre, coefficients)
        evolution = Evolution(grid.generator(coefficients), forcings, steps.longest)
        lengths, which = steps.distinct_lengths
        weights = evolution.integrals(lengths)
        if len(lengths) == 1:
            changes = np.tensordot(weights[0], evolution.basis, 1)
            parts = [grid.interpolate(changes, block.states) for block in steps.blocks]
        else:
            parts = [
                np.einsum("sv,vks->ks", weights[which[rows]], grid.interpolate(evolution.basis, steps.states[rows]))
                for rows in slices(len(steps), self.chunk)
            ]
        return about_starts(np.hstack(parts)[None], steps.states - centre, self.order)[0]

    def _power_rates(self, offsets: Array, coefficients: Array) -> Array:
        """L of each monomial of the offsets, as (monomial, node)."""
        rates, powers = 0, np.array(self.powers)
        for taken, coefficient in zip(self.powers, coefficients, strict=False):
            counts = np.array([math.prod(map(math.comb, own, taken)) for own in self.powers])
            rates = rates + counts[:, None] * coefficient * monomial_values(offsets, (powers - taken).clip(0).tolist())
        return np.array(rates)


class Simulated(Refined):
    """Euler's paths at three step sizes, extrapolated to a step of zero, with the same noise at all parameters.

    The noise has exactly the first two moments of Brownian motion, so that only the nonlinear part of a model is left
    to chance. That part differs from step to step, and averages out of a fit.
    """

    name, resolutions = "simulation", 1
    advice = "The step may be too long for the drift's fastest motion, or the process may explode."
    substeps = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
    #: Richardson's weights for 1, 2 and 4 times the substeps.
    extrapolation = ((1, 1 / 3), (2, -2.0), (4, 8 / 3))
    #: The paths of all steps, or of each step if that is more. Up to `most_noises` steps have noise of their own.
    all_paths, fewest_paths, most_noises = 2**15, 64, 256

    def __init__(self, model: Model, steps: Steps, order: int = 2) -> None:
        super().__init__(model, steps, order)
        # Each probe is taken twice, with noise of its own, which tells chance from the error of the step.
        self.probes = Steps.joined([self.probes] * 2)

    def cost(self, levels: Levels) -> float:
        return self.substeps[levels[0]] / self.substeps[-1] if levels[0] < len(self.substeps) else math.inf

    def _choose(self, theta: Array) -> Choice | None:
        """A search tries many absurd parameters, and Euler's scheme is unstable at those with too fast a drift."""
        is_hopeless = relaxations(self.model, theta, self.probes) > 2 * self.substeps[-1] * self._most_cost
        return None if is_hopeless else super()._choose(theta)

    def change(self, coarse: Array, fine: Array) -> float:
        (first, second), sizes = np.split((coarse - fine) / 2, 2, axis=1), np.split(fine, 2, axis=1)[0]
        whole, chance = (self._mean_square(errors, sizes) for errors in (first + second, first - second))
        # A few wild paths can make the two alike, however large they are.
        return max(whole - chance, whole / 10) ** 0.5

    def chance(self, moments: Array) -> float:
        """As it is left in a mean over all steps."""
        first, second = np.split(moments, 2, axis=1)
        paths = self._paths(self.steps) * min(len(self.steps), self.most_noises)
        return (self._mean_square(first - second, first) / 2 * self._paths(self.probes) / paths) ** 0.5

    def _paths(self, steps: Steps) -> int:
        # Chance inflates a fitted variance by a share of 1 / paths, which must stay below its standard error.
        fewest = max(self.fewest_paths, 16 * self.model.noise_number, math.isqrt(len(steps))) * (self.order // 2) ** 2
        return max(self.all_paths // len(steps), fewest)

    def layouts(self, theta: Array) -> Callable[[Levels], Layout]:
        extent = extents(self.model, theta, self.probes)
        return lambda levels: functools.partial(self._by_paths, self.substeps[levels[0]], extent)

    def _by_paths(self, substeps: int, extent: Array, theta: Array, steps: Steps) -> Array:
        parts, size = [], min(len(steps), self.most_noises)
        noise = matched_normals(self.model.noise_number, 4 * substeps, size, self._paths(steps) // 2)
        for rows in slices(len(steps), size):
            block, total = steps.take(rows), 0.0
            for factor, weight in self.extrapolation:
                normals = noise[factor][:, :, : len(block)]
                (ends,) = driven_paths(self.model, theta, block, normals, extent) - block.states.T[..., None]
                values = monomial_values(ends.reshape(len(ends), -1).T, self.powers)
                total = total + weight * values.reshape(len(values), len(block), -1).mean(axis=2)
            parts.append(total)
        return np.hstack(parts)


@functools.lru_cache(maxsize=4)
def matched_normals(noises: int, substeps: int, steps: int, pairs: int) -> dict[int, Array]:
    """Normals (noise, substep, step, path), and their sums over 2 and 4 substeps, by how many stand for 4 substeps.

    They are made from cosine waves, the slowest first, so that they nearly agree for any number of substeps. Over the
    paths of a step, the slow waves' amplitudes have exactly the covariance I, and all have the mean 0.
    """
    from scipy.fft import idct

    amplitudes = np.random.default_rng(0).standard_normal((substeps * noises, steps, pairs))
    slow = min(len(amplitudes), pairs // 2, 64)
    basis, triangle = np.linalg.qr(amplitudes[:slow].transpose(1, 2, 0))
    amplitudes[:slow] = (basis * np.sign(triangle.diagonal(axis1=1, axis2=2))[:, None]).transpose(2, 0, 1) * pairs**0.5
    finest = idct(amplitudes.reshape(substeps, noises, steps, pairs), axis=0, norm="ortho").swapaxes(0, 1)
    finest = np.concatenate([finest, -finest], axis=-1)
    return {
        factor: finest.reshape(noises, -1, 4 // factor, steps, 2 * pairs).sum(axis=2) * (factor / 4) ** 0.5
        for factor in (1, 2, 4)
    }
