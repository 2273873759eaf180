"""Models that a release pickled open whole. The JSON file holds what that release printed and simulated for each."""

import json
import pickle
from pathlib import Path

import pytest

from pyuima import get_zoo_data, simulate

STORED = Path(__file__).parent / "pickles" / "models-7afca11"
EXPECTED = json.loads(STORED.with_suffix(".json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_pickle_is_the_same_model(name):
    model = pickle.loads(STORED.with_suffix(".pickle").read_bytes())[name]
    assert repr(model) == EXPECTED[name]["text"]
    assert model.parameter.all == EXPECTED[name]["parameters"]
    values = dict.fromkeys(model.parameter.all, 0.5)
    path = simulate(model, seed=1, xinit=1, true_parameter=values, n=20, hurst=None if model.hurst else 0.6)
    assert [series.iloc[-1] for series in get_zoo_data(path)] == pytest.approx(EXPECTED[name]["last"])
