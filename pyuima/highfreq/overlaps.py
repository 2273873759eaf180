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
    counts, half, stop = np.empty(len(limits), np.intp), len(limits) // 2, np.uintp(len(times))
    early = late = np.uintp(0)
    # Each step waits for the one before, so the processor is given two halves to work on at once.
    for i in range(len(limits) - half):
        j = np.uintp(i + half)
        counts[i] = early = advance(times, early, stop, limits[i])
        counts[j] = late = advance(times, late, stop, limits[j])
    return counts


@kernel
def overlap_ranges(times: Times, others: Times, width: int) -> tuple[Positions, Positions]:
    """`first` and `stop` such that window i of `times` overlaps windows first[i]:stop[i] of `others`."""
    counts = counts_up_to(others, times)
    stop, ends = counts[width:].copy(), times[width:]
    for i in range(len(stop)):
        # Windows that start just where this one ends do not overlap it. Rounded times can repeat.
        before = stop[i] - (others[np.uintp(max(stop[i] - 1, 0))] == ends[i])
        while before > 0 and others[np.uintp(before - 1)] == ends[i]:
            before -= 1
        stop[i] = min(before, len(others) - width)
        counts[i] = max(counts[i] - width, 0)
    return counts[: len(stop)], stop


@kernel
def overlap_sum(times: Times, x: Array, others: Times, y: Array, width: int) -> float:
    """The sum of (x[i + 1] - x[i]) (y[j + 1] - y[j]) over windows i of `times` and j of `others` that overlap."""
    first, stop = overlap_ranges(times, others, width)
    total = 0.0
    for i in range(len(first)):
        total += (x[i + 1] - x[i]) * (y[np.uintp(stop[i])] - y[np.uintp(first[i])])
    return total
