"""Steps of many different lengths, served by solutions at a few.

In one dimension the modes of a diffusion decay and do not oscillate, so within a factor of two in the length a low
polynomial gives its moments to about 1e-9.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from pyuima.arrays import Array

#: The lengths that stand for each octave.
NODES = 12


@dataclass(frozen=True, eq=False)
class Octave:
    """The steps at `rows`. A value at one's length is its column of `weights` times the values at `lengths`."""

    rows: np.ndarray | slice
    lengths: Array
    weights: Array


def octaves(lengths: Array) -> list[Octave]:
    """Steps by their lengths. An octave that has few different ones is served by those themselves."""
    levels, found = np.log2(lengths.max() / lengths).astype(int), []
    for level in np.flatnonzero(np.bincount(levels)):
        rows = np.flatnonzero(levels == level) if levels.any() else slice(None)
        distinct, which = np.unique(lengths[rows], return_inverse=True)
        if len(distinct) <= NODES:
            found.append(Octave(rows, distinct, np.eye(len(distinct))[:, which]))
            continue
        shortest, half, nodes = distinct[0], np.ptp(distinct) / 2, chebpts1(NODES)
        series = chebvander((lengths[rows] - shortest) / half - 1, NODES - 1)
        weights = np.linalg.solve(chebvander(nodes, NODES - 1).T, series.T).astype(float)
        found.append(Octave(rows, shortest + half * (nodes + 1), weights))
    return found
