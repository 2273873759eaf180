import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pyuima import (
    adaBayes,
    data,
    fitModel,
    kmFit,
    namedModel,
    plot,
    predict,
    qgv,
    qmle,
    setData,
    setModel,
    setYuima,
    simulate,
)
from pyuima.errors import DiscretisationWarning, InputError, ModelError

EDGES = ["2.5 %", "10 %", "25 %", "median", "75 %", "90 %", "97.5 %"]
SHARES = np.array([0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975])


def vasicek_law(x, t, sigma, kappa, mu):
    return stats.norm(mu + (x - mu) * np.exp(-kappa * t), sigma * np.sqrt(-np.expm1(-2 * kappa * t) / (2 * kappa)))


def gbm_law(x, t, sigma, mu):
    return stats.lognorm(sigma * np.sqrt(t), scale=x * np.exp((mu - sigma**2 / 2) * t))


def cir_law(x, t, sigma, kappa, mu):
    scale = sigma**2 * -np.expm1(-kappa * t) / (4 * kappa)
    return stats.ncx2(4 * kappa * mu / sigma**2, x * np.exp(-kappa * t) / scale, scale=scale)


@pytest.mark.parametrize(("name", "law"), [("vasicek", vasicek_law), ("gbm", gbm_law), ("cir", cir_law)])
def test_closed_forms(path_of, name, law):
    fit = fitModel(name, path_of(name, 200, 0.25))
    forecast = predict(fit, times=[50.3, 52], xinit=1.7, uncertainty=False)
    expected = law(1.7, np.array([0.3, 2]), **fit.coef)
    assert forecast.method.startswith("exact")
    assert forecast.mean.to_numpy() == pytest.approx(expected.mean())
    assert forecast.sd.to_numpy() == pytest.approx(expected.std())
    assert pytest.approx(expected.ppf(SHARES[:, None]), rel=1e-6) == forecast.table[EDGES].to_numpy().T


def test_scores_have_their_closed_forms(path_of):
    path = path_of("vasicek", 230, 0.25)
    fit, values = fitModel("vasicek", path.rows(0, 201)), path.observations.values[200:, 0]
    scores = predict(fit, path.rows(201), uncertainty=False).scores
    laws = {
        "whole horizon": vasicek_law(values[0], 0.25 * np.arange(1, 31), **fit.coef),
        "one step": vasicek_law(values[:-1], 0.25, **fit.coef),
    }
    for label, law in laws.items():
        z = (values[1:] - law.mean()) / law.std()
        crps = law.std() * (z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - np.pi**-0.5)
        assert scores.loc[label, "CRPS"] == pytest.approx(crps.mean(), rel=1e-3)
        assert scores.loc[label, "RMSE"] == pytest.approx(np.sqrt(np.mean((z * law.std()) ** 2)))
        assert scores.loc[label, "in 80%"] == pytest.approx(np.mean(abs(z) < stats.norm.ppf(0.9)))


def test_the_uncertainty_of_a_drift_widens_the_bands(path_of):
    """For Brownian motion seen for a time T, the variance at t is sigma^2 (t + t^2 / T)."""
    fit = fitModel("bm", path_of("bm", 2000, 0.001))
    forecast = predict(fit, times=4, seed=1)
    assert forecast.sd.item() == pytest.approx(fit.coef["sigma"] * np.sqrt(2 + 4 / 2), rel=0.04)


@pytest.mark.parametrize("name", ["cev", "vasicek"])
def test_draws_follow_a_curved_ridge(name):
    """Both models have parameters that prices hardly tell apart, though the next day's spread is well known."""
    fit = fitModel(name, setData(data("SPX500")[:600], delta=1 / 252), "euler")
    spreads = [predict(fit, n_ahead=1, uncertainty=wanted, seed=1).sd.item() for wanted in (True, False)]
    assert spreads[0] == pytest.approx(spreads[1], rel=0.04)


def test_an_euler_fit_to_coarse_data_forecasts_by_its_own_chain(path_of):
    """Its kappa is 37% too low, yet the decay that it describes over a step is the true one."""
    with pytest.warns(DiscretisationWarning):
        fit = fitModel("vasicek", path_of("vasicek", 3000, 0.5), "euler")
    forecast = predict(fit, n_ahead=3, xinit=3, seed=1)
    truth = vasicek_law(3, 0.5 * np.arange(1, 4), sigma=0.3, kappa=2, mu=1)
    assert forecast.mean.to_numpy() == pytest.approx(truth.mean(), abs=0.08)
    assert predict(fit, n_ahead=3, uncertainty=False, seed=1).sd.to_numpy() == pytest.approx(truth.std(), rel=0.06)


@pytest.mark.parametrize(
    ("name", "delta", "options"),
    [
        ("cir", 0.5, {}),
        ("double_well", 0.3, {"method": "euler", "refine": 50}),
        ("merton", 0.02, {}),
        ("fou", 0.01, {"method": "euler"}),
        ("heston", 0.002, {"method": "euler"}),
    ],
)
def test_bands_of_one_step_cover(path_of, name, delta, options):
    path = path_of(name, 3000, delta, **options)
    forecast = predict(fitModel(name, path.rows(0, 2400)), path.rows(2400), nsim=300, seed=1)
    for level in (0.5, 0.8, 0.95):
        coverage = forecast.scores.filter(like="one step", axis=0)[f"in {100 * level:g}%"].to_numpy()
        assert coverage == pytest.approx(level, abs=4 * np.sqrt(level * (1 - level) / 600))


def test_bands_far_ahead_cover_only_with_parameter_uncertainty(path_of):
    """Without it the variance is a third of what it should be, and an 80% band covers 54%."""
    covered = {True: [], False: []}
    for path in (path_of("bm", 150, 0.1, seed) for seed in range(80)):
        fit = fitModel("bm", path.rows(0, 51), "euler")
        for wanted, found in covered.items():
            forecast = predict(fit, path.rows(150), level=0.8, uncertainty=wanted, nsim=200)
            found.append(forecast.scores.iloc[0, 0])
    assert np.mean(covered[True]) == pytest.approx(0.8, abs=0.13)
    assert np.mean(covered[False]) == pytest.approx(0.54, abs=0.16)


def test_a_fast_growing_diffusion_settles_to_its_stationary_law(path_of):
    """Plain Euler steps send a few paths past 1e10, and a mere cap triples the sd. The mean is not mu but 0.962."""
    x = np.geomspace(0.1, 1e5, 10**5)
    mass = x**-3 * np.exp(8 * (1 / (2 * x**2) - 1 / (3 * x**3)))
    mass /= mass.sum()
    mean, edges = mass @ x, np.interp([0.025, 0.5, 0.975], mass.cumsum(), x)
    fixed = {"sigma": 1.5, "gamma": 2, "kappa": 9, "mu": 1}
    fit = fitModel("ckls", path_of("cir", 2000, 0.001, values={"kappa": 9, "sigma": 1.3}), "euler", fixed=fixed)
    settled = predict(fit, times=np.linspace(2.8, 4, 13), xinit=2, nsim=4000, seed=1).table.mean()
    assert settled["mean"] == pytest.approx(mean, abs=0.015)
    assert settled["sd"] == pytest.approx(np.sqrt(mass @ x**2 - mean**2), rel=0.1)
    assert settled[["2.5 %", "median", "97.5 %"]].to_numpy() == pytest.approx(edges, rel=0.03)


def test_fractional_noise_remembers(path_of):
    fit = fitModel("fou", path_of("fou", 2000, 0.01, method="euler"))
    hurst, sigma, kappa = fit.coef
    values = fit.data.observations.values[:, 0]
    noise = (np.diff(values) + kappa * values[:-1] * 0.01)[::-1][:500]
    lags = np.arange(501.0)
    covariances = ((lags + 1) ** (2 * hurst) - 2 * lags ** (2 * hurst) + abs(lags - 1) ** (2 * hurst)) / 2
    weights = np.linalg.solve(covariances[abs(np.subtract.outer(range(500), range(500)))], covariances[1:])
    spread = sigma * 0.01**hurst * np.sqrt(1 - weights @ covariances[1:])
    forecast = predict(fit, n_ahead=1, uncertainty=False, nsim=20_000, seed=1)
    assert forecast.mean.item() == pytest.approx(values[-1] * (1 - kappa * 0.01) + weights @ noise, abs=0.02 * spread)
    assert forecast.sd.item() == pytest.approx(spread, rel=0.03)


def test_draws_stay_where_the_jumps_have_a_law(path_of):
    """With few jumps and no bounds, a normal draw of their intensity or their spread is often negative."""
    path = path_of("merton", 600, 0.002, values={"s": 0.2, "lambda": 4})
    fit = fitModel(namedModel("merton"), path)
    assert fit.coef["lambda"] < 3 * fit.errors[fit.names.index("lambda")]
    assert np.isfinite(predict(fit, n_ahead=3, nsim=500, seed=1).table).all(axis=None)


def test_a_fit_without_its_drift_is_refused(path_of):
    fit = qgv(setYuima(path_of("fou", 500, 0.01, method="euler"), setModel("-kappa*x", "sigma", hurst=None)))
    with pytest.raises(ModelError, match="'kappa'"):
        predict(fit)


@pytest.mark.parametrize("estimator", [adaBayes, kmFit])
def test_other_estimators_forecast_alike(path_of, estimator):
    yuima = setYuima(path_of("ou", 2000, 0.01), setModel("-kappa*x", "sigma"))
    own, usual = (predict(fit, horizon=1, seed=1) for fit in (estimator(yuima), fitModel("ou", yuima)))
    assert own.table.iloc[-1].to_numpy() == pytest.approx(usual.table.iloc[-1].to_numpy(), abs=0.03)


@pytest.fixture(scope="module")
def prices():
    return fitModel("gbm", setData(data("SPX500")[:600], delta=1 / 252))


def test_a_seed_repeats_the_forecast_and_it_pickles(prices):
    first, again, other = (predict(prices, n_ahead=3, seed=seed).table for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    forecast = predict(prices, data("SPX500"), nsim=50)
    assert repr(pickle.loads(pickle.dumps(forecast))) == repr(forecast)
    assert "87 held-out" in repr(forecast)


def test_the_fan_follows_the_data(prices):
    ax = plot(predict(prices, data("SPX500")[600:], nsim=50), history=40)
    past, mean, held = (line.get_xdata() for line in ax.lines)
    assert (len(past), len(mean), len(held), len(ax.collections)) == (40, 87, 87, 3)
    assert past[-1] < mean[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"horizon": 1, "n_ahead": 2}, "only one of"),
        ({"newdata": 10}, "horizon="),
        ({"times": 1.0}, "after the last observation"),
        ({"dates": "2014-11-24"}, "2014-11-24"),
        ({"dates": "01/02/2016"}, "2024-01-31"),
        ({"times": []}, "numbers or dates"),
        ({"horizon": -1}, "horizon"),
        ({"n_ahead": 10**9}, "at most"),
        ({"level": 95}, "level"),
        ({"xinit": [1, 2]}, "xinit"),
        ({"newdata": pd.DataFrame(np.ones((3, 2)))}, "2 series"),
        ({"newdata": data("SPX500")[:100]}, "no row after"),
    ],
)
def test_bad_arguments(prices, arguments, message):
    with pytest.raises(InputError, match=message):
        predict(prices, **arguments)


def test_simulate_gives_the_datas_times_and_the_fits_law(path_of):
    fit = fitModel("vasicek", path_of("vasicek", 100, 0.5))
    paths = simulate(fit, nsim=4000, seed=1)
    assert paths.times == pytest.approx(fit.data.observations.times)
    assert (paths.paths[:, 0] == 1).all()
    assert paths.paths[:, 1].std() == pytest.approx(vasicek_law(1, 0.5, **fit.coef).std(), rel=0.05)
    assert simulate(fit, xinit=2, Terminal=1, n=10).data.observations.values.shape == (11, 1)


@pytest.mark.parametrize("noise", ["1+floor(x/2)", "pmax(x, 1)^1.5", "ifelse(x > 1, x^2, 1)", "sqrt(abs(x))"])
def test_noise_with_kinks_is_forecast(path_of, noise):
    fit = fitModel(setModel("2*(1-x)", f"s*({noise})"), path_of("vasicek", 300, 0.01), "euler")
    assert predict(fit, horizon=3, nsim=400, seed=1).mean.iloc[-1] == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("start", "step", "last", "first"),
    [(0, 1 / 252, "0.396825", "0.400794"), (1.7e9, 1 / 3, "1700000033.3333", "1700000033.6667")],
)
def test_printed_times_have_the_digits_that_the_step_needs(start, step, last, first):
    walk = np.random.default_rng(1).normal(size=101).cumsum()
    fit = qmle(setYuima(model=namedModel("bm"), data=setData(walk, delta=step, t0=start)))
    heading, _, row, *_ = repr(predict(fit, n_ahead=3, uncertainty=False)).splitlines()
    assert f"after {last} (" in heading
    assert row.split()[0] == first


def test_held_out_data_have_their_log_density(path_of):
    path = path_of("cir", 230, 0.25)
    fit, values = fitModel("cir", path.rows(0, 201)), path.observations.values[200:, 0]
    expected = cir_law(values[:-1], 0.25, **fit.coef).logpdf(values[1:]).sum()
    assert predict(fit, path.rows(201), nsim=10).loglik == pytest.approx(expected)


def test_threads_leave_the_warning_filters_alone(prices):
    predict(prices, n_ahead=2, nsim=50)
    filters = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: predict(prices, n_ahead=20, nsim=600), range(16)))
    assert warnings.filters == filters


@pytest.mark.parametrize("name", ["ckls", "merton"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"nsim": 10**12}, "GB"), ({"times": 1e7}, "nearer time"), ({"horizon": 1e300}, "nearer time")],
)
def test_a_forecast_too_large_to_make_is_refused(path_of, name, arguments, message):
    with pytest.raises(InputError, match=message):
        predict(fitModel(name, path_of(name, 1000, 0.01, method="euler"), "euler"), **arguments)


def test_a_typed_square_root_model_is_forecast_although_its_drift_at_zero_may_be_negative():
    rates = setData(data("TBill"), unit="years")
    fit = fitModel(setModel("kappa*(mu-x)", "sigma*sqrt(x)"), rates.rows(0, -20))
    draws = fit.draws_of_theta(1000, np.random.default_rng(0))
    assert (draws[:, 1] * draws[:, 2] < 0).any()
    forecast = predict(fit, n_ahead=4, seed=1)
    assert forecast.paths.min() >= 0
    assert forecast.mean.iloc[0] == pytest.approx(predict(fit, n_ahead=1, uncertainty=False).mean.iloc[0], rel=0.1)
