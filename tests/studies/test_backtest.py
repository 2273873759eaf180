import pickle

import numpy as np
import pytest
from scipy import stats

from pyuima import coef, namedModel, plot, predict, qmle, rollingFit, setData, setModel, setYuima, simulate
from pyuima.errors import InputError
from pyuima.studies.backtest import violation_tests

WALK = setModel("m", "s")


def walk(changes):
    return setYuima(setData(np.append(0, changes).cumsum(), delta=1), WALK)


def test_each_forecast_uses_the_last_window_before_it_and_what_was_fixed():
    changes = np.random.default_rng(1).normal(size=59)
    rolling = rollingFit(walk(changes), 20, step=15, cores=1, fixed={"m": 0.5}, joint=True)
    table = predict(pickle.loads(pickle.dumps(rolling)), level=0.9).table
    values, scales = np.append(0, changes).cumsum(), rolling.estimates["s"].to_numpy().repeat(15)[:40]
    assert table.index.tolist() == list(range(20, 60))
    assert table["observed"].to_numpy() == pytest.approx(values[20:])
    assert table["5 %"].to_numpy() == pytest.approx(stats.norm.ppf(0.05, values[19:-1] + 0.5, scales))


def test_clustered_volatility_fails_the_independence_test():
    scales = np.where(np.arange(3000) % 100 < 10, 4, 1)
    result = predict(rollingFit(walk(scales * np.random.default_rng(1).normal(size=3000)), 500, 500, cores=1))
    assert (result.tests.loc[["5 %", "95 %"], "p_independence"] < 0.001).all()
    assert len(plot(result).lines) == 4
    assert "p_coverage" in repr(result)


def test_the_true_jump_model_holds_its_value_at_risk():
    truth = {"mu": 0.1, "sigma": 0.15, "lambda": 20, "m": -0.02, "s": 0.04}
    path = simulate(namedModel("merton"), true_parameter=truth, n=4000, delta=1 / 252, seed=1)
    tests = predict(rollingFit(path, 2000, 1000, cores=1), nsim=500, seed=1).tests
    assert tests["expected"].tolist() == pytest.approx([20.01, 100.05, 100.05, 20.01])
    assert (tests["p_joint"] > 0.01).all()


def test_the_statistics_are_likelihood_ratios():
    beyond = np.array([0, 0, 1, 1, 0, 0, 0, 1, 1, 1, 0, 0], bool)
    tests = violation_tests(beyond, 0.1)
    assert tests["coverage"] == pytest.approx(2 * (stats.binom.logpmf(5, 12, 5 / 12) - stats.binom.logpmf(5, 12, 0.1)))
    assert tests["p_independence"] == pytest.approx(stats.chi2_contingency([[4, 2], [2, 3]], False, 0).pvalue)
    assert violation_tests(np.zeros(50, bool), 0.01)["p_independence"] == 1


def test_refusals():
    path = walk(np.random.default_rng(1).normal(size=30))
    with pytest.raises(InputError, match="No observation follows"):
        predict(rollingFit(path, 31, cores=1, joint=True))
    estimates_only = rollingFit(path, 20, 5, lambda obj: coef(qmle(obj, joint=True)), cores=1)
    with pytest.raises(InputError, match="returns a fit"):
        predict(estimates_only)
    assert pickle.loads(pickle.dumps(estimates_only)).estimates.equals(estimates_only.estimates)
