import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyuima import setData
from pyuima.errors import DataWarning
from pyuima.forecast.future import at_times, held_out, rows_ahead, up_to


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
    assert rows_ahead(past(days), 2).leads == pytest.approx([3, 4])
    assert rows_ahead(past(days, delta=0.1), 2).leads == pytest.approx([0.1, 0.2])
    assert at_times(past(days), ["2024-03-11", "2024-03-04"]).leads == pytest.approx([3, 10])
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
