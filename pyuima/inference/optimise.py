"""The one optimiser: a climb from the start and, if that leaves any doubt, a search of the whole box."""

import math
from collections.abc import Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.inference.contrast import Contrast, Positions
from pyuima.inference.newton import Box, Optimum, climb

#: scipy's optimiser for each `method` of R's `optim`. It is the last resort, for contrasts that are not smooth.
METHODS = {
    "L-BFGS-B": "L-BFGS-B",
    "BFGS": "L-BFGS-B",
    "CG": "TNC",
    "Nelder-Mead": "Nelder-Mead",
    "Brent": "Powell",
    "SANN": "Nelder-Mead",
}
RANDOM_STARTS = 6
#: Another maximum replaces the first only if it is higher by this much, so that ties go to the user's start.
CLEAR_GAIN = 1e-6

# No whole numbers: x^p is defined for negative x at those alone, which would hide data outside the model's domain.
_MAGNITUDES = np.concatenate([sign * 1.1 * math.e ** np.arange(-24, 25, 1.5) for sign in (1, -1)])
_FACTORS = np.array([-1, *np.geomspace(0.26, 3.9, 12)])


def maximise(
    contrast: Contrast, start: Array, free: Positions, box: Box, method: str = "L-BFGS-B", survey: Positions = ()
) -> Optimum:
    """Maximise a contrast over the `free` parameters, with the others held at their values in `start`.

    Along the parameters in `survey` it looks for a higher maximum even after a clean climb.
    """
    if not free:
        return _defined(contrast, Optimum(start, contrast.value(start), True, True))
    # Where each step costs a pass over many data, the first steps are taken on a sample of them.
    sample = contrast if contrast.nonlinear.isdisjoint(free) else contrast.sample()
    rough = None if sample is contrast else climb(sample, start, free, box)
    best = climb(contrast, rough.theta if rough and rough.is_interior else start, free, box)
    if best.is_interior and not survey:
        return best
    for guess in _guesses(sample, start, best, free, box, survey):
        found = climb(sample, guess, free, box)
        found = found if sample is contrast else climb(contrast, found.theta, free, box)
        if found.value > best.value + CLEAR_GAIN or (found.converged > best.converged and found.value >= best.value):
            best = found
    _defined(contrast, best)
    return best if best.converged else _by_scipy(contrast, best, free, box, METHODS[method])


def _defined(contrast: Contrast, optimum: Optimum) -> Optimum:
    if optimum.value == -math.inf:
        raise contrast.refusal(optimum.theta)
    return optimum


def _guesses(
    contrast: Contrast, start: Array, first: Optimum, free: Positions, box: Box, survey: Positions
) -> Iterator[Array]:
    landmarks = contrast.landmarks()
    yield _sweep(contrast, first.theta, survey if first.is_interior else free, box, landmarks)
    if first.is_interior:
        return
    yield _sweep(contrast, start, free * 2, box, landmarks)
    if first.converged and contrast.nonlinear.isdisjoint(free):
        return
    # A generator of its own leaves the user's random stream alone, and makes every fit repeatable.
    random = np.random.default_rng(0)
    for _ in range(RANDOM_STARTS):
        guess = start.copy()
        for position in free:
            values = _candidates(random.uniform(0.2, 2), position, box, landmarks, np.empty(0))
            guess[position] = random.choice(values) if len(values) else guess[position]
        yield guess if contrast.value(guess) > -math.inf else _sweep(contrast, guess, free, box, landmarks)


def _sweep(contrast: Contrast, theta: Array, positions: Positions, box: Box, landmarks: Array) -> Array:
    """Set each parameter in turn to the best of a grid that spans every scale."""
    for position in positions:
        values = np.append(theta[position], _candidates(theta[position], position, box, landmarks, _MAGNITUDES))
        trials = np.tile(theta, (len(values), 1))
        trials[:, position] = values
        theta = trials[contrast.values(trials).argmax()]
    return theta


def _candidates(current: float, position: int, box: Box, landmarks: Array, others: Array) -> Array:
    lower, upper = box.lower[position], box.upper[position]
    across = np.linspace(lower, upper, 102) if math.isfinite(upper - lower) else []
    values = np.concatenate([current * _FACTORS, landmarks, others, across])
    return values[(lower < values) & (values < upper)]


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
