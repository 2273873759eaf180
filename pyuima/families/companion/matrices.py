"""Stacks of companion matrices. A polynomial is monic, and is given by its other coefficients from the constant up."""

import functools

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.numerics.exponentials import linear_moments


def companion(polynomials: Array) -> Array:
    """Ones above the diagonal, and minus the coefficients in the last row. Its eigenvalues are the roots."""
    order = polynomials.shape[-1]
    matrices = np.zeros((*polynomials.shape, order))
    matrices.reshape(-1, order * order)[:, 1 :: order + 1] = 1
    matrices[..., -1, :] = -polynomials
    return matrices


@np.errstate(all="ignore")
def is_stable(polynomials: Array) -> NDArray[np.bool_]:
    """Whether every root has a negative real part, by Routh's table."""
    stable = polynomials.min(axis=-1) > 0
    row: list[Array | float] = [1.0, *(polynomials[..., k] for k in reversed(range(polynomials.shape[-1]))), 0.0]
    while len(row) > 4:
        ratio = row[0] / row[1]
        row = [entry - ratio * row[k + 1] if k % 2 == 0 else entry for k, entry in enumerate(row[1:-1], 1)] + [0.0]
        stable &= row[1] > 0
    return np.asarray(stable)


def exponential(matrices: Array) -> Array:
    return linear_moments(matrices, np.zeros(matrices.shape[:-1]), np.zeros(matrices.shape))[0]


def from_roots(rates: np.ndarray) -> Array:
    """The product of z + rate over the last axis, with its leading 1. Complex rates come in conjugate pairs."""
    product = np.zeros((*rates.shape[:-1], rates.shape[-1] + 1), rates.dtype)
    product[..., 0] = 1
    for rate in np.moveaxis(rates, -1, 0):
        product = rate[..., None] * product + np.roll(product, 1, axis=-1)
    return product.real


def stationary_covariance(polynomials: Array) -> Array:
    """S with A S + S A' = -e e', and NaN where A is not stable.

    The state is a process and its derivatives, so S[i, j] is +-S[k, k] for i + j = 2k, and otherwise 0. The last row
    of the equation then fixes the diagonal, at a small part of the cost of Lyapunov's equation in general.
    """
    order, stable = polynomials.shape[-1], is_stable(polynomials)[..., None, None]
    pattern = _covariance_pattern(order)
    system = (polynomials @ pattern[:-1].reshape(order, -1)).reshape(*polynomials.shape, order) + pattern[-1]
    diagonal = np.linalg.solve(np.where(stable, system, np.eye(order)), np.eye(order)[-1] / 2)
    return np.where(stable, np.vecdot(pattern[:-1], diagonal[..., None, None, :]), np.nan)


@functools.cache
def _covariance_pattern(order: int) -> Array:
    """The weight of S[k, k] in S[i, j], as an array (i, j, k) with one more row for the next derivative."""
    i, j, k = np.ogrid[: order + 1, :order, :order]
    return (i + j == 2 * k) * (-1.0) ** (j - k)
