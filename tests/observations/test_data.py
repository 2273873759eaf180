import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pyuima import setModel, simulate, subsampling
from pyuima.errors import DataError, DataWarning, InputError
from pyuima.observations.block import Block
from pyuima.observations.clock import Clock
from pyuima.observations.data import Data, get_zoo_data
from pyuima.observations.intake import setData

WEEK = pd.Series([3.0, 1, 4, 1], pd.bdate_range("2020-01-02", periods=4), name="x")


def test_an_array_is_timed_as_in_r():
    assert_array_equal(setData([3, 1, 4]).observations.times, [1, 2, 3])
    second = get_zoo_data(setData([[3, 2], [1, 7], [4, 1]], delta=0.5, t0=1990))[1]
    assert second.to_dict() == {1990: 2, 1990.5: 7, 1991: 1}
    with pytest.warns(DataWarning, match="t0"):
        setData([3, 1, 4], t0=5)


def test_a_list_of_arrays_is_a_list_of_series():
    assert setData([np.arange(5), np.ones(5)]).observations.values.shape == (5, 2)


@pytest.mark.parametrize(
    "index",
    [WEEK.index, WEEK.index.date, WEEK.index.astype(str), WEEK.index.to_period("D"), WEEK.index.tz_localize("EET")],
)
def test_dates_count_in_days_from_1970(index):
    seen = setData(WEEK.set_axis(index), clock="calendar").observations
    assert (seen.unit, seen.times[0], list(seen.steps)) == ("days", 18263, [1, 3, 1])


def test_a_unit_only_rescales():
    assert_allclose(setData(WEEK, unit="year", clock="calendar").observations.steps, np.array([1, 3, 1]) / 365.25)


@pytest.mark.parametrize(("frequency", "step"), [("D", 1), ("h", 3600)])
def test_the_change_to_summer_time_leaves_a_grid_regular(frequency, step):
    index = pd.date_range("2021-03-27", periods=60, freq=frequency, tz="Europe/Paris")
    assert setData(pd.Series(1.0, index)).observations.steps == step


def test_delta_makes_rows_steps_and_keeps_the_dates():
    data = setData(WEEK, delta=0.25)
    assert (data.unit, data.observations.steps) == (None, 0.25)
    assert list(data.zoo_data[0].index) == [0, 0.25, 0.5, 0.75]
    assert data.rows(1, 3).observations.index.equals(WEEK.index[1:3])


def test_delta_keeps_series_with_different_dates_in_line():
    seen = setData([WEEK, WEEK.iloc[[0, 2, 3]]], delta=1).observations
    assert_array_equal(seen.values[:, 0], seen.values[:, 1])
    assert_array_equal(seen.steps, [2, 1])


@pytest.mark.parametrize(("as_index", "tick"), [(pd.to_datetime, 1e-9), (pd.Index, 1)])
def test_nanoseconds_survive(as_index, tick):
    index = as_index(1_700_000_000_000_000_000 + np.array([1, 2, 5, 6]))
    data = setData([pd.Series(1.0, index), pd.Series(2.0, index[[0, 1, 3]])])
    assert data.zoo_data[0].index.tolist() == index.tolist()
    assert_allclose(data.observations.steps, [tick, 4 * tick])


def test_series_of_different_resolutions_share_their_times():
    assert (
        setData([WEEK.set_axis(WEEK.index.as_unit("s")), WEEK.set_axis(WEEK.index.as_unit("ns"))]).observations.n == 3
    )


def test_a_missing_value_gets_its_time_and_leaves_only_its_own_series():
    with pytest.warns(DataWarning, match="Dropped 1 missing"):
        data = setData(pd.DataFrame({"a": [1, None, 3, 4], "b": [5, 6, 7, 8]}, dtype="Float64"), delta=0.5)
    assert [len(series) for series in data.zoo_data] == [3, 4]
    assert_array_equal(data.observations.steps, [1, 0.5])
    assert_array_equal(data.sampling.n, [2, 3])


@given(st.lists(st.sets(st.integers(0, 12), min_size=1), min_size=1, max_size=4), st.randoms())
def test_observations_are_the_shared_times_in_order(ticks, random):
    ticks = [random.sample(sorted(own | {3, 7}), len(own | {3, 7})) for own in ticks]
    # The two ways of making a time differ by rounding.
    series = [pd.Series(own, np.array(own) * 0.1 if k % 2 else np.array(own) / 10) for k, own in enumerate(ticks)]
    shared = sorted(set.intersection(*map(set, ticks)))
    assert_array_equal(setData(series).observations.values.T, [shared] * len(ticks))


def test_regularity_allows_for_rounding_and_no_more():
    times = 2014 + np.arange(10**6) * 1e-7
    assert setData(pd.Series(1.0, times)).observations.steps == pytest.approx(1e-7)
    times[500] += 1e-10
    assert len(setData(pd.Series(1.0, times)).observations.steps) == 10**6 - 1


LONG = pd.DataFrame({"time": [2.0, 1, 1, 3], "symbol": ["b", "a", "b", "a"], "price": [20, 1, 10, 3]})


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        LONG.assign(size=7),
        LONG.set_index("time"),
        LONG.set_index(["time", "symbol"]),
        LONG.astype({"symbol": "category"}),
        LONG.set_axis(["when", "who", "what"], axis="columns"),
        {"b": pd.Series([10, 20], [1, 2]), "a": pd.Series([1, 3], [1, 3])},
    ],
)
def test_long_tables_and_dicts_give_named_series(table):
    found = {series.name: series.to_dict() for series in setData(table).zoo_data}
    assert found == {"b": {1: 10, 2: 20}, "a": {1: 1, 3: 3}}


def test_repeated_times_are_kept_in_order_but_refused_by_a_likelihood():
    data = setData(pd.Series([1, 2, 3, 4], [73, 5, 73, 80]))
    assert list(data.zoo_data[0]) == [2, 1, 3, 4]
    with pytest.raises(DataError, match="time 73 is repeated"):
        _ = data.observations


@pytest.mark.parametrize("given", [np.arange(3.0), pd.Series(np.arange(3.0))])
def test_data_are_out_of_the_callers_reach(given):
    data = setData(given)
    given[1] = 99
    for copy in (data.original_data, data.zoo_data[0]):
        copy[1] = 99
    assert_array_equal(pickle.loads(pickle.dumps(data)).observations.values[:, 0], [0, 1, 2])
    assert_array_equal(data.original_data, [0, 1, 2])
    with pytest.raises(ValueError, match="read-only"):
        data.observations.values[0] = 1


def test_a_simulated_path_is_checked_only_when_fitted():
    path = Data((Block(Clock(np.array([0, 0.5, 1])), np.array([[1], [2], [np.nan]]), ("x",)),))
    assert path.original_data.name == "x"
    assert path.rows(0, 2).observations.steps == 0.5
    with pytest.raises(DataError, match="'x' is not a number at time 1"):
        _ = path.observations


def test_a_window_of_eulers_steps_is_still_eulers():
    path = simulate(setModel("-x", "1"), seed=1).data
    assert (path.is_euler, path.rows(10, 50).is_euler, subsampling(path, n=10).is_euler) == (True, True, False)


def test_memory_stays_near_one_copy():
    values = np.zeros(10**6)
    tracemalloc.start()
    assert setData(values, delta=0.1).observations.n == 10**6 - 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * values.nbytes


def test_data_print_as_in_r():
    assert repr(setData(WEEK, clock="calendar")).splitlines() == [
        "Number of original time series: 1",
        "length = 4, time range [2020-01-02 ; 2020-01-07]",
        "",
        "Number of zoo time series: 1",
        "  length   time.min   time.max delta note",
        "x      4 2020-01-02 2020-01-07     3    *",
        "================",
        "* : maximal mesh",
        "Time unit: days",
    ]


@pytest.mark.parametrize(
    ("given", "options", "culprit"),
    [
        (WEEK.replace(4, np.inf), {}, "infinite at time 2020-01-06"),
        ([1, 2], {"delta": 0}, "delta"),
        (WEEK, {"unit": "moons"}, "moons"),
        ([], {}, "too few"),
        ([1], {}, "too few"),
        ([np.nan, np.nan], {}, "every value"),
        ("prices.csv", {}, "read_series"),
        ([1j, 2j], {}, "real numbers"),
        (WEEK.reset_index(), {}, "time the index"),
        (pd.Series(["1", "one"]), {}, "'one'"),
        (pd.Series([1, 2], ["01/02/2024", "01/03/2024"]), {}, "01/02/2024"),
        (pd.Series([1, 2], [0, np.nan]), {}, "row 1"),
        ([WEEK, pd.Series([1, 2])], {}, "dates and numbers"),
        ([WEEK[:2], WEEK[2:]], {}, "all series share"),
        (LONG.rename(columns={"price": "bid"}).assign(ask=1), {}, "'bid', 'ask'"),
    ],
)
def test_bad_data_are_named(given, options, culprit):
    with pytest.raises(InputError, match=culprit):
        _ = setData(given, **options).observations
