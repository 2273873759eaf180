"""Lee and Mykland's test for jumps, by the largest return."""

import math
from functools import partial

import numpy as np

from pyuima.arrays import Array
from pyuima.display.result import ResultList
from pyuima.highfreq.jumps.result import jump_test, normal_tail
from pyuima.highfreq.jumps.variation import (
    BIPOWER_EXCESS_VARIANCE,
    require_variation,
    spot_variances,
)
from pyuima.highfreq.ticks import Prices, Ticks, as_ticks
from pyuima.highfreq.tuning import one_each
from pyuima.highfreq.windows import trailing_means
from pyuima.inputs import Numbers
from pyuima.rlang.arguments import as_count, r_function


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
        jump_test(ticks, partial(_largest_return, own), "Lee and Mykland jump test", "LM", partial(_maximum_tail, own))
        for ticks, own in zip(series, one_each(K, len(series), "K"), strict=True)
    )


def _window(K: int | None, count: int) -> int:
    return max(3, min(math.isqrt(252 * count), count)) if K is None else as_count(K, "K", least=3)


def _gumbel_scale(count: int) -> tuple[float, float]:
    """The centre of the largest size of so many normals, and one over its scale."""
    root = math.sqrt(2 * math.log(count))
    return root - math.log(math.pi * math.log(count)) / (2 * root), root


def _largest_return(K: int | None, ticks: Ticks) -> Array:
    sizes, count = np.abs(ticks.returns), len(ticks.times) - 1
    window = _window(K, count)
    ticks.require(window + 1, f"a window of {window}")
    variances = math.pi / 2 * trailing_means(sizes[..., :-1] * sizes[..., 1:], window - 2, count, window - 1)
    moved = sizes > 0
    require_variation(ticks, moved.any(), (variances > 0) | ~moved)
    centre, root = _gumbel_scale(count)
    return (np.sqrt(np.max(sizes**2 / np.where(moved, variances, 1), axis=-1)) - centre) * root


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
    return -math.expm1(-2 * count * np.mean([normal_tail(score) for score in scores.tolist()]))
