import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pyuima import (
    adaBayes,
    data,
    fitModel,
    kmFit,
    plot,
    qmle,
    residuals,
    setData,
    setModel,
    setYuima,
    simulate,
    summary,
)
from pyuima.diagnostics.noise_tests import noise_tests
from pyuima.errors import ModelError


def test_residuals_use_the_moments_of_the_fit(path_of):
    path = path_of("ou", 300, 0.02)
    x = path.observations.values[:, 0]
    sigma, kappa = (fit := fitModel("ou", path, "euler")).coef
    assert residuals(fit).to_numpy() == pytest.approx((np.diff(x) + kappa * x[:-1] * 0.02) / (sigma * 0.02**0.5))
    sigma, kappa = (fit := fitModel("ou", path)).coef
    decay = np.exp(-kappa * 0.02)
    assert residuals(fit).to_numpy() == pytest.approx(
        (x[1:] - decay * x[:-1]) / (sigma * np.sqrt((1 - decay**2) / 2 / kappa))
    )
    assert residuals(fit).index.to_numpy() == pytest.approx(path.observations.times[1:])


@pytest.mark.parametrize(
    ("name", "delta", "options"),
    [
        ("cir", 0.5, {"values": {"sigma": 1.5}}),
        ("gbm", 0.01, {"n": 20_000}),
        ("merton", 0.02, {}),
        ("fou", 0.01, {"method": "euler"}),
        ("heston", 0.002, {"method": "euler"}),
    ],
)
def test_a_true_model_passes_though_its_steps_are_not_independent_normals(path_of, name, delta, options):
    found = residuals(fitModel(name, path_of(name, **{"n": 2000, "delta": delta, **options})))
    assert np.asarray(found).std(axis=0) == pytest.approx(1, abs=0.06)
    assert found.tests["p_value"].min() > 0.005


def test_levy_noise_is_ranked_in_its_own_law():
    model = setModel("-k*x", jump_coeff="s", measure={"df": "rNIG(z, 2, 0, 2, 0)"})
    fit = fitModel(model, simulate(model, seed=1, true_parameter={"k": 1, "s": 0.5}, Terminal=100, n=2000))
    assert stats.kurtosis(residuals(fit, "standardised")) > 3
    assert stats.jarque_bera(residuals(fit)).pvalue > 0.005


def test_each_fault_is_found_by_its_own_test(path_of):
    jumpy = residuals(fitModel("bm", path_of("merton", 2000, 0.02)))
    assert (jumpy.tests["p_value"] < 1e-3).tolist() == [True, False, False]
    reverting = residuals(fitModel("bm", path_of("vasicek", 2000, 0.5)))
    assert reverting.tests["p_value"].iloc[1] < 1e-9
    assert "volatility changes" in repr(summary(residuals(fitModel("gbm", data("SPX500")))))


def test_the_statistics_are_the_textbooks():
    values = np.random.default_rng(1).standard_t(6, 200)
    tests, centred = noise_tests(values, values), values - values.mean()
    correlations = np.correlate(centred, centred, "full")[200:210] / (centred @ centred)
    assert tests.iloc[0][["statistic", "p_value"]].tolist() == pytest.approx(list(stats.jarque_bera(values)))
    assert tests["statistic"].iloc[1] == pytest.approx(200 * 202 * np.sum(correlations**2 / (200 - np.arange(1, 11))))


def test_jumps_have_no_standardised_residuals(path_of):
    with pytest.raises(ModelError, match="quantile"):
        residuals(fitModel("merton", path_of("merton", 500, 0.02)), "standardised")


@pytest.mark.parametrize("estimator", [qmle, adaBayes, kmFit])
def test_residuals_are_a_series_that_pickles_and_plots(estimator):
    series = data("SPX500")
    found = residuals(estimator(setYuima(setData(series, delta=1 / 252), setModel("mu*x", "sigma*x"))))
    assert isinstance(found, pd.Series)
    assert list(found.index) == list(series.index[1:])
    assert pickle.loads(pickle.dumps(found)).tests.equals(found.tests)
    over_time, quantiles, lags = plot(found)
    assert (len(over_time.lines[0].get_ydata()), len(lags.containers[0])) == (686, 20)
    assert (np.diff(quantiles.lines[1].get_ydata()) >= 0).all()


def test_a_fit_plots_three_panels_for_each_equation(path_of):
    axes = plot(fitModel("heston", path_of("heston", 200, 0.002, method="euler"), "euler"))
    assert len(axes) == 6


def test_quantile_residuals_are_exact_where_the_law_is_known(path_of):
    path = path_of("gbm", 300, 0.5)
    sigma, mu = (fit := fitModel("gbm", path)).coef
    expected = (np.diff(np.log(path.observations.values[:, 0])) - (mu - sigma**2 / 2) / 2) / (sigma * 0.5**0.5)
    assert residuals(fit, "quantile").to_numpy() == pytest.approx(expected)
