"""Feeds of several days, whose prices move overnight."""

import numpy as np
import pandas as pd
import pytest

from pyuima import cce, hyavar, llag, lmm
from pyuima.highfreq.sessions import sessions
from pyuima.highfreq.ticks import as_ticks

OPENINGS = pd.bdate_range("2024-03-01 09:30", periods=5, normalize=False).as_unit("ns")
#: The moves of the two prices over the four nights.
NIGHTS = np.array([[0.5, -1, 0.3, 0.8], [0.7, -0.6, -0.2, 1]])


def dated(series, nights=NIGHTS):
    """Prices on [0, 1] as a long table of five sessions, with `nights` added between them."""
    tables = []
    for (symbol, prices), moves in zip(series.items(), nights, strict=True):
        day, share = np.divmod(prices.index.to_numpy() * 4.99999, 1)
        times = OPENINGS[day.astype(int)] + pd.to_timedelta(share * 23_400, unit="s")
        levels = prices.to_numpy() + np.append(0, moves.cumsum())[day.astype(int)]
        tables.append(pd.DataFrame({"time": times, "symbol": symbol, "price": levels}))
    return pd.concat(tables)


def test_pauses_are_taken_out(market):
    joined, moves = sessions(as_ticks(dated(market(20_000))))
    np.testing.assert_allclose(moves, NIGHTS, atol=0.05)
    assert [ticks.end - ticks.start for ticks in joined] == pytest.approx([5 * 23_400] * 2, rel=1e-3)
    assert [ticks.realized_variance for ticks in joined] == pytest.approx([1, 1], abs=0.06)


def test_a_series_that_misses_a_day_moves_once(market):
    table = dated(market(20_000))
    table = table[(table.symbol == "A") | (table.time.dt.day != 4)]
    moves = sessions(as_ticks(table)).moves
    prices = table[table.symbol == "B"].set_index("time").price
    assert moves[1, :2] == pytest.approx([prices["2024-03-05"].iloc[0] - prices["2024-03-01"].iloc[-1], 0])


def test_daily_prices_and_plain_numbers_have_no_pauses():
    daily = pd.Series(np.arange(300.0), pd.bdate_range("2020-01-01", periods=300))
    plain = pd.Series(np.arange(300.0), np.arange(300.0) + 1e5 * (np.arange(300) > 150))
    assert [sessions(as_ticks(x)).moves.size for x in (daily, plain)] == [0, 0]


def test_lmm_adds_the_nights_to_the_sessions(market):
    series = market(40_000, noise=0.002)
    fit, unbroken = lmm(dated(series)), lmm(series)
    np.testing.assert_allclose(fit.covmat, unbroken.covmat + NIGHTS @ NIGHTS.T, atol=0.08)
    np.testing.assert_allclose(fit.vcov, unbroken.vcov, rtol=0.05)


def test_nights_leave_the_variances_of_hyavar_alone(market):
    series = market(20_000)
    fit = hyavar(table := dated(series))
    np.testing.assert_allclose(fit.covmat, cce(table).covmat)
    np.testing.assert_allclose(fit.avar_cov, hyavar(series).avar_cov, rtol=0.02)


@pytest.mark.parametrize("lag", [30, -3000])
def test_independent_nights_are_not_taken_for_a_lead(market, lag):
    scores = []
    for seed in range(40):
        table = dated(market(5000, rho=0, seed=seed), np.random.default_rng(seed + 99).normal(0, 0.3, (2, 4)))
        fit = llag(table, grid=[lag], ci=True, plot=False)
        scores.append(fit.ccor[0].iloc[0] / fit.avar[0].iloc[0] ** 0.5)
    assert np.std(scores) == pytest.approx(1, abs=0.3)
