"""The overlap sweep: which windows of one series meet each window of another.

Window i of a series with times t is (t[i], t[i + width]]; windows of width 1 are the intervals between ticks. Two
windows overlap if they share more than an end point.
"""

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.highfreq.ticks import Positions, Times


@kernel
def counts_up_to(times: Times, limits: Times) -> Positions:
    """How many of `times` are at or before each of `limits`. Both ascend, so one pass finds them all."""
    counts = np.empty(len(limits), np.intp)
    count = 0
    for position, limit in enumerate(limits):
        while count + 4 <= len(times) and times[count + 3] <= limit:
            count += 4
        if count + 4 <= len(times):
            # Ticks interleave at random, so a branch on each would be mispredicted half of the time.
            count += (times[count] <= limit) + (times[count + 1] <= limit) + (times[count + 2] <= limit)
        else:
            while count < len(times) and times[count] <= limit:
                count += 1
        counts[position] = count
    return counts


@kernel
def overlap_ranges(times: Times, others: Times, width: int) -> tuple[Positions, Positions]:
    """`first` and `stop` such that window i of `times` overlaps windows first[i]:stop[i] of `others`."""
    counts = counts_up_to(others, times)
    windows, other_windows = len(times) - width, len(others) - width
    stop = np.empty(windows, np.intp)
    for i in range(windows):
        # Windows that start just where this one ends do not overlap it. Rounded times can repeat.
        end, before = times[i + width], counts[i + width]
        before -= others[max(before - 1, 0)] == end
        while before > 0 and others[before - 1] == end:
            before -= 1
        stop[i] = min(before, other_windows)
        counts[i] = max(counts[i] - width, 0)
    return counts[:windows], stop


@kernel
def overlap_sum(times: Times, values: Array, others: Times, running: Array, width: int) -> float:
    """The sum of products over overlapping windows. Window j of `others` has the value running[j + 1] - running[j]."""
    first, stop = overlap_ranges(times, others, width)
    total = 0.0
    for i, value in enumerate(values):
        total += value * (running[stop[i]] - running[first[i]])
    return total
