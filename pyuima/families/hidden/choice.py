"""Which filter a model gets: the exact one, a grid, sigma points where particles confirm them, and else particles."""

import contextlib
import math

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.families.hidden.clouds.particles import NOTABLE_ERROR, ParticleFilter
from pyuima.families.hidden.clouds.sigma_points import SigmaPointFilter
from pyuima.families.hidden.filter import StateFilter
from pyuima.families.hidden.grid.design import TooWideError
from pyuima.families.hidden.grid.filter import GridFilter, fits_a_grid
from pyuima.families.hidden.linear.model import LinearFilter, linear_form
from pyuima.families.hidden.table import ReadingTable
from pyuima.model.hidden import HiddenModel

#: Two log-likelihoods agree within three of the particles' standard errors, plus this, plus so much for each row.
TOLERANCE, TOLERANCE_EACH = 1.0, 0.002


def first_filter(model: HiddenModel, table: ReadingTable) -> StateFilter:
    """The one that the model's formulas call for."""
    if model.measure or model.hurst != 0.5:
        raise ModelError(
            "Hidden states with jumps or with fractional noise can be simulated, but not filtered or fitted."
        )
    if linear_form(model):
        return LinearFilter(model, table)
    if fits_a_grid(model, table):
        return GridFilter(model, table)
    return (ParticleFilter if _shows_only_in_noise(model) else SigmaPointFilter)(model, table)


def accurate_filter(model: HiddenModel, table: ReadingTable, theta: Array) -> StateFilter:
    chosen = first_filter(model, table)
    if isinstance(chosen, GridFilter):
        chosen.settle(theta)
        chosen = chosen if math.isfinite(chosen.value(theta)) else successor(chosen) or chosen
    return better_filter(chosen, theta) or chosen


def successor(chosen: StateFilter) -> StateFilter | None:
    """Sigma points, if a grid gave out. The state's law is then narrow against its range, and nearly normal."""
    if (
        isinstance(chosen, GridFilter)
        and isinstance(chosen.obstacle, TooWideError)
        and not _shows_only_in_noise(chosen.model)
    ):
        with contextlib.suppress(ModelError):
            return SigmaPointFilter(chosen.model, chosen.table)
    return None


def better_filter(chosen: StateFilter, theta: Array) -> StateFilter | None:
    """Particles, if they contradict sigma points at `theta`. The filter's `method` comes to say what was found."""
    if not isinstance(chosen, SigmaPointFilter):
        return None
    value, particles = chosen.value(theta), ParticleFilter(chosen.model, chosen.table)
    particles.set_pace(theta, chosen.filtered(theta).mean.T if math.isfinite(value) else None)
    rival, error = particles.runs(theta)
    slack = 3 * error + TOLERANCE + TOLERANCE_EACH * chosen.table.n
    # Particles that miss the readings fall short, so a lower value counts only if they are precise.
    if rival - error**2 > value + slack or (error < NOTABLE_ERROR and rival < value - slack):
        return particles
    is_checked = error < NOTABLE_ERROR
    chosen.method += (
        ", confirmed by particles" if is_checked else "; the readings are too sharp for particles to check it"
    )
    return None


def _shows_only_in_noise(model: HiddenModel) -> bool:
    """Whether some state moves the data's noise but not their mean. Sigma points learn nothing of such a state."""
    d, states = model.equation_number, model.states
    means = [part for own in model.readings for part in own.arguments[: 1 if own.is_normal else None]]
    noises = [part for own in model.readings for part in own.arguments]

    def reached(formulas: list[sympy.Basic], equations: list[sympy.Basic]) -> set[int]:
        links = np.eye(d) + np.array([[own.has(state) for state in states] for own in equations])
        seen = [i in model.observed or any(own.has(state) for own in formulas) for i, state in enumerate(states)]
        return set(np.flatnonzero(seen @ np.linalg.matrix_power(links, d)).tolist())

    whole = model.drift.row_join(model.diffusion)
    return reached(means, list(model.drift)) != reached(noises, [whole[i, :] for i in range(d)])
