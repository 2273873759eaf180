import pytest

import pyuima
from pyuima import missing


def test_a_missing_function_names_itself_and_its_topic():
    with pytest.raises(NotImplementedError, match=r"kalmanBucyFilter.*state-space"):
        missing.kalmanBucyFilter(None, lambda_=1)


def test_no_function_that_exists_is_listed_as_missing():
    assert all(getattr(pyuima, name) is getattr(missing, name) for name in missing.MISSING)
    assert all(pyuima.__all__.count(name) == 1 for name in missing.MISSING)
