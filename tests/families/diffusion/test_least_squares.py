import pickle

import numpy as np
import pytest

from pyuima import coef, confint, lse, setData, setModel, setYuima, simulate, summary, vcov
from pyuima.errors import BoundaryWarning, IdentifiabilityWarning, ModelError


def test_is_regression_with_whites_errors_at_irregular_times(vasicek, thinned):
    path = thinned(vasicek)
    x, root = path.data.observations.values[:, 0], np.sqrt(path.data.observations.steps)
    design, response = np.column_stack([root, -x[:-1] * root]), np.diff(x) / root
    solver = np.linalg.pinv(design)
    influences = solver * (response - design @ solver @ response)
    result = lse(path, start={"a": 1, "b": 0.5, "s": 1})
    assert list(result.index) == ["a", "b"]
    assert result.to_numpy() == pytest.approx(solver @ response)
    assert vcov(result).to_numpy() == pytest.approx(influences @ influences.T)


def test_sums_the_squares_of_several_equations_even_without_noise_in_one():
    model = setModel(["k*x2", "-k*x1-x2"], ["0", "s"])
    path = simulate(model, seed=2, xinit=1, true_parameter={"k": 2, "s": 1}, Terminal=10, n=1000)
    x = path.data.observations.values
    slopes, (x1, x2) = np.diff(x, axis=0).T / 0.01, x[:-1].T
    assert lse(path)["k"] == pytest.approx((slopes[0] @ x2 - (slopes[1] + x2) @ x1) / (x1 @ x1 + x2 @ x2))


@pytest.mark.parametrize("factor", [1e-8, 1e8])
def test_does_not_depend_on_units(vasicek, factor):
    scaled = setYuima(setData(vasicek.data.original_data * factor), vasicek.model)
    assert lse(scaled).to_numpy() == pytest.approx(lse(vasicek).to_numpy() * [factor, 1], abs=0, rel=1e-6)


def test_obeys_bounds_and_admits_doubts(vasicek):
    with pytest.warns(BoundaryWarning, match="'a'"):
        assert lse(vasicek, upper={"a": 1})["a"] == 1
    with pytest.warns(IdentifiabilityWarning):
        result = lse(setYuima(vasicek.data, setModel("a+c-b*x", "s")))
    assert np.isnan(np.diag(vcov(result))).tolist() == [True, True, False]
    with pytest.raises(ModelError, match="has none"):
        lse(vasicek, fixed={"a": 1, "b": 1})


def test_generics_survive_pickling(vasicek):
    result = pickle.loads(pickle.dumps(lse(vasicek)))
    assert summary(result).coef["Estimate"].tolist() == coef(result).tolist() == result.tolist()
    assert confint(result, level=0.9).equals(confint(lse(vasicek), level=0.9))
    # The rate is estimated too high, so its interval reaches further down.
    low, high = confint(result, level=0.9).loc["b"]
    assert result["b"] - low > high - result["b"] > 0
