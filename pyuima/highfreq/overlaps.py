"""The overlap sweep: which windows of one series meet each window of another.

Window i of a series with times t is (t[i], t[i + width]]; windows of width 1 are the intervals between ticks. Two
windows overlap if they share more than an end point.
"""

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.highfreq.ticks import Positions, Times

# Positions in these loops are unsigned, which spares numba its test for negative indices.
ONE, TWO, THREE, FOUR = map(np.uintp, range(1, 5))


@kernel
def advance(times: Times, position: np.uintp, stop: np.uintp, limit: float) -> np.uintp:
    """The first position from `position` on whose time is after `limit`, or `stop`."""
    while position + FOUR <= stop:
        if times[position + THREE] > limit:
            # Ticks interleave at random, so a branch on each would be mispredicted half of the time.
            passed = (times[position] <= limit) + (times[position + ONE] <= limit) + (times[position + TWO] <= limit)
            return position + np.uintp(passed)
        position += FOUR
    while position < stop and times[position] <= limit:
        position += ONE
    return position


@kernel
def counts_up_to(times: Times, limits: Times) -> Positions:
    """How many of `times` are at or before each of `limits`. Both ascend, so one pass finds them all."""
    counts, stop = np.empty(len(limits), np.intp), np.uintp(len(times))
    quarter = np.uintp(len(limits) // 4)
    a = b = c = d = np.uintp(0)
    # Each step waits for the one before, so the processor is given four quarters to work on at once.
    for i in range(np.uintp(len(limits)) - THREE * quarter):
        counts[i] = a = advance(times, a, stop, limits[i])
        counts[i + quarter] = b = advance(times, b, stop, limits[i + quarter])
        counts[i + TWO * quarter] = c = advance(times, c, stop, limits[i + TWO * quarter])
        counts[i + THREE * quarter] = d = advance(times, d, stop, limits[i + THREE * quarter])
    return counts


@kernel
def overlapped(others: Times, up_to_start: int, up_to_end: int, end: float, width: int) -> tuple[np.uintp, np.uintp]:
    """The range of the windows of `others` that a window overlaps, from the counts of `others` up to its two ends."""
    # Windows that start just where this one ends do not overlap it. Rounded times can repeat.
    before = up_to_end - (others[np.uintp(max(up_to_end - 1, 0))] == end)
    while before > 0 and others[np.uintp(before - 1)] == end:
        before -= 1
    return np.uintp(max(up_to_start - width, 0)), np.uintp(min(before, len(others) - width))


@kernel
def overlap_sum(times: Times, x: Array, others: Times, y: Array, width: int) -> float:
    """The sum of (x[i + 1] - x[i]) (y[j + 1] - y[j]) over windows i of `times` and j of `others` that overlap."""
    counts, total = counts_up_to(others, times), 0.0
    ends, later = times[width:], counts[width:]
    for i in range(len(ends)):
        first, stop = overlapped(others, counts[i], later[i], ends[i], width)
        total += (x[i + 1] - x[i]) * (y[stop] - y[first])
    return total
