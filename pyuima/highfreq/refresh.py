"""Refresh times: the moments by which every series has traded again (Barndorff-Nielsen et al., 2011)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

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
    joined = np.concatenate([first, second])
    order = joined.argsort(kind="stable")
    joined, is_second = joined.take(order), order >= len(first)
    # In the merged ticks, both series have traded again where the series changes, unless a block has just begun.
    is_tie, changes = np.append(False, joined[1:] == joined[:-1]), np.append(False, is_second[1:] != is_second[:-1])
    places = np.flatnonzero(is_tie | _every_other(changes & ~(is_tie | np.roll(is_tie, 1) | np.roll(is_tie, -1))))
    times = joined.take(places)
    count = max(1, int(times.searchsorted(min(first[-2], second[-2]), side="right")))
    times, places = times[:count], places[:count]
    # The ticks up to a place are those of its own series and of the other, and the first series is numbered first.
    own, last = order.take(places), np.empty((2, count), np.intp)
    np.minimum(own, places - own + (len(first) - 1), out=last[0])
    np.subtract(places - 1, last[0], out=last[1])
    is_closer, is_shared = is_second.take(places[1:]), is_tie.take(places[1:])
    return times, last, last[:, 1:] + np.array([is_closer & ~is_shared, ~is_closer])


def _every_other(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The first, third, fifth, ... of each run of true flags.

    With the flags as the bits of one number, adding a run's first bit carries through the run and clears it.
    """
    packed = np.packbits(flags, bitorder="little")
    bits, even = int.from_bytes(packed.tobytes(), "little"), int.from_bytes(b"\x55" * len(packed), "little")
    even_runs = bits & ~(bits + (bits & ~(bits << 1) & even))
    chosen = (bits & (even_runs ^ ~even)).to_bytes(len(packed), "little")
    return np.unpackbits(np.frombuffer(chosen, np.uint8), count=len(flags), bitorder="little").view(bool)
