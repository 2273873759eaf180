import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from pyuima.errors import DataWarning, InputError
from pyuima.observations.intake import setData
from pyuima.observations.sampling import setSampling
from pyuima.observations.thinning import subsampling

SQUARES = setData([0, 1, 4, 9], delta=1)


@given(st.integers(1, 9), st.integers(1, 40), st.sampled_from([0, 2014]), st.sampled_from(["pt", "nt", "lin", "none"]))
def test_a_multiple_of_the_step_keeps_every_kth_row(k, n, start, rule):
    data = setData(np.arange(k * n + 1), delta=0.1, t0=start)
    thin = subsampling(data, setSampling(start, start + k * n / 10, n, interpolation=rule))
    assert_array_equal(thin.zoo_data[0], np.arange(n + 1) * k)


@pytest.mark.parametrize(("rule", "expected"), [("pt", [0, 1, 4]), ("nt", [1, 1, 9]), ("linear", [0.5, 1, 6.5])])
def test_rules_between_observations(rule, expected):
    assert_array_equal(subsampling(SQUARES, grid=[0.1, 1, 2.9], interp=rule).zoo_data[0], expected)


def test_times_outside_the_data_are_dropped():
    with pytest.warns(DataWarning, match="Dropped 3"):
        thin = subsampling(SQUARES, setSampling(-2, 8, 5))
    assert thin.zoo_data[0].to_dict() == {0: 0, 2: 4, 4: 9}


def test_each_series_can_have_its_own_grid():
    thin = subsampling(setData(np.arange(14).reshape(7, 2), delta=1), delta=[2, 3])
    assert [list(series) for series in thin.zoo_data] == [[0, 4, 8, 12], [1, 7, 13]]


def test_each_series_draws_its_own_random_times_over_the_data():
    draw = np.random.default_rng(0).exponential
    data = setData(np.ones((101, 2)), delta=1, t0=50)
    first, second = subsampling(data, setSampling(random={"rdist": lambda k: draw(2, k)})).zoo_data
    assert first.index[0] == second.index[0] == 50
    assert 140 < first.index[-1] != second.index[-1] <= 150


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_dates_stay_dates(zone):
    daily = pd.Series(np.arange(29.0), pd.date_range("2021-03-15", periods=29, tz=zone))
    for data, step in ((setData(daily), 7), (setData(daily, unit="years"), 7 / 365.25), (setData(daily, 0.1), 0.7)):
        seen = subsampling(data, delta=step).observations
        assert dict(zip(seen.index, seen.values[:, 0], strict=True)) == daily[::7].to_dict()


def test_the_last_of_repeated_ticks_is_taken():
    assert list(subsampling(setData(pd.Series([1, 2, 3, 4], [0, 1, 1, 2])), n=2).zoo_data[0]) == [1, 3, 4]


@pytest.mark.parametrize(
    ("arguments", "culprit"),
    [
        ({"sampling": 3}, "setSampling"),
        ({"grid": [-2, -1]}, "misses"),
        ({"grid": [7, 8]}, "misses"),
        ({"stp": 1}, "stp"),
    ],
)
def test_bad_arguments_are_named(arguments, culprit):
    with pytest.raises(InputError, match=culprit):
        subsampling(SQUARES, **arguments)


def test_ticks_on_one_grid_get_the_same_timestamps():
    opening = pd.Timestamp("2024-01-02 09:30")
    ticks = [pd.Series([1, 2], opening + pd.to_timedelta([first, 61 * 10**9])) for first in (123_456_789, 987_654_321)]
    grid = setSampling(opening.timestamp() + 20, n=2, delta=20)
    for series in subsampling(setData(ticks), grid).zoo_data:
        assert list(series.index) == list(opening + pd.to_timedelta([20, 40, 60], unit="s"))


def test_the_original_data_stay_whole_as_in_r():
    thinned = subsampling(subsampling(setData(np.arange(9.0), delta=1), delta=2), delta=4)
    assert_array_equal(thinned.zoo_data[0], [0, 4, 8])
    assert_array_equal(thinned.original_data, np.arange(9))
    assert "length = 9, time range [1 ; 9]" in repr(thinned)
