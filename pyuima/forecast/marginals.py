"""The law of each series at each time of a forecast, and its scores against what came to pass."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError, PathWarning, warn
from pyuima.estimation.fit import Fit
from pyuima.families.dynamics import Dynamics
from pyuima.model.model import Model
from pyuima.simulation.exact import geometric, square_root
from pyuima.simulation.linear import gaussian_transition, is_gaussian
from pyuima.transitions.moments.conditional import conditional_moments

#: The quantiles over which the CRPS of a closed form is integrated.
CRPS_POINTS = 400


class Marginals(NamedTuple):
    """Arrays are (time, series), after a first axis where there are several probabilities."""

    mean: Array
    sd: Array
    quantile: Callable[[Array], Array]
    #: The sorted draws, if the law is known only by them.
    draws: Array | None = None

    def crps(self, observed: Array) -> Array:
        """The continuous ranked probability score: twice the mean pinball loss over all quantiles."""
        count = CRPS_POINTS if self.draws is None else len(self.draws)
        probabilities = (np.arange(count) + 0.5) / count
        misses = observed - (self.quantile(probabilities) if self.draws is None else self.draws)
        return 2 * (np.tensordot(probabilities, misses, 1) - misses.clip(max=0).sum(axis=0)) / count


def from_paths(paths: Array) -> Marginals:
    """The laws that paths (path, time, series) show. Those that explode are left out, with a warning."""
    # The simulator keeps the values of one time together, which is also the fast way to sort them.
    values = np.moveaxis(paths, 0, -1)
    is_finite = np.maximum(values.max(axis=(0, 1)), -values.min(axis=(0, 1))) < 1e150
    if is_finite.mean() < 0.5:
        raise ModelError("Most paths of the forecast explode or become undefined. Try a shorter horizon.")
    if not is_finite.all():
        warn(f"The forecast leaves out {(~is_finite).sum()} of {len(paths)} paths, which exploded.", PathWarning)
        values = values[..., is_finite]
    draws = np.moveaxis(np.sort(values), -1, 0)

    def quantile(probabilities: Array) -> Array:
        """Of n draws, the k-th has a further one below it with probability k / (n + 1), however few they are."""
        shares, ranks = np.modf((probabilities * (len(draws) + 1) - 1).clip(0, len(draws) - 1))
        below, above = draws[ranks.astype(int)], draws[np.minimum(ranks.astype(int) + 1, len(draws) - 1)]
        return below + shares[:, None, None] * (above - below)

    return Marginals(draws.mean(axis=0), draws.std(axis=0), quantile, draws)


def closed_form(dynamics: Dynamics, starts: Array, origins: Array | float, leads: Array) -> Marginals | None:
    """The exact laws at the estimate, `leads` after `starts` (one state, or a row for each), if they are known."""
    fit = dynamics.fit
    family = None if dynamics.is_chain else _family(fit.model)
    return family and family(fit, np.atleast_2d(starts), origins, leads)


def _family(model: Model) -> Callable[..., Marginals | None] | None:
    if is_gaussian(model):
        return _normal
    if model.equation_number > 1 or model.measure is not None:
        return None
    return _lognormal if geometric(model) else _chi_squared if square_root(model) else None


def _normal(fit: Fit, starts: Array, origins: Array | float, leads: Array) -> Marginals:
    from scipy.special import ndtri

    factor, shift, covariance = gaussian_transition(fit.model, fit.theta, origins, leads)
    mean, sd = (factor @ starts[..., None])[..., 0] + shift, np.sqrt(covariance.diagonal(axis1=1, axis2=2))
    return Marginals(mean, sd, lambda p: mean + sd * ndtri(p)[:, None, None])


def _lognormal(fit: Fit, starts: Array, origins: Array | float, leads: Array) -> Marginals | None:
    from scipy.special import ndtri

    if (starts <= 0).any():
        return None
    mean, covariance = conditional_moments(fit.model, fit.theta, starts, origins, leads)
    spread = np.sqrt(np.log1p(covariance[..., 0] / mean**2))
    return Marginals(
        mean, np.sqrt(covariance[..., 0]), lambda p: mean * np.exp(spread * (ndtri(p)[:, None, None] - spread / 2))
    )


def _chi_squared(fit: Fit, starts: Array, origins: Array | float, leads: Array) -> Marginals | None:
    """A multiple of a non-central chi-squared. From zero it is central, and its moments give the scale and degrees."""
    from scipy.special import chndtrix

    mean, covariance = conditional_moments(fit.model, fit.theta, starts, origins, leads)
    inflow, from_zero = conditional_moments(fit.model, fit.theta, 0 * starts, origins, leads)
    if (starts < 0).any() or (inflow <= 0).any():
        return None
    scale = from_zero[..., 0] / (2 * inflow)
    shape = inflow / scale, ((mean - inflow) / scale).clip(min=0)
    return Marginals(mean, np.sqrt(covariance[..., 0]), lambda p: scale * chndtrix(p[:, None, None], *shape))
