"""The exact minimum of a quadratic plus an L1 penalty, in a box."""

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.space.parameter_space import Box


def shrunk(centre: Array, covariance: Array, penalties: Array, box: Box) -> Array:
    """The t in `box` that minimises (t - centre)' covariance^-1 (t - centre) + penalties . |t|.

    Within an orthant the penalty is linear, which leaves bounded least squares. A zero that would gain by crossing
    into the next orthant does so. The objective falls each time, so no orthant comes twice.
    """
    from scipy.optimize import lsq_linear

    # In standard errors, the tolerances are free of units.
    unit = np.sqrt(covariance.diagonal())
    correlation, centre, penalties = covariance / np.outer(unit, unit), centre / unit, penalties * unit
    root = np.linalg.inv(np.linalg.cholesky(correlation))
    may_cross = (box.lower < 0) & (box.upper > 0)
    signs = np.where(may_cross, np.copysign(1, centre), np.where(box.upper > 0, 1.0, -1.0))
    visited = set()
    while (orthant := signs.tobytes()) not in visited:
        visited.add(orthant)
        lower = np.where(signs > 0, np.maximum(box.lower, 0), box.lower)
        upper = np.where(signs < 0, np.minimum(box.upper, 0), box.upper)
        # Solving for the shift from the centre keeps estimates that are many errors from zero precise.
        limits = (lower / unit - centre, upper / unit - centre)
        target = -root @ correlation @ (penalties * signs / 2)
        found = lsq_linear(root, target, limits, method="bvls", tol=1e-14, max_iter=100 * len(centre))
        best = np.select([found.active_mask < 0, found.active_mask > 0], [lower, upper], (centre + found.x) * unit)
        slopes = 2 * root.T @ root @ found.x
        signs = np.where(may_cross & (best == 0) & (signs * slopes > penalties), -signs, signs)
    return best
