"""The trading clock, and the other ways in which data get their times and their order."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyuima import get_zoo_data, llag, read_series, setData, setModel, setSampling, setYuima, subsampling, write_csv
from pyuima.errors import DataError, DataWarning, InputError

DAYS = pd.bdate_range("2024-01-01", periods=60)


def series(index):
    return pd.Series(np.arange(len(index), dtype=float), index)


def steps(index, **options):
    return setData(series(index), **options).observations.steps


def sessions(opens, closes, frequency="5min", days=DAYS[:12]):
    offsets = pd.timedelta_range(opens, closes, freq=frequency)
    return pd.DatetimeIndex(np.add.outer(days.to_numpy(), offsets.to_numpy()).ravel())


@settings(max_examples=40)
@given(st.integers(5, 40), st.integers(0, 12), st.sampled_from(["0h", "16h"]), st.sampled_from([None, "Asia/Tokyo"]))
def test_a_short_break_is_one_step_and_a_long_one_counts_its_weekdays(first, missing, hour, zone):
    dates = (DAYS + pd.Timedelta(hour)).tz_localize(zone).delete(range(first, first + missing))
    expected = np.ones(len(dates) - 1)
    expected[first - 1] = 1 if missing <= 2 else missing + 1
    np.testing.assert_allclose(steps(dates, unit="years"), expected / 252)


@pytest.mark.parametrize("frequency", ["D", "W-FRI", "BME", "2B", "h"])
def test_other_rhythms_keep_the_calendar(frequency):
    dates = pd.date_range("2024", periods=400, freq=frequency)
    np.testing.assert_array_equal(steps(dates, unit="years"), steps(dates, unit="years", clock="calendar"))


def test_other_weekends_and_a_special_session():
    assert steps(pd.bdate_range("2024", periods=60, freq="C", weekmask="Sun Mon Tue Wed Thu")) == 1
    assert steps(DAYS.union(pd.to_datetime(["2024-01-20"]))) == 1


def test_sessions_that_a_far_time_zone_puts_on_the_next_day():
    assert steps(sessions("9.5h", "16h") + pd.Timedelta("14h")) == 300


def test_the_clock_can_be_overruled(tmp_path):
    assert set(steps(DAYS, clock="calendar")) == {1, 3}
    assert steps(pd.date_range("2024", periods=9, freq="W-FRI"), clock="trading") == 5
    write_csv(series(DAYS), path := tmp_path / "a.csv")
    on_calendar = setData(read_series(path, clock="calendar"))
    assert set(setData(get_zoo_data(on_calendar)).observations.steps) == {1, 3}
    assert "Time unit: trading days" in repr(setData(read_series(path)))
    with pytest.raises(InputError, match="'calendar', 'trading'"):
        steps(DAYS, clock="trade")
    with pytest.raises(DataError, match="needs dates"):
        setData([1, 2, 3], clock="trading")


@pytest.mark.parametrize(("opens", "closes"), [("9.5h", "16h"), ("-1h", "5h"), ("-6h", "17h"), ("-2h", "1315min")])
def test_a_night_is_one_step(opens, closes):
    bars = sessions(opens, closes)
    assert steps(bars) == 300
    assert steps(bars, unit="years") == pytest.approx(1 / 252 / (len(bars) / 12))


def test_daytime_readings_on_every_day_keep_their_nights():
    assert steps(sessions("9h", "17h", "h", pd.date_range("2024", periods=14)), unit="hours").max() == 16


def test_an_empty_row_takes_time_only_while_the_market_is_open():
    padded = series(DAYS).asfreq("D")
    padded["2024-01-10"] = np.nan
    with pytest.warns(DataWarning):
        assert list(setData(padded).observations.steps[4:8]) == [1, 1, 2, 1]


def test_series_with_their_own_holidays_stay_in_line():
    seen = setData([series(DAYS).drop(DAYS[9]), series(DAYS).drop(DAYS[20])]).observations
    np.testing.assert_array_equal(seen.values[:, 0], seen.values[:, 1])
    np.testing.assert_array_equal(seen.steps, np.diff(seen.values[:, 0]))


def test_thinned_rows_keep_their_dates():
    dates = DAYS.delete(12)
    assert list(get_zoo_data(subsampling(setData(series(dates), unit="years"), delta=5 / 252))[0].index) == list(
        dates[::5]
    )


@pytest.mark.parametrize(("dates", "step"), [(pd.bdate_range("2020", periods=400), 1), (sessions("9h", "12h"), 300)])
def test_a_lead_of_three_rows_is_three_steps(dates, step):
    walk = np.random.default_rng(1).standard_normal(len(dates) + 3).cumsum()
    pair = pd.DataFrame({"early": walk[3:], "late": walk[:-3]}, dates)
    assert llag(setData(pair), grid=step * np.arange(-8, 9), verbose=True).lagcce.iloc[0, 1] == 3 * step


def test_each_series_may_have_its_own_step():
    found = get_zoo_data(setData(np.ones((3, 2)), delta=[0.5, 2]))
    assert [list(one.index) for one in found] == [[0, 0.5, 1], [0, 2, 4]]
    with pytest.raises(InputError, match="each of the 2 series"):
        setData(np.ones((3, 2)), delta=[1, 2, 3])


def test_a_grid_is_sorted():
    assert list(setSampling(grid=[0, 0.5, 0.2, 1]).times) == [0, 0.2, 0.5, 1]


def test_text_dates_with_several_offsets_and_early_periods():
    assert steps(["2021-03-28T01:30+01:00", "2021-03-28T03:30+02:00"]) == 3600
    assert steps(["2021-03-28 00:00+01:00", "2021-03-29 00:00+02:00"]) == 1
    assert list(steps(pd.period_range("1600", periods=3, freq="Y"))) == [366, 365]


@pytest.mark.parametrize(("columns", "order"), [("vu", "uv"), ("vp", "pv"), ("pq", "pq"), ("uv", "uv"), ("VU", "UV")])
def test_series_go_to_the_states_whose_names_they_bear(columns, order):
    model = setModel(drift=["0", "0"], diffusion=["a", "b"], state_variable=["u", "v"])
    table = pd.DataFrame({name: ord(name) + np.arange(4.0) for name in columns})
    for given_as in (table, [table[columns[0]], table[columns[1]][:3]]):
        seen = setYuima(setData(given_as), model).data.observations
        assert (seen.names, list(seen.values[0])) == (tuple(order), list(map(ord, order)))


def test_a_sampling_times_the_data_or_must_agree_with_them():
    grid = setSampling(n=3, delta=0.5)
    with pytest.warns(DataWarning):
        assert list(setYuima(setData([1, np.nan, 3, 2]), sampling=grid).data.observations.times) == [0, 1, 1.5]
    assert setYuima(setData(pd.Series([1, 2, 3, 2])), sampling=grid).data.observations.steps == 0.5
    assert setYuima(setData([1, 2, 3, 2], delta=0.5), sampling=grid).data.observations.steps == 0.5
    with pytest.raises(DataError, match=r"step of 2 where the sampling has 0\.5"):
        setYuima(setData([1, 2, 3, 2], delta=2), sampling=grid)
    with pytest.raises(DataError, match="9 rows, but the sampling has 4 times"):
        setYuima(setData(np.arange(9)), sampling=grid)
