"""The one optimiser: a climb from the start and, if that leaves any doubt, a search of the whole box."""

import math

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast, Positions
from pyuima.estimation.guesses import Guesses, Suspects
from pyuima.estimation.newton import MOST_STEPS, Box, Optimum, climb

#: scipy's optimiser for each `method` of R's `optim`. It is the last resort, for contrasts that are not smooth.
METHODS = {
    "L-BFGS-B": "L-BFGS-B",
    "BFGS": "L-BFGS-B",
    "CG": "TNC",
    "Nelder-Mead": "Nelder-Mead",
    "Brent": "Powell",
    "SANN": "Nelder-Mead",
}
#: Another maximum replaces the first only if it is higher by this much, so that ties go to the user's start.
CLEAR_GAIN = 1e-6
#: The steps in a sample. Every step tells of the diffusion, so few of them tell the maxima of its matrix apart.
SAMPLE_SIZE, MATRIX_SAMPLE_SIZE = 10_000, 500


def maximise(contrast: Contrast, start: Array, free: Positions, box: Box, method: str, suspects: Suspects) -> Optimum:
    """Maximise a contrast over the `free` parameters, with the others held at their values in `start`."""
    if not free:
        return _defined(contrast, Optimum(start, contrast.value(start), True, True))
    # Where each step costs a pass over many data, the first steps and the wide search are taken on a sample of them.
    size = MATRIX_SAMPLE_SIZE if suspects.together and not suspects.singly else SAMPLE_SIZE
    sample = contrast if contrast.nonlinear.isdisjoint(free) else contrast.sample(size)
    best = _highest(sample, start, free, box, suspects)
    if sample is not contrast:
        # A sample holds little of what tells a drift's maxima apart, so where they are in doubt the start has its say.
        starts = [best.theta, start] if suspects.singly else [best.theta]
        best = max((climb(contrast, theta, free, box) for theta in starts), key=lambda found: found.value)
        is_on_bound = any(best.theta[i] in (box.lower[i], box.upper[i]) for i in free)
        if not (best.is_interior or (best.converged and is_on_bound)):
            best = _highest(contrast, start, free, box, Suspects())
    _defined(contrast, best)
    return best if best.converged else _by_scipy(contrast, best, free, box, METHODS[method])


def _highest(contrast: Contrast, start: Array, free: Positions, box: Box, suspects: Suspects) -> Optimum:
    best = climb(contrast, start, free, box)
    if best.is_interior and not any(suspects):
        return best
    for guess in Guesses(contrast, free, box).after(best, start, suspects):
        found = climb(contrast, guess, free, box, MOST_STEPS // 2)
        if found.value > best.value + CLEAR_GAIN or (found.converged > best.converged and found.value >= best.value):
            best = found
    return best


def _defined(contrast: Contrast, optimum: Optimum) -> Optimum:
    if optimum.value == -math.inf:
        raise contrast.refusal(optimum.theta)
    return optimum


def _by_scipy(contrast: Contrast, best: Optimum, free: Positions, box: Box, method: str) -> Optimum:
    """scipy's optimisers depend on units, so they work in standard errors from the best point so far."""
    from scipy.optimize import minimize

    index = list(free)
    information = contrast.expand(best.theta, free).information.diagonal()
    unit = np.where(information > 0, information, 1.0) ** -0.5

    def at(offset: Array) -> Array:
        theta = best.theta.copy()
        theta[index] += unit * offset
        return theta.clip(*box)

    bounds = np.transpose([(bound - best.theta)[index] / unit for bound in box])
    with np.errstate(all="ignore"):
        result = minimize(lambda u: best.value - contrast.value(at(u)), 0 * unit, method=method, bounds=bounds)
    polished = climb(contrast, at(result.x), free, box)
    if not polished.value >= best.value:
        return best
    # Where the contrast has a kink at its maximum, two methods that can get no higher are the evidence there is.
    is_stuck = bool(result.success) and polished.value - best.value < 1e-3
    return polished._replace(converged=polished.converged or (is_stuck and np.abs(result.x).max() < 0.1))
