import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyuima import get_zoo_data, rnorm, set_seed, setModel, setSampling, setYuima, simulate
from pyuima.errors import InputError
from pyuima.simulation import loop

OU = setModel("kappa*(level-x)", "sigma")
TRUTH = {"kappa": 2, "level": 1, "sigma": 0.3}


def values(obj):
    return obj.data.observations.values


@given(st.lists(st.floats(0.001, 0.2), min_size=1, max_size=30), st.integers(0, 1000))
def test_each_step_of_an_uneven_grid_has_its_own_length(steps, seed):
    times = np.cumsum([1, *steps])
    path = values(simulate(setModel("sin(t)-x", "1+x^2/100"), seed=seed, xinit=2, grid=times))[:, 0]
    set_seed(seed)
    x, h = path[:-1], np.diff(times)
    expected = (np.sin(times[:-1]) - x) * h + (1 + x**2 / 100) * np.sqrt(h) * rnorm(len(steps))
    assert np.diff(path) == pytest.approx(expected, abs=1e-12)


def test_a_long_path_has_r_s_normals_noise_by_noise():
    n = 70_000
    path = values(simulate(setModel(["0", "0"], ["1", "1"]), seed=3, n=n, delta=1))
    set_seed(3)
    np.testing.assert_allclose(np.diff(path, axis=0).T.ravel(), rnorm(2 * n), atol=1e-10)


def test_plain_and_compiled_loops_agree_to_the_last_digit(monkeypatch):
    model = setModel("exp(-x)-tanh(x)+ifelse(x>1, -1, cos(t))", "0.2*(1+x^2)^g+0.1*sqrt(2+max(x, -1))")
    paths = []
    for seconds in (np.inf, 0):
        monkeypatch.setattr(loop, "COMPILE_SECONDS", seconds)
        paths.append(values(simulate(model, seed=1, true_parameter={"g": 0.3}, n=2000, Terminal=20)))
    assert np.array_equal(*paths)


def test_the_tutorial_s_path_needs_no_compiler_but_a_loop_of_them_gets_one():
    script = """
import sys
from pyuima import setModel, simulate
model = setModel("-3*(x-1)", "0.3")
for calls in (1, 100):
    for _ in range(calls):
        simulate(model, n=10000)
    print("numba" in sys.modules)
"""
    output = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert output.split() == ["False", "True"]


def test_increments_may_be_a_plain_vector():
    assert values(simulate(setModel("0", "1"), increment_W=[1, 2, 3], n=3)).ravel().tolist() == [0, 1, 3, 6]


def test_each_path_of_an_ensemble_may_have_its_increments():
    increments = np.random.default_rng(1).normal(size=(600, 4))
    paths = simulate(setModel("0", "1"), 600, increment_W=increments, n=4).paths
    assert np.array_equal(paths[:, 1:, 0], increments.cumsum(axis=1))


def test_a_sampling_that_is_given_wins_over_the_object_s():
    obj = simulate(setYuima(model=OU, sampling=setSampling(n=600)), true_par=TRUTH)
    assert obj.sampling.n == 600
    assert simulate(obj, true_par=TRUTH).sampling.n == 600
    assert simulate(obj, true_par=TRUTH, sampling=setSampling(n=71)).sampling.n == 71
    assert simulate(obj, true_par=TRUTH, Terminal=2, delta=0.001).sampling.n == 2000


def test_series_with_grids_of_their_own_come_from_one_path():
    first, second = get_zoo_data(simulate(setModel(["0", "0"], [["1"], ["1"]]), seed=1, n=[4, 6]))
    assert (len(first), len(second)) == (5, 7)
    assert first.iloc[[2, 4]].tolist() == second.iloc[[3, 6]].tolist()


def test_a_random_sampling_is_drawn_under_the_seed():
    sampling = setSampling(random={"rdist": [lambda k: abs(rnorm(k)) / 20]})
    first, second = (get_zoo_data(simulate(OU, seed=1, true_par=TRUTH, sampling=sampling))[0] for _ in range(2))
    assert first.equals(second)
    assert np.ptp(np.diff(first.index)) > 0.01


def test_refine_is_a_finer_grid_thinned():
    fine = values(simulate(OU, seed=1, true_par=TRUTH, n=50))
    assert values(simulate(OU, seed=1, true_par=TRUTH, n=10, refine=5)) == pytest.approx(fine[::5])


def test_xinit_by_name():
    assert values(simulate(setModel(["0", "0"]), xinit={"x2": 2, "x1": 1}))[0].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"true_parameter": None}, "'sigma', 'kappa', 'level'"),
        ({"true_parameter": {"kappa": 2, "levle": 1, "sigma": 1}}, "'level'.*'levle'"),
        ({"true_parameter": TRUTH | {"kappa": np.nan}}, "'kappa'"),
        ({"true_parameter": TRUTH | {"kappa": [1, 2]}}, "'kappa'"),
        ({"xinit": np.nan}, "xinit"),
        ({"xinit": [1, 2]}, "2 values.*1 equation"),
        ({"method": "junk"}, "junk"),
        ({"methodfGn": "junk"}, "methodfGn"),
        ({"xinti": 1}, "xinti"),
        ({"n": 0}, "n must"),
        ({"nsim": 0}, "nsim"),
        ({"hurst": 2}, "hurst"),
        ({"store": "last"}, "store"),
        ({"seed": "a"}, "seed"),
        ({"space_discretized": True, "nsim": 2}, "space_discretized"),
        ({"increment_W": [1, 2]}, "1 x 2.*100 steps"),
        ({"increment_L": np.ones(100)}, "no jumps"),
        ({"increment_W": np.ones(100), "method": "exact"}, "increment_W"),
        ({"sampling": setSampling(), "n": 5}, "either"),
        ({"nsim": 10**8, "n": 10**5}, r"80,0\d\d\.\d GB.*store='end'"),
        ({"refine": 10**12}, "GB"),
    ],
)
def test_bad_input_is_named(arguments, words):
    with pytest.raises(InputError, match=words):
        simulate(OU, **{"true_parameter": TRUTH} | arguments)
