"""The exploratory functions, against closed forms and series whose relations are known."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from pyuima import cce, data, namedModel, plot, setData, setModel, simulate, summary
from pyuima.display.explore import draw_distribution
from pyuima.errors import InputError
from pyuima.explore.clustering import DISTANCES, LINKAGES, clusterSeries
from pyuima.explore.correlation import correlate
from pyuima.explore.outcomes import distributionAt, optionProfit
from pyuima.explore.selection import SelectionError, takeSeries

RATE, SIGMA, PATHS = 0.05, 0.2, 100_000


@pytest.fixture(scope="module")
def prices():
    """Two wild series with increments of correlation 0.8, and two calm ones likewise, at a lower level."""
    noise = np.random.default_rng(1).standard_normal((4000, 4))
    noise[:, 1::2] = 0.8 * noise[:, ::2] + 0.6 * noise[:, 1::2]
    return pd.DataFrame(np.cumsum(noise * [2, 2, 0.5, 0.5], axis=0) + np.repeat([1000, 500], 2), columns=list("abcd"))


@pytest.fixture(scope="module")
def paths():
    values = {"mu": RATE, "sigma": SIGMA}
    return simulate(namedModel("gbm"), PATHS, 1, 100, values, method="exact", Terminal=2, n=2)


def test_a_range_keeps_whole_months_and_the_source_is_untouched():
    spx = data("SPX500")
    part = takeSeries(spx, from_="2013", to="2013-02", log=True)
    assert (part.index[0], part.index[-1]) == (pd.Timestamp("2013-01-02"), pd.Timestamp("2013-02-28"))
    assert np.exp(part.iloc[0, 0]) == pytest.approx(spx["2013-01-02"])


def test_series_are_taken_from_wide_and_long_tables(prices):
    assert takeSeries(prices, ["c", "a"], "1.5", 3).equals(prices.loc[2:3, ["c", "a"]])
    long = prices.melt(ignore_index=False)
    assert setData(takeSeries(long, "b", log=True)).observations.values[:, 0] == pytest.approx(np.log(prices["b"]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": "spx"}, "Did you mean 'SPX500'"),
        ({"from_": "soon"}, "'soon' is not a date"),
        ({"to": "1990"}, "no rows from the start to 1990"),
        ({"log": True}, "has no logarithm"),
    ],
)
def test_a_bad_selection_names_its_argument(options, message):
    with pytest.raises(InputError, match=message) as caught:
        takeSeries(data("SPX500") - 1500, **options)
    assert caught.value.option == next(iter(options))


@pytest.mark.parametrize(
    ("method", "truth"),
    [("pearson", 0.8), ("spearman", 6 / np.pi * np.arcsin(0.4)), ("kendall", 2 / np.pi * np.arcsin(0.8))],
)
def test_correlations_of_normal_increments(prices, method, truth):
    table = correlate(prices, method).table
    assert table.loc["a", "b"] == pytest.approx(truth, abs=0.025)
    assert table.loc["a", "c"] == pytest.approx(0, abs=0.06)


def test_other_correlations_are_those_of_cce(prices):
    assert correlate(prices, "HY").table.equals(cce(prices).cormat)


@pytest.mark.parametrize("distance", DISTANCES)
def test_every_distance_finds_the_two_groups(prices, distance):
    groups = clusterSeries(prices, distance).groups
    assert groups["a"] == groups["b"] != groups["c"] == groups["d"]


@pytest.mark.parametrize("linkage", LINKAGES)
def test_every_linkage_cuts_into_the_groups_asked_for(prices, linkage):
    assert clusterSeries(prices, "euclidean", linkage, groups=3).groups.nunique() == 3


def test_distances_are_the_stated_ones(prices):
    steps = prices.diff().dropna()
    assert clusterSeries(prices).distances.loc["a", "b"] == pytest.approx(
        np.sqrt(2 * (1 - steps["a"].corr(steps["b"])))
    )
    wasserstein = stats.wasserstein_distance(steps["a"], steps["c"])
    assert clusterSeries(prices, "increments").distances.loc["a", "c"] == pytest.approx(wasserstein)


def test_the_map_of_three_series_keeps_their_distances(prices):
    clusters = clusterSeries(prices[["a", "b", "c"]], "euclidean")
    assert np.hypot(*(clusters.map.loc["a"] - clusters.map.loc["c"])) == pytest.approx(clusters.distances.loc["a", "c"])


def test_the_law_at_a_time_is_lognormal(paths):
    law = stats.lognorm(SIGMA, scale=100 * np.exp(RATE - SIGMA**2 / 2))
    table = distributionAt(paths, 1.1).table
    assert table.name == "x at t = 1"
    assert table["mean"] == pytest.approx(law.mean(), abs=4 * table["error of the mean"])
    assert table[["5 %", "median", "95 %"]].to_numpy() == pytest.approx(law.ppf([0.05, 0.5, 0.95]), rel=0.005)


def test_the_fair_premium_is_black_and_scholes(paths):
    spread = SIGMA * np.sqrt(2)
    d = (np.log(100 / 110) + 2 * RATE) / spread + spread / 2
    price = 100 * stats.norm.cdf(d) - 110 * np.exp(-2 * RATE) * stats.norm.cdf(d - spread)
    table = optionProfit(paths, strike=110, rate=RATE).table
    assert table["premium"] == pytest.approx(price, rel=1e-6)
    assert table["mean"] == pytest.approx(0, abs=4 * table["error of the mean"])


@pytest.mark.parametrize(
    ("drift", "noise", "start", "log"), [("0.3*x", "0.2*x", 100, False), ("2*(5-x)", "0.2", np.log(100), True)]
)
def test_the_premium_does_not_depend_on_the_drift(drift, noise, start, log):
    rising = simulate(setModel(drift, noise), nsim=2, xinit=start, seed=1)
    assert optionProfit(rising, rate=0.05, log=log).table["premium"] == pytest.approx(10.450584, rel=1e-6)
    assert optionProfit(rising, "put", rate=0.05, log=log).table["premium"] == pytest.approx(5.573526, rel=1e-6)


def test_the_premium_with_jumps_is_mertons():
    measure = {"intensity": "1", "df": "dnorm(z, -0.1, 0.3)"}
    prices = simulate(setModel("0.4", "0.2", jump_coeff="1", measure=measure), nsim=2, xinit=np.log(100), seed=1)
    n = np.arange(30)
    forward, spread = 100 * np.exp(0.05 - np.expm1(-0.055) - 0.055 * n), np.sqrt(0.04 + 0.09 * n)
    d = np.log(forward / 100) / spread + spread / 2
    price = np.exp(-0.05) * stats.poisson.pmf(n, 1) @ (forward * stats.norm.cdf(d) - 100 * stats.norm.cdf(d - spread))
    assert optionProfit(prices, rate=0.05, log=True).table["premium"] == pytest.approx(price, rel=1e-6)


def test_a_put_with_a_share_is_a_call_less_the_cost(paths):
    """Put-call parity, path by path."""
    call = optionProfit(paths, "call", 110, premium=12, rate=RATE)
    hedged = optionProfit(paths, "put", 110, 12 - 100 + 110 * np.exp(-2 * RATE), shares=1, rate=RATE, commission=1)
    assert np.allclose(hedged.values, call.values - np.exp(2 * RATE))


def test_a_log_price_is_raised_first():
    steady = simulate(setModel("1", "0"), nsim=2, xinit=0, Terminal=1, n=4)
    assert optionProfit(steady, premium=1, options=-2, log=True).values == pytest.approx(2 - 2 * (np.e - 1))


def test_bad_input_is_refused(prices, paths):
    for work, message in [
        (lambda: correlate(prices["a"]), "two or more series"),
        (lambda: correlate(prices.assign(b=1.0)), "'b' is constant"),
        (lambda: clusterSeries(prices, groups=5), "cannot form 5 groups"),
        (lambda: clusterSeries(prices - prices.iloc[0], "returns"), "undefined"),
        (lambda: distributionAt(paths, 3), "from 0 to 2"),
        (lambda: distributionAt(paths[0]), "nsim"),
        (lambda: optionProfit(paths, "straddle"), "'call', 'put'"),
    ]:
        with pytest.raises(InputError, match=message):
            work()


def test_results_print_pickle_and_draw_names_as_text(prices, paths):
    odd = prices.rename(columns={"a": r"$\nonsense$"})
    for result, panels in ((correlate(odd), 1), (clusterSeries(odd), 2), (optionProfit(paths), 1)):
        assert str(summary(pickle.loads(pickle.dumps(result)))) == repr(result)
        figure = Figure()
        plot(result, ax=figure.subplots(1, panels))
        figure.draw_without_rendering()


def test_a_date_with_two_readings_does_not_cut_a_table():
    days = pd.Series(1.0, pd.date_range("2022-01-01", "2022-04-01"))
    with pytest.raises(SelectionError, match="day-first or month-first"):
        takeSeries(days, from_="01.03.2022")
    assert len(takeSeries(days, from_="31.03.2022")) == 2


def test_logarithms_may_be_taken_of_some_columns():
    taken = takeSeries(pd.DataFrame({"size": [1.0, np.e], "heat": [-1.0, 2.0]}), log=["size"])
    assert taken.to_dict("list") == {"size": [0, 1], "heat": [-1, 2]}


@pytest.mark.parametrize("shift", [0, -1])
def test_a_skewed_law_fills_many_bars(shift):
    values = np.exp(np.random.default_rng(1).normal(0, 2.5, 5000)) + shift
    panel = draw_distribution(values, "x", np.quantile(values, [0.05, 0.95]), 0.9, Figure().add_subplot())
    assert panel.patches[0].get_data().values.max() < 0.6
