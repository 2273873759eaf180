"""Refresh times: the moments by which every series has traded again (Barndorff-Nielsen et al., 2011)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError
from pyuima.highfreq.ticks import Positions, Ticks, Times, names_of
from pyuima.highfreq.timeline import merged


def refresh(times: Sequence[Times]) -> Positions:
    """The position of the last tick of each series (a row) at or before each refresh time.

    From the latest first tick, each refresh time is the latest of the series' next ticks, until a series ends.
    """
    ranks, count = merged(times)
    following = np.zeros(count + 1, np.intp)
    for own in ranks:
        np.maximum.at(following, own[:-1], own[1:])
    np.maximum.accumulate(following, out=following)
    following[min(own[-1] for own in ranks) :] = count
    moments = _orbit(following, int(max(own[0] for own in ranks)))
    # A tick counts towards the first refresh time that is not before it, and all later ones.
    passed = np.bincount(moments + 1, minlength=count).cumsum()
    return (
        np.array([np.bincount(passed.take(own), minlength=len(moments))[: len(moments)].cumsum() for own in ranks]) - 1
    )


def _orbit(following: Positions, start: int) -> Positions:
    """start, following[start], ..., up to the last position, which is left out. Python takes every eighth step."""
    leaps, stop, visited = following, len(following) - 1, []
    for _ in range(3):
        leaps = leaps.take(leaps)
    leap = leaps.data
    while start < stop:
        visited.append(start)
        start = leap[start]
    columns = [np.array(visited)]
    for _ in range(7):
        columns.append(following.take(columns[-1]))
    orbit = np.column_stack(columns).ravel()
    return orbit[: orbit.searchsorted(stop)]


def next_ticks(series: Sequence[Ticks]) -> tuple[list[Ticks], int]:
    """Each series' first tick and its first after each refresh time; and the number of refresh intervals."""
    last, thinned = refresh([ticks.times for ticks in series]), []
    for ticks, own in zip(series, last, strict=True):
        kept = np.append(0, own[: own.searchsorted(len(ticks.times) - 1)] + 1)
        thinned.append(replace(ticks, times=ticks.times[kept], prices=ticks.prices[kept]))
    return thinned, last.shape[1] - 1


def refresh_prices(series: Sequence[Ticks], least: int, purpose: str) -> Array:
    """The last price of each series (a row) at each refresh time, of which there must be `least`."""
    last = refresh([ticks.times for ticks in series])
    require_refresh_times(series, last.shape[1], least, purpose)
    return np.array([ticks.prices[positions] for ticks, positions in zip(series, last, strict=True)])


def require_refresh_times(series: Sequence[Ticks], count: int, least: int, purpose: str) -> None:
    if count < least:
        raise DataError(f"Too few ticks: {purpose} needs {least} refresh times, and {names_of(series)} have {count}.")


def blocks(first: Times, second: Times) -> tuple[Times, Positions, Positions]:
    """A pair's intervals, grouped so that two overlap if and only if they share a block (Bibinger, 2011).

    Returns `times`, `last` and `following`. Block m covers (times[m], times[m + 1]], and in it series s runs from tick
    last[s, m] to tick following[s, m]. The blocks end by the last tick but one of both series.
    """
    last = refresh([first, second])
    latest = np.array([first.take(last[0]), second.take(last[1])])
    times = np.maximum(*latest)
    count = max(1, int(times.searchsorted(min(first[-2], second[-2]), side="right")))
    return times[:count], last[:, :count], last[:, 1:count] + (latest[:, 1:count] < times[1:count])
