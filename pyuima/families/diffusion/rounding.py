"""Data that are rounded, as prices are to cents, so coarsely that it biases a fit."""

import math
from dataclasses import replace

import numpy as np

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.errors import FitWarning
from pyuima.estimation.contrasts.gaussian import GaussianContrast
from pyuima.estimation.contrasts.increments import Increments
from pyuima.estimation.contrasts.recipes import euler
from pyuima.estimation.covariance import solve_positive
from pyuima.estimation.fit import Fit
from pyuima.estimation.intervals.calibration import SLIGHT_BIAS
from pyuima.estimation.stages import notable_shifts
from pyuima.rlang.numbers import format_number

#: The grid is read from so many steps. The smallest of them must come so many times.
READ_STEPS, FEWEST_TICKS = 256, 3
SCORING_STEPS = 3


def ticks(steps: Increments) -> list[float]:
    """For each series, the spacing of the grid that its values lie on; 0 if there is none that could matter."""
    found = []
    for changes in abs(steps.changes[:, : steps.n : steps.n // READ_STEPS + 1]):
        tick = changes.min(initial=math.inf, where=changes > 0)
        # Rounding adds tick^2 / 6 to the variance of a step, which the data give to a share of sqrt(2 / n).
        matters = tick**2 / 6 * len(changes) > SLIGHT_BIAS * math.sqrt(2 / steps.n) * changes.dot(changes) > 0
        is_grid = matters and abs((counts := changes / tick) - counts.round()).max() < 1e-3
        found.append(float(tick) if is_grid and (counts.round() == 1).sum() >= FEWEST_TICKS else 0.0)
    return found


@np.errstate(all="ignore")
def rounding_bias(fit: Fit) -> Array:
    """Giving the data as much noise again changes the score about as their rounding did, so that is taken off."""
    steps, free = fit.problem.increments, fit.problem.free
    if not (free and any(spacings := ticks(steps))):
        return np.zeros(len(free))
    path = steps.observations
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, path.values.shape) * spacings
    paths = (replace(path, values=path.values + sign * noise) for sign in (1, 0, -1))
    contrasts = [GaussianContrast(euler, fit.model, Increments(own, steps.kept)) for own in paths]
    theta, target = fit.theta.copy(), contrasts[1].expand(fit.theta, free).gradient
    for _ in range(SCORING_STEPS):
        up, plain, down = (contrast.expand(theta, free) for contrast in contrasts)
        step = solve_positive(plain.information, 2 * plain.gradient - (up.gradient + down.gradient) / 2 - target)
        if step is None or not np.isfinite(step).all():
            break
        theta[list(free)] += step
    return (fit.theta - theta.clip(*fit.problem.box))[list(free)]


def rounding_doubts(fit: Fit) -> list[Doubt]:
    if not (bias := rounding_bias(fit)).any():
        return []
    shifts = notable_shifts(fit.names, fit.estimates, fit.estimates - bias, fit.errors)
    grid = format_number(max(ticks(fit.problem.increments)))
    fault = f"The data are rounded to multiples of {grid}, which the fit takes for noise of the process."
    remedy = (
        f"Without it, about {', '.join(shifts.values())}; confint allows for that. To fit it, give setModel an "
        f"observation with observation_sd={max(ticks(fit.problem.increments)) / math.sqrt(12):.3g}."
    )
    return [Doubt(fault, FitWarning, remedy, tuple(shifts))] if shifts else []
