import pickle

import numpy as np
import pytest
from scipy import stats

from pyuima import phi_test, setModel, simulate, summary
from pyuima.errors import InputError, ParameterError


def test_the_statistic_at_irregular_times(vasicek, thinned, truth):
    path = thinned(vasicek)
    x, h = path.data.observations.values[:, 0], path.data.observations.steps
    ratios = np.divide(*(stats.norm.pdf(np.diff(x), h * (2 - x[:-1]), s * h**0.5) for s in (0.51, 0.5)))
    result = phi_test(path, truth, truth | {"s": 0.51}, phi=lambda y: (y - 1) ** 2 / 2)
    assert result.stat == pytest.approx(((ratios - 1) ** 2).sum())
    assert result.pvalue == pytest.approx(stats.chi2.sf(result.stat, 3))
    assert "holds only if" in summary(pickle.loads(pickle.dumps(result))).text


@pytest.mark.parametrize("phi", ["x*log(x)", "7*(1-x+x*log(x))+2", lambda x: x * np.log(x) / 3])
def test_equivalent_divergences_give_one_test(vasicek, truth, phi):
    assert phi_test(vasicek, truth, phi=phi).stat == pytest.approx(phi_test(vasicek, truth).stat, rel=1e-6)


def test_holds_its_level_in_two_equations_with_a_fixed_parameter():
    model, truth = setModel(["-a*x1", "x1-b*x2"], ["s", "u"]), {"a": 1, "b": 2, "s": 1, "u": 0.5}
    paths = simulate(model, 300, seed=1, true_parameter=truth, Terminal=30, n=1500)
    results = [phi_test(paths[i], truth, fixed={"a": 1}, joint=True) for i in range(300)]
    assert results[0].df == 3
    assert stats.kstest([result.pvalue for result in results], "uniform").pvalue > 0.01


def test_a_far_hypothesis_is_rejected_without_overflow(vasicek, truth):
    assert phi_test(vasicek, truth | {"s": 1e-4}).pvalue == 0
    assert phi_test(vasicek, truth | {"s": 1e-4}, phi="(x-1)^4+(x-1)^2").pvalue == 0


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"H0": {"a": 1, "b": 1}}, ParameterError, "H0 has no value for 's'"),
        ({"fixed": {"a": 5}}, ParameterError, "different values for 'a'"),
        ({"phi": "log(x)"}, InputError, "convex"),
        ({"phi": "y^2"}, InputError, "in x alone"),
        ({"phi": lambda x: float(x) ** 2}, InputError, "take an array"),
    ],
)
def test_bad_input(vasicek, truth, change, error, message):
    with pytest.raises(error, match=message):
        phi_test(vasicek, **{"H0": truth} | change)
