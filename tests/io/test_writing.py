import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyuima.errors import InputError
from pyuima.io.reading import read_series
from pyuima.io.writing import csv_text, write_csv


def test_dates_are_iso():
    days = pd.Series([1.5], pd.DatetimeIndex(["2024-02-01"], name="Date"), name="x")
    assert csv_text(days) == "Date,x\n2024-02-01,1.5\n"
    assert csv_text(days.shift(90, "min").tz_localize("UTC")) == "Date,x\n2024-02-01T01:30:00+00:00,1.5\n"


@given(st.text('=+-@ \t\r\n",a1', min_size=1))
def test_no_text_becomes_a_formula(text):
    table = pd.DataFrame({text: [text], "number": [-1.5]}, index=pd.Index([text], name=text))
    header, row = csv.reader(csv_text(table).splitlines(keepends=True))
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in header + row[:2])
    assert row[2] == "-1.5"


def test_a_file_reads_back_exactly_and_is_replaced_only_on_request(tmp_path):
    index = pd.to_datetime([1_700_000_000_000_000_001, 1_700_000_000_000_000_002]).rename("time")
    series, path = pd.Series([1 / 3, -2e-17], index, name="x"), tmp_path / "x.csv"
    write_csv(series * 0, path)
    with pytest.raises(InputError, match="exists"):
        write_csv(series, path)
    write_csv(series, path, overwrite=True)
    pd.testing.assert_series_equal(read_series(path), series, check_exact=True)
