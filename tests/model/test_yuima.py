import pickle

import numpy as np
import pandas as pd
import pytest

from pyuima import get_zoo_data, predict, qmle, setData, setModel, setSampling, setYuima, simulate, toLatex
from pyuima.errors import DataError, InputError

MODEL = setModel("-x", "1")


def test_data_bring_their_sampling():
    obj = setYuima(mod=MODEL, data=setData([1.0, 2, 4], delta=0.5))
    assert (obj.sampling.n, obj.sampling.delta) == (2, 0.5)
    assert list(obj.data.original_data) == [1, 2, 4]


def test_a_time_column_gets_both_counts_and_a_hint():
    with pytest.raises(InputError, match=r"2 series.*1 equation.*index"):
        setYuima(setData(np.ones((5, 2))), MODEL)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: setYuima(MODEL), "data must be made by setData"),
        (lambda: get_zoo_data(setYuima(model=MODEL)), "no data"),
        (lambda: toLatex(setYuima(sampling=setSampling())), "no model"),
    ],
)
def test_a_missing_or_misplaced_slot_is_named(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_a_simulated_object_prints_pickles_and_is_immutable():
    obj = simulate(MODEL, seed=1)
    assert str(obj) == f"{MODEL}\n\n{obj.data}" == str(pickle.loads(pickle.dumps(obj)))
    assert obj._repr_markdown_().startswith("$$")
    with pytest.raises(ValueError, match="read-only"):
        obj.data.observations.values[0] = 1


def test_a_yuima_object_stands_for_its_data():
    obj = setYuima(setData([1.0, 2, 4]), MODEL)
    assert setYuima(data=obj, model=setModel("0", "s")).data is obj.data
    assert list(obj.original_data) == list(obj.zoo_data[0]) == [1, 2, 4]


def test_a_dated_covariate_is_refused_by_its_dates():
    days = pd.date_range("2024-01-01", periods=9)
    model, x = setModel("a*heat", "s", covariates="heat"), pd.Series(np.sin(np.arange(9)), days)
    for heat, fault in [(x[2:], "at or before time 2024-01-01"), (x[:4], "ends before time 2024-01-09")]:
        with pytest.raises(DataError, match=fault):
            setYuima(setData({"x": x, "heat": heat}), model)
    with pytest.raises(DataError, match="ends before 3 past the data"):
        predict(qmle(setYuima(setData({"x": x, "heat": x + 2}), model)), n_ahead=3)
