"""An argument of the wrong type is refused by name."""

import pytest

import pyuima as yu
from pyuima.errors import InputError

OU = yu.setModel("-x", "s")
VALUES = [1.0, 1.2, 0.9, 1.1, 1.4]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: yu.setModel("-x", "1", state_variable=1), "state_variable must be a name or a list of names"),
        (lambda: yu.setModel("-x", "1", covariates=3), "covariates must be a name or a list of names"),
        (lambda: yu.setIntegral(OU, "x", 1, 0, "u"), "var_dx must be a name or a list of names"),
        (lambda: yu.setMap("x", OU, out_var=None), "out_var must be a name or a list of names"),
        (lambda: yu.setMap("x", "ou"), "yuima must be a model or a yuima object, not a str"),
        (lambda: yu.setYuima(model="ou"), "model must be made by setModel, not a str"),
        (lambda: yu.takeSeries(yu.data("TBill"), names=0), "names must be a name or a list of names"),
        (lambda: yu.fitModel(OU, VALUES, start=1), "start must give values by name"),
        (lambda: yu.setCharacteristic(1, "fast"), "time_scale must be finite numbers"),
        (lambda: yu.read_series(3), "path must be the name of a file"),
        (lambda: yu.write_csv(yu.data("TBill"), None), "path must be the name of a file"),
        (lambda: yu.saveJSON(OU, None), "path must be the name of a file"),
        (lambda: yu.loadJSON(None), "path must be the name of a file"),
    ],
)
def test_the_error_names_the_argument(call, message):
    with pytest.raises(InputError, match=message):
        call()
