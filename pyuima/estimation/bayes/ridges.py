"""Ridges that run far out from a posterior's mode.

In kappa*(level-x), a kappa near zero fits any level. Such a ridge is too thin for a rule or a walker to stumble on,
but in a wide box it decides the posterior's variance. So it is followed, and paved with parts of a mixture.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.bayes.mixture import Mixture
from pyuima.estimation.bayes.posterior import Posterior
from pyuima.estimation.contrast import Contrast
from pyuima.estimation.covariance import inverse
from pyuima.families.diffusion.moment_matching.contrasts import ExactContrast
from pyuima.transitions.moments.generator import generator

#: In standard deviations from the mode: the stops along a ridge, and where a normal posterior has long ended.
STOPS, FAR_OUT = 3.0 ** np.arange(1, 30), 16.0
#: A ridge ends where its mass falls below this share of the mode's, and matters if it adds this share to a variance.
LEAST_MASS, LEAST_EFFECT = 1e-18, 1e-6
#: The first stop also matters if it has this share of the mass, yet bends this many standard deviations from the mode.
LOBE_MASS, ASIDE = 0.01, 5.0


class Stop(NamedTuple):
    """A part that stands for a stretch of ridge. Its mass is a share of the mode's."""

    mass: float
    centre: Array
    root: Array


def is_costly_far_out(contrast: Contrast) -> bool:
    """Exact moments that do not close take ever finer grids away from the estimate: a climb there takes minutes."""
    return isinstance(contrast, ExactContrast) and not generator(contrast.model).closes


def with_ridges(posterior: Posterior, modes: Mixture) -> Mixture:
    """The modes, and parts along each ridge from the heaviest that matters."""
    if is_costly_far_out(posterior.contrast):
        return modes
    mode, log_slopes = posterior.coordinates.to_box(modes.centres[0])
    deviations = np.linalg.norm(modes.roots[0], axis=1)
    stops = []
    for column, sign in itertools.product(range(posterior.dimension), (-1, 1)):
        if not list(_follow(posterior, modes, column, sign * deviations[column] * np.array([FAR_OUT]))):
            continue
        if not (ridge := list(_follow(posterior, modes, column, sign * deviations[column] * STOPS))):
            continue
        shifts = [np.abs(posterior.parameters(stop.centre) - mode)[column] for stop in ridge]
        distances = np.array(shifts) / (deviations * np.exp(log_slopes))[column]
        is_telling = (distances > FAR_OUT) & (np.array([stop.mass for stop in ridge]) * distances**2 > LEAST_EFFECT)
        aside = np.linalg.norm(np.linalg.solve(modes.roots[0], ridge[0].centre - modes.centres[0]))
        is_telling[0] |= aside > ASIDE and ridge[0].mass > LOBE_MASS
        if len(telling := np.flatnonzero(is_telling)):
            stops += ridge[: telling[-1] + 1]
    if not stops:
        return modes
    masses, centres, roots = map(np.array, zip(*stops, strict=True))
    mass = modes.weights[0] * masses.sum()
    return modes.blended(Mixture(masses, centres, roots), mass / (1 + mass))


def _follow(posterior: Posterior, modes: Mixture, column: int, offsets: Array) -> Iterator[Stop]:
    """With one coordinate at each offset from the mode in turn, and the others at their best."""
    x, others = modes.centres[0], np.arange(posterior.dimension) != column
    log_mass = posterior.value(x) + modes.log_volumes[0]
    for offset in offsets:
        point = posterior.summit(np.where(others, x, modes.centres[0] + offset), ~others)
        across = inverse(point.information[others][:, others]) if point.value > -math.inf else None
        if across is None:
            return
        x, along = point.theta, np.ones(posterior.dimension)
        along[others] = -across @ point.information[others, column]
        covariance = np.outer(along, along) * (offset / 2) ** 2
        covariance[np.ix_(others, others)] += across
        if inverse(covariance) is None:
            return
        root = np.linalg.cholesky(covariance)
        # Neighbouring parts overlap, so each gets half of Laplace's mass.
        mass = np.exp(point.value + np.log(root.diagonal()).sum() - log_mass) / 2
        if not LEAST_MASS < mass < math.inf:
            return
        yield Stop(mass, x, root)
