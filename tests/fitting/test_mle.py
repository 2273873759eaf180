import pickle

import numpy as np
import pytest
from scipy import optimize, stats

import pyuima as yu
from pyuima.errors import DataError, FitWarning, IdentifiabilityWarning, ModelError
from pyuima.estimation.contrasts import true_likelihood

WELL, TRUTH = yu.namedModel("double_well"), {"sigma": 0.7, "alpha": 1, "beta": 1}
RATES = yu.setData(yu.data("TBill") / 100, delta=0.25)


@pytest.fixture(scope="module")
def well():
    return yu.mle(yu.simulate(WELL, seed=1, true_parameter=TRUTH, xinit=1, Terminal=1500, n=1000, refine=200))


def test_a_long_step_leaves_no_bias(well):
    assert (abs(well.estimates - list(TRUTH.values())) < 3 * well.errors).all()
    assert not well.doubts
    assert well.robust is None


def test_the_fit_has_the_likelihood_that_the_densities_give(well):
    values = well.data.observations.values[:, 0]
    total = yu.transitionDensity(well, values[1:], values[:-1], 1.5, log=True).sum()
    assert well.loglik == pytest.approx(total, abs=1e-3)
    assert yu.logLik(well.problem.yuima, well.coef) == pytest.approx(total, abs=1e-3)
    assert repr(pickle.loads(pickle.dumps(well))) == repr(well)


def test_residuals_and_forecasts_take_the_true_law(well):
    assert stats.kstest(yu.residuals(well, "quantile"), "norm").pvalue > 0.01
    assert yu.residuals(well).std() == pytest.approx(1, abs=0.06)


def test_the_general_method_finds_the_closed_forms_maximum():
    closed, general = yu.fitModel("cir", RATES), yu.fitModel("ckls", RATES, fixed={"gamma": 0.5})
    assert general.estimates == pytest.approx(closed.estimates, rel=1e-3)
    assert general.errors == pytest.approx(closed.errors, rel=1e-2)
    assert general.loglik == pytest.approx(closed.loglik, abs=1e-4)


def test_heavy_tails_call_for_the_sandwich():
    fit = yu.fitModel("cir", RATES)
    assert fit.robust == pytest.approx(yu.sandwich(fit).covariance, rel=1e-3)
    assert "sandwich" in repr(fit)


def test_what_the_data_do_not_determine_is_named():
    path = yu.simulate(yu.setModel("-x", "1"), seed=1, Terminal=50, n=500)
    with pytest.warns(IdentifiabilityWarning):
        assert yu.mle(yu.setYuima(path.data, yu.setModel("-(a+b)*x", "s"))).unidentified == ["a", "b"]


def test_mertons_maximum_is_that_of_the_mixture():
    truth = {"sigma": 0.15, "mu": 0.1, "lambda": 20.0, "m": -0.02, "s": 0.08}
    fit = yu.fitModel("merton", yu.simulate(yu.namedModel("merton"), seed=1, true_parameter=truth, Terminal=5, n=500))
    moves, counts = np.diff(fit.data.observations.values[:, 0]), np.arange(12)[:, None]

    def loss(theta):
        sigma, mu, rate, m, s = theta
        parts = stats.norm.pdf(moves, mu / 100 + m * counts, np.sqrt(sigma**2 / 100 + s**2 * counts))
        return -np.log((stats.poisson.pmf(counts, rate / 100) * parts).sum(axis=0)).sum()

    assert fit.loglik == pytest.approx(-loss(fit.coef[list(truth)]), abs=1e-6)
    assert -optimize.minimize(loss, fit.coef[list(truth)]).fun < fit.loglik + 1e-4
    assert len(fit.jumps) > 30


def test_a_ranking_refits_by_the_true_likelihood():
    table = yu.compare(cir=yu.fitModel("cir", RATES, "euler"), vasicek=yu.fitModel("vasicek", RATES))
    assert table.loc["cir", "logLik"] == pytest.approx(715.7552, abs=1e-3)
    assert "true ones" in table.notes[0]


def test_a_ranking_goes_back_to_euler_if_a_model_has_no_true_likelihood():
    jumpy = yu.setModel("-k*x^3", "s", jump_coeff="1", measure={"intensity": "2", "df": "dconst(z, 1)"})
    path = yu.simulate(jumpy, seed=1, true_parameter={"k": 1, "s": 0.3}, Terminal=10, n=1000)
    table = yu.compare(jumpy=yu.fitModel(jumpy, path), ou=yu.fitModel("ou", path))
    assert table.loc["ou", "logLik"] == pytest.approx(yu.fitModel("ou", path, "euler").loglik)
    assert "Euler's" in table.notes[0]


def test_a_posterior_under_the_true_likelihood_is_ranked_by_its_maximum():
    path = yu.simulate(yu.setModel("-k*x", "1"), seed=1, true_parameter={"k": 1}, Terminal=200, n=200, method="exact")
    top = yu.mle(path)
    flat = yu.adaBayes(path, lower={"k": 0}, upper={"k": 5}, method="nomcmc", likelihood="true")
    assert flat.coef["k"] == pytest.approx(top.coef["k"], abs=top.errors[0] / 3)
    pulled = yu.adaBayes(path, prior={"k": "dnorm(z, 2, 0.1)"}, method="nomcmc", likelihood="true")
    assert yu.compare(pulled, top)["logLik"].tolist() == pytest.approx([top.loglik] * 2)


def test_an_inexact_likelihood_is_reported_and_is_not_the_default(monkeypatch):
    path = yu.simulate(WELL, seed=1, true_parameter=TRUTH, xinit=1, Terminal=60, n=300, refine=20)
    monkeypatch.setattr(true_likelihood, "SEARCH_BUDGET", 0)
    with pytest.warns(FitWarning, match="log-likelihood may be off"):
        yu.logLik(path, TRUTH)
    fit = yu.fitModel(WELL, path)
    assert fit.likelihood.terms.approximation == "moments"
    assert "true likelihood cannot be computed" in fit.title


def test_refusals_name_their_cause():
    with pytest.raises(DataError, match=r"step from 1 to -1 at time 1 "):
        yu.logLik(yu.setYuima(yu.setData([2, 1, -1.0], delta=1), yu.setModel("0", "s*x")), {"s": 1})
    entry = yu.NAMED_MODELS["heston"]
    heston = yu.simulate(entry.model, seed=1, true_parameter=entry.example, xinit=entry.xinit)
    with pytest.raises(ModelError, match="mle covers"):
        yu.mle(heston)
