"""Riccati's equations, by Taylor's method: as the rates are quadratic, each term follows from those before."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.numerics.panels import jumps, smooth_panels
from pyuima.numerics.quadrature import legendre_rule


def riccati(coefficients: Callable[[Array], Array], varies: bool, start: Array, times: Array, accuracy: float) -> Array:
    """The solution of y' = C (B, B_i B_j for i <= j, 1) at rising `times`, as (time, row, column). NaN if it explodes.

    Each column of y is a problem of its own, and B is its rows after the first. `coefficients` gives C, by rows, at
    some times. If it `varies`, it is taken as a polynomial over each step.
    """
    rule, end = legendre_rule(10 if varies else 1), times[-1]
    edges = np.array([0, *jumps(coefficients, end), end]) if varies else np.array([0, end])
    edges = np.append(smooth_panels(coefficients, edges, rule)[0].starts, end) if varies else edges
    shares, order = (rule.nodes + 1) / 2, 9 - int(math.log10(accuracy))
    to_powers = np.linalg.inv(np.vander(shares, increasing=True))
    solution, time, values = np.full((len(times), *start.shape), np.nan, complex), 0.0, start
    while time < end:
        width = (edge := edges[edges.searchsorted(time, "right")]) - time
        own = (coefficients(time + width * shares) @ to_powers.T).reshape(len(start), -1, len(shares))
        series = _series(width * own.swapaxes(1, 2), values, order)
        last = (np.abs(series[-3:]) / (1 + np.abs(values))).max(axis=(1, 2))
        if not (share := ((accuracy / last) ** (1 / np.arange(order - 2, order + 1))).min()) > 1e-12:
            break
        later = edge if share >= 1 else max(time + share * width, np.nextafter(time, end))
        rows = slice(*times.searchsorted([time, later], "right"))
        powers = ((np.append(times[rows], later)[:, None] - time) / width) ** np.arange(order + 1)
        found = (powers @ series.reshape(order + 1, -1).view(float)).view(complex).reshape(-1, *start.shape)
        solution[rows], time, values = found[:-1], later, found[-1]
    return solution


def _series(coefficients: Array, start: Array, order: int) -> Array:
    """The terms (power, row, column), where C has the terms `coefficients` (row, power, factor)."""
    (count, powers, factors), size = coefficients.shape, start.shape[1]
    pairs = np.transpose(list(itertools.combinations_with_replacement(range(1, count), 2)))
    matrices = coefficients.reshape(count, -1) / np.arange(1, order + 1)[:, None, None]
    series, paired = np.empty((order + 1, count, size), complex), np.empty((order, *pairs.shape, size), complex)
    # The series of the factors is held backwards, so that its product with C's is one of matrices.
    backwards = np.zeros((order + powers, factors, size), complex)
    series[0], backwards[order - 1, -1] = start, 1
    for k, matrix in enumerate(matrices):
        recent, paired[k] = backwards[order - 1 - k :][:powers], series[k].take(pairs, axis=0)
        recent[0, : count - 1] = series[k, 1:]
        recent[0, count - 1 : -1] = np.einsum("kpc,kpc->pc", paired[: k + 1, 0], paired[k::-1, 1])
        series[k + 1] = (matrix @ recent.reshape(-1, size).view(float)).view(complex)
    return series
