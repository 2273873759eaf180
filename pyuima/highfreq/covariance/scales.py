"""Estimators that cancel the noise by weighting lags or time scales: the realized kernel, two scales and many."""

import math
from collections.abc import Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.highfreq.covariance.noise import noise_ratios
from pyuima.highfreq.pairs import pair_steps, pairwise
from pyuima.highfreq.refresh import blocks, refresh_prices, require_refresh_times
from pyuima.highfreq.ticks import Ticks
from pyuima.highfreq.tuning import PerPair, pair_values, positive, tabulated
from pyuima.highfreq.windows import Weight, sliding_sums
from pyuima.rlang.arguments import as_count

#: The constant in the bandwidth that minimises the mean squared error with Parzen's kernel.
PARZEN_CONSTANT = 3.5134


def parzen(x: float) -> float:
    return 1 - 6 * x**2 + 6 * x**3 if x <= 0.5 else 2 * max(1 - x, 0) ** 3


def realized_kernel(
    series: Sequence[Ticks],
    kernel: Weight | None,
    H: float | None,
    c_RK: float | None,
    eta: float,
    m: int,
    ftregion: float,
    utime: float | None,
) -> Array:
    """Gamma_0 + sum_h k(h / H) (Gamma_h + Gamma_h'), for the autocovariances Gamma_h of refresh-time returns."""
    jitter, flat = as_count(m, "m"), positive(ftregion, "ftregion", or_zero=True)
    prices = refresh_prices(series, 2 * jitter + 1, f"RK with m={jitter}")
    # The noise in the two end prices would never average out.
    first, last = prices[:, :jitter].mean(axis=1), prices[:, -jitter:].mean(axis=1)
    returns = np.diff(np.column_stack([first, prices[:, jitter:-jitter], last]))
    count = returns.shape[1]
    if H is None:
        scales = PARZEN_CONSTANT * noise_ratios(series, utime) ** 0.4 if c_RK is None else c_RK
        H = pair_values(scales, len(series), "c_RK").mean() * count ** positive(eta, "eta", below=1)
    bandwidth = positive(H, "H")
    # A user's kernel may never reach zero.
    reach = count - 1 if kernel else math.ceil(min(count - 1, bandwidth * (1 + flat)))
    points = np.maximum(np.arange(1, reach + 1) / bandwidth - flat, 0)
    weights = np.append(0.5, np.trim_zeros(tabulated(kernel or parzen, points, "kernel"), "b"))
    half = returns @ np.array([sliding_sums(np.append(row, np.zeros(len(weights) - 1)), weights) for row in returns]).T
    return half + half.T


def two_scales(
    series: Sequence[Ticks], K: int | None, c_two: float | None, J: int, adj: bool, utime: float | None
) -> Array:
    """The covariance of K-step refresh-time returns, less the noise that J-step returns reveal (Zhang, 2011)."""
    fast = as_count(J, "J")
    prices = refresh_prices(series, fast + 2, "TSCV")
    count = prices.shape[1]
    if K is not None:
        slow = as_count(K, "K")
    elif c_two is not None:
        slow = math.ceil(pair_values(c_two, len(series), "c_two").mean() * count ** (2 / 3))
    else:
        scale = np.mean((12 * noise_ratios(series, utime)) ** (2 / 3))
        slow = min(max(math.ceil(scale * count ** (2 / 3)), fast + 1), count - 1)
    if not fast < slow < count:
        raise InputError(f"TSCV needs J < K < {count}, the number of refresh times, but J is {fast} and K is {slow}.")

    def subsampled(step: int) -> Array:
        returns = prices[:, step:] - prices[:, :-step]
        return returns @ returns.T / step

    share = (count - slow + 1) * fast / (slow * (count - fast + 1))
    return (subsampled(slow) - share * subsampled(fast)) / (1 - share if adj else 1)


def multiscale(series: Sequence[Ticks], c_multi: PerPair | None, utime: float | None) -> Array:
    """A weighted sum of the covariances of returns over 1, ..., M blocks of each pair (Bibinger, 2011)."""
    if c_multi is None:
        # The minimiser of the asymptotic variance in Zhang (2006).
        ratios = noise_ratios(series, utime)
        a, b = 52 / 35, 4.8 * (ratios**2 + 2 * ratios)
        c_multi = np.sqrt((b + np.sqrt(b**2 + 576 * a * ratios**2)) / (2 * a))
    scales = pair_values(c_multi, len(series), "c_multi")
    # The sum is expanded into products of prices, which cancel least when the prices are near zero.
    levels = [ticks.prices - ticks.prices.mean() for ticks in series]

    def entry(i: int, j: int) -> float:
        if i == j:
            starts, ends = [levels[i][:-1]] * 2, [levels[i][1:]] * 2
        else:
            _, last, following = blocks(series[i].times, series[j].times)
            closing = np.minimum(last[:, -1] + 1, [len(levels[i]) - 1, len(levels[j]) - 1])
            starts = [levels[i][last[0]], levels[j][last[1]]]
            ends = [levels[k][row] for k, row in zip((i, j), np.column_stack([following, closing]), strict=True)]
        count = len(starts[0])
        require_refresh_times([series[i], series[j]], count + 1, 3, "GME")
        return _over_scales(starts, ends, min(max(math.ceil(scales[i, j] * math.sqrt(count)), 2), count))

    return pairwise(entry, len(series), 10 * pair_steps(series))


def _over_scales(starts: list[Array], ends: list[Array], most: int) -> float:
    """sum_k w_k sum_m (x_end[m + k - 1] - x_start[m]) (y_end[m + k - 1] - y_start[m]), for k up to `most`."""
    weights = (12 * np.arange(1, most + 1) - 6 * most - 6) / (most**3 - most)
    # The weights add up to zero, so products of two starts or two ends are left only near the ends of the sample.
    partial = weights.cumsum()
    edges = (ends[0][:most] * ends[1][:most] + (starts[0][-most:] * starts[1][-most:])[::-1]) @ partial
    later = [sliding_sums(np.append(end, np.zeros(most - 1)), weights) for end in ends]
    return edges - starts[0] @ later[1] - starts[1] @ later[0]
