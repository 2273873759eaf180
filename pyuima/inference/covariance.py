"""The covariance of estimates, from a contrast's curvature."""

import numpy as np

from pyuima.arrays import Array
from pyuima.inference.newton import solve_positive

#: A parameter whose variance the others inflate by more than this cannot be told from them in floating point.
MOST_INFLATION = 1e10


def inverse(matrix: Array) -> Array | None:
    """The inverse of a matrix that is clearly positive definite, or else None."""
    result = solve_positive(matrix, np.eye(len(matrix))) if len(matrix) else matrix
    return result if result is not None and result.diagonal().dot(matrix.diagonal()) < MOST_INFLATION else None


def covariance_from(curvature: Array, information: Array) -> tuple[Array, bool]:
    """The inverse of the curvature, and True; or, where that is not positive, of the information, and False.

    Parameters that the information does not determine get NaN, and the others their proper variances.
    """
    if inverse(information) is not None and (result := inverse(curvature)) is not None:
        return result, True
    sizes = np.sqrt(np.where(information.diagonal() > 0, information.diagonal(), 1.0))
    units = np.outer(sizes, sizes)
    strengths, directions = np.linalg.eigh(np.nan_to_num(information / units))
    is_known = strengths > 1 / MOST_INFLATION
    basis = directions[:, is_known]
    within = inverse(basis.T @ (curvature / units) @ basis)
    result = basis @ (np.diag(1 / strengths[is_known]) if within is None else within) @ basis.T / units
    unknown = (directions[:, ~is_known] ** 2).sum(axis=1) > 1e-6
    result[unknown], result[:, unknown] = np.nan, np.nan
    return result, within is not None
