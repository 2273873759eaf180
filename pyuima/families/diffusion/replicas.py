"""Replicas of a diffusion's data, by Euler's chain, whose likelihood is quick and is exactly true of them."""

import math
from dataclasses import dataclass

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.estimation.contrast import Contrast, Positions
from pyuima.estimation.gaussian import GaussianContrast, euler
from pyuima.estimation.increments import Increments
from pyuima.estimation.problem import Problem, require_full_rank
from pyuima.estimation.replicas import Replicas
from pyuima.families.markov import short_step
from pyuima.observations.observations import Observations
from pyuima.observations.path import ObservedPath
from pyuima.simulation.stiffness import SHORT_STEP
from pyuima.transitions.diffusion import Euler

#: What makes a drift's estimate irregular is the span of the data, not their number. So replicas have about this many
#: steps, unless those would be longer than so many `short_step`s. Longer replicas than the last are not made.
USUAL_STEPS, LONGEST_STEP, MOST_STEPS = 200, 5, 20_000


def euler_replicas(problem: Problem) -> Replicas | None:
    """None unless the data are one whole path, and Euler's likelihood exists."""
    try:
        require_full_rank(problem.model)
    except ModelError:
        return None
    return EulerReplicas(problem) if problem.n == len(problem.increments.observations.values) - 1 else None


@dataclass(frozen=True, eq=False)
class EulerReplicas(Replicas):
    def simulated(self, theta: Array, count: int) -> list[Observations]:
        path = self.problem.increments.observations
        fineness = short_step(self.problem, theta) / path.mean_step
        stride = min(path.n / USUAL_STEPS, LONGEST_STEP * fineness)
        thinned = path.take(slice(None, None, max(int(stride), 1)))
        # Euler's chain is no likeness of a process that relaxes within a step.
        if thinned.n > MOST_STEPS or fineness < SHORT_STEP:
            return []
        start, times, extent = path.values[0], thinned.times, 2 * np.ptp(path.values, axis=0)
        values = np.empty((count, *thinned.values.shape))
        values[:, 0] = start
        values[:, 1:] = Euler(self.problem.model).sample(
            np.tile(theta, (count, 1)), start, times[1:] - times[0], origin=times[0], extent=extent
        )
        return [ObservedPath(thinned.clock, own, path.names) for own in values]

    @property
    def rates(self) -> list[Positions]:
        """For each equation, those in the slope of its drift."""
        model = self.problem.model
        slopes = [drift.diff(state) for drift, state in zip(model.drift, model.states, strict=True)]
        return [tuple(p for p in self.problem.free if slope.has(model.symbols[p])) for slope in slopes]

    def contrast(self, observations: Observations, theta: Array) -> Contrast:
        """Euler's chain may leave the model's domain. The steps from there are left out."""
        assert isinstance(observations, ObservedPath)
        increments = self.problem.increments if observations is self.problem.observations else Increments(observations)
        contrast = GaussianContrast(euler, self.problem.model, increments, compiled=False)
        has_edge = self.problem.model.diffusion.has(*self.problem.model.states)
        if not has_edge or contrast.expand(theta, self.problem.free).value > -math.inf:
            return contrast
        return contrast.on(increments.take(np.isfinite(contrast.terms(theta))))
