"""Random grids: times separated by independent waits."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.inputs import Numbers

WaitingLaw = Callable[[int], Numbers]
#: `dict(rdist=...)`, with one law or one for each series.
RandomTimes = Mapping[str, WaitingLaw | Sequence[WaitingLaw]]

#: The most times in a random grid.
MAX_TIMES = 10**8
# R draws one wait at a time, and its later series depend on that. Longer grids are drawn in batches, to stay quick.
_SINGLY_UP_TO = 5000


def waiting_laws(random: object) -> tuple[WaitingLaw, ...]:
    """The functions in `random=dict(rdist=...)`."""
    given = random.get("rdist") if isinstance(random, Mapping) else None
    laws = tuple(given) if isinstance(given, list | tuple) else (given,)
    if not laws or not all(map(callable, laws)):
        raise InputError("random must be False or dict(rdist=[f, ...]), where f(k) draws k waiting times.")
    return laws


def renewal_times(law: WaitingLaw, start: float, end: float) -> Array:
    """`start`, and the running sums of waits from it that do not pass `end`."""
    batches, count = [np.array([start])], 0
    while (reached := batches[-1][-1]) < end:
        if count >= _SINGLY_UP_TO and count * (end - start) > MAX_TIMES * (reached - start):
            raise InputError(f"The waits from rdist are too short: the limit is {MAX_TIMES:.0e} times in a grid.")
        size = 1 if count < _SINGLY_UP_TO else count // 4
        waits = np.atleast_1d(np.asarray(law(size), dtype=float))
        if waits.shape != (size,) or not (waits >= 0).all():
            raise InputError(f"rdist({size}) must return {size} waiting times, none of them negative or NaN.")
        batches.append(reached + np.cumsum(waits))
        count += size
    times = np.unique(np.concatenate(batches))
    return times[times <= end]
