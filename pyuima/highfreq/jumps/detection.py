"""Tests of the null hypothesis that a path has no jumps. All are one-sided."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pyuima.arrays import Array
from pyuima.display.result import ResultList
from pyuima.errors import DataError, InputError, choose
from pyuima.highfreq.jumps.regular import regularised
from pyuima.highfreq.jumps.result import JumpTest, Simulation
from pyuima.highfreq.jumps.variation import MEDRV, MINRV, Neighbours, multipower, powers_by_series, spot_variances
from pyuima.highfreq.thresholds import given_thresholds, local_threshold, truncated
from pyuima.highfreq.ticks import Prices, Ticks, as_ticks
from pyuima.highfreq.tuning import PerSeries, one_each, positive
from pyuima.highfreq.windows import trailing_means
from pyuima.inputs import Numbers
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.random import runif

Statistic = Callable[[Ticks], float]
#: The p-value of a statistic whose law depends on the series.
Tail = Callable[[Ticks, float], float]

#: n times the variance of the realized variance less the bipower variation, over the quarticity.
BIPOWER_EXCESS_VARIANCE = math.pi**2 / 4 + math.pi - 5

#: How far the realized variance exceeds a jump-robust one, relative to their size.
CONTRASTS: dict[str, Callable[[float, float], float]] = {
    "standard": lambda total, robust: total / robust - 1,
    "log": lambda total, robust: math.log(total / robust),
    "ratio": lambda total, robust: 1 - robust / total,
}

THRESHOLDS: dict[str, Callable[[Ticks], Array]] = {
    "local": local_threshold,
    "PZ": lambda ticks: np.array(2.3**2 * multipower(ticks, (1, 1)) * len(ticks.returns) ** -0.8),
}


def _normal_tail(statistic: float) -> float:
    return math.erfc(statistic / math.sqrt(2)) / 2


def _test(
    ticks: Ticks, statistic: Statistic, method: str, name: str, tail: Tail | None = None, regularise: bool = True
) -> tuple[str, JumpTest]:
    """The statistic is that of the data as they are, and the p-values are those of regular returns."""
    regular, reasons = regularised(ticks) if regularise else (ticks, ())
    try:
        published = float(statistic(ticks))
    except DataError:
        if not reasons:
            raise
        # A run of unchanged prices can make a local variance zero.
        published = math.inf
    tested = float(statistic(regular)) if reasons else published
    p_value = tail(regular, tested) if tail else _normal_tail(tested)
    return ticks.name, JumpTest(
        published, p_value, method, ticks.name, name, reasons, Simulation(statistic, regular, tested)
    )


def _require_variation(ticks: Ticks, *measures: object) -> None:
    if not all(measures):
        raise DataError(
            f"Too many returns of '{ticks.name}' are zero to measure its continuous variation: sample it more sparsely."
        )


def _excess(ticks: Ticks, robust: float, quarticity: float, excess_variance: float, kind: str, adj: bool) -> float:
    """The realized variance's excess over a jump-robust estimate, in standard errors."""
    contrast = choose(CONTRASTS, kind, "type")
    _require_variation(ticks, robust, quarticity)
    unevenness = quarticity / robust**2
    # By Jensen's inequality the true ratio is at least 1.
    if adj and kind != "standard":
        unevenness = max(unevenness, 1)
    return contrast(ticks.realized_variance, robust) * math.sqrt(len(ticks.returns) / (excess_variance * unevenness))


@r_function()
def bns_test(yuima: Prices, r: PerSeries = (1, 1, 1, 1), type: str = "standard", adj: bool = True) -> ResultList:
    """Test each series for jumps by the excess of its realized variance over its bipower variation.

    The statistic is sqrt(n) (RV - BV) / sqrt((pi^2/4 + pi - 5) Q), with Q the multipower quarticity, and is standard
    normal without jumps (Barndorff-Nielsen and Shephard, 2006).

    Args:
        yuima: Log prices, in any form that `cce` takes.
        r: The powers of Q, which add up to 4; or a list of them for each series.
        type: "standard" compares the difference of RV and BV, "log" their logarithms, and "ratio" 1 - BV / RV.
        adj: For "log" and "ratio", whether Q / BV^2 is raised to at least 1.

    Returns:
        A test for each series, found by position or by name, with `statistic`, `p_value` and `p_simulated`.

    Example:
        >>> set_seed(1)
        >>> calm = rnorm(1000).cumsum()
        >>> tests = bns_test(dict(calm=calm, broken=calm + 20 * (np.arange(1000) > 400)))
        >>> [test.p_value < 0.01 for test in tests]
        [False, True]
    """
    series = as_ticks(yuima)
    powers = powers_by_series(r, len(series))
    if not all(math.isclose(sum(own), 4, rel_tol=1e-3) for own in powers):
        raise InputError(f"The powers r estimate the quarticity, so they must add up to 4, not {r!r}.")
    method = "Barndorff-Nielsen and Shephard jump test"
    return ResultList(
        _test(ticks, partial(_bipower_excess, own, type, adj), method, "BNS")
        for ticks, own in zip(series, powers, strict=True)
    )


def _bipower_excess(powers: Sequence[float], kind: str, adj: bool, ticks: Ticks) -> float:
    return _excess(ticks, multipower(ticks, (1, 1)), multipower(ticks, powers), BIPOWER_EXCESS_VARIANCE, kind, adj)


@r_function()
def minrv_test(yuima: Prices, type: str = "ratio", adj: bool = True) -> ResultList:
    """`bns_test` with `minrv` in place of the bipower variation (Andersen, Dobrev and Schaumburg, 2012).

    Args:
        yuima: Log prices, in any form that `cce` takes.
        type: "standard", "log" or "ratio", as in `bns_test`.
        adj: As in `bns_test`.

    Returns:
        A test for each series, found by position or by name, with `statistic`, `p_value` and `p_simulated`.

    Example:
        >>> set_seed(1)
        >>> calm = rnorm(1000).cumsum()
        >>> tests = minrv_test(dict(calm=calm, broken=calm + 20 * (np.arange(1000) > 400)))
        >>> [test.p_value < 0.01 for test in tests]
        [False, True]
    """
    return _neighbour_tests(as_ticks(yuima), MINRV, type, adj)


@r_function()
def medrv_test(yuima: Prices, type: str = "ratio", adj: bool = True) -> ResultList:
    """`bns_test` with `medrv` in place of the bipower variation (Andersen, Dobrev and Schaumburg, 2012).

    Args:
        yuima: Log prices, in any form that `cce` takes.
        type: "standard", "log" or "ratio", as in `bns_test`.
        adj: As in `bns_test`.

    Returns:
        A test for each series, found by position or by name, with `statistic`, `p_value` and `p_simulated`.

    Example:
        >>> set_seed(1)
        >>> calm = rnorm(1000).cumsum()
        >>> tests = medrv_test(dict(calm=calm, broken=calm + 20 * (np.arange(1000) > 400)))
        >>> [test.p_value < 0.01 for test in tests]
        [False, True]
    """
    return _neighbour_tests(as_ticks(yuima), MEDRV, type, adj)


def _neighbour_tests(series: Sequence[Ticks], measure: Neighbours, kind: str, adj: bool) -> ResultList:
    method = f"Andersen-Dobrev-Schaumburg jump test based on {measure.name}"
    return ResultList(_test(ticks, partial(_neighbour_excess, measure, kind, adj), method, "ADS") for ticks in series)


def _neighbour_excess(measure: Neighbours, kind: str, adj: bool, ticks: Ticks) -> float:
    return _excess(ticks, measure.variation(ticks), measure.variation(ticks, 4), measure.excess_variance, kind, adj)


@r_function()
def lm_jumptest(yuima: Prices, K: Numbers | None = None) -> ResultList:
    """Test each series for jumps by its largest return, measured in local standard deviations.

    The local variance is the bipower variation of the K - 1 returns before the one that is tested. Without jumps the
    centred and scaled maximum tends to Gumbel's law (Lee and Mykland, 2008), but slowly. So `p_value` comes from its
    law at this sample size, given the local variance's own error.

    Args:
        yuima: Log prices, in any form that `cce` takes.
        K: The window, for all series or for each; by default sqrt(252 n), and at most n.

    Returns:
        A test for each series, found by position or by name, with `statistic`, `p_value` and `p_simulated`.

    Example:
        >>> set_seed(1)
        >>> calm = rnorm(1000).cumsum()
        >>> tests = lm_jumptest(dict(calm=calm, broken=calm + 20 * (np.arange(1000) > 400)))
        >>> [test.p_value < 0.01 for test in tests]
        [False, True]
    """
    series = as_ticks(yuima)
    return ResultList(
        _test(ticks, partial(_largest_return, own), "Lee and Mykland jump test", "LM", partial(_maximum_tail, own))
        for ticks, own in zip(series, one_each(K, len(series), "K"), strict=True)
    )


def _window(K: int | None, count: int) -> int:
    return max(3, min(math.isqrt(252 * count), count)) if K is None else as_count(K, "K", least=3)


def _gumbel_scale(count: int) -> tuple[float, float]:
    """The centre of the largest size of so many normals, and one over its scale."""
    root = math.sqrt(2 * math.log(count))
    return root - math.log(math.pi * math.log(count)) / (2 * root), root


def _largest_return(K: int | None, ticks: Ticks) -> float:
    sizes, count = np.abs(ticks.returns), len(ticks.returns)
    window = _window(K, count)
    ticks.require(window + 1, f"a window of {window}")
    variances = math.pi / 2 * trailing_means(sizes[:-1] * sizes[1:], window - 2, count, window - 1)
    moved = sizes > 0
    _require_variation(ticks, moved.any(), (variances[moved] > 0).all())
    centre, root = _gumbel_scale(count)
    return (math.sqrt(np.max(sizes[moved] ** 2 / variances[moved])) - centre) * root


def _maximum_tail(K: int | None, ticks: Ticks, statistic: float) -> float:
    """The chance that some return is as many local standard deviations long as the largest.

    Gumbel's limit takes the local variance for the true one. But it is an estimate, which gives each ratio Student's
    law, and it lags behind a variance that changes, which scales that law.
    """
    count, variances = len(ticks.returns), spot_variances(ticks)
    window, (centre, root) = _window(K, count), _gumbel_scale(count)
    freedom = 2 * (window - 2) / (2 + BIPOWER_EXCESS_VARIANCE)
    # The lag changes slowly, so a few thousand returns stand for all.
    lags = (trailing_means(variances, window - 1, count, window - 1) / variances)[:: 1 + count // 5000]
    # Student's tail is very nearly the normal one at these scores.
    scores = np.sqrt((freedom - 0.5) * np.log1p((centre + statistic / root) ** 2 * lags / freedom))
    return -math.expm1(-2 * count * np.mean([_normal_tail(score) for score in scores.tolist()]))


@r_function()
def pz_test(yuima: Prices, p: float = 4, threshold: str | PerSeries = "local", tau: float = 0.05) -> ResultList:
    """Test each series for jumps by the power variation of the returns above a threshold.

    Without jumps that is zero, so the returns below the threshold are added with random weights of plus or minus `tau`,
    which makes the statistic standard normal (Podolskij and Ziggel, 2010). `set_seed` makes it reproducible.

    Args:
        yuima: Log prices, in any form that `cce` takes.
        p: The power, at least 2.
        threshold: The bound on squared returns: "local" follows the local variance, and "PZ" is 2.3^2 n^-0.8 times the
            bipower variation. Or for each series a number, or one for each return.
        tau: The size of the random weights.

    Returns:
        A test for each series, found by position or by name, with `statistic`, `p_value` and `p_simulated`.

    Example:
        >>> set_seed(1)
        >>> calm = rnorm(1000).cumsum()
        >>> tests = pz_test(dict(calm=calm, broken=calm + 20 * (np.arange(1000) > 400)))
        >>> [test.p_value < 0.01 for test in tests]
        [False, True]
    """
    if not 2 <= positive(p, "p") <= 100:
        raise InputError(f"p must be from 2 to 100, not {p!r}.")
    size = positive(tau, "tau", below=1)
    series, is_rule = as_ticks(yuima), isinstance(threshold, str)
    bounds = [threshold] * len(series) if isinstance(threshold, str) else given_thresholds(threshold, series)
    # The user's own bounds refer to the returns as they are.
    return ResultList(
        _test(
            ticks, partial(_perturbed_variation, bound, p, size), "Podolskij-Ziggel jump test", "PZ", regularise=is_rule
        )
        for ticks, bound in zip(series, bounds, strict=True)
    )


def _perturbed_variation(threshold: str | Array, power: float, tau: float, ticks: Ticks) -> float:
    bound = choose(THRESHOLDS, threshold, "threshold")(ticks) if isinstance(threshold, str) else threshold
    small = truncated(ticks.returns, bound, ticks.name)
    _require_variation(ticks, unit := np.abs(small).max())
    kept, cut = np.abs(small / unit) ** power, np.abs(ticks.returns[small == 0] / unit) ** power
    # R tosses a coin with the sixteenth bit of a uniform, and so gives the same statistic after the same seed.
    weights = np.where((runif(len(small)) * 2**16).astype(int) & 1, -tau, tau)
    return (cut.sum() + np.sum(weights * kept)) / (tau * math.sqrt(np.sum(kept**2)))
