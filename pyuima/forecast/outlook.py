"""The whole law behind a forecast's table: its paths and its densities."""

import functools
from dataclasses import dataclass, field

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.estimation.fit import Fit
from pyuima.families.family import dynamics_of
from pyuima.rlang.random import child_seed, own_stream
from pyuima.transitions.marginals import Marginals

#: The normal scores at which a density is read from a quantile function.
SCORES = np.linspace(-6, 6, 1201)
#: The most points times paths that a kernel estimate works on at once.
BLOCK = 2**20


@dataclass(frozen=True, eq=False)
class DrawnOutlook:
    """Of a forecast that was made from paths (path, time, series)."""

    paths: Array

    def density(self, x: Array, row: int, column: int) -> Array:
        return _kernel_density(self.paths[:, row, column], x)


@dataclass(frozen=True, eq=False)
class ExactOutlook:
    """Of a forecast whose laws are known. Its paths are drawn only when they are read."""

    fit: Fit
    #: None for the state at the end of the data.
    start: Array | None
    leads: Array
    count: int
    seed: np.random.SeedSequence = field(default_factory=child_seed)

    @functools.cached_property
    def paths(self) -> Array:
        dynamics, thetas = dynamics_of(self.fit, "predict"), np.tile(self.fit.theta, (self.count, 1))
        with own_stream(self.seed):
            return dynamics.paths(thetas, dynamics.last_state(thetas) if self.start is None else self.start, self.leads)

    def density(self, x: Array, row: int, column: int) -> Array:
        laws = dynamics_of(self.fit, "predict").exact_laws(self.start, self.leads[[row]])
        return _kernel_density(self.paths[:, row, column], x) if laws is None else _exact_density(laws, column, x)


def _exact_density(laws: Marginals, column: int, x: Array) -> Array:
    """The normal score of a value is a smooth function of it, whose slope gives the density."""
    from scipy.interpolate import CubicSpline
    from scipy.special import ndtr

    quantiles, first = np.unique(laws.quantile(ndtr(SCORES))[:, 0, column], return_index=True)
    if len(first) < 4:
        raise ModelError("This series has no noise, so its forecast has no density.")
    score = CubicSpline(quantiles, SCORES[first], extrapolate=False)
    return np.nan_to_num(np.exp(-(score(x) ** 2) / 2) / np.sqrt(2 * np.pi) * score(x, 1))


def _kernel_density(draws: Array, x: Array) -> Array:
    """With a normal kernel of Silverman's width, which a few wild paths do not widen."""
    draws = draws[np.isfinite(draws)]
    spread = min(float(np.ptp(np.quantile(draws, [0.25, 0.75]))) / 1.34 or np.inf, draws.std())
    if not (width := 0.9 * spread * len(draws) ** -0.2):
        raise ModelError("This series has no noise, so its forecast has no density.")
    blocks = np.array_split(x.ravel(), x.size * len(draws) // BLOCK + 1)
    sums = [np.exp(-(((block[:, None] - draws) / width) ** 2) / 2).mean(axis=1) for block in blocks]
    return np.concatenate(sums).reshape(x.shape) / (width * np.sqrt(2 * np.pi))
