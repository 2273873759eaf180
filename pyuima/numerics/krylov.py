"""The solution of u' = A u for a large, stiff A, in the Krylov space of its resolvent (I - shift A)^-1.

One factorisation serves all durations of a like size, and the size of the space does not grow with the stiffness.
"""

import contextlib
import math
from collections.abc import Callable, Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.numerics.exponentials import Flow

#: The space grows by this many vectors at a time, until the solution changes by less than the tolerance.
STRIDE, MOST_VECTORS, TOLERANCE = 8, 96, 1e-10
#: A solution that still changes by more than this is of no use. A finer grid would not show its error.
USELESS_CHANGE = 1e-5
#: Durations within this factor of the longest are served equally well.
SPAN = 8
#: A smaller matrix is inverted, in less time than SciPy's factorisation takes to import or to apply.
LARGE_MATRIX = 200


class Evolution:
    """exp(t A) of the rows of `starts`, up to t = `longest`, as coefficients of `basis` (vector, row, node)."""

    def __init__(self, matrix: Array, starts: Array, longest: float) -> None:
        """It overwrites the matrix. Where that is singular or undefined, or no space serves, the results are NaN."""
        shift, sizes = longest / (3 * SPAN), np.linalg.norm(starts, axis=1, keepdims=True) + np.finfo(float).tiny
        norm = np.linalg.norm(starts / sizes)
        vectors = np.zeros((min(MOST_VECTORS, len(matrix)) + 1, starts.size))
        vectors[0] = (starts / sizes).ravel() / (norm or 1.0)
        #: A in the space, and the integral of the solution there.
        self._rates = np.full((1, 1), np.nan if norm else 0.0)
        self._flow = _flow(self._rates, longest)
        last, least, checked = np.zeros((2, len(vectors))), np.inf, np.array([longest, longest / SPAN])
        with contextlib.suppress(np.linalg.LinAlgError):
            for hessenberg, is_exact in _arnoldi(_resolvent(matrix, shift), vectors, len(starts)) if norm else ():
                rates = (np.eye(len(hessenberg)) - np.linalg.inv(hessenberg)) / shift
                flow, now = _flow(rates, longest), np.zeros_like(last)
                now[:, : len(rates)] = flow(checked)[0, :, 0] / longest
                change, last = 0.0 if is_exact else np.abs(now - last).max(), now
                # A stray eigenvalue of the small matrix can blow up, and the next space is then sound again.
                if change < min(least, USELESS_CHANGE):
                    least, self._rates, self._flow = change, rates, flow
                if least < TOLERANCE:
                    break
        self.basis = vectors[: len(self._rates)].reshape(-1, *starts.shape) * (norm * sizes)

    def integrals(self, durations: Array) -> Array:
        """The coefficients of the integral of the solution from 0 to each duration, as (duration, vector)."""
        return self._flow(durations)[0, :, 0]

    def solutions(self, durations: Array) -> Array:
        """The coefficients of the solution itself."""
        return np.eye(1, len(self._rates)) + self.integrals(durations) @ self._rates.T


def _flow(rates: Array, longest: float) -> Flow:
    return Flow(rates.T[None], np.eye(1, len(rates))[None], longest)


def _resolvent(matrix: Array, shift: float) -> Callable[[Array], Array]:
    """(I - shift A)^-1 of each row of an array."""
    matrix *= -shift
    matrix.flat[:: len(matrix) + 1] += 1
    # Rows near an end of the state space are larger than the others by many decades.
    sizes = np.abs(matrix).max(axis=1)
    matrix /= sizes[:, None]
    if len(matrix) < LARGE_MATRIX:
        inverse = np.linalg.inv(matrix.T) / sizes[:, None]
        return lambda rows: rows @ inverse
    from scipy.linalg.lapack import dgetrf, dgetrs

    factors, pivots, _ = dgetrf(matrix.T, overwrite_a=True)
    return lambda rows: dgetrs(factors, pivots, (rows / sizes).T, trans=1)[0].T


def _arnoldi(operator: Callable[[Array], Array], vectors: Array, rows: int) -> Iterator[tuple[Array, bool]]:
    """Fills `vectors` from the first. Now and then it gives the operator in their span, and whether that is exact."""
    most = len(vectors) - 1
    hessenberg = np.zeros((most + 1, most))
    for count in range(1, most + 1):
        known, new = vectors[:count], operator(vectors[count - 1].reshape(rows, -1)).ravel()
        # Once is not enough for orthogonality.
        for _ in range(2):
            overlaps = known @ new
            new -= overlaps @ known
            hessenberg[:count, count - 1] += overlaps
        hessenberg[count, count - 1] = rest = math.sqrt(new @ new)
        if not math.isfinite(rest):
            return
        if rest < 1e-13 or count == most or (count % STRIDE == 0 and count > 2 * STRIDE):
            yield hessenberg[:count, :count], rest < 1e-13
        vectors[count] = new / rest
