"""Make a simulated path look like market data: seen at random times, and with noise."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError, InputError, choose
from pyuima.highfreq.pairs import spectral
from pyuima.highfreq.ticks import Prices, as_data
from pyuima.highfreq.tuning import PerPair, PerSeries, as_numbers, one_each, positive
from pyuima.inputs import Numbers
from pyuima.laws.samplers import SAMPLERS, Sampler
from pyuima.observations.block import Block
from pyuima.observations.clock import read_only
from pyuima.observations.data import Data
from pyuima.rlang.arguments import r_function
from pyuima.rlang.random import rexp

MOST_ARRIVALS = 10**8
BATCH_DRAWS = 4_000_000


@r_function()
def poisson_random_sampling(x: Prices, rate: Numbers, n: float = 1) -> Data:
    """Keep, of each series, the observations that the arrivals of an independent Poisson process pick.

    An arrival picks the last observation at least one step before it; several arrivals may pick the same one.

    Args:
        x: A yuima object, or data in any form that `setData` takes.
        rate: The intensity for all series or for each, per unit of time.
        n: A factor common to the intensities.

    Returns:
        The data that were picked, with times of their own for each series.

    Example:
        >>> path = simulate(setModel(0, 1), seed=1, n=1000)
        >>> 200 < len(get_zoo_data(poisson_random_sampling(path, rate=0.3, n=1000))[0]) < 320
        True
    """
    data = as_data(x)
    columns = _columns(data)
    rates = [positive(own, "rate") for own in one_each(rate, len(columns), "rate")]
    return Data(tuple(map(_thinned, columns, rates, [positive(n, "n")] * len(rates))), data.unit)


def _columns(data: Data) -> list[Block]:
    columns = [column for block in data.blocks for column in block.columns()]
    for column in columns:
        if len(column.clock) < 2:
            raise DataError(f"Too few ticks: '{column.names[0]}' has only one.")
    return columns


def _thinned(column: Block, rate: float, n: float) -> Block:
    elapsed = column.clock.times - column.clock.start
    if (expected := elapsed[-1] * n * rate) > MOST_ARRIVALS:
        raise InputError(f"rate * n gives {expected:.2g} arrivals, and the limit is {MOST_ARRIVALS:.0e}.")
    # The waits are drawn in the batches that R draws, so that the next series also gets R's numbers.
    batches = [np.append(0, rexp(int(expected), rate * n)).cumsum() - elapsed[1]]
    while batches[-1][-1] < elapsed[-1]:
        batches.append(batches[-1][-1] + rexp(int(expected / 10) + 1, rate * n).cumsum())
    moments = np.concatenate(batches)
    picked = np.zeros(len(elapsed), dtype=bool)
    picked[elapsed.searchsorted(moments[(moments >= 0) & (moments < elapsed[-1])], side="right") - 1] = True
    if not picked.any():
        raise DataError(f"No observation of '{column.names[0]}' was sampled: raise rate or n.")
    return column.take(picked)


@r_function()
def noisy_sampling(
    x: Prices,
    var_adj: PerPair = 0,
    rng: str | Sampler = "rnorm",
    mean_adj: Numbers = 0,
    *,
    end_coef: PerSeries = 0,
    n: Numbers | None = None,
    order_adj: float = 0,
    znoise: Prices | PerSeries | None = None,
    **rng_arguments: object,
) -> Data:
    """Add microstructure noise to each observation, in the manner of Kalnina and Linton.

    The noise is n^(-order_adj / 2) (var_adj^(1/2) (e - mean_adj) + end_coef sqrt(n) dX) + znoise, where e is drawn
    anew for each series at each time, and dX is the return that ends at the observation.

    Args:
        x: A yuima object, or data in any form that `setData` takes.
        var_adj: The covariance matrix of the noise; or its variance, for all series or for each.
        rng: What draws e: the name of a sampler, such as "runif" or "rchisq", or a function of the number of draws.
        mean_adj: The mean of e, which is taken off.
        end_coef: The weight of the series' own return: for each series a number, or one for each observation.
        n: By default each series' number of observations.
        order_adj: How fast the noise shrinks with `n`.
        znoise: Further series to add, such as jumps: one for each series, with a value for each observation.
        **rng_arguments: Passed to `rng`.

    Returns:
        The data with noise, at the same times.

    Example:
        >>> set_seed(1)
        >>> get_zoo_data(noisy_sampling([10.0, 10.0, 10.0], var_adj=0.01))[0].round(2).tolist()
        [9.94, 10.02, 9.92]
    """
    data = as_data(x)
    columns = _columns(data)
    count, order = len(columns), positive(order_adj, "order_adj", or_zero=True)
    sizes = (
        [len(column.clock) for column in columns] if n is None else [positive(k, "n") for k in one_each(n, count, "n")]
    )
    weights = _by_observation(one_each(end_coef, count, "end_coef"), columns, "end_coef")
    extras = _by_observation(_further_noise(znoise, count), columns, "znoise")
    means = as_numbers(one_each(mean_adj, count, "mean_adj"), "mean_adj")
    draw = rng if callable(rng) else choose(SAMPLERS, rng, "rng")
    exogenous = _exogenous_noise(columns, _root(var_adj, count), means, draw, rng_arguments)
    noisy = []
    for column, size, weight, extra, outside in zip(columns, sizes, weights, extras, exogenous, strict=True):
        prices = column.values[:, 0]
        noise = size ** (-order / 2) * (outside + weight * math.sqrt(size) * np.diff(prices, prepend=prices[0])) + extra
        noisy.append(replace(column, values=read_only((prices + noise)[:, None])))
    return Data(tuple(noisy), data.unit)


def _further_noise(znoise: Prices | PerSeries | None, count: int) -> list[Numbers]:
    if znoise is None or (isinstance(znoise, list | tuple) and len(znoise) == count):
        return one_each(0 if znoise is None else znoise, count, "znoise")
    return one_each(as_data(znoise).zoo_data, count, "znoise")


def _by_observation(entries: Sequence[Numbers], columns: Sequence[Block], argument: str) -> list[Array]:
    arrays = [as_numbers(entry, argument).ravel() for entry in entries]
    for values, column in zip(arrays, columns, strict=True):
        if len(values) not in (1, len(column.clock)) or not np.isfinite(values).all():
            raise InputError(f"{argument} needs one finite value for '{column.names[0]}', or {len(column.clock)}.")
    return arrays


def _root(var_adj: PerPair, count: int) -> Array:
    """The symmetric square root of the noise's covariance matrix."""
    matrix = as_numbers(var_adj, "var_adj")
    if matrix.ndim < 2:
        matrix = np.diag(one_each(matrix, count, "var_adj"))
    is_square = matrix.shape == (count, count) and np.isfinite(matrix).all() and np.allclose(matrix, matrix.T, atol=0)
    if not is_square or np.linalg.eigvalsh(matrix)[0] < -1e-12 * np.abs(matrix).max():
        raise InputError(f"var_adj must be variances, or a {count} x {count} covariance matrix.")
    return spectral(lambda values: np.sqrt(np.abs(values)), matrix)


def _exogenous_noise(
    columns: Sequence[Block], root: Array, means: Array, sampler: Sampler, arguments: dict[str, object]
) -> list[Array]:
    """A vector is drawn at every time at which any series is seen, so only simultaneous ticks have correlated noise."""
    keys = [column.clock.tick_array if column.clock.calendar else column.clock.times for column in columns]
    times = np.unique(np.concatenate(keys))
    rows = [times.searchsorted(own) for own in keys]
    noise = [np.empty(len(own)) for own in keys]
    # All the vectors at once would take (series x ticks) x series numbers.
    batch = max(1, BATCH_DRAWS // len(columns))
    for start in range(0, len(times), batch):
        size = min(batch, len(times) - start) * len(columns)
        draws = as_numbers(sampler(size, **arguments), "The result of rng")
        if draws.size != size:
            raise InputError(f"rng({size}) must return {size} numbers, not {draws.size}.")
        mixed = (draws.reshape(-1, len(columns)) - means) @ root
        for k, own in enumerate(rows):
            part = slice(*own.searchsorted([start, start + batch]))
            noise[k][part] = mixed[own[part] - start, k]
    return noise
