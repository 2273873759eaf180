"""The maximum of a CARMA-Hawkes likelihood among the kernels that are nowhere negative."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.errors import BoundaryWarning
from pyuima.estimation.fit import Fit
from pyuima.estimation.problem import Problem
from pyuima.estimation.search.newton import Optimum, climb
from pyuima.families.points.carma import CarmaHawkes
from pyuima.families.points.carma_kernel import CarmaKernel
from pyuima.families.points.define import setHawkes
from pyuima.families.points.fit import fit_events
from pyuima.families.points.likelihood import EventLikelihood
from pyuima.families.points.search import maxima
from pyuima.families.points.space import IntensitySpace
from pyuima.rlang.calls import RecordedCall

#: Of each start: its slowest decay over a Hawkes fit's, the factor between its rates, and that from a rate to a zero.
SPREADS = ((0.3, 10, 3), (0.1, 10, 3), (1, 30, 5), (1.3, 3, 10))
#: The starts are compared on about this many events.
COMPARED_EVENTS = 5000
#: A climb that takes more steps is sliding along the edge of the valid kernels.
MOST_STEPS = 20


@np.errstate(all="ignore")
def _has_valid_kernel(kernel: CarmaKernel, thetas: Array) -> NDArray[np.bool_]:
    """Whether it dies out and is nowhere negative, up to 30 times its slowest decay time."""
    amplitudes, rates = kernel.modes(thetas[:, 1:])
    slowest = rates.real.min(axis=1, keepdims=True)
    lags = (
        np.geomspace(0.01 / abs(rates).max(axis=1), 30 / abs(slowest[:, 0]), 200, axis=1)
        if slowest.all()
        else 0 * rates.real
    )
    values = (amplitudes[:, None] * np.exp(-rates[:, None] * lags[..., None])).real.sum(axis=-1)
    return np.asarray((slowest[:, 0] > 0) & (values.min(axis=1) >= -1e-6 * values.max(axis=1)))


def kernel_constraint(model: CarmaHawkes) -> Callable[[Array], NDArray[np.bool_]]:
    return functools.partial(_has_valid_kernel, model.carma_kernel)


def spread_kernel(p: int, q: int, baseline: float, ratio: float, slowest: float, spread: float, zeros: float) -> Array:
    """Parameters with decay rates a factor `spread` apart. Zeros beyond the slowest rates keep the kernel positive."""
    rates = slowest * float(spread) ** np.arange(p)
    ar, ma = np.poly(-rates)[1:], np.atleast_1d(np.poly(-rates[:q] * zeros))[::-1]
    return np.concatenate([[baseline], ar, ma * ratio * ar[-1] / ma[0]])


def fit_carma(call: RecordedCall, problem: Problem, whole: EventLikelihood) -> Fit:
    def climbed(contrast: EventLikelihood, start: Array) -> Optimum:
        return climb(contrast, start, problem.free, problem.box, MOST_STEPS, problem.space)

    sample = whole.sample(COMPARED_EVENTS)
    optima = [climbed(sample, start) for start in _starts(problem, sample)] if problem.free else []
    best = max(optima, key=lambda own: own.value + whole.resolution * own.is_interior, default=None)
    if best is None or best.value == -math.inf:
        return fit_events(call, problem)
    best = best if sample is whole else climbed(whole, best.theta)
    best = best if best.converged else _along_edge(problem, whole, best)
    fit = fit_events(call, problem, [(whole, problem.free, best)])
    nearby = best.theta * (1 + 1e-3 * np.vstack([np.eye(len(best.theta)), -np.eye(len(best.theta))]))
    if best.is_interior or problem.space.admits(nearby).all():
        return fit
    fault = "The estimate lies at the edge of the kernels that are nowhere negative."
    edge = Doubt(fault, BoundaryWarning, "Its standard errors are unreliable. Lower orders may fit as well.")
    return replace(fit, cautions=(*fit.cautions, edge))


def _starts(problem: Problem, whole: EventLikelihood) -> Array:
    """The user's start, and kernels that spread a Hawkes fit over several speeds."""
    model, hawkes, events = problem.model, setHawkes(), whole.events
    assert isinstance(model, CarmaHawkes)
    plain = Problem(problem.yuima, hawkes, events, IntensitySpace.of(hawkes, events), np.ones(3), (0, 1, 2))
    baseline, jump, decay = next(maxima(plain, EventLikelihood(hawkes, events)))[2].theta
    p, q, ratio = model.info.p, model.info.q, max(jump / decay, 0.01)
    own = [spread_kernel(p, q, baseline, ratio, decay * slowest, *spreads) for slowest, *spreads in SPREADS]
    starts = np.array([problem.start] * (len(problem.guessed) < len(problem.free)) + own).clip(*problem.box)
    return starts[problem.space.admits(starts)]


def _along_edge(problem: Problem, whole: EventLikelihood, best: Optimum) -> Optimum:
    """By Nelder and Mead's simplex, which needs no derivatives and so can follow a constraint."""
    from scipy.optimize import minimize

    free, theta = list(problem.free), best.theta.copy()

    def at(offsets: Array) -> Array:
        moved = theta.copy()
        moved[free] *= np.exp(offsets)
        return moved.clip(*problem.box)

    def loss(offsets: Array) -> float:
        return -whole.value(at(offsets)) if problem.space.admits(at(offsets)[None])[0] else math.inf

    simplex = 0.1 * np.eye(len(free) + 1, len(free), -1)
    # A simplex can collapse against the edge, so it starts afresh until that gains nothing.
    for _ in range(5):
        options = {"initial_simplex": simplex, "fatol": 1e-4, "xatol": math.inf, "adaptive": True}
        result = minimize(loss, simplex[0], method="Nelder-Mead", options=options)
        theta, gain = at(result.x), -result.fun - best.value
        best = Optimum(theta, -result.fun, bool(gain < 1e-3), False)
        if best.converged:
            break
    return best
