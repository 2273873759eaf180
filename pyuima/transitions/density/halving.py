"""A step as two halves, by the equation of Chapman and Kolmogorov.

The state in the middle is nearly normal given both ends, so Gauss-Hermite quadrature around its mode integrates it out.
That stretches the reach of the series to steps that a mesh serves badly: with time in the coefficients, or with a
drift that is strong against the noise.
"""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import hermite_e

from pyuima.arrays import Array
from pyuima.model.model import Model
from pyuima.numerics.blocks import slices
from pyuima.transitions.density.short_steps import BLOCK, FULL, QUICK, series
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.steps import Steps

NODES, NEWTON_STEPS = 10, 2
#: The error is taken for this share of the squared highest coefficients. For a lognormal law it is under a thousandth.
ERROR_SHARE = 0.02
#: About the nanoseconds that the series takes for a step.
SERIES_WORK = 500

#: From parameters, steps and their ends to an array whose first row has the log-densities.
Method = Callable[[Array, Steps, Array], Array]


def halving_work(count: int, depth: int) -> float:
    return float(SERIES_WORK * count * (2 * NODES) ** depth)


def halved(model: Model, depth: int, theta: Array, steps: Steps, ends: Array) -> Array:
    """The log-densities after `depth` halvings, and the errors of the last quadrature."""
    quick, full = series(model, QUICK), series(model, FULL)
    assert quick is not None
    assert full is not None
    if not depth:
        return full(theta, steps, ends)
    if len(steps) > BLOCK:
        blocks = slices(len(steps), BLOCK)
        return np.hstack([halved(model, depth, theta, steps.take(rows), ends[rows]) for rows in blocks])
    starts, half = steps.states[:, 0], steps.lengths / 2

    def through(method: Method, middles: Array) -> Array:
        """The log-density of passing each of these states, as (state, step)."""
        sides = (starts, middles), (steps.times, steps.times + half), (half, half), (middles, ends)
        x0, times, lengths, x = (np.ravel(np.broadcast_arrays(*pair, middles)[:2]) for pair in sides)
        return np.asarray(method(theta, Steps(x0[:, None], times, lengths), x)[0].reshape(2, *middles.shape).sum(0))

    middle = (starts + ends) / 2
    width = np.sqrt(generator(model).evaluate([middle], [steps.times + half], theta)[1] * half / 2)
    for _ in range(NEWTON_STEPS):
        low, top, high = through(quick, middle + np.outer([-1, 0, 1], width))
        bend = 2 * top - low - high
        middle, width = middle + width * (high - low) / (2 * bend), width / np.sqrt(bend)
    nodes, weights, highest = _rule()
    logs = through(functools.partial(halved, model, depth - 1), middle + np.outer(nodes, width))
    masses = weights[:, None] * np.exp(logs - logs[NODES // 2])
    totals = masses.sum(axis=0)
    errors = ERROR_SHARE * ((highest @ masses / totals) ** 2).sum(axis=0)
    return np.array([logs[NODES // 2] + np.log(totals * width), errors])


@functools.cache
def _rule() -> tuple[Array, Array, Array]:
    """The nodes, their weights on the line, and the two highest orthonormal polynomials there.

    The rule is exact to twice their degree, so the squares of their coefficients measure its error.
    """
    nodes, weights = hermite_e.hermegauss(NODES)
    norms = np.sqrt([math.factorial(NODES - 2), math.factorial(NODES - 1)])
    return nodes, weights * np.exp(nodes**2 / 2), (hermite_e.hermevander(nodes, NODES - 1)[:, -2:] / norms).T
