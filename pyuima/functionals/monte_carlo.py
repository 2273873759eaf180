"""Expectations by simulation, with the same random numbers at all parameters."""

import numpy as np

from pyuima.arrays import Array
from pyuima.families.family import family_of
from pyuima.functionals.functional import Options, PayoffFunctional, Solver
from pyuima.rlang.random import child_seed, generator, own_stream
from pyuima.transitions.moments.driven import driven_paths, extents, relaxations
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.transition import require_few

#: The paths are drawn in at least this many batches, whose spread gives the standard error, of at most so many values.
BATCHES, BATCH_VALUES = 40, 2**21
#: The coarser of two schemes has at least this many steps, and this many in a relaxation time of the drift.
FEWEST_STEPS, STEPS_IN_A_RELAXATION = 24, 8


class MonteCarlo(Solver):
    """Euler's means at two step sizes, on the same antithetic Brownian paths, extrapolated to a step of zero."""

    name, nudge = "simulation", 0.02

    def __init__(self, functional: PayoffFunctional, theta: Array, x0: Array, taus: Array, options: Options) -> None:
        super().__init__(functional, theta, x0, taus, options)
        own = functional.of_model(theta)
        fewest = FEWEST_STEPS * (3 if functional.varies_in_time else 1)
        self.steps = int(max(fewest, STEPS_IN_A_RELAXATION * relaxations(self.model, own, self.step)))
        require_few(options.paths, 3 * self.steps)
        batches = max(BATCHES, 2 * self.steps * len(x0) * options.paths // BATCH_VALUES)
        self.extent, self.pairs = extents(self.model, own, self.step), -(-options.paths // (2 * batches))
        self.seeds, self.noises = child_seed().spawn(batches), family_of(self.model).transition(self.model).noises

    @classmethod
    def obstacle(cls, functional: PayoffFunctional, x0: Array) -> str:
        return "" if np.isinf(functional.barriers).all() else "a payoff with no barrier"

    @classmethod
    def span(cls, functional: PayoffFunctional) -> float:
        return 1

    def versions(self, theta: Array, x0: Array, taus: Array) -> Array:
        means, step = [], Steps.of(x0, self.functional.t0, taus[0])
        for seed in self.seeds:
            with own_stream(seed):
                normals = generator().standard_normal((self.model.noise_number, 2 * self.steps, 1, self.pairs))
                fine = np.concatenate([normals, -normals], axis=-1)
                coarse = (fine[:, ::2] + fine[:, 1::2]) / np.sqrt(2)
                means += [[self._mean(theta, step, fine)], [self._mean(theta, step, coarse)]]
        return np.array(means)

    def estimate(self, versions: Array) -> Array:
        """Near a boundary Euler's bias falls too slowly to be extrapolated away, so its size is part of the error."""
        gains = versions[::2] - versions[1::2]
        # The two sizes have jumps of their own, so with those an extrapolation would mostly add noise.
        values = versions[::2] + (0 if self.noises else gains)
        return np.array(
            [values.mean(axis=0), np.hypot(values.std(axis=0, ddof=1) / len(values) ** 0.5, gains.mean(axis=0))]
        )

    def relative(self, values: Array, errors: Array) -> float:
        """Paths that all miss the payoff tell nothing of its size."""
        return super().relative(values, errors) if values.any() or self.least_size > 1e-200 else 1.0

    def _mean(self, theta: Array, step: Steps, normals: Array) -> float:
        functional, is_whole = self.functional, self.functional.discount.has(*self.model.states, self.model.time)
        paths = driven_paths(self.model, functional.of_model(theta), step, normals, self.extent, is_whole, self.noises)[
            :, :, 0
        ]
        states = np.concatenate([np.broadcast_to(step.states.T, (1, *paths.shape[1:])), paths]).swapaxes(0, 1)
        times = functional.t0 + np.linspace(0, step.lengths, len(paths) + 1)
        rates = functional.evaluate(functional.discount, states, times, theta)
        payoffs = functional.evaluate(functional.payoff, paths[-1], times[-1], theta)
        return float(np.mean(np.exp(-np.trapezoid(rates, times, axis=0)) * payoffs))
