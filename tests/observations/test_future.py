import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyuima import setData
from pyuima.errors import DataWarning, InputError
from pyuima.observations.future import at_times, held_out, rows_ahead, up_to


def past(index, **options):
    return setData(pd.Series(np.arange(len(index), dtype=float), index), **options).observations


@settings(max_examples=60)
@given(
    st.sampled_from(["B", "D", "W-FRI", "MS", "ME", "BME", "QS", "QE", "YS", "YE", "h", "5min"]),
    st.integers(0, 400),
    st.integers(20, 60),
    st.sampled_from([None, "Europe/Paris"]),
)
def test_dates_go_on_as_they_came(frequency, offset, count, zone):
    start = pd.Timestamp("1990") + pd.Timedelta(days=offset)
    dates = pd.date_range(start, periods=count + 15, freq=frequency, tz=zone)
    assert list(rows_ahead(past(dates[:count]), 15).index) == list(dates[count:])


def test_a_weekend_is_three_days_on_the_calendar_and_one_step_with_delta():
    days = pd.bdate_range(end="2024-03-01", periods=30).delete(7)
    assert rows_ahead(past(days, clock="calendar"), 2).leads == pytest.approx([3, 4])
    assert rows_ahead(past(days, delta=0.1), 2).leads == pytest.approx([0.1, 0.2])
    assert at_times(past(days, clock="calendar"), ["2024-03-11", "2024-03-04"]).leads == pytest.approx([3, 10])
    assert at_times(past(days, delta=0.1), ["2024-03-04", "2024-03-11"]).leads == pytest.approx([0.1, 0.6])


def test_a_horizon_is_a_length_of_time():
    assert up_to(past(np.arange(10.0)), 2.5).index[-1] == pytest.approx(11.5)
    assert len(up_to(past(pd.date_range("2010", periods=30, freq="MS"), unit="years"), 10).leads) == 120
    assert len(up_to(past(pd.bdate_range("2010", periods=30), delta=1 / 252), 1).leads) == 252


@pytest.mark.parametrize("index", [pd.bdate_range("2020", periods=12), pd.RangeIndex(12)])
def test_a_missing_held_out_row_is_a_longer_step(index):
    series = pd.Series(np.arange(12.0), index).replace(10.0, np.nan)
    with pytest.warns(DataWarning):
        future = held_out(past(index[:9], delta=0.5), series[9:])
    assert future.leads == pytest.approx([0.5, 1.5])
    assert future.observed[:, 0] == pytest.approx([9, 11])


def test_held_out_rows_keep_their_own_times_and_the_past_is_dropped():
    series = pd.Series([1.0, 2, 3, 4, 5], [0, 1, 2, 2.5, 7])
    assert held_out(past(series.index[:3]), series).leads == pytest.approx([0.5, 5])
    assert held_out(past(series.index[:3]), [4, 5]).leads == pytest.approx([1, 2])


def test_trading_days_go_on_as_they_were_counted():
    days = pd.bdate_range(end="2024-03-01", periods=30).delete(7)
    yearly = past(days, unit="years")
    assert rows_ahead(yearly, 2).leads * 252 == pytest.approx([1, 2])
    assert at_times(yearly, ["2024-03-04", "2024-03-11"]).leads * 252 == pytest.approx([1, 6])
    assert len(up_to(yearly, 1).leads) == 252
    after_a_holiday = pd.Series([1.0, 2], pd.to_datetime(["2024-03-05", "2024-03-06"]))
    assert held_out(yearly, after_a_holiday).leads * 252 == pytest.approx([1, 2])
    with pytest.raises(InputError, match="2024-03-09 is outside"):
        at_times(yearly, "2024-03-09")


@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_an_intraday_forecast_skips_the_night(zone):
    bars = pd.date_range("2024-03-04", "2024-03-14", freq="30min", tz=zone)
    bars = bars[bars.indexer_between_time("09:30", "16:00")]
    bars = bars[bars.day_of_week < 5]
    future = rows_ahead(seen := past(bars[:65], unit="hours"), 30)
    assert list(future.index) == list(bars[65:95])
    assert future.leads == pytest.approx(np.arange(1, 31) / 2)
    assert at_times(seen, bars[65:95]).leads == pytest.approx(future.leads)
    assert held_out(seen, pd.Series(1.0, bars[:95])).leads == pytest.approx(future.leads)


@pytest.mark.parametrize("given", [np.asarray, pd.Series, setData])
@pytest.mark.parametrize("delta", [None, 1])
def test_values_that_begin_with_the_fitted_rows_are_scored_on_the_others(given, delta):
    values = np.array([3.0, 1, 4, 1, 5, 9])
    future = held_out(setData(values[:4], delta).observations, given(values))
    assert (list(future.leads), list(future.observed[:, 0])) == ([1, 2], [5, 9])
