"""The solution of w' = A w + f from w(0) = 0, for any number of durations at once.

With A the generator in a basis and f = L u, this w is the change in E u(X). It is the corner of a matrix exponential,
and all durations share one chain of squarings.
"""

from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.numerics.exponentials import TERMS, series, shortened, squarings
from pyuima.transitions.moments.steps import Steps


class Flow:
    """For each of m problems, `matrices` holds the transpose of A (m, N, N), and `forcings` k vectors f (m, k, N)."""

    def __init__(self, matrices: Array, forcings: Array, longest: float) -> None:
        self.size = matrices.shape[1]
        self.doublings, first = shortened(longest * np.concatenate([matrices, forcings], axis=1))
        self.tick = longest / 2.0**self.doublings
        terms = list(series(first, lambda term: term @ first[:, : self.size]))
        self.series = np.stack([term[:, self.size :] for term in terms], axis=1)
        self.chain = list(squarings(sum(terms[1:], terms[0]), self.doublings))

    def __call__(self, durations: Array) -> Array:
        """w as an array (m, duration, k, N): the series over a fraction of a tick, then each binary digit."""
        ticks, fractions = np.divmod(durations / self.tick, 1.0)
        m, _, k, size = self.series.shape
        powers = np.vander(fractions, TERMS + 1, increasing=True)[:, 1:]
        solutions = (powers @ self.series.reshape(m, TERMS, -1)).reshape(m, -1, k, size)
        digits = ticks // 2.0 ** np.arange(self.doublings + 1)[:, None] % 2 == 1
        for place in np.flatnonzero(digits.any(axis=1)):
            link, earlier = self.chain[place], solutions[:, digits[place]]
            growth = (earlier.reshape(m, -1, size) @ link[:, :size]).reshape(earlier.shape)
            solutions[:, digits[place]] = earlier + growth + link[:, None, size:]
        return solutions

    def over(self, steps: Steps, basis: Callable[[Array], Array]) -> Array:
        """w at each step's state and length, as (m, k, step). `basis` gives its functions as (function, state)."""
        parts = []
        for block in steps.blocks:
            lengths, which = block.distinct_lengths
            solutions, values = self(lengths), basis(block.states)
            if len(lengths) == 1:
                parts.append(solutions[:, 0] @ values)
            else:
                parts.append(np.einsum("mskb,sb->mks", solutions[:, which], values.T))
        return np.concatenate(parts, axis=2)
