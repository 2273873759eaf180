"""Euler's paths over steps under given noise, and the box that such paths stay in."""

import contextlib

import numpy as np

from pyuima.arrays import Array
from pyuima.model.model import Model
from pyuima.observations.clock import Clock
from pyuima.rlang.random import own_stream
from pyuima.simulation.engine import run
from pyuima.simulation.job import Job
from pyuima.simulation.schemes import tamed
from pyuima.simulation.step import Noise, model_step
from pyuima.simulation.stiffness import drift_eigenvalues
from pyuima.simulation.stored_times import refined
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.grid import Axis
from pyuima.transitions.moments.state_space import StateSpace
from pyuima.transitions.moments.steps import Steps

#: A box is read from this many paths, with their noise amplified by each of these factors.
PILOT_PATHS, AMPLIFICATIONS = 512, (1.5, 2.2)
#: The levels over which a box grows from the first of these to the second.
GROWING_LEVELS = 8


def spreads(model: Model, theta: Array, steps: Steps) -> Array:
    """For each equation, the greatest size of an increment if the coefficients kept their first values."""
    d, (rows, columns) = model.equation_number, np.triu_indices(model.equation_number)
    changes = generator(model).evaluate(steps.states.T, [steps.times + steps.lengths / 2], theta) * steps.lengths
    return (np.abs(changes[:d]) + np.sqrt(changes[d:][rows == columns])).max(axis=1)


def extents(model: Model, theta: Array, steps: Steps) -> Array:
    """Sizes so far beyond the steps that the tamed scheme only stops paths that would explode."""
    sizes = np.ptp(steps.states, axis=0) + 10 * spreads(model, theta, steps)
    return np.where(sizes > 0, sizes, 1e100)


def relaxations(model: Model, theta: Array, steps: Steps) -> float:
    """The most relaxation times of the drift that a step lasts."""
    rates = np.abs(drift_eigenvalues(model, theta, steps.states.T, steps.times + steps.lengths / 2)).max(axis=1)
    return float((rates * steps.lengths).max())


def driven_paths(
    model: Model,
    theta: Array,
    steps: Steps,
    normals: Array,
    extent: Array,
    whole: bool = False,
    noises: tuple[Noise, ...] = (),
) -> Array:
    """From standard `normals` (noise, substep, step, path) to states (time, equation, step, path).

    Unless the `whole` paths are wanted, the only time is the end. `noises` adds a family's own, drawn afresh.
    """
    count, substeps, _, paths = normals.shape
    nodes = np.linspace(0, 1, substeps + 1 if whole else 2)
    job = Job(
        model,
        theta[:, None],
        steps.states.repeat(paths, axis=0).T,
        *refined(Clock(nodes), 1 if whole else substeps, np.arange(1, len(nodes))),
        len(steps) * paths,
        steps.times.repeat(paths),
        steps.lengths.repeat(paths),
        increment_W=(normals * np.sqrt(steps.lengths / substeps)[:, None]).reshape(count, substeps, -1),
        extent=extent,
    )
    # With nothing to draw, the user's random stream is left as it is.
    with contextlib.nullcontext() if noises else own_stream(np.random.SeedSequence(0)):
        states = run(job, model_step(model, tamed, noises), watched=False)
    return states.reshape(len(nodes) - 1, -1, len(steps), paths)


class Reach:
    """How far several equations stray over steps. Amplified noise takes a few paths where true ones rarely go."""

    def __init__(self, model: Model, theta: Array, steps: Steps) -> None:
        substeps, paths = int(np.clip(4 * relaxations(model, theta, steps), 24, 1000)), PILOT_PATHS // len(steps) + 16
        normals = np.random.default_rng(0).standard_normal((model.noise_number, substeps, len(steps), paths))
        amplified = np.concatenate([factor * normals for factor in AMPLIFICATIONS], axis=-1)
        states = driven_paths(model, theta, steps, amplified, extents(model, theta, steps), whole=True)
        starts = np.broadcast_to(steps.states.T[..., None], (1, *states.shape[1:]))
        near, far = np.split(np.moveaxis(np.concatenate([starts, states]), 1, 0), 2, axis=-1)
        near, far = near.reshape(len(near), -1), far.reshape(len(far), -1)
        inner = np.array([near.min(axis=1), near.max(axis=1)])
        outer = np.array([np.minimum(far.min(axis=1), inner[0]), np.maximum(far.max(axis=1), inner[1])])
        #: Each (end, equation). A state that never moves still needs an interval.
        still = np.outer([-1, 1], (inner[0] == inner[1]) * 0.01 * np.where(inner[0], np.abs(inner[0]), 1))
        self.inner, self.outer = inner + still, outer + still
        #: For each equation, where the paths usually are, and how widely they spread there.
        lower, self.middle, upper = np.quantile(near[:, :: near.shape[1] // 2000 + 1], [0.1, 0.5, 0.9], axis=1)
        self.width = np.maximum((upper - lower) / 2, 1e-3 * np.ptp(self.inner, axis=0))

    def axis(self, equation: int, level: int, size: int, is_even: bool = False) -> Axis:
        """It reaches farther at each level. Polynomials in the state are exact on one that `is_even`."""
        middle, width = self.middle[equation], self.width[equation]
        inner, outer = (np.arcsinh((ends[:, equation] - middle) / width) for ends in (self.inner, self.outer))
        ends = middle + width * np.sinh(inner + (outer - inner) * min(level / GROWING_LEVELS, 1))
        # Rounding must not take an end outside the model's domain.
        ends += 1e-12 * np.ptp(ends) * np.array([1, -1])
        return Axis(StateSpace(), ends, middle, 1e5 * np.ptp(ends) if is_even else width, size)
