"""Inverses of a contrast's curvature: for steps, and for the covariance of estimates."""

import functools
from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.source import define, function_source
from pyuima.estimation.contrast import Contrast, Positions

#: A parameter whose variance the others inflate by more than this cannot be told from them in floating point.
MOST_INFLATION = 1e10
#: Beyond this many unknowns LAPACK is the quicker.
MOST_UNROLLED = 8


def solve_positive(matrix: Array, right: Array) -> Array | None:
    """The vector x with matrix @ x = right, or None if the matrix is not positive definite."""
    if len(right) <= MOST_UNROLLED:
        return _elimination(len(right))(matrix.ravel().tolist(), right.tolist())
    return None if (back := _inverse_root(matrix)) is None else back.dot(back.T.dot(right))


@np.errstate(all="ignore")
def inverse(matrix: Array) -> Array | None:
    """The inverse of a matrix that is clearly positive definite, or else None."""
    result = None if (back := _inverse_root(matrix)) is None else back.dot(back.T)
    return result if result is not None and result.diagonal().dot(matrix.diagonal()) < MOST_INFLATION else None


def _inverse_root(matrix: Array) -> Array | None:
    """An upper triangle is inverted without pivoting, so the parameters' units do not matter."""
    try:
        return np.linalg.inv(np.linalg.cholesky(matrix, upper=True))
    except np.linalg.LinAlgError:
        return None


@functools.cache
def _elimination(size: int) -> Callable[[list[float], list[float]], Array | None]:
    """Gauss's elimination, written out. It ends before a call of `numpy.linalg` has checked its arguments."""
    rows = range(size)
    unknowns = f"[{', '.join(f'x{i}' for i in rows)}]"
    lines = [f"[{', '.join(f'a{i}_{j}' for i in rows for j in rows)}], {unknowns} = matrix, right"]
    for k in rows:
        lines.append(f"if not a{k}_{k} > 0: return None")
        for i in rows[k + 1 :]:
            lines += [f"share = a{k}_{i} / a{k}_{k}", f"x{i} -= share * x{k}"]
            lines += [f"a{i}_{j} -= share * a{k}_{j}" for j in rows[i:]]
    lines += [f"x{k} = (x{k}{''.join(f' - a{k}_{j} * x{j}' for j in rows[k + 1 :])}) / a{k}_{k}" for k in rows[::-1]]
    return define(function_source("solve(matrix, right)", [*lines, f"return np.array({unknowns})"]))


def diagonal_sizes(matrix: Array) -> Array:
    """The divisors that free a matrix's rows and columns of units: roots of its diagonal, or 1 where it has none."""
    return np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1.0))


def made_positive(curvature: Array) -> Array:
    """With the signs of its eigenvalues dropped."""
    sizes = np.sqrt(np.where(curvature.diagonal(), abs(curvature.diagonal()), 1.0))
    units = np.outer(sizes, sizes)
    strengths, directions = np.linalg.eigh(curvature / units)
    return units * ((directions * abs(strengths)) @ directions.T)


def covariance_from(curvature: Array, information: Array) -> tuple[Array, bool]:
    """The inverse of the curvature, and True; or, where that is not positive, of the information, and False.

    Parameters that the information does not determine get NaN, and the others their proper variances.
    """
    if inverse(information) is not None and (result := inverse(curvature)) is not None:
        return result, True
    sizes = diagonal_sizes(information)
    units = np.outer(sizes, sizes)
    strengths, directions = np.linalg.eigh(np.nan_to_num(information / units))
    is_known = strengths > 1 / MOST_INFLATION
    basis = directions[:, is_known]
    within = inverse(basis.T @ (curvature / units) @ basis)
    result = basis @ (np.diag(1 / strengths[is_known]) if within is None else within) @ basis.T / units
    unknown = (directions[:, ~is_known] ** 2).sum(axis=1) > 1e-6
    result[unknown], result[:, unknown] = np.nan, np.nan
    return result, within is not None


def inverse_where_known(information: Array) -> Array:
    """The inverse, with NaN for the parameters that the information does not determine."""
    return covariance_from(information, information)[0]


def sandwich(bread: Array, meat: Array) -> Array:
    """bread^-1 meat bread^-1, with NaN for the parameters that `bread` does not determine."""
    sizes = diagonal_sizes(meat)
    half = bread / sizes
    information = half @ np.linalg.pinv(np.nan_to_num(meat / np.outer(sizes, sizes)), hermitian=True) @ half.T
    return inverse_where_known(information)


def sum_of_products(rows: Array) -> Array:
    """rows @ rows.T, for a few long rows. A matrix product this thin wakes BLAS's threads for nothing."""
    return np.einsum("ik,jk", rows, rows)


def robust_covariance(contrast: Contrast, theta: Array, free: Positions) -> Array:
    """The sandwich of a contrast's curvature and scores, which holds although it is no log-likelihood."""
    scores = contrast.scores(theta, free)
    return sandwich(contrast.expand(theta, free).curvature(), sum_of_products(scores))


def sandwich_around(covariance: Array, scores: Array) -> Array:
    """The same sandwich, where the curvature has been inverted already. What is NaN in `covariance` stays so."""
    return np.where(np.isnan(covariance), np.nan, sum_of_products(np.nan_to_num(covariance) @ scores))
