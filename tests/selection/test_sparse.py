import numpy as np
import pandas as pd
import pytest

from pyuima import coef, kmFields, mle, plot, setData, setModel, setPanel, simulate, sparseModel
from pyuima.errors import DataError, InputError


@pytest.fixture(scope="module")
def oscillator():
    model = setModel(["x-x^3-y", "x-y"], ["sqrt(0.3+0.2*y^2)", "0.5"], state_variable=["x", "y"])
    values = simulate(model, seed=1, Terminal=800, n=40_000, refine=4).data.observations.values
    return setData(pd.DataFrame(values, columns=["x", "y"]), delta=0.02)


def test_fields_lie_within_their_errors_of_the_coefficients(oscillator):
    table = kmFields(oscillator, bins=12).table.query("count >= 100")
    x, y = table["x"], table["y"]
    truth = {"drift.x": x - x**3 - y, "drift.y": x - y, "S.x.x": 0.3 + 0.2 * y**2, "S.x.y": 0, "S.y.y": 0.25}
    for name, values in truth.items():
        scores = (table[name] - values) / table[f"{name}_se"]
        assert len(scores) > 50
        assert np.sqrt(np.mean(scores**2)) == pytest.approx(1, abs=0.35), name


def test_fields_of_a_panel_in_three_dimensions_skip_the_joins():
    model = setModel(["-x1", "-x2", "-x3"], ["1", "2", "3"])
    fields = kmFields(setPanel(simulate(model, nsim=2000, seed=1, xinit=5, n=10, delta=0.01)), bins=3)
    means = np.average(fields.covariance.dropna(), axis=0, weights=fields.table.dropna()["count"])
    assert means == pytest.approx([1, 0, 0, 4, 0, 9], abs=0.3)
    assert len(plot(fields)) == 12


def test_fields_refuse_what_they_cannot_take(oscillator):
    with pytest.raises(DataError, match="kmCoefficients"):
        kmFields(np.arange(100.0))
    with pytest.raises(InputError, match="limit"):
        kmFields(oscillator, bins=5000)
    with pytest.raises(DataError, match="No cell has 15"):
        kmFields(oscillator.rows(0, 10))


def test_the_true_terms_are_found(oscillator):
    found = sparseModel(kmFields(oscillator))
    truth = {"a1_x": 1, "a1_y": -1, "a1_xxx": -1, "a2_x": 1, "a2_y": -1, "S11_1": 0.3, "S11_yy": 0.2, "S22_1": 0.25}
    assert {*found.start.index} == {*truth}
    assert (abs(found.start - pd.Series(truth)) < 4 * found.errors).all()


def test_a_sparse_model_with_correlated_noise_is_ready_for_mle():
    model = setModel(["-x1", "-x2"], ["1", "1"], correlation=0.5)
    found = sparseModel(simulate(model, seed=1, Terminal=300, n=6000, method="exact"))
    estimates = coef(mle(found.yuima, found.start))
    assert estimates.to_dict() == pytest.approx(
        {"a1_x1": -1, "a2_x2": -1, "S11_1": 1, "S12_1": 0.5, "S22_1": 1}, abs=0.25
    )


def test_sparse_models_refuse_too_many_terms(oscillator):
    with pytest.raises(InputError, match="limit"):
        sparseModel(oscillator, degree=30)
    with pytest.raises(DataError, match="too few steps"):
        sparseModel(oscillator.rows(0, 50))
