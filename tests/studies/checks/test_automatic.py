import numpy as np
import pytest

from pyuima import fitModel, setModel
from pyuima.errors import DataError, InputError, ModelError
from pyuima.studies.checks import automatic
from pyuima.studies.checks.dynamics import uses_euler


def test_a_long_step_gives_no_bias(path_of):
    fit = fitModel("CIR", path_of("cir", 2000, 0.5))
    assert (abs(fit.estimates - [0.5, 2, 1]) < 3 * fit.errors).all()


def test_many_short_steps_keep_eulers_fit_and_lose_nothing(path_of):
    path = path_of("vasicek", 120_000, 0.0005)
    fit = fitModel("vasicek", path)
    assert uses_euler(fit)
    assert fit.estimates == pytest.approx(fitModel("vasicek", path, "exact").estimates, rel=1e-3)
    assert not uses_euler(fitModel("vasicek", path_of("vasicek", 120_000, 0.01)))


def test_eulers_fit_stands_if_the_exact_search_runs_out(path_of, monkeypatch):
    path = path_of("double_well", 500, 0.02, method="euler")
    assert not uses_euler(fitModel("double_well", path))
    monkeypatch.setattr(automatic, "MOST_EXPANSIONS", 1)
    assert uses_euler(fitModel("double_well", path))


def test_given_bounds_join_the_natural_ones(path_of):
    box = fitModel("cir", path_of("cir", 300, 0.1), lower={"mu": 0.1}, upper={"kappa": 50}).problem.box
    assert (box.lower.tolist(), box.upper.tolist()) == ([0, 0, 0.1], [np.inf, 50, np.inf])


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        ("cir", {}, DataError, "at time 3"),
        (setModel("-a*x", "0"), {}, ModelError, "singular"),
        ("cirr", {}, InputError, "'cir'"),
        (3, {}, InputError, "setModel"),
        ("bm", {"estimator": "best"}, InputError, "'auto'"),
        ("fou", {"fixed": {"kappa": 1}}, InputError, "fixed"),
    ],
)
def test_refusals(model, options, error, message):
    with pytest.raises(error, match=message):
        fitModel(model, [1, 2, -1, 3, 2, 4, 1], **options)
