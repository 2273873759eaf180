import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyuima import coef, lasso, plot, poest, qmle, set_seed, setData, setModel, setYuima, summary
from pyuima.errors import FitWarning, IdentifiabilityWarning, InputError, ModelError, ParameterError
from pyuima.estimation.search.newton import Box
from pyuima.selection.poest import Penalty
from pyuima.selection.shrinkage import shrunk


@pytest.fixture(scope="module")
def roomy(vasicek):
    """The model has a term too many."""
    return setYuima(vasicek.data, setModel("a-b*x", "s+c*sin(5*x)"))


@settings(max_examples=300)
@given(st.integers(0, 10**6), st.integers(1, 9))
def test_shrinkage_meets_the_conditions_for_a_minimum(seed, count):
    random = np.random.default_rng(seed)
    unit, factor = 10 ** random.uniform(-6, 6, count), random.normal(size=(count, count + 1))
    covariance, penalties = factor @ factor.T, random.exponential(2, count) * random.integers(0, 3, count)
    lower, upper = np.transpose(random.choice([(-np.inf, np.inf), (0, np.inf), (-1, 2), (0.1, 3), (-2, 0)], count))
    centre = random.normal(0, 2, count).clip(lower, upper)
    box = Box(lower * unit, upper * unit)
    best = shrunk(centre * unit, covariance * np.outer(unit, unit), penalties / unit, box)
    slopes = 2 * np.linalg.solve(covariance, best / unit - centre)
    upward, downward = slopes + np.where(best >= 0, 1, -1) * penalties, np.where(best <= 0, 1, -1) * penalties - slopes
    assert (best.clip(*box) == best).all()
    assert (upward[best < box.upper] > -1e-7).all()
    assert (downward[best > box.lower] > -1e-7).all()


def test_uncorrelated_estimates_are_soft_thresholded(vasicek):
    result = lasso(vasicek, {"s": 50, "b": 3}, delta=2, fixed={"a": 2})
    expected = result.mle - result.lambda0 / result.mle**2 * result.sd_mle**2 / 2
    assert result.lasso.tolist() == pytest.approx(expected.tolist(), rel=1e-10)
    assert coef(result).index.tolist() == ["s", "b", "a"]


def test_lasso_gives_true_zeros_and_a_path_from_the_fit_to_nothing(roomy):
    result = pickle.loads(pickle.dumps(lasso(roomy, 6, upper={"a": 9, "b": 9, "s": 1})))
    assert (result.lasso == 0).tolist() == result.sd_lasso.isna().tolist() == [False, True, False, False]
    assert result.path.loc[1.0].tolist() == result.lasso.tolist()
    assert (abs(result.path.iloc[0] - result.mle) < 0.1 * result.sd_mle).all()
    assert not result.path.iloc[-1].any()
    assert [text.get_text() for text in plot(result).get_legend().get_texts()] == ["s", "c", "a", "b"]
    assert "LASSO estimates" in summary(result).text


def test_no_penalty_leaves_the_fit(roomy):
    result = lasso(roomy, 0)
    assert result.lasso.tolist() == pytest.approx(result.mle.tolist())
    assert result.path.iloc[-1].tolist() == pytest.approx(result.mle.tolist())


def test_lasso_refuses_bad_input(vasicek):
    with pytest.raises(ParameterError, match="'bb'"):
        lasso(vasicek, {"bb": 1})
    with pytest.raises(ParameterError, match="negative"):
        lasso(vasicek, -1)
    with pytest.raises(ModelError, match="'a', 'c'"), pytest.warns(IdentifiabilityWarning):
        lasso(setYuima(vasicek.data, setModel("a+c-b*x", "s")))


@given(st.floats(0.1, 1), st.floats(0, 2), st.floats(0.5, 2), st.floats(2, 1e4))
def test_the_threshold_is_where_zero_stops_being_the_minimum(q, gamma, r, size):
    def zero_wins(m):
        t = m * np.linspace(0, 1, 2001)
        return ((t - m) ** 2 + size ** (-r / 2) * m**-gamma * t**q).argmin() == 0

    threshold = Penalty(q, gamma, r).threshold(size)
    assert zero_wins(0.99 * threshold)
    assert not zero_wins(1.01 * threshold)


def test_poest_refits_what_it_keeps(roomy, vasicek):
    result = pickle.loads(pickle.dumps(poest(roomy, fixed={"a": 2})))
    assert result.selected_coef == ["s", "b"]
    assert dict(coef(result)) == pytest.approx(dict(coef(qmle(vasicek, fixed={"a": 2})), c=0))
    assert "Fixed: c = 0, a = 2" in summary(result).text


def test_poest_with_posterior_means(roomy, vasicek):
    set_seed(1)
    prior = {"s": "dunif(z,0.1,2)", "c": "dnorm(z,0,0.1)", "a": "dnorm(z,0,5)", "b": "dgamma(z,1,0.1)"}
    result, fit = poest(roomy, "adaBayes", prior=prior, mcmc=300), qmle(vasicek)
    assert result.final_estimator.draws.shape == (300, 3)
    assert (abs(result.coef[fit.names] - fit.coef) < 0.5 * fit.errors).all()


def test_poest_keeps_a_parameter_that_may_not_be_zero(vasicek):
    small = setYuima(setData(vasicek.data.original_data / 100), vasicek.model)
    with pytest.raises(ParameterError, match=r"drops 's'.*undefined"):
        poest(small)
    assert poest(small, lower={"s": 1e-6, "a": 1e-6}).selected_coef == ["s", "a", "b"]


def test_poest_warns_of_dropping_a_clear_term(vasicek):
    with pytest.warns(FitWarning, match="drops 'a', although"):
        result = poest(setYuima(vasicek.data, setModel("100*a-x", "0.5")))
    assert result.selected_coef == []
    assert "Fixed: a = 0" in repr(result)


@pytest.mark.parametrize("penalty", [{"drift": {"q": 2}}, {"drft": {"q": 1}}, {"diffusion": {"gama": 1}}])
def test_poest_refuses_bad_penalties(vasicek, penalty):
    with pytest.raises(InputError, match="penalty"):
        poest(vasicek, penalty=penalty)
