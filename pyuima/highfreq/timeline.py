"""The ticks of several series on one axis of time, and the sums of products of returns that overlap."""

from collections.abc import Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.highfreq.pairs import spread
from pyuima.highfreq.ticks import Positions, Times


def merged(times: Sequence[Times]) -> tuple[list[Positions], int]:
    """The rank of each series' ticks among the distinct times of all, and the number of those times."""
    joined = np.concatenate(times)
    # The stable sort merges runs that already ascend, which beats a fresh sort if they are few.
    order = joined.argsort(kind="stable" if len(times) < 8 else None)
    joined = joined.take(order)
    ascending, ranks = np.append(False, joined[1:] != joined[:-1]).cumsum(), np.empty_like(order)
    ranks[order] = ascending
    return np.split(ranks, np.cumsum([len(own) for own in times[:-1]])), int(ascending[-1]) + 1


def overlap_sums(times: Sequence[Times], paths: Sequence[Array], width: int = 1) -> Array:
    """For each of `pairs`, the sum of the products of their moves over windows that overlap.

    Window i of a series is (times[i], times[i + width]], and its move is path[i + 1] - path[i]. Two windows overlap
    unless one has ended when the other starts. So the sum is the product of the total moves, less each move times what
    the other series had completed by its start.
    """
    ranks, count = merged(times)
    moves = [np.diff(path) for path in paths]

    def products_with_completed(i: int) -> list[float]:
        completed = np.repeat(paths[i] - paths[i][0], np.diff(ranks[i][width:], prepend=0, append=count))
        return [
            0.0 if i == j else np.einsum("i,i", completed.take(starts[:-width]), moves[j])
            for j, starts in enumerate(ranks)
        ]

    apart = np.array(spread(products_with_completed, range(len(times)), sum(map(len, times)) / 10, "series"))
    totals = [path[-1] - path[0] for path in paths]
    return (np.outer(totals, totals) - (apart + apart.T))[np.triu_indices(len(times), 1)]
