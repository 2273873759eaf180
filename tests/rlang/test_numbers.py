import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyuima.rlang.numbers import format_number, format_numbers


@pytest.mark.parametrize(
    ("values", "printed_by_r"),
    [
        ([0.30002041, 3.04518712, 0.99248964], "0.3000204 3.0451871 0.9924896"),
        ([0.002121366, 0.236139708], "0.002121366 0.236139708"),
        ([-41007.2612], "-41007.26"),
        ([100000], "1e+05"),
        ([123456789], "123456789"),
        ([0.0001], "1e-04"),
        ([0.00012], "0.00012"),
        ([1.5e-9, 2], "1.5e-09 2.0e+00"),
        ([9.9999999], "10"),
        ([-0.0, math.nan, -math.inf, 0.5], "0.0 NaN -Inf 0.5"),
    ],
)
def test_numbers_print_as_in_r(values, printed_by_r):
    assert " ".join(format_numbers(values)) == printed_by_r


@given(st.floats(-1e300, 1e300))
def test_seven_digits_are_kept(value):
    assert float(format_number(value)) == pytest.approx(value, rel=1e-6, abs=0)
