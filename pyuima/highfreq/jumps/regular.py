"""Returns made fit for the null law of the jump tests: continuous, and with the same variance as their neighbours."""

import math
from dataclasses import replace

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError
from pyuima.highfreq.sessions import are_pauses
from pyuima.highfreq.ticks import Ticks
from pyuima.highfreq.windows import running_sums

#: Weekends and holidays make under a quarter of daily steps uneven.
MOST_UNEVEN_STEPS = 0.3
#: Fewer zero returns than this times sqrt(n) move a statistic by less than 0.2 of its standard error.
HARMLESS_ZEROS = 0.15
#: With a larger share of zero returns, the tick size hides the shape of their law.
MOST_ZEROS = 0.5


def regularised(ticks: Ticks) -> tuple[Ticks, tuple[str, ...]]:
    """The series with regular returns, and what had to be allowed for. A regular series comes back as it is."""
    returns, steps, reasons = ticks.returns, np.diff(ticks.times).astype(float), []
    if (paused := are_pauses(ticks.times, ticks.scale)).any():
        returns, steps = returns[~paused], steps[~paused]
        reasons.append("pauses in trading")
    if np.ptp(steps) > steps[0] / 4 and np.mean(np.abs(steps / np.median(steps) - 1) > 0.25) > MOST_UNEVEN_STEPS:
        reasons.append("uneven steps")
    if (share := np.mean(returns == 0)) > MOST_ZEROS:
        raise DataError(
            f"Too many returns of '{ticks.name}' are zero ({share:.0%}): stale prices look like jumps. Sample them "
            "more sparsely, with subsampling(setData(x), delta=...)."
        )
    if share * math.sqrt(len(returns)) > HARMLESS_ZEROS:
        returns, steps = _without_zeros(returns, steps)
        reasons.append(f"unchanged prices ({share:.0%} of the steps)")
    if not reasons:
        return ticks, ()
    prices = running_sums(returns / _growth_with_step(returns, steps))
    return replace(ticks, times=np.arange(len(prices)), prices=prices), tuple(reasons)


def _without_zeros(returns: Array, steps: Array) -> tuple[Array, Array]:
    """Undo the two causes of zero returns: rounding to the tick size, and steps without a new price.

    Each return is spread uniformly over its tick. Rounding makes a zero about as common as the neighbouring values,
    and the zeros in excess of that are stale prices, which are dropped.
    """
    # The generator is fixed, so that the same data always get the same p-value.
    random, sizes, moved = np.random.default_rng(0), np.abs(returns), returns != 0
    fresh = np.append(True, moved[:-1])
    tick, kept = np.median(sizes[moved & (sizes < 1.5 * sizes[moved].min())]), fresh.copy()
    one, two = (np.count_nonzero(np.rint(sizes[fresh] / tick) == k) / 2 for k in (1, 2))
    # The normal curve through the counts at one and two ticks, taken at zero.
    rounded = one * (one / max(two, 0.5)) ** (1 / 3)
    kept[random.permutation(np.flatnonzero(fresh & ~moved))[round(rounded) :]] = False
    spread = returns + tick * random.uniform(-0.5, 0.5, len(returns))
    # The move after a zero may make up for all the steps since the last one. It stays only if it is far the largest.
    spread[moved] /= np.sqrt(np.diff(np.flatnonzero(moved), prepend=-1))
    kept |= np.abs(spread) > 1.5 * np.abs(spread[kept]).max()
    return spread[kept], steps[kept]


def _growth_with_step(returns: Array, steps: Array) -> Array:
    """step^c, with c fitted to the returns' sizes: 1/2 if variance grows with the clock, 0 if with each trade."""
    moved, lengths = returns != 0, np.log(steps)
    lengths -= lengths[moved].mean()
    if np.ptp(lengths[moved]) < 0.25:
        return np.ones(len(steps))
    slope = lengths[moved] @ np.log(np.abs(returns[moved])) / (lengths[moved] @ lengths[moved])
    return np.exp(np.clip(slope, 0, 0.5) * lengths)
