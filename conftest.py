"""What the tests and the docstrings' examples share."""

import os

import matplotlib
import numpy as np
import pandas as pd
import pytest

import pyuima

matplotlib.use("Agg")


@pytest.fixture(autouse=True, scope="session")
def names_in_examples(doctest_namespace):
    """An example starts as a user's script does, after `from pyuima import *`."""
    doctest_namespace.update({name: getattr(pyuima, name) for name in pyuima.__all__}, np=np, pd=pd)


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    os.environ.setdefault("PYUIMA_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")
