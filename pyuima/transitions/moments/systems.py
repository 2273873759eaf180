"""Moments of several equations over steps of any length: on a tensor grid for two, and by simulation for any."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.model.model import Model
from pyuima.numerics.blocks import cached_slices, slices
from pyuima.numerics.krylov import Evolution
from pyuima.numerics.levels import Levels
from pyuima.transitions.moments.driven import Reach, driven_paths, extents, relaxations
from pyuima.transitions.moments.grid import TensorGrid
from pyuima.transitions.moments.method import about_starts, monomial_values, power_rates
from pyuima.transitions.moments.refinement import Layout, Refined, one_by_one
from pyuima.transitions.moments.steps import Steps


class Tensor(Refined):
    """Collocation of the backward equation on a product of two Chebyshev grids."""

    name, resolutions = "tensor", 2
    sizes, usual_size, most_cost = (5, 8, 12, 16, 21, 27, 35, 45, 58, 75, 97, 125), 400, 2.5

    def __init__(self, model: Model, steps: Steps, order: int = 2) -> None:
        super().__init__(model, steps, order)
        if model.equation_number != 2 or self.generator.depends_on_time:
            raise ModelError('method="tensor" covers two equations that do not depend on time. Use method="auto".')

    def cost(self, levels: Levels) -> float:
        return math.prod(self.sizes[i] for i in levels) / self.usual_size if max(levels) < len(self.sizes) else math.inf

    def layouts(self, theta: Array) -> Callable[[Levels], Layout]:
        reach = Reach(self.model, theta, self.probes)

        def lay(levels: Levels) -> Layout:
            axes = [reach.axis(i, level, self.sizes[level], is_even=True) for i, level in enumerate(levels)]
            return one_by_one(self._on_grid, TensorGrid(axes))

        return lay

    def _on_grid(self, grid: TensorGrid, theta: Array, steps: Steps) -> Array:
        """The change w in each moment solves w' = L w + L (x - c)^p."""
        centre, coefficients = self.steps.centre, self.generator.evaluate(grid.nodes, [0.0], theta)
        if not np.isfinite(coefficients).all():
            return np.full((len(self.powers), len(steps)), np.nan)
        forcings = power_rates(coefficients, grid.nodes - centre[:, None], self.order)
        evolution = Evolution(grid.generator(coefficients), forcings, steps.longest)
        lengths, which = steps.distinct_lengths
        weights = evolution.integrals(lengths)
        if len(lengths) == 1:
            changes = np.tensordot(weights[0], evolution.basis, 1)
            parts = [grid.interpolate(changes, block.states) for block in steps.blocks]
        else:
            parts = [
                np.einsum("sv,vks->ks", weights[which[rows]], grid.interpolate(evolution.basis, steps.states[rows]))
                for rows in cached_slices(len(steps), len(evolution.basis))
            ]
        return about_starts(np.hstack(parts)[None], steps.states - centre, self.order)[0]


class Simulated(Refined):
    """Euler's paths at three step sizes, extrapolated to a step of zero, with the same noise at all parameters.

    The noise has exactly the first two moments of Brownian motion, so that only the nonlinear part of a model is left
    to chance. That part differs from step to step, and averages out of a fit.
    """

    name = "simulation"
    substeps, usual_size = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64), 25
    #: Richardson's weights for 1, 2 and 4 times the substeps.
    extrapolation = ((1, 1 / 3), (2, -2.0), (4, 8 / 3))
    #: The paths of all steps, or of each step if that is more. Up to `most_noises` steps have noise of their own.
    all_paths, fewest_paths, most_noises = 2**15, 64, 256

    def __init__(self, model: Model, steps: Steps, order: int = 2) -> None:
        super().__init__(model, steps, order)
        # Each probe is taken twice, with noise of its own, which tells chance from the error of the step.
        self.probes = Steps.joined([self.probes] * 2)

    def cost(self, levels: Levels) -> float:
        return self.substeps[levels[0]] / self.usual_size if levels[0] < len(self.substeps) else math.inf

    def is_hopeless(self, thetas: Array) -> np.ndarray:
        """A search tries many absurd parameters, and Euler's scheme is unstable at those with too fast a drift."""
        is_hopeless, most = super().is_hopeless(thetas), 2 * min(self.substeps[-1], self.most_cost * self.usual_size)
        is_hopeless[~is_hopeless] = [relaxations(self.model, own, self.probes) > most for own in thetas[~is_hopeless]]
        return is_hopeless

    def change(self, coarse: Array, fine: Array) -> float:
        (first, second), sizes = np.split((coarse - fine) / 2, 2, axis=1), np.split(fine, 2, axis=1)[0]
        whole, chance = (self.mean_square(errors, sizes) for errors in (first + second, first - second))
        # A few wild paths can make the two alike, however large they are.
        return max(whole - chance, whole / 10) ** 0.5

    def chance(self, moments: Array) -> float:
        """As it is left in a mean over all steps."""
        first, second = np.split(moments, 2, axis=1)
        paths = self._paths(self.steps) * min(len(self.steps), self.most_noises)
        return (self.mean_square(first - second, first) / 2 * self._paths(self.probes) / paths) ** 0.5

    def _paths(self, steps: Steps) -> int:
        # Chance inflates a fitted variance by a share of 1 / paths, which must stay below its standard error.
        fewest = max(self.fewest_paths, 16 * self.model.noise_number, math.isqrt(len(steps))) * (self.order // 2) ** 2
        return max(self.all_paths // len(steps), fewest)

    def layouts(self, theta: Array) -> Callable[[Levels], Layout]:
        extent = extents(self.model, theta, self.probes)
        return lambda levels: one_by_one(self._by_paths, self.substeps[levels[0]], extent)

    def _by_paths(self, substeps: int, extent: Array, theta: Array, steps: Steps) -> Array:
        parts, size = [], min(len(steps), self.most_noises)
        noise = matched_normals(self.model.noise_number, 4 * substeps, size, self._paths(steps) // 2)
        for rows in slices(len(steps), size):
            block, means, central = steps.take(rows), np.zeros(1), np.zeros(1)
            for factor, weight in self.extrapolation:
                normals = noise[factor][:, :, : len(block)]
                (moves,) = driven_paths(self.model, theta, block, normals, extent) - block.states.T[..., None]
                mean = moves.mean(axis=2)
                values = monomial_values((moves - mean[..., None]).reshape(len(moves), -1).T, self.powers)
                means = means + weight * mean.T
                # Extrapolated about zero, the error in a mean's square would swamp a small variance.
                central = central + weight * values.reshape(len(values), len(block), -1).mean(axis=2)
            parts.append(about_starts((central - monomial_values(-means, self.powers))[None], -means, self.order)[0])
        return np.hstack(parts)


@functools.lru_cache(maxsize=8)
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
