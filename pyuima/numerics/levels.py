"""Refinement of a discretisation that has several resolutions, each raised only while it matters."""

import math
from collections.abc import Callable

#: A rung of each resolution's ladder, from 0.
Levels = tuple[int, ...]


def raised(levels: Levels) -> list[Levels]:
    """The levels with each one in turn a rung higher."""
    return [(*levels[:i], level + 1, *levels[i + 1 :]) for i, level in enumerate(levels)]


def settle(
    change: Callable[[Levels, Levels], float], first: Levels, is_affordable: Callable[[Levels], bool], tolerance: float
) -> Levels:
    """The first levels whose error is within the tolerance, or else the best that can be afforded.

    The error is the sum of the changes that raising each level by itself makes.
    """
    best, levels = (math.inf, first), first
    while best[0] > tolerance and all(map(is_affordable, raised(levels))):
        changes = [change(levels, finer) for finer in raised(levels)]
        changes = [math.inf if math.isnan(each) else each for each in changes]
        best = min(best, (sum(changes), levels))
        levels = tuple(level + int(each >= max(changes) / 3) for level, each in zip(levels, changes, strict=True))
    return best[1]
