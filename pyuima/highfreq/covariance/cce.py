"""`cce`: the quadratic covariation of non-synchronous series, by any of twelve methods."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.result import Result
from pyuima.errors import FitWarning, choose, warn
from pyuima.highfreq.covariance import hayashi_yoshida, likelihood, preaveraged, scales, subsampled
from pyuima.highfreq.pairs import absolute, correlation, labelled
from pyuima.highfreq.ticks import Prices, Ticks, names_of, overlapping_ticks
from pyuima.highfreq.tuning import PerPair, PerSeries, tuned
from pyuima.highfreq.windows import Weight, triangle
from pyuima.inputs import Matrix, Numbers
from pyuima.rlang.arguments import r_function


@dataclass(frozen=True)
class Method:
    #: Takes the series and, by name, those of `cce`'s arguments that tune it.
    estimate: Callable[..., Array]
    #: With n ticks the estimate is as precise as a realized covariance of n^exponent returns; None if sampled by clock.
    exponent: float | None


METHODS = {
    "HY": Method(hayashi_yoshida.hayashi_yoshida, 1),
    "PHY": Method(preaveraged.preaveraged_hayashi_yoshida, 1 / 2),
    "MRC": Method(preaveraged.modulated_realized_covariance, 1 / 2),
    "TSCV": Method(scales.two_scales, 1 / 3),
    "GME": Method(scales.multiscale, 1 / 2),
    "RK": Method(scales.realized_kernel, 2 / 5),
    "QMLE": Method(likelihood.quasi_likelihood, 1 / 2),
    "SIML": Method(likelihood.separating_information, 2 / 5),
    "THY": Method(hayashi_yoshida.truncated_hayashi_yoshida, 1),
    "PTHY": Method(preaveraged.preaveraged_hayashi_yoshida, 1 / 2),
    "SRC": Method(subsampled.subsampled_realized, None),
    "SBPC": Method(subsampled.subsampled_bipower, None),
}


@dataclass(frozen=True, repr=False, eq=False)
class Covariation(Result):
    """Estimated covariances and correlations, labelled by the series' names."""

    covmat: pd.DataFrame
    cormat: pd.DataFrame


@r_function()
def cce(
    x: Prices,
    method: str = "HY",
    theta: PerPair | None = None,
    kn: PerPair | None = None,
    g: Weight = triangle,
    refreshing: bool = True,
    cwise: bool = True,
    delta: float = 0,
    adj: bool = True,
    K: int | None = None,
    c_two: float | None = None,
    J: int = 1,
    c_multi: PerPair | None = None,
    kernel: Weight | None = None,
    H: float | None = None,
    c_RK: float | None = None,
    eta: float = 3 / 5,
    m: int = 2,
    ftregion: float = 0,
    vol_init: Numbers | None = None,
    covol_init: Matrix | None = None,
    nvar_init: Numbers | None = None,
    ncov_init: Matrix | None = None,
    mn: int | None = None,
    alpha: float = 0.4,
    frequency: int = 300,
    avg: bool = True,
    threshold: PerSeries | None = None,
    utime: float | None = None,
    psd: bool = False,
) -> Covariation:
    """Estimate the covariance that non-synchronous series accumulate over the whole sample.

    The default is Hayashi and Yoshida's (2005) sum of the products of all returns whose intervals overlap. Each
    method reads only its own tuning values; n below is the number of returns that it uses.

    Args:
        x: Log prices: a yuima object, a list or dict of Series, a wide DataFrame with gaps, or a long table.
        method: "HY"; under noise "PHY", "MRC", "TSCV", "GME", "RK", "QMLE" or "SIML"; to leave out jumps "THY", or
            under noise "PTHY". "SRC" samples sparsely on the clock, and "SBPC" does so and leaves out jumps.
        theta: PHY, PTHY, MRC: the window is theta sqrt(n). A number, one for each series, or a matrix; by default
            0.15, and 1 for MRC.
        kn: PHY, PTHY, MRC: the window itself, in place of `theta`.
        g: PHY, PTHY, MRC: the weight function on [0, 1]; by default min(x, 1 - x).
        refreshing: PHY, PTHY: whether to thin the series to their refresh times first.
        cwise: PHY, PTHY: whether each pair has refresh times and a window of its own.
        delta: MRC: the window is theta n^(1/2 + delta). Above 0, the estimate is positive semi-definite.
        adj: MRC, TSCV: whether to correct the bias of small samples.
        K: TSCV: the slow scale; by default c_two n^(2/3).
        c_two: TSCV: by default chosen from the size of the noise.
        J: TSCV: the fast scale.
        c_multi: GME: there are c_multi sqrt(n) scales; by default chosen from the size of the noise.
        kernel: RK: the weight function; by default Parzen's.
        H: RK: the bandwidth; by default c_RK n^eta.
        c_RK: RK: by default chosen from the size of the noise.
        eta: RK: the order of the bandwidth.
        m: RK: how many prices are averaged at each end.
        ftregion: RK: lags up to ftregion H have full weight.
        vol_init: Ignored, since QMLE's search needs no start.
        covol_init: Ignored.
        nvar_init: Ignored.
        ncov_init: Ignored.
        mn: SIML: the number of frequencies; by default n^alpha.
        alpha: SIML: the order of `mn`.
        frequency: SRC, SBPC: the seconds between sampled prices.
        avg: SRC, SBPC: whether to average over the second at which the grid starts.
        threshold: THY, PTHY: the bound on squared returns, for each series a number or one for each return; by default
            it follows the local variance. PTHY bounds the pre-averaged returns, and ignores the rest of a longer list.
        utime: The seconds in one unit of time. By default the data span a trading day of 23,400 seconds, except that
            SRC and SBPC take timestamps at their word.
        psd: Whether to replace negative eigenvalues by their absolute values.

    Returns:
        The covariances `covmat` and correlations `cormat`, labelled by the series' names.

    Example:
        >>> prices = dict(A=pd.Series([0, 1, 3], [0, 1, 4]), B=pd.Series([0, 2, 1], [0, 2, 4]))
        >>> float(cce(prices).covmat.loc["A", "B"])
        4.0
    """
    arguments = locals()
    return covariation(overlapping_ticks(x), arguments)


def covariation(series: Sequence[Ticks], given: Mapping[str, object]) -> Covariation:
    """`cce` of series that are already checked, with its defaults for the arguments that are not `given`."""
    arguments = {name: given.get(name, p.default) for name, p in inspect.signature(cce).parameters.items()}
    method = str(arguments["method"])
    covariance = tuned(choose(METHODS, method, "method").estimate, series, arguments)
    if arguments["psd"]:
        covariance = absolute(covariance)
    if flat := [ticks for ticks, variance in zip(series, np.diag(covariance), strict=True) if variance <= 0]:
        warn(f"The {method} variance of {names_of(flat)} is not positive, so its correlations are NaN.", FitWarning)
    return Covariation(labelled(covariance, series), labelled(correlation(covariance), series))
