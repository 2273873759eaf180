"""Refresh times: the moments by which every series has traded again (Barndorff-Nielsen et al., 2011)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.errors import DataError
from pyuima.highfreq.overlaps import ONE, advance
from pyuima.highfreq.ticks import Positions, Ticks, Times, names_of


class Refresh(NamedTuple):
    times: Times
    #: last[s, k] is the position of the last tick of series s at or before times[k].
    last: Positions


def refresh(times: Sequence[Times]) -> Refresh:
    """From the latest first tick, each refresh time is the latest of the series' next ticks, until a series ends."""
    return Refresh(*_sweep(np.concatenate(times), np.array([len(own) for own in times])))


@kernel
def _sweep(times: Times, sizes: Positions) -> tuple[Times, Positions]:
    stops = sizes.cumsum()
    starts = stops - sizes
    most = sizes.min()
    moments, last = np.empty(most, times.dtype), np.empty((len(starts), most), np.intp)
    upcoming = starts.astype(np.uintp)
    moment, end = times[starts].max(), times[stops - 1].min()
    for count in range(most):
        moments[count] = following = moment
        for series in range(len(starts)):
            stop = np.uintp(stops[series])
            upcoming[series] = tick = advance(times, upcoming[series], stop, moment)
            last[series, count] = np.intp(tick) - 1 - starts[series]
            following = max(following, times[min(tick, stop - ONE)])
        if moment >= end:
            break
        moment = following
    return moments[: count + 1], last[:, : count + 1]


def refresh_prices(series: Sequence[Ticks], least: int, purpose: str) -> Array:
    """The last price of each series (a row) at each refresh time, of which there must be `least`."""
    last = refresh([ticks.times for ticks in series]).last
    require_refresh_times(series, last.shape[1], least, purpose)
    return np.array([ticks.prices[positions] for ticks, positions in zip(series, last, strict=True)])


def require_refresh_times(series: Sequence[Ticks], count: int, least: int, purpose: str) -> None:
    if count < least:
        raise DataError(f"Too few ticks: {purpose} needs {least} refresh times, and {names_of(series)} have {count}.")


class Blocks(NamedTuple):
    """A pair's intervals, grouped so that two overlap if and only if they share a block (Bibinger, 2011)."""

    #: Block m covers (times[m], times[m + 1]], and in it series s runs from tick last[s, m] to tick following[s, m].
    times: Times
    last: Positions
    following: Positions


def blocks(first: Times, second: Times) -> Blocks:
    """The blocks that end by the last tick but one of both series."""
    times, last = refresh([first, second])
    count = max(1, int(times.searchsorted(min(first[-2], second[-2]), side="right")))
    following = last[:, 1:count].copy()
    for positions, own in zip(following, (first, second), strict=True):
        positions += own[positions] < times[1:count]
    return Blocks(times[:count], last[:, :count], following)
