"""Simulated events have their model's law: rescaled by the true intensity, they are a Poisson process of rate 1."""

import numpy as np
import pytest
from scipy import stats

from pyuima import (
    get_counting_data,
    get_zoo_data,
    setCarmaHawkes,
    setHawkes,
    setLaw,
    setPanel,
    setPPR,
    setYuima,
    simulate,
)
from pyuima.errors import ModelError, ParameterError, PathWarning
from pyuima.families.family import problem_at
from pyuima.families.points.branching import cluster_form
from pyuima.families.points.likelihood import rescaled_times, with_intensities

EXPONENTIAL = "2*exp(-4*(t-s))"


def assert_rescales(model, truth=None, nsim=40, Terminal=30, n=30):
    paths = simulate(model, nsim, 1, true_parameter=truth, Terminal=Terminal, n=n)
    for counter in range(len(model.intensity.counters)):
        times, passed = [], 0
        for path in paths:
            problem = problem_at(path, truth)
            history = with_intensities(model, problem.start, problem.observations.histories[0])
            integrals = passed + rescaled_times(model, problem.start, history, counter)[1]
            times, passed = [*times, *integrals[:-1]], integrals[-1]
        assert len(times) > 500
        assert abs(len(times) - passed) < 3.5 * passed**0.5
        assert stats.kstest(np.diff(times, prepend=0), "expon").pvalue > 0.002
    return paths


@pytest.mark.parametrize(
    ("baseline", "kernel"),
    [
        ("1+0.9*sin(t)", EXPONENTIAL),
        ("1", "1/(1+t-s)^2.5"),
        ("1", "exp(-(t-s))-exp(-2*(t-s))"),
        ("1", "0.3*(t-s)^-0.5*exp(s-t)"),
        ("1", "(1+sin(s))*exp(-2*(t-s))"),
        ("2", "-1.5*exp(-8*(t-s))/N"),
        ("3/(1+N/20)", EXPONENTIAL),
        ("1", "3*exp(-4*(t-s))/sqrt(lambda)"),
        ("1", "2*exp(-(3+s/10)*(t-s))"),
    ],
)
def test_a_typed_intensity(baseline, kernel):
    assert_rescales(setPPR(gFun=baseline, Kernel=kernel), nsim=20)


def test_a_carma_kernel_that_oscillates():
    assert_rescales(setCarmaHawkes(3, 1), {"mu0": 1, "a1": 2.3, "a2": 2.6, "a3": 0.6, "b0": 0.3, "b1": 0.2})


def test_a_carma_model_lists_its_parameters_as_r_does():
    info = setCarmaHawkes(2, 1).info
    assert (info.base_Int, info.ar_par, info.ma_par) == ("mu0", ["a1", "a2"], ["b0", "b1"])


def test_marks_and_a_covariate_in_the_baseline(with_covariate):
    model = setPPR(with_covariate("-k*X", "1"), gFun="exp(X)", Kernel=f"{EXPONENTIAL}*exp(X/2)")
    assert cluster_form(model)
    paths = assert_rescales(model, {"k": 1}, n=300)
    assert paths.paths[:, 100:, 0].var() == pytest.approx(0.1 / (1 - 0.9**2), rel=0.15)


def test_a_covariate_that_the_events_and_the_intensity_move(with_covariate):
    model = setPPR(with_covariate("0.1*lambda-X", "0.1", at_events="0.2"), gFun="1+X^2/(1+X^2)", Kernel=EXPONENTIAL)
    assert cluster_form(model) is None
    rows = assert_rescales(model, n=150)[0].data.observations.values
    changes = np.diff(rows, axis=0)
    assert changes[changes[:, 1] == 1, 0] == pytest.approx(0.2)


def test_counters_with_jumps_of_any_size():
    law = setLaw(rng=lambda n: np.random.default_rng(n).uniform(0.5, 1.5, n))
    paths = assert_rescales(setHawkes(measure={"df": law}), {"nu1": 1, "c11": 2, "a11": 4})
    assert paths.paths[3, -1, 0] == pytest.approx(get_counting_data(paths[3])["N1"].iloc[-1])


def test_an_ensemble_keeps_each_path_s_exact_times():
    truth = {"nu1": 1, "nu2": 1, "c11": 1, "a11": 4, "c21": 0, "a21": 1, "c12": 2, "a12": 3, "c22": 1, "a22": 2}
    paths = assert_rescales(model := setHawkes(dimension=2), truth)
    assert np.transpose(get_zoo_data(paths[5:][2])).tolist() == paths.paths[7].tolist()
    events = problem_at(setYuima(setPanel(paths), model), truth).observations
    assert (events.counts, events.ties) == (paths.paths[:, -1].sum(axis=0).tolist(), 0)


def test_an_explosive_process_is_drawn_with_a_warning_or_is_refused():
    truth = {"nu1": 1, "c11": 3, "a11": 2}
    with pytest.warns(PathWarning, match="branching ratio is 1.5"):
        counts = simulate(setHawkes(), 20000, 1, true_parameter=truth, Terminal=2, n=1).paths[:, 1, 0]
    assert counts.mean() == pytest.approx(3 * (np.e**2 - 1) - 4, abs=4 * stats.sem(counts))
    with pytest.raises(ModelError, match="explodes"):
        simulate(setHawkes(), seed=1, true_parameter=truth, Terminal=1000)
    with pytest.raises(ModelError, match="explodes"):
        simulate(setPPR(gFun="1+N^2"), seed=1, Terminal=100)
    with pytest.raises(ParameterError, match="'a11' must not be negative"):
        simulate(setHawkes(), true_parameter=truth | {"a11": -1})
