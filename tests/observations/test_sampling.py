import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pyuima.errors import InputError, ModelWarning
from pyuima.observations.sampling import setSampling
from pyuima.rlang.random import rexp, runif, set_seed


def slots(sampling):
    return sampling.Initial, sampling.Terminal, sampling.n, sampling.delta


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, (0, 1, 100, 0.01)),
        ({"Init": 2, "Term": 3.5, "n": 6.0}, (2, 3.5, 6, 0.25)),
        ({"Initial": 1, "n": 40, "delta": 0.25}, (1, 11, 40, 0.25)),
        ({"delta": 0.5}, (0, 50, 100, 0.5)),
        ({"Terminal": 2, "delta": 0.001}, (0, 2, 2000, 0.001)),
        ({"Terminal": 1, "delta": 0.1}, (0, 1, 10, 0.1)),
        ({"Terminal": 0.3, "delta": 0.1}, (0, 0.3, 3, 0.1)),
        ({"grid": [1, 1.5, 2]}, (1, 2, 2, 0.5)),
    ],
)
def test_any_two_of_end_count_and_step_set_the_third(arguments, expected):
    assert slots(setSampling(**arguments)) == expected


@pytest.mark.parametrize(("arguments", "end"), [({"n": 100, "delta": 0.1}, 10), ({"delta": 0.3}, 0.9)])
def test_a_conflict_moves_the_end_and_warns(arguments, end):
    with pytest.warns(ModelWarning, match="not at Terminal = 1"):
        assert setSampling(Terminal=1, **arguments).Terminal == pytest.approx(end)


@given(st.floats(-3000, 3000), st.floats(0.01, 1000), st.integers(1, 2000))
def test_a_regular_grid_ends_exactly_at_terminal(start, length, n):
    sampling = setSampling(start, start + length, n)
    assert (sampling.times[0], sampling.times[-1], len(sampling.times)) == (start, start + length, n + 1)
    assert setSampling(grid=sampling.times).regular
    assert setSampling(start, start + length, delta=sampling.delta).n == n


def test_an_uneven_grid_has_steps_and_no_delta():
    sampling = pickle.loads(pickle.dumps(setSampling(grid=[[0.5, 0.7, 1.4, 3]])))
    assert not sampling.regular
    assert np.isnan(sampling.delta)
    assert_allclose(sampling.steps, [0.2, 0.7, 1.6])


def test_vectors_give_a_grid_for_each_series():
    sampling = setSampling(delta=[0.1, 0.2])
    assert_allclose(sampling.Terminal, [10, 20])
    assert repr(sampling).splitlines()[-1].split() == ["Grid", "2", "0", "20", "100", "0.2"]


def test_a_sampling_cannot_be_changed():
    sampling = setSampling()
    with pytest.raises(AttributeError):
        sampling.n = 3
    with pytest.raises(ValueError, match="read-only"):
        sampling.times[0] = 1


def test_a_random_grid_is_rs_and_leaves_the_stream_where_r_does():
    set_seed(1)
    times = setSampling(Terminal=2, random={"rdist": [lambda k: rexp(k, 10)]}).drawn().times
    assert len(times) == 17
    assert_allclose(times[[0, 1, -1]], [0, 0.07551818, 1.83303120], rtol=1e-7)
    assert_allclose(runif(1), 0.8273733, rtol=1e-6)


def test_a_long_random_grid_has_a_poisson_count():
    draw = np.random.default_rng(1).exponential
    assert setSampling(random={"rdist": lambda k: draw(1e-5, k)}).drawn().n == pytest.approx(1e5, abs=4 * 1e5**0.5)


@pytest.mark.parametrize(
    ("arguments", "culprit"),
    [
        ({"n": 0}, "n must"),
        ({"n": 2.5}, "n must"),
        ({"n": 1e12}, "too many"),
        ({"n": []}, "n is empty"),
        ({"delta": 0}, "delta"),
        ({"Terminal": 1, "delta": 2}, "does not fit"),
        ({"Initial": 1e18, "delta": 1}, "too short"),
        ({"Initial": 2}, "Terminal = 1"),
        ({"Terminal": np.inf}, "Terminal"),
        ({"grid": [0, 1, 1]}, "1 is repeated"),
        ({"grid": [0]}, "grid"),
        ({"interpolation": "cubic"}, "cubic"),
        ({"sdelta": 0.1}, "sdelta"),
        ({"random": True}, "rdist"),
        ({"random": {"rdist": lambda k: -np.ones(k)}}, "negative"),
        ({"random": {"rdist": np.zeros}}, "too short"),
    ],
)
def test_bad_arguments_are_named(arguments, culprit):
    with pytest.raises(InputError, match=culprit):
        setSampling(**arguments).drawn()
