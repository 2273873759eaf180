"""The Hayashi-Yoshida estimator, plain and truncated."""

from collections.abc import Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.highfreq.pairs import mirrored
from pyuima.highfreq.thresholds import given_thresholds, local_threshold, truncated
from pyuima.highfreq.ticks import Ticks
from pyuima.highfreq.timeline import overlap_sums
from pyuima.highfreq.tuning import PerSeries
from pyuima.highfreq.windows import running_sums


def hayashi_yoshida(series: Sequence[Ticks]) -> Array:
    """The sum of the products of returns whose intervals overlap (Hayashi and Yoshida, 2005)."""
    if all(ticks.times is series[0].times for ticks in series):
        # The columns of one table share their times, so each return overlaps only those of its own row.
        returns = np.array([ticks.returns for ticks in series])
        return returns @ returns.T
    covariances = overlap_sums([ticks.times for ticks in series], [ticks.prices for ticks in series])
    return mirrored(covariances, [ticks.realized_variance for ticks in series])


def truncated_hayashi_yoshida(series: Sequence[Ticks], threshold: PerSeries | None) -> Array:
    """The same without the returns that look like jumps (Mancini and Gobbi, 2012)."""
    bounds = map(local_threshold, series) if threshold is None else given_thresholds(threshold, series)
    return hayashi_yoshida(
        [
            ticks.with_prices(running_sums(truncated(ticks.returns, bound, ticks.name)))
            for ticks, bound in zip(series, bounds, strict=True)
        ]
    )
