"""The law of each series at each time of a forecast, and its scores against what came to pass."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError, PathWarning, warn

#: The quantiles over which the CRPS of a closed form is integrated.
CRPS_POINTS = 400


class Marginals(NamedTuple):
    """Arrays are (time, series), after a first axis where there are several probabilities."""

    mean: Array
    sd: Array
    quantile: Callable[[Array], Array]
    #: The sorted draws, if the law is known only by them.
    draws: Array | None = None

    def crps(self, observed: Array) -> Array:
        """The continuous ranked probability score: twice the mean pinball loss over all quantiles."""
        count = CRPS_POINTS if self.draws is None else len(self.draws)
        probabilities = (np.arange(count) + 0.5) / count
        misses = observed - (self.quantile(probabilities) if self.draws is None else self.draws)
        return 2 * (np.tensordot(probabilities, misses, 1) - misses.clip(max=0).sum(axis=0)) / count


def from_paths(paths: Array) -> Marginals:
    """The laws that paths (path, time, series) show. Those that explode are left out, with a warning."""
    # The simulator keeps the values of one time together, which is also the fast way to sort them.
    values = np.moveaxis(paths, 0, -1)
    is_finite = np.maximum(values.max(axis=(0, 1)), -values.min(axis=(0, 1))) < 1e150
    if is_finite.mean() < 0.5:
        raise ModelError("Most paths of the forecast explode or become undefined. Try a shorter horizon.")
    if not is_finite.all():
        warn(f"The forecast leaves out {(~is_finite).sum()} of {len(paths)} paths, which exploded.", PathWarning)
        values = values[..., is_finite]
    draws = np.moveaxis(np.sort(values), -1, 0)

    def quantile(probabilities: Array) -> Array:
        """Of n draws, the k-th has a further one below it with probability k / (n + 1), however few they are."""
        shares, ranks = np.modf((probabilities * (len(draws) + 1) - 1).clip(0, len(draws) - 1))
        below, above = draws[ranks.astype(int)], draws[np.minimum(ranks.astype(int) + 1, len(draws) - 1)]
        return below + shares[:, None, None] * (above - below)

    return Marginals(draws.mean(axis=0), draws.std(axis=0), quantile, draws)
