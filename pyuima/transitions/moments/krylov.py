"""The solution of u' = A u for a large, stiff A, in the Krylov space of its resolvent (I - shift A)^-1.

One factorisation serves all durations of a like size, and the size of the space does not grow with the stiffness.
"""

import numpy as np

from pyuima.arrays import Array
from pyuima.transitions.moments.flow import Flow

#: The space grows by this many vectors at a time, until the solution changes by less than the tolerance.
STRIDE, MOST_VECTORS, TOLERANCE = 10, 100, 1e-10
#: Durations within this factor of the longest are served equally well.
SPAN = 8


class Evolution:
    """exp(t A) of the rows of `starts`, up to t = `longest`, as coefficients of `basis` (vector, row, node)."""

    def __init__(self, matrix: Array, starts: Array, longest: float) -> None:
        """It overwrites the matrix. Where that is singular or undefined, the coefficients are NaN."""
        from scipy.linalg.lapack import dgetrf, dgetrs

        shift, sizes = longest / (3 * SPAN), np.linalg.norm(starts, axis=1, keepdims=True) + np.finfo(float).tiny
        matrix *= -shift
        matrix.flat[:: len(matrix) + 1] += 1
        # Rows near an end of the state space are larger than the others by many decades.
        row_sizes = np.abs(matrix).max(axis=1)
        matrix /= row_sizes[:, None]
        factors, pivots, _ = dgetrf(matrix.T, overwrite_a=True)
        most = min(MOST_VECTORS, len(matrix))
        vectors, hessenberg = np.zeros((most + 1, starts.size)), np.zeros((most + 1, most))
        vectors[0] = (starts / sizes).ravel()
        vectors[0] /= (norm := np.linalg.norm(vectors[0]) or 1.0)
        last, least = np.zeros((2, most)), np.inf
        self._keep(np.full((1, 1), np.nan if starts.any() else 0.0), longest)
        for count in range(1, most + 1 if starts.any() else 0):
            given = vectors[count - 1].reshape(starts.shape) / row_sizes
            new = dgetrs(factors, pivots, given.T, trans=1)[0].T.ravel()
            for _ in range(2):
                overlaps = vectors[:count] @ new
                new -= overlaps @ vectors[:count]
                hessenberg[:count, count - 1] += overlaps
            hessenberg[count, count - 1] = rest = np.sqrt(new @ new)
            if not np.isfinite(rest):
                break
            vectors[count], is_whole = new / rest, rest < 1e-13 or count == most
            if count % STRIDE and not is_whole:
                continue
            earlier = self._rates, self._flow
            self._keep((np.eye(count) - np.linalg.pinv(hessenberg[:count, :count], rcond=0)) / shift, longest)
            now = np.pad(self.integrals(np.array([1, 1 / SPAN]) * longest) / longest, ((0, 0), (0, most - count)))
            change, last = 0.0 if rest < 1e-13 else np.abs(now - last).max(), now
            # A stray eigenvalue of the small matrix can blow up, and the next space is then sound again.
            if change < least:
                least = change
            else:
                self._rates, self._flow = earlier
            if is_whole or least < TOLERANCE:
                break
        self.basis = vectors[: len(self._rates)].reshape(-1, *starts.shape) * (norm * sizes)

    def _keep(self, rates: Array, longest: float) -> None:
        self._rates, self._flow = rates, Flow(rates.T[None], np.eye(1, len(rates))[None], longest)

    def integrals(self, durations: Array) -> Array:
        """The coefficients of the integral of the solution from 0 to each duration, as (duration, vector)."""
        return self._flow(durations)[0, :, 0]

    def solutions(self, durations: Array) -> Array:
        """The coefficients of the solution itself."""
        return np.eye(1, len(self._rates)) + self.integrals(durations) @ self._rates.T
