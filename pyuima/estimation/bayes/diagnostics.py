"""Effective sample sizes and R-hat of chains in an array (step, chain, parameter).

Both cut each chain in two, so that a trend shows as disagreement. emcee's own estimate centres each chain on its
own mean, and so misses a stuck one.
"""

import numpy as np

from pyuima.arrays import Array


@np.errstate(all="ignore")
def r_hat(chains: Array) -> Array:
    """The spread of all the chains over that within one."""
    within, pooled = _variances(_halves(chains))
    return np.sqrt(pooled / within)


def effective_sizes(chains: Array) -> Array:
    """The number of independent draws whose mean would be as precise; never more than there are draws."""
    halves = _halves(chains)
    length = len(halves)
    within, pooled = _variances(halves)
    spectra = np.abs(np.fft.rfft(halves - halves.mean(axis=0), 2 * length, axis=0)) ** 2
    covariances = np.fft.irfft(spectra.mean(axis=1), axis=0)[:length] / length
    correlations = 1 - (within - covariances) / np.where(pooled > 0, pooled, 1)
    correlations[0] = 1
    # Geyer's rule: true sums of neighbouring lags are positive and fall, so the rest is noise.
    pairs = np.minimum.accumulate(correlations[:-1:2] + correlations[1::2]).clip(0)
    return len(chains) * chains.shape[1] / np.maximum(2 * pairs.sum(axis=0) - 1, 1)


def _halves(chains: Array) -> Array:
    length = len(chains) // 2
    return np.concatenate([chains[:length], chains[-length:]], axis=1)


def _variances(chains: Array) -> tuple[Array, Array]:
    within = chains.var(axis=0, ddof=1).mean(axis=0)
    return within, within * (1 - 1 / len(chains)) + chains.mean(axis=0).var(axis=0, ddof=1)
