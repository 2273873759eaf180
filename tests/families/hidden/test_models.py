"""Describing and simulating models with hidden states, and YUIMA's calls on linear ones."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import pyuima as yu
from pyuima.errors import DataError, DataWarning, ModelError, ParameterError, TwoStageWarning

NOISY = {"observation": "x", "observation_sd": "tau"}
DRIFTING = {"drift": ["-a*X", "X"], "diffusion": ["b", "s"], "state_variable": ["X", "Y"]}
TRUTH = {"a": 1.5, "b": 0.3, "s": 0.05}


def drifting_path(drift=None, **design):
    model = yu.setModel(**DRIFTING | {"drift": drift or DRIFTING["drift"]}, observed_variable="Y")
    return yu.simulate(model, seed=1, true_parameter=TRUTH, **{"Terminal": 2, "n": 200} | design)


def test_a_model_prints_its_readings_and_lists_their_parameters_last():
    model = yu.setModel("-k*x", "s", observation=["c*x", "dpois(z, exp(x))"], observation_sd="tau")
    assert model.names == ("s", "k", "c", "tau")
    assert "z1 ~ norm(c*x, tau)\nz2 ~ pois(exp(x))\nHidden: x" in repr(model)
    assert r"z_{2} &\sim \mathrm{pois}" in yu.toLatex(model)
    assert pickle.loads(pickle.dumps(model)) == model


def test_a_normal_law_is_a_mean_with_noise():
    assert yu.setModel("-x", "s", observation="dnorm(z, x, tau)") == yu.setModel("-x", "s", **NOISY)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"observation_sd": "tau"}, "needs an observation"),
        ({"observation": "dpois(z, exp(x))", "observation_sd": "tau"}, "has no use"),
        ({"observation": "dpoisson(z, x)"}, "Did you mean 'dpois'"),
        ({"observation": "y", "observation_sd": 1}, "uses no state"),
        ({"observation": "x", "observation_sd": [1, 2]}, "has 2 values"),
        ({"unobserved_variable": "x"}, "Nothing is observed"),
        ({"xinit_sd": 1}, "every state is observed"),
        ({**NOISY, "xinit_sd": "x"}, "free of the state"),
    ],
)
def test_a_faulty_description_is_refused(arguments, message):
    with pytest.raises(yu.errors.InputError, match=message):
        yu.setModel("-x", "1", **arguments)


@pytest.mark.parametrize(("name", "flags"), [("price", [True, False]), ("v", [False, True])])
def test_fewer_series_show_states_by_name_or_from_the_first(name, flags):
    data = yu.setData(pd.Series([1.0, 2, 3], name=name))
    assert yu.setYuima(data, yu.namedModel("heston")).model.is_observed == flags


def test_a_mapping_names_a_series_that_exists():
    with pytest.raises(DataError, match="count from 0"):
        yu.setYuima(drifting_path().data, drifting_path().model, variable_data_mapping={"Y": 2})


def test_simulate_gives_readings_and_draws_the_start():
    model = yu.setModel("0", "0", xinit=3, xinit_sd=2, observation=["x", "drounded(z, x, 1, 5)"], observation_sd=0.5)
    paths = yu.simulate(model, nsim=4000, seed=1, n=2)
    x, noisy, rounded = paths.paths[:, 0].T
    assert paths.names == ["x", "z1", "z2"]
    np.testing.assert_allclose([x.mean(), x.std(), (noisy - x).std()], [3, 2, 0.5], rtol=0.05)
    assert not (rounded % 5).any()


def test_eulers_filter_tends_to_the_exact_one():
    path = drifting_path(n=2000)
    euler, exact = (yu.kalmanBucyFilter(path, TRUTH, 0.1, 0.02, moments=kind) for kind in ("euler", "exact"))
    np.testing.assert_allclose(euler.mean, exact.mean, atol=0.005)
    np.testing.assert_allclose(yu.vcov(euler), yu.vcov(exact), rtol=0.02)
    assert len(repr(euler).splitlines()) == 15
    assert len(yu.plot(euler, plot_truth=True).lines) == 2
    plt.close("all")


@pytest.mark.parametrize(
    ("path", "arguments"),
    [
        ({}, {"vcov_init": 10}),
        ({"Terminal": 100, "method": "exact"}, {"are": True}),
        ({"drift": ["-a*X", "X-Y"]}, {"vcov_init": 1}),
        ({"Terminal": None, "n": None, "grid": [0, 0.1, 0.3]}, {"vcov_init": 1}),
    ],
)
def test_what_eulers_filter_cannot_do_points_to_the_exact_one(path, arguments):
    with pytest.raises((ModelError, DataError), match='moments="exact"'):
        yu.kalmanBucyFilter(drifting_path(**path), TRUTH, 0, **arguments)


def test_a_walk_needs_a_start_which_may_be_diffuse():
    with pytest.warns(DataWarning):
        walk = yu.setYuima(yu.setData([np.nan, 1.0, 3.0]), yu.setModel("0", "1", observation="x", observation_sd=1))
    with pytest.raises(ParameterError, match="no stationary law"):
        yu.kalmanBucyFilter(walk)
    found = yu.kalmanBucyFilter(walk, vcov_init=np.inf)
    np.testing.assert_allclose(yu.vcov(found).ravel(), [np.inf, 1, 2 / 3])
    np.testing.assert_allclose(found.smoothed_mean["x"], [5 / 3, 5 / 3, 7 / 3])
    assert yu.logLik(found) == pytest.approx(-(4 / 3 + np.log(6 * np.pi)) / 2)


def test_the_staged_estimator_says_when_its_steps_are_too_long():
    with pytest.warns(TwoStageWarning, match="mle"):
        yu.qmle_linear_state_space_model(drifting_path(Terminal=100, n=400, method="exact"), explicit=True)
