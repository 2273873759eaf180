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
    return Refresh(*_sweep(np.concatenate(times), _spans(times)))


def _spans(arrays: Sequence[Times]) -> Positions:
    """A row for each of the arrays: where it starts and stops once they are joined."""
    bounds = np.array([0, *map(len, arrays)]).cumsum()
    return np.column_stack([bounds[:-1], bounds[1:]])


@kernel
def _sweep(times: Times, spans: Positions) -> tuple[Times, Positions]:
    starts, stops = spans[:, 0].copy(), spans[:, 1].copy()
    most = (stops - starts).min()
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


class NextTicks:
    """Thins any group of the series to each one's first tick, and its first tick after each of their refresh times."""

    def __init__(self, series: Sequence[Ticks]) -> None:
        # Joined once, so that each of many pairs costs one compiled call.
        self._series, self._spans = series, _spans([ticks.times for ticks in series])
        self._times = np.concatenate([ticks.times for ticks in series])
        self._prices = np.concatenate([ticks.prices for ticks in series])

    def of(self, group: Sequence[int]) -> tuple[list[Ticks], int]:
        """The thinned series at these positions, and the number of their refresh intervals."""
        times, prices, sizes = _next_ticks(self._times, self._prices, self._spans.take(group, axis=0))
        thinned = [
            Ticks(self._series[k].name, times[row, :size], prices[row, :size], self._series[k].scale)
            for row, (k, size) in enumerate(zip(group, sizes.tolist(), strict=True))
        ]
        return thinned, times.shape[1] - 2


@kernel
def _next_ticks(times: Times, prices: Array, spans: Positions) -> tuple[Times, Array, Positions]:
    last = _sweep(times, spans)[1]
    shape = len(spans), last.shape[1] + 1
    kept_times, kept_prices, sizes = np.empty(shape, times.dtype), np.empty(shape), np.empty(len(spans), np.intp)
    for row, (start, stop) in enumerate(spans):
        # Only after the last refresh time or two can a series have no further tick.
        sizes[row] = size = 1 + np.searchsorted(last[row], stop - start - 1)
        kept_times[row, 0], kept_prices[row, 0] = times[start], prices[start]
        for k in range(size - 1):
            tick = np.uintp(start + last[row, k] + 1)
            kept_times[row, k + 1], kept_prices[row, k + 1] = times[tick], prices[tick]
    return kept_times, kept_prices, sizes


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
