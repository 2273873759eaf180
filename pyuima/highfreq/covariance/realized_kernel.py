"""The multivariate realized kernel (Barndorff-Nielsen, Hansen, Lunde and Shephard, 2011)."""

import math
from collections.abc import Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.highfreq.noise import noise_ratios
from pyuima.highfreq.refresh import refresh_prices
from pyuima.highfreq.ticks import Ticks
from pyuima.highfreq.tuning import pair_values, positive, tabulated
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
