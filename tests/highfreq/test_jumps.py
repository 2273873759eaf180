import numpy as np
import pandas as pd
import pytest

from pyuima import bns_test, lm_jumptest, medrv, medrv_test, minrv, minrv_test, mpv, pz_test, set_seed, setData
from pyuima.errors import DataError, FitWarning, InputError

TESTS = [
    *((test, {"type": kind}) for test in (bns_test, minrv_test, medrv_test) for kind in ("standard", "log", "ratio")),
    (lm_jumptest, {}),
    (pz_test, {}),
    (pz_test, {"threshold": 0.02}),
]


@pytest.fixture(scope="module")
def calm_paths():
    return setData(np.random.default_rng(1).normal(size=(2001, 1000)).cumsum(axis=0) / np.sqrt(2000), delta=1 / 2000)


@pytest.mark.parametrize(("test", "options"), TESTS)
def test_tests_hold_their_level_and_find_a_jump(calm_paths, market, test, options):
    set_seed(1)
    assert np.mean([found.p_value < 0.05 for found in test(calm_paths, **options)]) == pytest.approx(0.05, abs=0.025)
    assert test(market(seen=1, jump=0.6), **options)["B"].p_value < 1e-6


def test_robust_variations_leave_out_a_jump(market):
    series = {name: 2 * prices for name, prices in market(200_000, seen=1, jump=1).items()}
    np.testing.assert_allclose(mpv(series), 8, rtol=0.02)
    np.testing.assert_allclose([mpv(series, [1, 1]), minrv(series), medrv(series)], 4, rtol=0.02)
    np.testing.assert_allclose(mpv(series, [1, 1, 1, 1]), 16, rtol=0.05)


def test_lee_mykland_window_ends_before_the_tested_return():
    returns = np.r_[np.tile([1, -1], 49), 1, 50]
    largest, root = 50 / np.sqrt(np.pi / 2), np.sqrt(2 * np.log(100))
    centre = root - (np.log(np.pi) + np.log(np.log(100))) / (2 * root)
    assert lm_jumptest(np.r_[0, returns.cumsum()], K=10)[0].statistic == pytest.approx((largest - centre) * root)


def test_the_perturbed_statistic_is_r_s_after_the_same_seed():
    path = np.r_[0, np.cumsum([1e-3, 1, *[1e-3] * 10])]
    set_seed(1)
    assert pz_test(path, threshold=10)[0].statistic == pytest.approx(-1)


@pytest.mark.parametrize("test", [bns_test, minrv_test, medrv_test, lm_jumptest, pz_test])
def test_prices_that_seldom_move_are_refused(test):
    with pytest.raises(DataError, match="returns of 'stale' are zero"):
        test(pd.Series(np.arange(400) // 5, name="stale"))


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (mpv, {"r": -1}, "powers"),
        (bns_test, {"r": [1, 1]}, "add up to 4"),
        (bns_test, {"type": "max"}, "'standard', 'log', 'ratio'"),
        (lm_jumptest, {"K": 2}, "at least 3"),
        (lm_jumptest, {"K": 10**6}, "Too few ticks"),
        (pz_test, {"p": 1}, "p must be"),
        (pz_test, {"tau": 0}, "tau must be"),
    ],
)
def test_bad_arguments_are_named(market, function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(market(seen=1), **arguments)


@pytest.mark.parametrize("test", [bns_test, minrv_test, medrv_test, lm_jumptest, pz_test])
def test_uneven_steps_are_pointed_out_but_weekends_are_not(market, test):
    with pytest.warns(FitWarning, match="steps of 'A', 'B' are uneven"):
        test(market())
    prices = market(seen=1)["A"]
    assert test(prices.set_axis(pd.bdate_range("2000-01-03", periods=len(prices))))[0].p_value > 0.01
