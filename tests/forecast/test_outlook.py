import numpy as np
import pytest
from scipy import stats

from pyuima import data, fitModel, predict, setData
from pyuima.errors import InputError


@pytest.fixture(scope="module")
def fit():
    return fitModel("gbm", setData(data("SPX500"), delta=1 / 252))


def test_an_exact_forecast_has_the_lognormal_density_and_paths_from_it(fit):
    forecast = predict(fit, n_ahead=63, uncertainty=False, nsim=2000, seed=1)
    mu, sigma = fit.coef["mu"], fit.coef["sigma"]
    law = stats.lognorm(sigma / 2, scale=data("SPX500").iloc[-1] * np.exp((mu - sigma**2 / 2) / 4))
    x = law.ppf([1e-4, 0.3, 0.99])
    assert forecast.density(x) == pytest.approx(law.pdf(x), rel=1e-5)
    assert stats.kstest(forecast.paths[:, -1, 0], law.cdf).pvalue > 0.01


def test_the_table_and_the_density_are_those_of_the_paths(fit):
    forecast = predict(fit, n_ahead=5, seed=1)
    assert forecast.paths.mean(axis=0)[:, 0] == pytest.approx(forecast.mean.to_numpy())
    x = np.linspace(forecast.lower.iloc[0], forecast.upper.iloc[0], 200)
    assert np.trapezoid(forecast.density(x, row=0), x) == pytest.approx(0.95, abs=0.01)
    with pytest.raises(InputError, match="5 rows"):
        forecast.density(x, row=5)
