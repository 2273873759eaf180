"""The solution of w' = A w + f from w(0) = 0, for any number of durations at once.

With A the generator in a basis and f = L u, this w is the change in E u(X). It is the corner of a matrix exponential,
but a library's `expm` would start afresh for each duration; here all share one chain of squarings.
"""

import math
from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.transitions.moments.steps import Steps

#: Eight terms of the exponential series reach rounding error for a matrix of this norm.
TERMS, SMALL_NORM = 8, 1 / 16
#: A matrix with a greater norm, over the longest duration, has no usable exponential.
GREATEST_NORM = 1e60


class Flow:
    """For each of m problems, `matrices` holds the transpose of A (m, N, N), and `forcings` k vectors f (m, k, N)."""

    def __init__(self, matrices: Array, forcings: Array, longest: float) -> None:
        norms = longest * np.abs(matrices).sum(axis=1).max(axis=1)
        usable = norms < GREATEST_NORM
        self.doublings = math.ceil(math.log2(norms[usable].max(initial=SMALL_NORM) / SMALL_NORM))
        self.tick = longest / 2.0**self.doublings
        scaled = np.where(usable[:, None, None], self.tick * matrices, np.nan)
        self.size = scaled.shape[1]
        # exp(tick A) - I is stacked on w(tick). Leaving out I keeps slow modes exact beside very fast ones.
        terms = [np.concatenate([scaled, self.tick * forcings], axis=1)]
        for power in range(2, TERMS + 1):
            terms.append(terms[-1] @ scaled / power)
        self.series = np.stack([term[:, self.size :] for term in terms], axis=1)
        self.chain = [sum(terms[1:], terms[0])]
        for _ in range(self.doublings):
            last = self.chain[-1]
            self.chain.append(last @ last[:, : self.size] + 2 * last)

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
