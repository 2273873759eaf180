import pickle

import numpy as np
import pandas as pd
import pytest

from pyuima import bns_test, lm_jumptest, medrv, medrv_test, minrv, minrv_test, mpv, pz_test, runif, set_seed, setData
from pyuima.errors import DataError, InputError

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


@pytest.mark.parametrize(("count", "K"), [(78, None), (390, None), (390, 16)])
def test_lee_mykland_holds_its_level_on_a_short_day_whose_variance_is_u_shaped(count, K):
    deviations = np.sqrt(1 + np.linspace(-1, 1, count + 1) ** 2)[:, None]
    tests = lm_jumptest((np.random.default_rng(1).normal(size=(count + 1, 500)) * deviations).cumsum(axis=0), K)
    assert 0.01 < np.mean([found.p_value < 0.05 for found in tests]) < 0.08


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
def test_weekends_are_not_uneven_steps(market, test):
    prices = market(seen=1)["A"]
    found = test(prices.set_axis(pd.bdate_range("2000-01-03", periods=len(prices))))[0]
    assert (found.p_value > 0.01, found.allows_for) == (True, ())


def minute_prices(kind, seed, jump=0):
    """A day of a $20 stock, whose price moves by about 1.2 cents a minute."""
    random, times = np.random.default_rng(seed), np.arange(391.0)
    returns = random.normal(size=391) * 6e-4
    if kind.startswith("uneven"):
        times = (steps := random.exponential(size=391)).cumsum()
        returns *= np.sqrt(steps) if kind == "uneven, by the clock" else 1
    prices = 20 * np.exp(returns.cumsum() + jump * (np.arange(391) > 200))
    if "cents" in kind:
        prices = prices.round(2)
    if "stale" in kind:
        prices = prices[np.maximum.accumulate(np.arange(391) * (random.random(391) > 0.15))]
    return pd.Series(np.log(prices), times)


@pytest.mark.parametrize("kind", ["cents", "stale", "stale cents", "uneven, by the clock", "uneven, by the trade"])
def test_irregular_prices_raise_no_false_alarms_and_hide_no_jump(kind):
    set_seed(1)
    calm = setData([day for seed in range(200) if np.mean((day := minute_prices(kind, seed)).diff() == 0) < 0.49])
    broken = setData([minute_prices(kind, seed, jump=0.02) for seed in range(20)])
    for test in (bns_test, minrv_test, medrv_test, lm_jumptest, pz_test):
        assert np.mean([day.p_value < 0.05 for day in test(calm)]) < 0.11
        assert np.median([day.p_value for day in test(broken)]) < 1e-3


def test_the_statistic_of_stale_prices_stays_the_published_one():
    prices = minute_prices("cents", 1)
    total, bipower, quarticity = (mpv(prices, r).iloc[0] for r in (2, [1, 1], [1, 1, 1, 1]))
    found = pickle.loads(pickle.dumps(bns_test(prices)[0]))
    assert found.statistic == pytest.approx((total - bipower) * np.sqrt(390 / (np.pi**2 / 4 + np.pi - 5) / quarticity))
    assert "allow for unchanged prices" in repr(found)


@pytest.mark.parametrize("clock", ["calendar", "trading"])
def test_the_move_over_a_night_is_no_jump(clock):
    days = [pd.date_range(f"2024-03-0{day} 09:30", periods=390, freq="min") for day in (4, 5, 6)]
    prices = np.random.default_rng(1).normal(size=1170).cumsum() + 30 * (np.arange(1170) // 390)
    found = medrv_test(setData(pd.Series(prices, days[0].append(days[1:])), clock=clock))[0]
    assert (found.statistic > 5, found.p_value > 0.01, found.allows_for) == (True, True, ("pauses in trading",))


def test_the_simulated_p_value_allows_for_a_changing_variance_and_leaves_the_stream_alone():
    deviations = np.sqrt(np.linspace(1, 8, 400))[:, None]
    tests = lm_jumptest((np.random.default_rng(1).normal(size=(400, 20)) * deviations).cumsum(axis=0))
    set_seed(1)
    gumbel_rejections = sum(found.statistic > -np.log(-np.log(0.95)) for found in tests)
    assert sum(min(found.p_simulated, found.p_value) < 0.05 for found in tests) <= 2 < 5 <= gumbel_rejections
    assert runif(1) == pytest.approx(0.2655087)
    assert lm_jumptest(minute_prices("", 1, jump=0.01))[0].p_simulated == 0.001
