"""`wllag`: a lead or lag for each time scale (Hayashi and Koike, 2018)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.crosscorrelation import draw_cross_correlations
from pyuima.display.result import Result, ResultList
from pyuima.errors import DataError, InputError, optional_module
from pyuima.highfreq.leadlag.contrast import LaggedPair, quanta_per_count
from pyuima.highfreq.leadlag.grids import Lags, as_lags, require_few_lags
from pyuima.highfreq.ticks import Prices, moving_ticks
from pyuima.highfreq.tuning import as_numbers, positive
from pyuima.highfreq.windows import sliding_sums
from pyuima.inputs import Drawn, Panels
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.generics import plot

#: PyWavelets has the Daubechies filters up to this order.
MOST_MOMENTS = 38


@dataclass(frozen=True, repr=False, eq=False)
class WaveletLeadLag(Result):
    """By level: the lag, the objective there, and the whole objective. Then the same over all scales, as by `llag`."""

    lagtheta: Array
    obj_values: Array
    obj_fun: ResultList
    theta_hry: float
    cor_hry: float
    ccor_hry: pd.Series

    def sections(self) -> Iterator[tuple[str, object]]:
        levels = range(1, len(self.lagtheta) + 1)
        yield "Estimated scale-by-scale lead-lag parameters", pd.Series(self.lagtheta, levels)
        yield "Corresponding values of objective functions", pd.Series(self.obj_values, levels)
        yield "Estimated lead-lag parameter in the HRY sense", self.theta_hry
        yield "Corresponding correlation coefficient", self.cor_hry


@r_function()
def wllag(
    x: Prices,
    y: pd.Series | None = None,
    J: int = 8,
    N: int = 10,
    tau: Lags = 0.001,
    from_: int | None = None,
    to: int = 100,
    verbose: bool = False,
    in_tau: bool = False,
    tol: float | None = None,
) -> Array | WaveletLeadLag:
    """Estimate by how long `x` leads `y`, separately at the time scales 2 tau, 4 tau, ..., 2^J tau.

    The objective at level j is `llag`'s U on the multiples of `tau`, convolved with the autocorrelation of the level-j
    Daubechies wavelet. The estimate is the lag at which it is largest in size (Hayashi and Koike, 2018).

    Args:
        x: The first Series, or both series in any form that `cce` takes.
        y: The second Series.
        J: The number of levels.
        N: The wavelet's number of vanishing moments.
        tau: The step of the grid, which is the finest resolution: a number or a duration.
        from_: The lowest lag, in steps; by default `-to`.
        to: The highest lag, in steps.
        verbose: Whether to return a `WaveletLeadLag` and not only the J lags.
        in_tau: Whether to report lags in steps.
        tol: As in `llag`.

    Returns:
        The lag at each level from the finest on, or with `verbose` a `WaveletLeadLag`.

    Example:
        >>> set_seed(1)
        >>> walk = rnorm(503).cumsum()
        >>> prices = dict(leader=walk[3:], follower=walk[:-3])
        >>> wllag(prices, J=2, N=2, tau=1, to=10)
        array([3., 3.])
    """
    levels, moments = as_count(J, "J"), as_count(N, "N")
    if moments > MOST_MOMENTS:
        raise InputError(f"N must be at most {MOST_MOMENTS}, not {moments}.")
    low, high = _step_range(from_, to)
    margin = (2 ** min(levels, 64) - 1) * (2 * moments - 1)
    require_few_lags(high - low + 1 + 2 * margin)
    series = moving_ticks(x if y is None else [x, y])
    if len(series) != 2:
        raise DataError(f"wllag compares two series, not {len(series)}.")
    step = positive(as_lags(tau, series[0].scale, "tau"), "tau")
    pair = LaggedPair.of(series[0], series[1], quanta_per_count(series, tol))
    covariances = pair.covariances(step * np.arange(low - margin, high + margin + 1))
    lags = pd.Index(np.arange(low, high + 1) * (1.0 if in_tau else step), name="lag")

    def filtered(weights: Array) -> pd.Series:
        unused = margin - len(weights) // 2
        return pd.Series(sliding_sums(covariances[unused : len(covariances) - unused], weights), lags)

    objectives = [filtered(weights) for weights in _wavelet_autocorrelations(moments, levels)]
    estimates, values = np.transpose([_peak(objective) for objective in objectives])
    if not verbose:
        return estimates
    overall = filtered(np.array([1 / pair.deviations]))
    by_level = ResultList((f"level {level}", objective) for level, objective in enumerate(objectives, start=1))
    return WaveletLeadLag(estimates, values, by_level, *_peak(overall), overall)


def _step_range(from_: int | None, to: int) -> tuple[int, int]:
    high = as_numbers(to, "to")
    low = -high if from_ is None else as_numbers(from_, "from_")
    if not (low.size == high.size == 1 and low < high and low.item().is_integer() and high.item().is_integer()):
        raise InputError(
            f"from_ and to count steps of tau, so they must be ascending whole numbers, not {low} and {high}."
        )
    return int(low.item()), int(high.item())


def _wavelet_autocorrelations(moments: int, levels: int) -> Iterator[Array]:
    """Like the filters themselves, each level's is the last one spread out and smoothed by the scaling filter's."""
    wavelet = optional_module("pywt", "highfreq").Wavelet(f"db{moments}")
    smoothing, current = (np.correlate(taps, taps, "full") for taps in (wavelet.dec_lo, wavelet.dec_hi))
    for _ in range(levels):
        yield current
        spread_out = np.zeros(2 * len(current) - 1)
        spread_out[::2] = current
        current = np.convolve(spread_out, smoothing)


def _peak(objective: pd.Series) -> tuple[float, float]:
    """The lag and the value where the objective is largest in size. Ties go to the longer lag."""
    sizes = objective.abs()
    lag = max(objective.index[sizes == sizes.max()], key=abs)
    return float(lag), float(objective[lag])


@plot.register(WaveletLeadLag)
@r_function()
def plot_wavelet_lead_lag(x: WaveletLeadLag, ax: Panels | None = None) -> Drawn:
    """Draw each level's objective and its estimated lag."""
    return draw_cross_correlations(x.obj_fun.items(), x.lagtheta[:, None], ax=ax, quantity="objective")
