import numpy as np
import pytest

import pyuima as yu
from pyuima.errors import DataError, DiscretisationWarning, ModelError

REGRESSION = yu.setLRM(yu.setLaw_th(), yu.setModel(["cos(t)", "-k*x2"], ["0", "0.3"]))
TRUTH = {"mu1": 2, "mu2": -1, "sigma0": 0.6, "nu": 4}


@pytest.fixture(scope="module")
def coarse():
    return yu.simulate(REGRESSION, seed=1, true_parameter=TRUTH | {"k": 1}, Terminal=400, n=4000)


def covers(fit):
    return all(low < TRUTH[name] < high for name, (low, high) in yu.confint(fit, level=0.99).iterrows())


def test_the_true_likelihood_has_no_bias_where_the_stages_do(coarse):
    with pytest.warns(DiscretisationWarning, match=r"'sigma0' by about -[23]\d%"):
        staged = yu.estimation_LRM(model=coarse)
    assert staged.coef["sigma0"] < 0.48
    assert covers(staged)
    fit = yu.mle(coarse)
    assert covers(fit)
    assert yu.residuals(fit).std() == pytest.approx(1, abs=0.05)


@pytest.mark.filterwarnings("ignore::pyuima.errors.DiscretisationWarning")
def test_columns_go_by_name_and_the_level_does_not_matter(coarse):
    table = coarse.data.original_data
    moved = yu.estimation_LRM(model=REGRESSION, data=table[["Y", "x2", "x1"]].assign(Y=table["Y"] + 1000))
    np.testing.assert_allclose(moved.coef, yu.estimation_LRM(model=coarse).coef, rtol=1e-6)


def test_gaps_are_for_the_true_likelihood(coarse):
    table = coarse.data.original_data
    gappy = yu.setYuima(yu.setData(table[np.arange(len(table)) % 3 > 0]), coarse.model)
    assert covers(yu.mle(gappy))
    with pytest.raises(DataError, match="evenly spaced"):
        yu.estimation_LRM(model=gappy)


def test_an_ensemble_has_the_response():
    paths = yu.simulate(REGRESSION, 4000, 1, true_parameter=TRUTH | {"k": 1, "nu": 12}, n=5)
    noise = paths.paths[:, -1] @ [-2, 1, 1]
    assert noise.var() == pytest.approx(0.36 / 10, rel=0.1)
    assert list(paths.mean().columns) == ["x1", "x2", "Y"]


def test_a_name_cannot_serve_twice():
    with pytest.raises(ModelError, match="'nu' is taken"):
        yu.setLRM(yu.setLaw_th(), yu.setModel("-nu*x", "1"))


def test_fitModel_takes_what_setLRM_gives(coarse):
    assert covers(yu.fitModel(REGRESSION, coarse.data))
