"""Nights, weekends and other pauses in dated ticks. Prices vary while the market is open, and jump over a pause."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.highfreq.ticks import Scale, Ticks, Times
from pyuima.highfreq.windows import running_sums

#: In a pause no series ticks for this many seconds, and for this many times the mean time between ticks.
PAUSE_SECONDS, PAUSE_GAPS = 1800, 30


class Sessions(NamedTuple):
    #: The sessions joined end to end: a pause lasts as long as an ordinary gap, and prices do not move over it.
    series: Sequence[Ticks]
    #: moves[s, p] is the return of series s over pause p.
    moves: Array


def are_pauses(times: Times, scale: Scale) -> NDArray[np.bool_]:
    """Which gaps between sorted ticks are long, or hold a night of the trading clock. Plain numbers have none."""
    gaps = np.diff(times)
    if not scale.seconds:
        return np.zeros(len(gaps), bool)
    paused = gaps > max(PAUSE_SECONDS / scale.seconds * scale.per_unit, PAUSE_GAPS * float(gaps[gaps > 0].mean()))
    nights = times.searchsorted(np.array(scale.openings, times.dtype)) - 1
    paused[nights[(nights >= 0) & (nights < len(gaps))]] = True
    return paused


def sessions(series: Sequence[Ticks]) -> Sessions:
    """Take the pauses out of series that have calendar times."""
    scale, unbroken = series[0].scale, Sessions(series, np.zeros((len(series), 0)))
    if not scale.seconds:
        return unbroken
    times = np.sort(np.concatenate([ticks.times for ticks in series]), kind="stable")
    gaps, paused = np.diff(times), are_pauses(times, scale)
    if not paused.any():
        return unbroken
    closes, ordinary = times[:-1][paused], gaps[(gaps > 0) & ~paused].mean().astype(gaps.dtype)
    skipped = np.append(0, (gaps[paused] - ordinary).cumsum())
    joined, moves = [], np.zeros((len(series), len(closes)))
    for ticks, own in zip(series, moves, strict=True):
        passed = closes.searchsorted(ticks.times)
        over = np.diff(passed) > 0
        own[passed[:-1][over]] = ticks.returns[over]
        joined.append(replace(ticks, times=ticks.times - skipped[passed], prices=running_sums(ticks.returns * ~over)))
    return Sessions(joined, moves)
