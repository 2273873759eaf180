"""The posterior density and quantiles of one parameter, with the rest of its block integrated out."""

from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.display.progress import progress_bar
from pyuima.estimation.bayes.mixture import Mixture
from pyuima.estimation.bayes.posterior import Posterior
from pyuima.estimation.bayes.rules import product_rule

#: The density is integrated at these many standard deviations from each mode, and interpolated this much finer.
OFFSETS, REFINEMENT = 2 * np.sinh(np.linspace(-6, 6, 97)), 40
#: The most points for the other parameters at each offset.
MOST_NODES = 5000
#: Log-densities are cut off this far below their top, where they count for nothing but would upset a spline.
DEPTH = 60.0
#: How far beyond a bound the coordinates are followed, in widths of its corner. A pole of a prior reaches far.
FURTHEST = 1e6


class Marginal(NamedTuple):
    points: Array
    density: Array
    probabilities: Array

    def quantiles(self, levels: Array) -> Array:
        return np.interp(levels, self.probabilities, self.points)


@np.errstate(all="ignore")
def marginal(posterior: Posterior, modes: Mixture, column: int, order: int) -> Marginal:
    from scipy.integrate import cumulative_trapezoid
    from scipy.interpolate import Akima1DInterpolator

    deviations = np.linalg.norm(modes.roots[:, column], axis=1)
    # A part on a ridge may be far wider than the box, beyond whose rounded corners there is no mass.
    lower, upper, soft = (each[column] for each in posterior.coordinates)
    grid = modes.centres[:, column, None] + np.outer(deviations, OFFSETS)
    grid = np.unique(grid.clip(lower - FURTHEST * soft, upper + FURTHEST * soft))
    order = min(order, int(MOST_NODES ** (1 / max(posterior.dimension - 1, 1))))
    parts = [_log_slices(posterior, modes, part, column, grid, order) for part in range(len(modes))]
    heights = np.logaddexp.reduce(parts)
    fine = np.interp(np.arange(0, len(grid) - 1, 1 / REFINEMENT), np.arange(len(grid)), grid)
    density = np.exp(Akima1DInterpolator(grid, np.maximum(heights - heights.max(), -DEPTH))(fine))
    mass = cumulative_trapezoid(density, fine, initial=0)
    points, log_slopes = (values[:, column] for values in posterior.coordinates.to_box(fine[:, None]))
    return Marginal(points, density / mass[-1] / np.exp(log_slopes), mass / mass[-1])


def _log_slices(posterior: Posterior, modes: Mixture, part: int, column: int, grid: Array, order: int) -> Array:
    """One mode's share of the density, integrated over the other parameters around their conditional mean."""
    centre, covariance = modes.centres[part], modes.roots[part] @ modes.roots[part].T
    first = [column, *(other for other in range(len(centre)) if other != column)]
    ordered = np.linalg.cholesky(covariance[np.ix_(first, first)])
    root = ordered[np.argsort(first)]
    ((z, weights),) = product_rule(order, len(centre) - 1)
    across, log_weights = z @ root[:, 1:].T, np.log(weights) + np.log(ordered.diagonal()[1:]).sum()
    slices = []
    with progress_bar(len(grid), f"Marginal of {posterior.names[column]}") as bar:
        for value in grid:
            x = centre + (value - centre[column]) / ordered[0, 0] * root[:, 0] + across
            slices.append(np.logaddexp.reduce(posterior.values(x) + modes.log_share(x, part) + log_weights))
            bar.update()
    return np.array(slices)
