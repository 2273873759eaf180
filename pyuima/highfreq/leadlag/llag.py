"""`llag`: the lag at which each pair of series is most correlated (Hoffmann, Rosenbaum and Yoshida, 2013)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.crosscorrelation import draw_cross_correlations
from pyuima.display.result import Result, ResultList
from pyuima.errors import InputError
from pyuima.highfreq.covariance.hyavar import bandwidths
from pyuima.highfreq.leadlag.contrast import LaggedPair, strongest
from pyuima.highfreq.leadlag.grids import Grid, Lags, lagged_pairs
from pyuima.highfreq.leadlag.significance import (
    adjusted_for_search,
    correlation_variances,
    critical_correlations,
    p_values,
)
from pyuima.highfreq.pairs import absolute, correlation, labelled, mirrored, pairs
from pyuima.highfreq.sessions import sessions
from pyuima.highfreq.ticks import Prices, Ticks, moving_ticks
from pyuima.highfreq.tuning import PerPair, positive
from pyuima.inputs import Drawn, Numbers, Panels
from pyuima.rlang import generics
from pyuima.rlang.arguments import r_function


@dataclass(frozen=True, repr=False, eq=False)
class LeadLag(Result):
    """Estimated lags, positive where the row's series leads the column's, and the covariation at those lags."""

    lagcce: pd.DataFrame
    covmat: pd.DataFrame
    cormat: pd.DataFrame
    #: Squared correlations summed over positive lags, over those at negative lags (Huth and Abergel, 2014).
    LLR: pd.DataFrame
    #: As if the estimated lag had been chosen beforehand.
    p_values: pd.DataFrame | None = None
    #: For each pair, by lag: the correlation, and its variance.
    ccor: ResultList | None = None
    avar: ResultList | None = None
    #: The p-values, allowing for the search over all lags.
    p_adjusted: pd.DataFrame | None = None

    def sections(self) -> Iterator[tuple[str, object]]:
        yield "Estimated lead-lag parameters", self.lagcce
        yield "Corresponding p-values", self.p_values
        yield "The p-values, allowing for the search over all lags", self.p_adjusted
        yield "Corresponding covariance matrix", self.covmat
        yield "Corresponding correlation matrix", self.cormat
        yield "Lead-lag ratio", self.LLR


class Curve(NamedTuple):
    """One pair at each of its lags."""

    lags: Array
    covariances: Array
    correlations: Array
    variances: Array | None


@r_function()
def llag(
    x: Prices,
    from_: Lags = -np.inf,
    to: Lags = np.inf,
    division: Numbers = False,
    verbose: bool | None = None,
    grid: Grid | None = None,
    psd: bool = True,
    plot: bool | None = None,
    ccor: bool | None = None,
    ci: bool = False,
    alpha: float = 0.01,
    fisher: bool = True,
    bw: PerPair | None = None,
    tol: float | None = None,
) -> pd.DataFrame | LeadLag:
    """Estimate by how long each series leads each other.

    U(lag) is the Hayashi-Yoshida covariance of series i with series j moved back by the lag. The estimate is the lag
    in the grid at which |U| is largest (Hoffmann, Rosenbaum and Yoshida, 2013); it is positive if i leads.

    Args:
        x: Log prices, in any form that `cce` takes.
        from_: The lowest lag, for all pairs or for each; by default the lowest at which the series meet.
        to: The highest lag.
        division: The number of lags from `from_` to `to`; by default twice the number of ticks, plus one.
        verbose: Whether to return more than the lags; by default, if `ci` or `ccor`.
        grid: The lags themselves, or a list of them for each pair. Lags are numbers in the data's unit of time (seconds
            for timestamps), or durations.
        psd: Whether to bring correlations into [-1, 1] by taking absolute eigenvalues.
        plot: Whether to draw the cross-correlations; by default, if `ci`.
        ccor: Whether to return them; by default, if `ci`.
        ci: Whether to test each against zero, with the variance of `hyavar`. `p_values` then treats the estimated lag
            as if it were the only one, and `p_adjusted` allows for the search.
        alpha: The level of the band that is drawn.
        fisher: Whether to test on the scale of Fisher's z.
        bw: The bandwidth of `hyavar`.
        tol: Shifted times are rounded to multiples of this. By default timestamps stay exact, and other times are
            rounded to 1e-6, or finer where ticks are less than 1e-4 apart on average.

    Returns:
        The matrix of lags, or with `verbose` a `LeadLag`.

    Example:
        >>> set_seed(1)
        >>> walk = rnorm(503).cumsum()
        >>> prices = dict(leader=walk[3:], follower=walk[:-3])
        >>> float(llag(prices, grid=np.arange(-10, 11)).loc["leader", "follower"])
        3.0
    """
    plot, ccor = (ci if choice is None else choice for choice in (plot, ccor))
    positive(alpha, "alpha", below=1)
    series = moving_ticks(x)
    widths = bandwidths(sessions(series).series, bw)
    curves = [
        _curve(pair, lags, psd, widths[place] if ci else None)
        for place, (pair, lags) in zip(
            pairs(len(series)), lagged_pairs(series, from_, to, division, grid, tol), strict=True
        )
    ]
    result = _summarised(series, curves, psd, fisher)
    if plot:
        plot_lead_lag(result, alpha, fisher)
    if not ((ci or ccor) if verbose is None else verbose):
        return result.lagcce
    return result if ccor else replace(result, ccor=None, avar=None)


def _curve(pair: LaggedPair, lags: Array, psd: bool, bandwidth: float | None) -> Curve:
    covariances = pair.covariances(lags)
    correlations = covariances / pair.deviations
    if psd:
        first, second = pair.first.realized_variance, pair.second.realized_variance
        for k in np.flatnonzero(np.abs(correlations) > 1):
            correlations[k] = correlation(absolute(np.array([[first, covariances[k]], [covariances[k], second]])))[0, 1]
    variances = None if bandwidth is None else correlation_variances(pair, lags, covariances, bandwidth)
    return Curve(lags, covariances, correlations, variances)


def _summarised(series: Sequence[Ticks], curves: Sequence[Curve], psd: bool, fisher: bool) -> LeadLag:
    peaks = [strongest(curve.covariances) for curve in curves]
    ones = np.ones(len(series))

    def at_peaks(field: str) -> Array:
        return np.array([getattr(curve, field)[peak] for curve, peak in zip(curves, peaks, strict=True)])

    def by_pair(field: str) -> ResultList:
        names = [f"({series[i].name},{series[j].name})" for i, j in pairs(len(series))]
        return ResultList(
            (name, pd.Series(getattr(curve, field), pd.Index(curve.lags, name="lag"), name=name))
            for name, curve in zip(names, curves, strict=True)
        )

    covariance = mirrored(at_peaks("covariances"), [ticks.realized_variance for ticks in series])
    covariance = absolute(covariance) if psd else covariance
    leading, lagging = (
        np.array([np.sum(curve.correlations[side * curve.lags > 0] ** 2) for curve in curves]) for side in (1, -1)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = mirrored(leading / lagging, ones, lagging / leading)
    result = LeadLag(
        labelled(mirrored(at_peaks("lags"), 0 * ones, 0 - at_peaks("lags")), series),
        labelled(covariance, series),
        labelled(correlation(covariance), series),
        labelled(ratios, series),
        ccor=by_pair("correlations"),
    )
    if curves[0].variances is None:
        return result
    pointwise = p_values(at_peaks("correlations"), at_peaks("variances"), fisher)
    variances = by_pair("variances")
    adjusted = [adjusted_for_search(p, own.to_numpy()) for p, own in zip(pointwise, variances, strict=True)]
    p_alone, p_adjusted = (labelled(mirrored(values, ones), series) for values in (pointwise, adjusted))
    return replace(result, p_values=p_alone, p_adjusted=p_adjusted, avar=variances)


def bands(ccor: ResultList, avar: ResultList, alpha: float, fisher: bool) -> ResultList:
    """For each pair, the size that a correlation must exceed to be significant."""
    level = positive(alpha, "alpha", below=1)
    return ResultList(
        (name, pd.Series(critical_correlations(curve.to_numpy(), avar[name].to_numpy(), level, fisher), curve.index))
        for name, curve in ccor.items()
    )


@generics.plot.register(LeadLag)
@r_function()
def plot_lead_lag(x: LeadLag, alpha: float = 0.01, fisher: bool = True, ax: Panels | None = None) -> Drawn:
    """Draw each pair's cross-correlation and its estimated lag, with the band of no correlation if `ci` was set."""
    if x.ccor is None:
        raise InputError("There are no cross-correlations to draw: call llag with ccor=True or ci=True.")
    marks = [[x.lagcce.iloc[pair]] for pair in pairs(len(x.lagcce))]
    return draw_cross_correlations(
        x.ccor.items(), marks, None if x.avar is None else bands(x.ccor, x.avar, alpha, fisher), ax
    )
