"""Means under the stationary law of several equations, as averages along one long path."""

from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ConvergenceWarning, ModelError, warn
from pyuima.model.model import Model
from pyuima.rlang.arguments import as_count
from pyuima.rlang.generics import simulate
from pyuima.rlang.random import own_stream
from pyuima.simulation.stiffness import drift_eigenvalues

#: The step, as a share of the drift's fastest time. Euler's bias is about half of it.
STEP_SHARE = 0.01
#: Pilot runs find the step. The first is far too short and each may be ten times longer, so that none explodes.
PILOTS, PILOT_STEPS, FIRST_SHARE = 20, 500, 1e-8
#: The path is cut into this many batches, after one more that is dropped. Their spread gives the error.
BATCHES = 20
#: Neighbouring states are nearly alike, so only one in this many is used.
THINNING = 10
#: A larger error, as a share of a function's mean size, earns a warning.
LARGEST_ERROR = 0.05


def path_means(
    model: Model, theta: Array, start: Array, functions: Callable[[Array], Array], steps: int, seed: int
) -> tuple[Array, Array]:
    """The means of `functions`, which take an array (equation, point), and their standard errors."""
    length = as_count(steps, "steps", least=10_000) // (BATCHES + 1)
    parameters = dict(zip(model.names, theta, strict=True))

    def onward(states: Array, step: float, count: int) -> Array:
        path = simulate(model, xinit=states[:, -1], true_parameter=parameters, n=count, delta=step)
        values = path.data.blocks[0].values[::-THINNING][::-1].T
        if not np.isfinite(values).all():
            raise ModelError("The simulated path exploded: with these parameters there may be no stationary law.")
        return values

    with own_stream(seed):
        states = start[:, None]
        step, means, sizes = FIRST_SHARE * _step(model, theta, states), [], []
        for _ in range(PILOTS):
            states = onward(states, step, PILOT_STEPS)
            step = min(10 * step, _step(model, theta, states))
        for _ in range(BATCHES + 1):
            values = functions(states := onward(states, step, length))
            means.append(values.mean(axis=1))
            sizes.append(np.abs(values).mean(axis=1))
    if not np.isfinite(means[1:]).all():
        raise ModelError("The diffusion is singular or undefined on the simulated path. Check theta, or give xinit.")
    errors = np.std(means[1:], axis=0, ddof=1) / np.sqrt(BATCHES)
    if (errors > LARGEST_ERROR * np.mean(sizes[1:], axis=0)).any():
        advice = "The model may have no stationary law, or may need more steps."
        warn(f"The simulation's error is over {LARGEST_ERROR:.0%}. {advice}", ConvergenceWarning)
    return np.mean(means[1:], axis=0), errors


def _step(model: Model, theta: Array, states: Array) -> float:
    """From the eigenvalues z of the drift's Jacobian, which do not depend on the states' units.

    Euler's step feeds an oscillation at the rate h |z|^2 / 2, which must stay small beside its damping.
    """
    roots = drift_eigenvalues(model, theta, states, 0.0)
    rates = np.abs(roots) ** 2 / np.maximum(np.abs(roots.real), np.abs(roots) / 20 + np.finfo(float).tiny)
    return STEP_SHARE / (float(rates.max(axis=1).mean()) or 1.0)
