"""Likely mistakes are named, and defaults do not mislead."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

from pyuima import IC, compare, data, fitModel, lasso, namedModel, poest, qmle, setData, setModel, setYuima, simulate
from pyuima.errors import DataError, InputError, ModelWarning, ParameterError, PathWarning


@pytest.fixture(scope="module")
def path():
    return simulate(setModel("-k*x", "s"), seed=1, true_parameter={"k": 1, "s": 0.5}, Terminal=100, n=5000)


@pytest.mark.filterwarnings("ignore::pyuima.errors.FitWarning")
@pytest.mark.parametrize(
    ("drift", "diffusion", "advice"),
    [("mu*S", "s", "state_variable"), ("-ax", "s", r"a\*x"), ("-x*e^(-x)", "s", "exp"), ("-x", "s*dW", "differential")],
)
def test_a_slip_in_a_formula_is_named(path, drift, diffusion, advice):
    model = setModel(drift, diffusion)
    with pytest.warns(ModelWarning, match=advice):
        qmle(setYuima(path.data, model))
    with pytest.raises(ParameterError, match=advice):
        simulate(model, true_parameter={"mu": 1, "s": 1})


def test_a_slip_in_an_argument_is_named(path):
    with pytest.raises(InputError, match="joint must be True or False"):
        qmle(path, joint="False")
    with pytest.raises(InputError, match="no entry 'foo'"):
        qmle(path, control={"foo": 1})
    assert set(compare(a=qmle(path, control={"maxit": 5}), b=qmle(path, fixed={"k": 1})).index) == {"a", "b"}


def test_a_season_far_shorter_than_the_step_is_refused():
    monthly = pd.Series(np.sin(np.arange(732.0)), pd.date_range("1950", periods=732, freq="MS"))
    with pytest.raises(DataError, match="season of 1 days"):
        fitModel(setModel("k*(a*cos(2*pi*t)-x)", "s"), monthly)


def test_merton_takes_logarithms_and_merton_price_levels():
    prices = data("SPX500")[:250]
    with pytest.raises(DataError, match="merton_price"):
        fitModel("merton", setData(prices, delta=1 / 252))
    logs, levels = fitModel("merton", np.log(prices.to_numpy())), fitModel("merton_price", prices.to_numpy())
    assert levels.coef.drop("mu").tolist() == approx(logs.coef.drop("mu").tolist(), rel=1e-2)
    assert "too small to stand out" in repr(logs)


@pytest.mark.parametrize("name", ["gbm", "cev", "heston", "merton_price"])
def test_a_price_has_a_start_of_its_own(name):
    model = namedModel(name)
    assert simulate(model, seed=1, true_parameter=dict.fromkeys(model.names, 0.1)).zoo_data[0].iloc[0] == 100


def test_a_coarse_ensemble_is_refined_unless_a_method_is_named():
    ou, options = setModel("-1.5*x", "1"), {"seed": 1, "Terminal": 20, "n": 20}
    assert simulate(ou, 2000, **options).paths[:, -1].var() == approx(1 / 3, rel=0.1)
    assert simulate(ou, 2000, method="euler", **options).paths[:, -1].var() == approx(4 / 3, rel=0.1)
    with pytest.warns(PathWarning, match="4.0 times too large"):
        warned = simulate(ou, **options)
    assert warned.zoo_data[0].equals(simulate(ou, method="euler", **options).zoo_data[0])


@pytest.mark.filterwarnings("ignore::pyuima.errors.FitWarning")
def test_the_choice_of_a_model_is_free_of_the_unit_of_time(path):
    for delta in (1e-4, 1, 86400):
        timed = setData(path.data.observations.values, delta=delta)
        assert IC(["-k*x", "a-k*x+b*x^2"], ["s"], data=timed).recommended.drift == "-k*x"
        assert lasso(setYuima(timed, setModel("a-k*x", "s")), lambda0=15).lasso.eq(0).tolist() == [False, True, False]


def test_penalties_are_taken_as_r_takes_them(path):
    assert lasso(path, [1, 2]).lambda0.to_dict() == {"s": 1, "k": 2}
    assert poest(path, penalty={"drift": {"gamma": -0.2}}).threshold["k"] == approx((100**-0.45 / 2) ** 1.25)


def test_a_coarse_ensemble_is_refined_for_a_rotation_too():
    model = setModel(["y", "-x"], [[0], [0.01]], state_variable=["x", "y"])
    ends = simulate(model, nsim=20, seed=1, xinit=[1, 0], Terminal=10, n=10).paths[:, -1]
    assert np.hypot(*ends.mean(axis=0)) == approx(1, abs=0.15)
