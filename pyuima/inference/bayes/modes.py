"""A posterior's modes, with Laplace's approximation at each."""

import math
from collections.abc import Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ParameterError, quoted
from pyuima.inference.bayes.mixture import Mixture
from pyuima.inference.bayes.posterior import Posterior
from pyuima.inference.bayes.priors import peak
from pyuima.inference.covariance import covariance_from
from pyuima.inference.newton import Box, climb

#: A mode with less than this share of the largest one's mass is left out.
LEAST_MASS = 1e-12


def laplace(posterior: Posterior) -> Mixture:
    """A part for each mode, weighted by its mass, with the heaviest first."""
    block = tuple(range(posterior.dimension))
    space = Box(np.full(len(block), -math.inf), np.full(len(block), math.inf))
    found: list[tuple[float, Array, Array]] = []
    unknown = posterior.names
    for start in _starts(posterior):
        top = climb(posterior, start, block, space)
        if top.value == -math.inf or any(_is_near(top.theta, centre, root) for _, centre, root in found):
            continue
        point = posterior.expand(top.theta, block)
        covariance = covariance_from(point.curvature(), point.information)[0]
        if np.isfinite(covariance).all():
            root = np.linalg.cholesky(covariance)
            found.append((top.value + np.log(root.diagonal()).sum(), top.theta, root))
        else:
            unknown = np.compress(np.isnan(covariance.diagonal()), posterior.names).tolist()
    if not found:
        raise ParameterError(
            f"Neither the data nor the priors determine {quoted(unknown)}. Fix one, or give narrower bounds or priors."
        )
    log_masses, centres, roots = map(np.array, zip(*sorted(found, key=lambda mode: -mode[0]), strict=True))
    masses = np.exp(log_masses - log_masses[0])
    return Mixture(*(column[masses > LEAST_MASS] for column in (masses, centres, roots)))


def _starts(posterior: Posterior) -> Iterator[Array]:
    """The estimate and the priors' peaks, singly and together: a prior at odds with the data makes its own mode."""
    coordinates, origin = posterior.coordinates, np.zeros(posterior.dimension)
    peaks = coordinates.anchor.copy()
    for column, law in posterior.priors.items():
        peaks[column] = peak(law, coordinates.lower[column], coordinates.upper[column])
    shifts = np.nan_to_num(coordinates.from_box(peaks), posinf=0, neginf=0)
    yield origin
    yield from np.diag(shifts)[shifts != 0]
    if np.count_nonzero(shifts) > 1:
        yield shifts


def _is_near(x: Array, centre: Array, root: Array) -> bool:
    return bool(np.linalg.norm(np.linalg.solve(root, x - centre)) < 0.01)
